package parquet

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"unsafe"

	"github.com/gleed/gleed/internal/base/simd"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/storage/format/parquet/encoding"
	"github.com/gleed/gleed/internal/storage/format/parquet/meta"
)

var (
	errCode      = errors.New("a page refers to a value that is not in its dictionary")
	errBatchText = errors.New("a batch would hold more than 2 GiB of its text")
)

// valueReader decodes a leaf's values into vectors. Between begin and finish, the values lie side by side, and
// finish moves them apart to make room for nulls.
type valueReader struct {
	*node
	isText     bool
	dictionary *vector.Vector
	valueBytes int64 // the mean, in the open page

	// The open page has either codes or PLAIN values.
	coded   bool
	decoder encoding.Hybrid[int32]
	plain   []byte

	arena *vector.Arena
	out   *vector.Vector // nil while text is gathered in the buffers below
	count int

	text, transcoded, padded, picked []byte
	ends, codes                      []int32
	numbers                          vector.Arena // holds a dictionary that is not text
}

func (r *valueReader) open(leaf *node) {
	r.node, r.isText, r.dictionary, r.coded = leaf, leaf.Type.Storage() == types.StoreBytes, nil, false
}

func (r *valueReader) setDictionary(data []byte, entries int) (err error) {
	if r.dictionary != nil || entries < 0 || entries > 8*len(data) {
		return errPageHeader
	}
	arena := &r.numbers
	if arena.Reset(); r.isText {
		arena = nil
	}
	r.dictionary, err = decodePlain(arena, r.node, data, entries)
	return err
}

// decodePlain makes a vector of n PLAIN values.
func decodePlain(arena *vector.Arena, leaf *node, data []byte, n int) (*vector.Vector, error) {
	var r valueReader
	r.open(leaf)
	if err := r.setPage(data, meta.Plain, n); err != nil {
		return nil, err
	}
	if n*cmp.Or(r.Width, 4) > len(r.plain) {
		return nil, encoding.ErrShort
	}
	if r.isText && r.Width == 0 {
		// The size is known, so the text goes straight to its place.
		v := arena.New(r.Type, n)
		v.Reserve(len(r.plain) - 4*n + simd.ShortMove)
		var err error
		v.Data, _, err = encoding.AppendByteArrays(v.Data, v.Offsets[1:], r.plain)
		return v, err
	}
	r.begin(arena, n, false)
	if err := r.read(n); err != nil {
		return nil, err
	}
	return r.finish(nil), nil
}

func (r *valueReader) setPage(data []byte, e meta.Encoding, entries int) (err error) {
	if r.coded = e == meta.PlainDictionary || e == meta.RLEDictionary; r.coded {
		width := 0
		if len(data) > 0 {
			width, data = int(data[0]), data[1:]
		}
		if width > 32 {
			return errCode
		}
		r.decoder.Reset(data, width)
		if r.coded = r.dictionary != nil && r.dictionary.Len > 0; r.coded {
			r.valueBytes = r.dictionary.Size() / int64(r.dictionary.Len)
		}
		r.plain = nil // Without a dictionary, the page must be all nulls.
		return nil
	}
	if r.plain, err = r.ToPlain(&r.transcoded, data, e, entries); err == nil && r.Width == 0 && !r.isText {
		r.padded, err = padDecimals(r.padded[:0], r.plain)
		r.plain = r.padded
	}
	r.valueBytes = int64(len(r.plain) / max(entries, 1))
	return err
}

// begin starts a vector, for which it allocates the given number of rows at once.
func (r *valueReader) begin(arena *vector.Arena, rows int, keepCodes bool) {
	r.arena, r.count, r.text, r.ends = arena, 0, r.text[:0], r.ends[:0]
	switch {
	case !r.isText:
		r.out = arena.New(r.Type, rows)
	case keepCodes && r.coded:
		r.out = arena.NewCodes(r.dictionary, rows)
	default:
		r.out = nil
	}
}

// read adds n values of the open page.
func (r *valueReader) read(n int) (err error) {
	switch {
	case n == 0:
	case !r.isText:
		err = r.readFixed(n)
	case r.out != nil && r.coded:
		err = r.readCodes(r.out.Codes()[r.count : r.count+n])
	default:
		err = r.readText(n)
	}
	r.count += n
	return err
}

func (r *valueReader) readCodes(codes []int32) error {
	if r.decoder.Read(codes) < len(codes) {
		return encoding.ErrShort
	}
	if !r.inDictionary(codes) {
		return errCode
	}
	return nil
}

func (r *valueReader) inDictionary(codes []int32) bool {
	return simd.AllBelow(codes, int32(r.dictionary.Len))
}

// grow makes sure that a vector of fixed-width values has room for n of them.
func (r *valueReader) grow(n int) {
	if size := n * r.Type.Width(); size > len(r.out.Data) {
		r.out.Reserve(size - len(r.out.Data))
		r.out.Data = r.out.Data[:size]
	}
}

func (r *valueReader) readFixed(n int) error {
	r.grow(r.count + n)
	width := r.Type.Width()
	out := r.out.Data[r.count*width : (r.count+n)*width]
	if r.coded {
		r.codes = resize(r.codes, n)
		if r.decoder.Read(r.codes) < n {
			return encoding.ErrShort
		}
		return byWidth[width].gather(out, r.dictionary.Data, r.codes)
	}
	size := n * cmp.Or(r.Width, paddedDecimal)
	if size > len(r.plain) {
		return encoding.ErrShort
	}
	in := r.plain[:size]
	r.plain = r.plain[size:]
	if r.convert != nil {
		return r.convert(out, in)
	}
	copy(out, in)
	return nil
}

func (r *valueReader) readText(n int) (err error) {
	if r.out != nil {
		// The writer gave up its dictionary within this batch.
		if err := r.appendEntries(r.out.Codes()[:r.count]); err != nil {
			return err
		}
		r.out = nil
	}
	switch {
	case r.coded:
		r.codes = resize(r.codes, n)
		if err := r.readCodes(r.codes); err != nil {
			return err
		}
		return r.appendEntries(r.codes)
	case r.Width == 0:
		r.ends = slices.Grow(r.ends, n)[:r.count+n]
		r.text, r.plain, err = encoding.AppendByteArrays(r.text, r.ends[r.count:], r.plain)
	case n*r.Width > len(r.plain):
		return encoding.ErrShort
	default:
		for i := range n {
			r.ends = append(r.ends, int32(len(r.text)+(i+1)*r.Width))
		}
		r.text, r.plain = append(r.text, r.plain[:n*r.Width]...), r.plain[n*r.Width:]
	}
	if len(r.text) > math.MaxInt32 {
		return errBatchText
	}
	return err
}

func (r *valueReader) appendEntries(codes []int32) error {
	for _, code := range codes {
		entry := r.dictionary.Bytes(int(code))
		if len(r.text)+len(entry) > math.MaxInt32 {
			return errBatchText
		}
		r.text = append(r.text, entry...)
		r.ends = append(r.ends, int32(len(r.text)))
	}
	return nil
}

// finish returns the vector. defs has a definition level for each of its rows, or is nil if none is null.
func (r *valueReader) finish(defs []uint8) *vector.Vector {
	rows := max(len(defs), r.count)
	v := r.out
	switch {
	case v == nil:
		v = r.arena.New(r.Type, rows)
		v.Data = append(v.Data, r.text...)
		copy(v.Offsets[1:], r.ends)
	case v.Dict == nil:
		r.grow(rows)
		v.Len = rows
	}
	if rows > r.count {
		nulls := v.NullMarks()
		markNulls(nulls, defs, r.defined)
		switch {
		case v.Dict != nil:
			spread[int32](v.Data, nulls, r.count)
		case r.isText:
			spreadOffsets(v.Offsets, nulls, r.count)
		default:
			byWidth[r.Type.Width()].spread(v.Data, nulls, r.count)
		}
	}
	if r.Type.Kind == types.KindVoid {
		for i := range v.NullMarks() {
			v.Nulls[i] = true
		}
	}
	return v
}

// movers are the loops that depend only on the width of a value.
type movers struct {
	gather func(out, dictionary []byte, codes []int32) error
	spread func(data []byte, nulls []bool, count int)
}

func moversOf[T simd.Plain]() movers { return movers{gather[T], spread[T]} }

var byWidth = [...]movers{1: moversOf[int8](), 2: moversOf[int16](), 4: moversOf[int32](), 8: moversOf[int64](), 16: moversOf[[2]uint64]()}

func gather[T simd.Plain](out, dictionary []byte, codes []int32) error {
	if simd.Gather(view[T](out), view[T](dictionary), codes) < len(codes) {
		return errCode
	}
	return nil
}

func spread[T simd.Plain](data []byte, nulls []bool, count int) {
	simd.Spread(view[T](data), nulls, count)
}

// markNulls marks the levels that are not the given one.
func markNulls(nulls []bool, defs []uint8, defined uint8) {
	const ones, lows = 0x0101010101010101, 0x7F7F7F7F7F7F7F7F
	marks := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(nulls))), len(nulls))
	for ; len(defs) >= 8 && len(marks) >= 8; defs, marks = defs[8:], marks[8:] {
		difference := binary.LittleEndian.Uint64(defs) ^ ones*uint64(defined)
		binary.LittleEndian.PutUint64(marks, (difference&lows+lows|difference)>>7&ones)
	}
	for i, def := range defs {
		marks[i] = byte(vector.Bit(def != defined))
	}
}

func spreadOffsets(offsets []int32, nulls []bool, count int) {
	for i := len(nulls); i > 0; i-- {
		offsets[i] = offsets[count]
		count -= 1 - vector.Bit(nulls[i-1])
	}
}
