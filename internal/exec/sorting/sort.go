// Package sorting holds the operators that order rows, in memory or on disk.
package sorting

import (
	"cmp"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/rowsort"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// maxLevels ends the dividing of what will not shrink, such as single rows over the working set.
const maxLevels = 6

// rowBytes is what a row weighs beside its values, for its place in the order.
const rowBytes = 8

// Sort orders rows. It divides them into ranges by a sample, and sorts the ranges in parallel.
type Sort struct {
	Keys   []rowsort.Key
	Output []int
	// Layout has the number of ranges, and whether users may see fewer. With AsItComes, each partition is sorted alone.
	Layout partition.Layout
	// RangesOnly leaves each range unsorted, with all the rows of its keys.
	RangesOnly bool
}

// Open implements exec.Operator.
func (s *Sort) Open(q *exec.Query, n *exec.Node) (exec.Stream, error) {
	layout, within := partition.Whole, s.Layout.Method == partition.AsItComes
	if within {
		layout = s.Layout
	}
	store, err := partition.Gather(q, n.Inputs[0], n.Hold(q, "Sort"), layout)
	if err != nil {
		return nil, err
	}
	if n.Partitions = store.Count; store.Count == 1 {
		err = n.Timed(func() (err error) {
			store, err = s.divideAll(q, store)
			return err
		})
		if err != nil {
			return nil, err
		}
		if n.Inputs[0].Sizes = store.Sizes(); !within {
			n.Partitions = s.Layout.Visible(q.Env, store.Count, store.Size())
		}
	}
	if s.RangesOnly {
		n.Sizes, n.Inputs[0].Sizes = store.Sizes(), nil
		return store.Stream(q, n.Partitions), nil
	}
	return exec.Produce(q.Env, store.Count, func() (func(int, expr.Emit) error, error) {
		var worker Worker
		return func(p int, emit expr.Emit) error {
			return worker.Emit(q.Env, store.Part(p, store.Count), s.Keys, s.Output, exec.InPartition(p*n.Partitions/store.Count, emit))
		}, nil
	}), nil
}

func (s *Sort) divideAll(q *exec.Query, all *partition.Store) (*partition.Store, error) {
	count := s.Layout.Count
	if s.Layout.Merges || s.Layout.Method == partition.AsItComes {
		count = min(partition.Count, max(all.Rows()/datasource.MorselRows+1, rangesFor(q.Env, all.All())))
	}
	if count == 1 {
		return all, nil
	}
	divided, err := divide(all.All(), s.Keys, count, !s.RangesOnly, true)
	return divided, cmp.Or(err, all.Free())
}

// rangesFor returns how many ranges are likely to fit a working set each.
func rangesFor(env *runenv.Env, rows *partition.Part) int {
	return int(2*rows.Weight(rowBytes)/env.WorkingSet) + 1
}

// Worker sorts parts of any size, for one goroutine.
type Worker struct {
	sorter  rowsort.Sorter
	builder vector.Builder
	order   vector.Arena
	piece   vector.Arena
	level   int
}

// Emit passes on some columns of the rows, sorted. Nil columns are all of them.
func (w *Worker) Emit(env *runenv.Env, rows *partition.Part, keys []rowsort.Key, columns []int, emit expr.Emit) error {
	if columns == nil {
		columns = exec.FirstPositions(len(rows.Types()))
	}
	switch {
	case len(keys) == 0:
		return rows.Each(&w.builder, func(b *vector.Batch) error { return emit(b.Pick(columns)) })
	case rows.Weight(rowBytes) > env.WorkingSet && rows.Rows > 2 && w.level < maxLevels:
		w.level++
		defer func() { w.level-- }()
		store, err := divide(rows, keys, min(partition.Count, rangesFor(env, rows)), true, rows.HasOneKey())
		if err != nil {
			return err
		}
		for p := 0; p < store.Count && err == nil; p++ {
			err = w.Emit(env, store.Part(p, store.Count), keys, columns, emit)
		}
		return cmp.Or(err, store.Free())
	}
	b, err := rows.Load(&w.builder, "sorting")
	if err != nil {
		return err
	}
	w.order.Reset()
	order := w.order.Sequence(b.Rows)
	w.sorter.Stopped = env.Stopped
	w.sorter.Sort(b, keys, order)
	return EmitRows(env, &w.piece, b.Pick(columns), order, emit)
}

// EmitRows passes on the given rows of b, in batches of the usual size.
func EmitRows(env *runenv.Env, arena *vector.Arena, b *vector.Batch, rows []int32, emit expr.Emit) error {
	for step := datasource.RowsPerBatch(env, b); len(rows) > 0; rows = rows[min(step, len(rows)):] {
		if err := env.Err(); err != nil {
			return err
		}
		arena.Reset()
		if err := emit(arena.TakeBatch(b, rows[:min(step, len(rows))])); err != nil {
			return err
		}
	}
	return nil
}
