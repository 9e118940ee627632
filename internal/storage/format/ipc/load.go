package ipc

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gleed/gleed/internal/convert/arrowconv"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/store"
)

// maxUnstored bounds the nested arrays that take no bytes for a value, whose length nothing else does.
const maxUnstored = 1 << 26

// loader reads arrays for one worker. What it returns has been validated.
type loader struct {
	file   *file
	in     io.ReaderAt
	codecs decompressor

	pass *format.Pass
	// loaded is the size of the present batch. What is over the scan's share counts twice, since the consumer may still
	// hold a batch when the next is loaded.
	loaded, share int64

	// importer converts each of the dictionaries once, and is replaced when one of them is.
	importer     *arrowconv.Importer
	dictionaries map[*field]loadedDictionary
}

type loadedDictionary struct {
	source *dictionary
	values *array.Data
}

func (l *loader) open(f *file, in io.ReaderAt) {
	if l.in = in; l.file != f {
		l.file, l.importer, l.dictionaries = f, new(arrowconv.Importer), map[*field]loadedDictionary{}
	}
}

func (l *loader) hold(bytes int64) error {
	l.loaded += bytes
	return l.pass.Hold(l.loaded + max(l.loaded-l.share, 0))
}

func (l *loader) readSpan(in io.ReaderAt, s store.Span) (data []byte, err error) {
	if err := l.hold(s.Size); err != nil {
		return nil, err
	}
	data = make([]byte, s.Size)
	if s.Size > 0 {
		_, err = in.ReadAt(data, s.Offset)
	}
	return data, err
}

func (l *loader) buffer(m message, s store.Span) (*arrowmemory.Buffer, error) {
	data, err := l.readSpan(l.in, s)
	if err == nil && s.Size > 0 && m.isCompressed() {
		data, err = l.codecs.decompress(m.codec(), data, l.hold)
	}
	return arrowconv.NewBuffer(slices.Clip(data)), err
}

func (m message) isCompressed() bool { return m.batch().has(batchCompression) }

func (m message) codec() byte { return m.batch().table(batchCompression).byte(compressionCodec) }

// whole loads all of an array.
func (l *loader) whole(m message, n node) (*array.Data, error) {
	buffers, children := make([]*arrowmemory.Buffer, len(n.buffers)), make([]arrow.ArrayData, len(n.children))
	var err error
	for i, s := range n.buffers {
		if i == 0 && (n.nulls == 0 || n.stored.ID() == arrow.NULL) {
			continue
		}
		if buffers[i], err = l.buffer(m, s); err != nil {
			return nil, err
		}
	}
	for i, child := range n.children {
		if len(child.buffers) == 1 && child.length > max(maxUnstored, n.length) {
			return nil, fmt.Errorf("a batch has %d nested values of type %s, and the limit is %d", child.length, child.stored, maxUnstored)
		}
		if children[i], err = l.whole(m, child); err != nil {
			return nil, err
		}
	}
	return l.assemble(m, n, buffers, children)
}

// rows loads some rows of an array that canSplit. Its buffers are in body, and not compressed.
func (l *loader) rows(body io.ReaderAt, m message, n node, from, to int64) (*array.Data, error) {
	buffers := make([]*arrowmemory.Buffer, len(n.buffers))
	specs := n.stored.Layout().Buffers
	for i, spec := range specs {
		width, s := int64(spec.ByteWidth), n.buffers[i]
		switch {
		case spec.Kind == arrow.KindAlwaysNull, i == 0 && n.nulls == 0:
			continue
		case spec.Kind == arrow.KindBitmap:
			s = part(s, from/8, bitutil.BytesForBits(to))
		case spec.Kind == arrow.KindVarWidth && specs[1].ByteWidth == arrow.Int32SizeBytes:
			s = rebase(s, arrow.GetData[int32](buffers[1].Bytes()))
		case spec.Kind == arrow.KindVarWidth:
			s = rebase(s, arrow.GetData[int64](buffers[1].Bytes()))
		case i+1 < len(specs): // offsets
			s = part(s, from*width, (to+1)*width)
		default:
			s = part(s, from*width, to*width)
		}
		data, err := l.readSpan(body, s)
		if err != nil {
			return nil, err
		}
		if spec.Kind == arrow.KindBitmap {
			data = fromBit(data, int(from%8), int(to-from))
		}
		buffers[i] = arrowconv.NewBuffer(data)
	}
	if n.length, n.nulls = int(to-from), 0; buffers[0] != nil {
		n.nulls = array.UnknownNullCount
	}
	return l.assemble(m, n, buffers, nil)
}

// fromBit returns a bitmap of so many bits, without those before the first.
func fromBit(bitmap []byte, first, bits int) []byte {
	if first == 0 {
		return bitmap
	}
	shifted := make([]byte, bitutil.BytesForBits(int64(bits)))
	bitutil.CopyBitmap(bitmap, first, bits, shifted, 0)
	return shifted
}

// rebase moves offsets so that the first is 0, and returns the part of the text that they span.
func rebase[T int32 | int64](text store.Span, offsets []T) store.Span {
	first, last := offsets[0], offsets[len(offsets)-1]
	if first < 0 {
		panic("an offset is negative")
	}
	for i := range offsets {
		offsets[i] -= first
	}
	return part(text, int64(first), int64(last))
}

func (l *loader) assemble(m message, n node, buffers []*arrowmemory.Buffer, children []arrow.ArrayData) (*array.Data, error) {
	var values *array.Data
	if n.stored.ID() == arrow.DICTIONARY {
		var err error
		if values, err = l.dictionary(n.field, m.dictionaries[n.dictionary]); err != nil {
			return nil, err
		}
	}
	as := func(dt arrow.DataType) *array.Data {
		if values != nil {
			return array.NewDataWithDictionary(dt, n.length, buffers, n.nulls, 0, values)
		}
		return array.NewData(dt, n.length, buffers, children, n.nulls, 0)
	}
	checked := n.stored
	if binary, isText := asBinary[checked.ID()]; isText {
		checked = binary
	}
	if err := validate(array.MakeFromData(as(checked))); err != nil {
		return nil, fmt.Errorf("%w: %w", errMalformed, err)
	}
	return as(n.declared), nil
}

// asBinary spares text the check for UTF-8: as in Spark, a string may hold any bytes.
var asBinary = map[arrow.Type]arrow.DataType{
	arrow.STRING: arrow.BinaryTypes.Binary, arrow.LARGE_STRING: arrow.BinaryTypes.LargeBinary, arrow.STRING_VIEW: arrow.BinaryTypes.BinaryView,
}

// validate checks an array whose children are valid. Dictionary codes are checked as they are converted.
func validate(arr arrow.Array) error {
	if err := array.Validate(arr); err != nil {
		return err
	}
	if nulls := arr.Data().NullN(); nulls > 0 && arr.DataType().ID() != arrow.NULL &&
		nulls != arr.Len()-bitutil.CountSetBits(arr.NullBitmapBytes(), 0, arr.Len()) {
		return errors.New("the count of nulls disagrees with their bitmap")
	}
	if validator, ok := arr.(array.Validator); ok {
		return validator.ValidateFull()
	}
	return nil
}

// dictionary returns the values for a field. source is nil while all its rows are null and none have been sent.
func (l *loader) dictionary(f *field, source *dictionary) (*array.Data, error) {
	loaded, known := l.dictionaries[f]
	if known && loaded.source == source {
		return loaded.values, nil
	}
	if known {
		l.importer = new(arrowconv.Importer)
	}
	var parts []arrow.Array
	if source == nil {
		parts = append(parts, array.MakeArrayOfNull(arrowmemory.NewGoAllocator(), f.children[0].declared, 0))
	} else {
		for _, b := range source.parts {
			part, err := l.dictionaryPart(f, b)
			if err != nil {
				return nil, fmt.Errorf("dictionary %d: %w", f.dictionary, err)
			}
			parts = append(parts, array.MakeFromData(part))
		}
	}
	values := parts[0]
	if len(parts) > 1 {
		var err error
		if values, err = array.Concatenate(parts, arrowmemory.NewGoAllocator()); err != nil {
			return nil, err
		}
	}
	l.dictionaries[f] = loadedDictionary{source, values.Data().(*array.Data)}
	return l.dictionaries[f].values, nil
}

func (l *loader) dictionaryPart(f *field, b block) (*array.Data, error) {
	m, err := l.file.messageAt(l.in, b, ipc.MessageDictionaryBatch)
	if err != nil {
		return nil, err
	}
	nodes, err := nodesOf(m, f.children)
	if err != nil {
		return nil, err
	}
	if n := nodes[0]; len(n.buffers) == 1 && n.length > maxUnstored {
		return nil, fmt.Errorf("it has %d values of type %s, and the limit is %d", n.length, n.stored, maxUnstored)
	}
	return l.whole(m, nodes[0])
}
