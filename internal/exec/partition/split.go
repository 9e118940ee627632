package partition

import (
	"cmp"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/hashtable"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

const (
	// maxLevels ends the splitting of what will not shrink, such as single rows over the working set.
	maxLevels  = 12
	sampleRows = 512
)

// Side is rows with their key columns.
type Side struct {
	*Part
	Keys []int
	// Streams is set if the rows are only ever read in batches, so that their size does not matter.
	Streams bool
	// RowBytes is added to the size of each row, for what the operator keeps beside it.
	RowBytes int64
}

func (s Side) weight() int64 { return s.Weight(s.RowBytes) }

// Split visits pieces of the sides that each have all the rows of their keys. A piece fits in a worker's working set,
// unless it has a single key, or there are no keys.
func Split(sides []Side, visit func(pieces []*Part) error) error { return split(sides, 1, visit) }

func split(sides []Side, level uint64, visit func([]*Part) error) (err error) {
	held := lo.Reject(sides, func(side Side, _ int) bool { return side.Streams })
	size, room := lo.SumBy(held, Side.weight), sides[0].store.env.WorkingSet
	rows := lo.SumBy(held, func(side Side) int { return side.Rows })
	if size <= room || rows <= 1 || len(sides[0].Keys) == 0 || level > maxLevels {
		return visit(lo.Map(sides, func(side Side, _ int) *Part { return side.Part }))
	}
	// No hash divides the rows of one key, so those of a large one are not copied: they are read again where they are.
	largest := lo.MaxBy(held, func(a, b Side) bool { return a.weight() > b.weight() })
	hot, share, err := commonestKey(largest)
	if err != nil {
		return err
	}
	if hotSize := int64(share * float64(largest.weight())); hotSize > room/2 && share > 0.02 {
		size -= hotSize
	} else {
		hot = nil
	}
	count := int(min(Count, 2*size/room+1))
	stores, hotParts := make([]*Store, len(sides)), make([]*Part, len(sides))
	for i, side := range sides {
		stores[i] = side.NewStore(Layout{Keys: side.Keys, Count: count, salt: level})
		defer func() { err = cmp.Or(err, stores[i].Free()) }()
		if hotParts[i], err = side.scatter(stores[i], hot); err != nil {
			return err
		}
	}
	for p := range count {
		pieces := lo.Map(sides, func(side Side, i int) Side {
			side.Part = stores[i].Part(p, count)
			return side
		})
		if err := split(pieces, level+1, visit); err != nil {
			return err
		}
	}
	if hot == nil {
		return nil
	}
	return visit(hotParts)
}

// scatter copies the side's rows to a store, and returns those of the hot key, which it leaves out.
func (s Side) scatter(to *Store, hot *hashtable.Table) (*Part, error) {
	key := &hotKey{hot, s.Keys}
	// A large key keeps its worker busy long after the others, so they help.
	err := s.EachMorsel(hot != nil, func(int) expr.Emit {
		if hot == nil {
			return to.NewWriter().Push
		}
		return key.filtering(false, to.NewWriter().Push)
	})
	if err == nil {
		err = to.Seal()
	}
	rows := s.Rows - to.Rows()
	size := s.Size / int64(max(s.Rows, 1)) * int64(rows)
	return &Part{store: s.store, segments: s.segments, only: key, Rows: rows, Size: size}, err
}

// commonestKey returns a table of the key that is commonest in a sample, and its share of that.
func commonestKey(side Side) (*hashtable.Table, float64, error) {
	keys, err := side.Sample(sampleRows, side.Keys)
	if err != nil {
		return nil, 0, err
	}
	ids := make([]int32, keys.Rows)
	if keys.Rows == 0 {
		return nil, 0, nil
	}
	table := hashtable.New(vector.Types(keys.Columns))
	table.Insert(keys.Columns, ids)
	counts, best := make([]int, table.Len()), 0
	for row, id := range ids {
		if counts[id]++; counts[id] > counts[ids[best]] {
			best = row
		}
	}
	share := float64(counts[ids[best]]) / float64(keys.Rows)
	if counts[ids[best]] == 1 && keys.Rows > 1 {
		share = 0 // A sample of large rows is so small that any one of them is a large share of it.
	}
	table.Reset()
	table.Insert(keys.Slice(best, best+1).Columns, ids[:1])
	return table, share, nil
}

// hotKey is one key, in the given columns.
type hotKey struct {
	table   *hashtable.Table
	columns []int
}

// HasOneKey reports whether p is a piece that Split made of the rows of one large key.
func (p *Part) HasOneKey() bool { return p.only != nil }

// Key returns that key as frozen vectors of one row, or nil.
func (p *Part) Key() []*vector.Vector {
	if p.only == nil {
		return nil
	}
	return (&vector.Batch{Columns: p.only.table.Keys(nil, 0, 1)}).Freeze().Columns
}

func (k *hotKey) keeping(emit expr.Emit) expr.Emit { return k.filtering(true, emit) }

// filtering passes on the rows that have the key, or those that do not.
func (k *hotKey) filtering(want bool, emit expr.Emit) expr.Emit {
	finder := k.table.NewFinder()
	var arena vector.Arena
	return func(b *vector.Batch) error {
		arena.Reset()
		rows, n := arena.Indices(b.Rows), 0
		finder.Find(b.Pick(k.columns).Columns, rows)
		for row, id := range rows {
			rows[n] = int32(row)
			n += vector.Bit((id != hashtable.Absent) == want)
		}
		switch n {
		case 0:
			return nil
		case b.Rows:
			return emit(b)
		}
		return emit(arena.TakeBatch(b, rows[:n]))
	}
}
