package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/storage/format/parquet/encoding"
	"github.com/gleed/gleed/internal/storage/format/parquet/meta"
)

var errLevels = errors.New("its levels do not fit its schema or its number of rows")

// readerBytes is about the size of a leafReader without its pages.
const readerBytes = 2 << 10

// leafReader reads one leaf of one row group at a time. An entry is a value, a null or an empty list.
type leafReader struct {
	*node
	pages  pageReader
	values valueReader
	// grow is told of the bytes by which the buffers are about to pass held.
	grow func(bytes int64) error
	held int64

	chunkLeft, pageLeft int64 // entries in the pages not yet opened, and in the open one
	// behind is the rows to pass over before the next are read.
	behind     int64
	defDecoder encoding.Hybrid[uint8]
	repDecoder encoding.Hybrid[uint8]
	repsAhead  []uint8 // decoded, but not yet read
	repBlock   []uint8
	// defs and reps are the levels of the entries just read. A column that is not nested does not keep them.
	defs, reps []uint8
	// These serve readSelected.
	selectedDefs      []uint8
	positions, before []int32
}

func (r *leafReader) open(leaf *node, in io.ReaderAt, chunk *meta.Chunk, dataEnd int64) {
	r.node, r.chunkLeft, r.pageLeft, r.behind, r.repsAhead = leaf, chunk.Entries, 0, 0, nil
	r.pages.open(in, chunk, dataEnd)
	r.values.open(leaf)
}

// nextPage opens the next page that has entries. It passes over whole pages of up to skip entries in all, and returns
// how many are left to skip.
func (r *leafReader) nextPage(skip int64) (int64, error) {
	for r.pageLeft == 0 {
		if r.chunkLeft == 0 {
			return 0, errLevels
		}
		header, err := r.pages.header()
		if err != nil {
			return 0, err
		}
		var entries int64
		switch {
		case header.Type == meta.DictionaryPage && header.Dictionary != nil:
			if err := r.readDictionary(&header); err != nil {
				return 0, err
			}
			continue
		case header.Type == meta.DataPage && header.Data != nil:
			entries, header.DataV2 = int64(header.Data.Entries), nil
		case header.Type == meta.DataPageV2 && header.DataV2 != nil:
			entries = int64(header.DataV2.Entries)
		case header.Type != meta.IndexPage:
			return 0, errPageHeader
		}
		if entries < 0 || entries > r.chunkLeft {
			return 0, errPageHeader
		}
		r.chunkLeft -= entries
		if entries <= skip {
			skip -= entries
			r.pages.skip(&header)
			continue
		}
		r.pageLeft = entries
		if err := r.openPage(&header); err != nil {
			return 0, err
		}
	}
	return skip, nil
}

// makeRoom counts the buffers as they will be once a page is open.
func (r *leafReader) makeRoom(header *meta.PageHeader) error {
	need := readerBytes + r.pages.bytesWith(header) + int64(cap(r.values.transcoded)+cap(r.values.padded))
	if header.Type == meta.DictionaryPage {
		need += int64(header.Size)
	} else if r.values.dictionary != nil {
		need += r.values.dictionary.Size()
	}
	if r.values.isText && r.pageLeft > 0 {
		const copies = 2 // A batch has at least one value, however long, which is gathered and then put in a vector.
		need += copies * int64(header.Size) / r.pageLeft
	}
	growth := max(need-r.held, 0)
	r.held += growth
	return r.grow(growth)
}

func (r *leafReader) readDictionary(header *meta.PageHeader) error {
	if err := r.makeRoom(header); err != nil {
		return err
	}
	if e := header.Dictionary.Encoding; e != meta.Plain && e != meta.PlainDictionary {
		return fmt.Errorf("a dictionary has encoding %d, which is not supported", e)
	}
	_, data, err := r.pages.body(header, 0)
	if err != nil {
		return err
	}
	return r.values.setDictionary(data, int(header.Dictionary.Entries))
}

func (r *leafReader) openPage(header *meta.PageHeader) (err error) {
	if err := r.makeRoom(header); err != nil {
		return err
	}
	var reps, defs, data []byte
	var valueEncoding meta.Encoding
	if v2 := header.DataV2; v2 != nil {
		if v2.RepBytes < 0 || v2.DefBytes < 0 {
			return errPageHeader
		}
		if defs, data, err = r.pages.body(header, int(v2.RepBytes)+int(v2.DefBytes)); err != nil {
			return err
		}
		reps, defs, valueEncoding = defs[:v2.RepBytes], defs[v2.RepBytes:], v2.Encoding
	} else {
		if _, data, err = r.pages.body(header, 0); err != nil {
			return err
		}
		if reps, data, err = r.cutLevels(data, r.rep, header.Data.RepEncoding); err != nil {
			return err
		}
		if defs, data, err = r.cutLevels(data, r.defined, header.Data.DefEncoding); err != nil {
			return err
		}
		valueEncoding = header.Data.Encoding
	}
	r.repDecoder.Reset(reps, bits.Len8(r.rep))
	r.defDecoder.Reset(defs, bits.Len8(r.defined))
	return r.values.setPage(data, valueEncoding, int(r.pageLeft))
}

func (r *leafReader) cutLevels(data []byte, highest uint8, e meta.Encoding) (runs, rest []byte, err error) {
	switch {
	case highest == 0:
		return nil, data, nil
	case e == meta.RLE:
		return encoding.CutPrefixed(data)
	case e == meta.BitPacked:
		return encoding.RepackLevels(data, int(r.pageLeft), bits.Len8(highest))
	}
	return nil, nil, errPageHeader
}

// entryBytes guesses the size in memory of the next entries, by their page.
func (r *leafReader) entryBytes() (int64, error) {
	if r.pageLeft+r.chunkLeft > 0 {
		if err := r.catchUp(); err != nil {
			return 0, err
		}
	}
	return max(r.values.valueBytes, r.meanBytes()), nil
}

// meanBytes is entryBytes by the footer alone.
func (r *leafReader) meanBytes() int64 {
	return max(r.pages.chunk.Size/r.pages.chunk.Entries, int64(r.Type.Width()))
}

// readColumn reads a column that is not nested. Text that the file has in a dictionary stays so.
func (r *leafReader) readColumn(arena *vector.Arena, rows int) (*vector.Vector, error) {
	if err := r.catchUp(); err != nil {
		return nil, err
	}
	r.values.begin(arena, rows, true)
	r.defs = resize(r.defs, rows)
	hasNulls := false
	for done := 0; done < rows; {
		if _, err := r.nextPage(0); err != nil {
			return nil, err
		}
		defs := r.defs[done:min(int64(rows), int64(done)+r.pageLeft)]
		present, err := r.readEntries(defs)
		if err != nil {
			return nil, err
		}
		hasNulls = hasNulls || present < len(defs)
		done += len(defs)
	}
	if !hasNulls {
		return r.values.finish(nil), nil
	}
	return r.values.finish(r.defs), nil
}

// readEntries reads definition levels and values from the open page, and returns the number of values.
func (r *leafReader) readEntries(defs []uint8) (int, error) {
	present, err := r.readLevels(defs)
	if err != nil {
		return 0, err
	}
	if present == len(defs) {
		encoding.Fill(defs, r.defined)
	}
	return present, r.values.read(present)
}

// readLevels reads definition levels from the open page, and returns the number of values. If none is null, it may
// leave defs as it is.
func (r *leafReader) readLevels(defs []uint8) (int, error) {
	r.pageLeft -= int64(len(defs))
	switch {
	case r.defined == 0 || r.defDecoder.SkipRun(r.defined, len(defs)):
		return len(defs), nil
	case r.defDecoder.Read(defs) < len(defs):
		return 0, encoding.ErrShort
	}
	return bytes.Count(defs, []byte{r.defined}), nil
}

const (
	levelBlock = 4096
	// maxBatchEntries stops a run of levels, which takes a few bytes in a file, from filling the memory.
	maxBatchEntries = 1 << 26
)

// readNested reads the entries of some rows, keeps their levels, and returns the leaf's values as a flat vector.
func (r *leafReader) readNested(arena *vector.Arena, rows int) (*vector.Vector, error) {
	r.values.begin(arena, 0, false)
	r.defs, r.reps = r.defs[:0], r.reps[:0]
	for started := 0; r.pageLeft+r.chunkLeft > 0 || started < rows; {
		if err := r.decodeReps(); err != nil {
			return nil, err
		}
		n := 0
		for ; n < len(r.repsAhead) && (started < rows || r.repsAhead[n] != 0); n++ {
			started += vector.Bit(r.repsAhead[n] == 0)
		}
		if n == 0 {
			break
		}
		if len(r.reps)+n > maxBatchEntries {
			return nil, fmt.Errorf("%d rows hold more than the limit of %d elements", rows, maxBatchEntries)
		}
		r.reps, r.repsAhead = append(r.reps, r.repsAhead[:n]...), r.repsAhead[n:]
		r.defs = append(r.defs, make([]uint8, n)...)
		if _, err := r.readEntries(r.defs[len(r.defs)-n:]); err != nil {
			return nil, err
		}
	}
	if r.reps[0] != 0 || slices.Max(r.reps) > r.rep {
		return nil, errLevels
	}
	slots := vector.Values[uint8](arena.New(types.Byte, len(r.defs)))
	n := 0
	for _, def := range r.defs {
		slots[n] = def
		n += vector.Bit(def >= r.exists)
	}
	return r.values.finish(slots[:n]), nil
}

// decodeReps makes sure that there are repetition levels ahead.
func (r *leafReader) decodeReps() error {
	if len(r.repsAhead) > 0 {
		return nil
	}
	if _, err := r.nextPage(0); err != nil {
		return err
	}
	r.repBlock = resize(r.repBlock, int(min(r.pageLeft, levelBlock)))
	r.repsAhead = r.repBlock
	if r.rep == 0 {
		clear(r.repsAhead)
	} else if r.repDecoder.Read(r.repsAhead) < len(r.repsAhead) {
		return encoding.ErrShort
	}
	return nil
}
