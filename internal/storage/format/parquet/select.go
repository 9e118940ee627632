package parquet

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/storage/format/parquet/encoding"
)

// These read some of the rows of a column that is not nested, and pass over the others.

// sparse is how many values there must be for each that is wanted, for those to be picked one by one.
const sparse = 12

// catchUp passes over the rows that the reader is behind, and opens the page of the next. A page that lies among them
// is not decompressed.
func (r *leafReader) catchUp() (err error) {
	for {
		if r.behind, err = r.nextPage(r.behind); err != nil || r.behind == 0 {
			return err
		}
		if r.behind >= r.pageLeft {
			r.behind, r.pageLeft = r.behind-r.pageLeft, 0
			continue
		}
		r.defs = resize(r.defs, int(min(r.behind, levelBlock)))
		r.behind -= int64(len(r.defs))
		present, err := r.readLevels(r.defs)
		if err == nil {
			err = r.values.readSome(present, nil)
		}
		if err != nil {
			return err
		}
	}
}

// readSelected is readColumn that gives only some of the rows.
func (r *leafReader) readSelected(arena *vector.Arena, rows int, selected []int32) (*vector.Vector, error) {
	if err := r.catchUp(); err != nil {
		return nil, err
	}
	wanted := len(selected)
	r.values.begin(arena, wanted, true)
	r.selectedDefs = resize(r.selectedDefs, wanted)
	for done := 0; done < rows; {
		if _, err := r.nextPage(0); err != nil {
			return nil, err
		}
		r.defs = resize(r.defs, int(min(int64(rows-done), r.pageLeft)))
		present, err := r.readLevels(r.defs)
		if err != nil {
			return nil, err
		}
		inPage, _ := slices.BinarySearch(selected, int32(done+len(r.defs)))
		positions := r.positionsOf(selected[:inPage], int32(done), present, r.selectedDefs[wanted-len(selected):][:inPage])
		if err := r.values.readSome(present, positions); err != nil {
			return nil, err
		}
		done, selected = done+len(r.defs), selected[inPage:]
	}
	if r.values.count == wanted {
		return r.values.finish(nil), nil
	}
	return r.values.finish(r.selectedDefs), nil
}

// positionsOf returns where the values of some rows are among those just read, and sets their levels. The first that was
// read is the given row.
func (r *leafReader) positionsOf(rows []int32, first int32, present int, levels []uint8) []int32 {
	if present == len(r.defs) {
		encoding.Fill(levels, r.defined)
		if first == 0 {
			return rows
		}
		return lo.Map(rows, func(row int32, _ int) int32 { return row - first })
	}
	// Each level is 0 or 1, so the bits of a word of them count its values.
	const perWord = 8
	defs := append(r.defs, make([]uint8, perWord)...)
	r.defs = defs[:len(r.defs)]
	r.before = resize(r.before, len(defs)/perWord)
	before, values := r.before, 0
	for word := range before {
		before[word] = int32(values)
		values += bits.OnesCount64(binary.LittleEndian.Uint64(defs[perWord*word:]))
	}
	r.positions = resize(r.positions, len(rows))
	positions, found := r.positions, 0
	for i, row := range rows {
		at := uint(row - first)
		earlier := binary.LittleEndian.Uint64(defs[at&^(perWord-1):]) & (1<<(at%perWord*8) - 1)
		levels[i], positions[found] = defs[at], before[at/perWord]+int32(bits.OnesCount64(earlier))
		found += int(defs[at])
	}
	return positions[:found]
}

// readSome passes over n values of the open page, and adds those at the given positions.
func (r *valueReader) readSome(n int, positions []int32) error {
	if r.coded {
		return r.readSomeCodes(n, positions)
	}
	rest, err := r.pickPlain(n, positions)
	if err != nil {
		return err
	}
	r.plain = r.picked
	err = r.read(len(positions))
	r.plain = rest
	return err
}

func (r *valueReader) readSomeCodes(n int, positions []int32) (err error) {
	r.codes = resize(r.codes, n)
	codes := r.codes[:len(positions)]
	if sparse*len(positions) < n {
		if !r.decoder.Pick(codes, positions, n) {
			return encoding.ErrShort
		}
	} else {
		if r.decoder.Read(r.codes) < n {
			return encoding.ErrShort
		}
		vector.Gather(codes, r.codes, positions) // No position is before its place.
	}
	switch width := r.Type.Width(); {
	case len(codes) == 0:
	case !r.isText:
		err = byWidth[width].gather(r.out.Data[r.count*width:(r.count+len(codes))*width], r.dictionary.Data, codes)
	case !r.inDictionary(codes):
		err = errCode
	case r.out != nil:
		copy(r.out.Codes()[r.count:], codes)
	default:
		err = r.appendEntries(codes)
	}
	r.count += len(codes)
	return err
}

// pickPlain sets picked to the PLAIN values at the positions, and returns what follows the first n.
func (r *valueReader) pickPlain(n int, positions []int32) (rest []byte, err error) {
	if r.isText && r.Width == 0 {
		r.picked, rest, err = encoding.PickByteArrays(r.picked[:0], r.plain, positions, n)
		return rest, err
	}
	width := cmp.Or(r.Width, paddedDecimal)
	if n*width > len(r.plain) {
		return nil, encoding.ErrShort
	}
	r.picked = resize(r.picked, len(positions)*width)
	if width < len(byWidth) && byWidth[width].gather != nil {
		return r.plain[n*width:], byWidth[width].gather(r.picked, r.plain, positions)
	}
	for i, position := range positions {
		copy(r.picked[i*width:(i+1)*width], r.plain[int(position)*width:])
	}
	return r.plain[n*width:], nil
}
