package versioned

import (
	"cmp"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// mask picks rows of a file by their positions: all but those in rows or, with isKept, just those. Nil rows are none.
type mask struct {
	rows   *roaring64.Bitmap
	isKept bool
}

// pick returns which of so many rows, from a position on, the mask lets through.
func (m mask) pick(arena *vector.Arena, first int64, count int) []int32 {
	isListed := arena.Marks(count)
	clear(isListed)
	if m.rows != nil {
		rows := m.rows.Iterator()
		rows.AdvanceIfNeeded(uint64(first))
		for rows.HasNext() && rows.PeekNext() < uint64(first)+uint64(count) {
			isListed[rows.Next()-uint64(first)] = true
		}
	}
	return arena.Where(isListed, m.isKept)
}

func (t *table) maskOf(file int32) (m mask, err error) {
	if t.masks != nil {
		return t.masks(file)
	}
	if t.Files[file].HasDeletions() {
		m.rows, err = t.Files[file].Deleted()
	}
	return m, err
}

// maskedScan leaves out the rows that masks hide.
type maskedScan struct {
	stored datasource.Scan
	// wanted is how many of the stored scan's columns go on. The address is among them, or follows.
	wanted        int
	fileAt, rowAt int
	// masks loads that of a file, by its position in the listing, when it is first read.
	masks map[int32]func() (mask, error)
}

func (t *table) maskedScan(
	files []int32, stored datasource.Table, columns []int, filters []datasource.Filter,
) (datasource.Scan, error) {
	s := &maskedScan{wanted: len(columns), masks: make(map[int32]func() (mask, error), len(files))}
	for _, file := range files {
		s.masks[file] = sync.OnceValues(func() (mask, error) { return t.maskOf(file) })
	}
	address := []int{len(t.Columns), len(t.Columns) + 1}
	columns = slices.Concat(columns, lo.Without(address, columns...))
	s.fileAt, s.rowAt = slices.Index(columns, address[0]), slices.Index(columns, address[1])
	var err error
	s.stored, err = stored.Scan(columns, filters)
	return s, err
}

func (s *maskedScan) Morsels() int { return s.stored.Morsels() }

// Partitions implements datasource.Partitioned.
func (s *maskedScan) Partitions() int { return s.stored.(datasource.Partitioned).Partitions() }

func (s *maskedScan) NewReader() datasource.Reader {
	read := s.NewSelectiveReader()
	return func(morsel int, emit expr.Emit) error {
		return read(morsel, func(b *vector.Batch, decode datasource.Decode) (err error) {
			b.Columns = make([]*vector.Vector, s.wanted)
			for i := range b.Columns {
				if b.Columns[i], err = decode(i, nil); err != nil {
					return err
				}
			}
			return emit(b)
		})
	}
}

// NewSelectiveReader implements datasource.Selective.
func (s *maskedScan) NewSelectiveReader() datasource.SelectiveReader {
	read := datasource.Selectively(s.stored)
	var arena vector.Arena
	return func(morsel int, visit func(*vector.Batch, datasource.Decode) error) error {
		return read(morsel, func(b *vector.Batch, decode datasource.Decode) error {
			arena.Reset()
			return s.visitLive(&arena, b, decode, visit)
		})
	}
}

// visitLive relies on a batch being a run of one file's rows.
func (s *maskedScan) visitLive(
	arena *vector.Arena, b *vector.Batch, decode datasource.Decode, visit func(*vector.Batch, datasource.Decode) error,
) error {
	files, filesErr := decode(s.fileAt, nil)
	positions, positionsErr := decode(s.rowAt, nil)
	if err := cmp.Or(filesErr, positionsErr); err != nil {
		return err
	}
	m, err := s.masks[int32(files.Integer(0))]()
	if err != nil {
		return err
	}
	live := m.pick(arena, positions.Integer(0), b.Rows)
	if len(live) == 0 {
		return nil
	}
	return visit(&vector.Batch{Rows: len(live), Origin: b.Origin}, func(column int, rows []int32) (*vector.Vector, error) {
		picked := live
		if rows != nil {
			picked = arena.Pick(live, rows)
		}
		switch {
		case column == s.fileAt:
			return arena.Take(files, picked), nil
		case column == s.rowAt:
			return arena.Take(positions, picked), nil
		case len(picked) == b.Rows:
			return decode(column, nil)
		}
		return decode(column, picked)
	})
}
