package window

import (
	"cmp"
	"sort"

	"github.com/gleed/gleed/internal/columnar/rowsort"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/expr"
)

// longRun is a run of rows that tie in the order, and are too many to hold.
type longRun struct {
	start, end int // positions in the partition
	// totals has the state of the run's rows for each running call over a range, and nil for the others.
	totals []expr.Accumulator
}

// tieFinder passes on sorted rows, but holds back each run of ties until it has ended. A long run waits in a store, and
// is announced before its rows.
type tieFinder struct {
	*stream
	position int           // of the next row to come
	last     *vector.Batch // the row before that
	pending  vector.Builder
	run      *longRun
	store    *partition.Store
	writer   *partition.Writer
	scratch  vector.Arena
}

func newTieFinder(s *stream) *tieFinder {
	t := &tieFinder{stream: s}
	t.pending.Reset(s.all.Types(), 0)
	return t
}

func (t *tieFinder) push(b *vector.Batch) error {
	firstOther := 0
	if t.last != nil {
		firstOther = sort.Search(b.Rows, func(row int) bool { return rowsort.Compare(t.Order, t.last, 0, b, row) != 0 })
	}
	if err := t.extendRun(b.Slice(0, firstOther)); err != nil || firstOther == b.Rows {
		return err
	}
	if err := t.endRun(); err != nil {
		return err
	}
	lastRun := sort.Search(b.Rows, func(row int) bool { return rowsort.Compare(t.Order, b, row, b, b.Rows-1) == 0 })
	t.position += lastRun - firstOther
	if err := t.take(b.Slice(firstOther, lastRun)); err != nil {
		return err
	}
	t.last = (*vector.Arena)(nil).TakeBatch(b, []int32{int32(b.Rows - 1)})
	return t.extendRun(b.Slice(lastRun, b.Rows))
}

func (t *tieFinder) extendRun(rows *vector.Batch) error {
	t.position += rows.Rows
	if t.run != nil {
		return t.setAside(rows)
	}
	t.pending.Add(rows, 0, rows.Rows)
	if t.pending.Rows <= t.step {
		return nil
	}
	start := t.position - t.pending.Rows
	t.run = &longRun{start: start, end: start, totals: make([]expr.Accumulator, len(t.Calls))}
	for i, how := range t.ways {
		if how == running && t.Calls[i].Range {
			t.run.totals[i] = newState(&t.Calls[i])
		}
	}
	t.store = t.all.NewStore(partition.Whole)
	t.writer = t.store.NewWriter()
	defer t.pending.Reset(t.all.Types(), 0)
	return t.setAside(t.pending.Batch())
}

func (t *tieFinder) setAside(rows *vector.Batch) error {
	if rows.Rows == 0 {
		return nil
	}
	for i, total := range t.run.totals {
		if total == nil {
			continue
		}
		if err := addToState(&t.scratch, total, &t.Calls[i], rows, t.run.end); err != nil {
			return err
		}
	}
	t.run.end += rows.Rows
	rows.Morsel = 0 // The store keeps the order within a morsel.
	return t.writer.Push(rows)
}

func (t *tieFinder) endRun() error {
	if t.run == nil {
		defer t.pending.Reset(t.all.Types(), 0)
		return t.take(t.pending.Batch())
	}
	t.longRuns = append(t.longRuns, t.run)
	t.run = nil
	if err := t.store.Seal(); err != nil {
		return err
	}
	return cmp.Or(t.store.All().Each(new(vector.Builder), t.take), t.store.Free())
}
