// Package apply runs users' functions on groups and on batches.
package apply

import (
	"cmp"
	"errors"

	"github.com/gleed/gleed/internal/columnar/hashtable"
	"github.com/gleed/gleed/internal/columnar/rowsort"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/exec/sorting"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// Side is one input's part.
type Side struct {
	Columns, Keys []int
	Order         []rowsort.Key
	Layout        partition.Layout
}

// Groups calls a function for each key of its one or two inputs.
type Groups struct {
	Name     string
	Function *expr.BoundTableFunction
	Sides    []Side
}

// Open implements exec.Operator.
func (g *Groups) Open(q *exec.Query, n *exec.Node) (exec.Stream, error) {
	stores, holder := make([]*partition.Store, len(g.Sides)), n.Hold(q, "the groups of "+g.Name)
	var rows int
	var size int64
	for i, side := range g.Sides {
		var err error
		if stores[i], err = partition.Gather(q, n.Inputs[i], holder, side.Layout); err != nil {
			return nil, err
		}
		rows, size = rows+stores[i].Rows(), size+stores[i].Size()
	}
	parts := max(stores[0].Parts(rows, partition.UserRows(rows)), stores[len(stores)-1].Parts(rows, partition.UserRows(rows)))
	n.Partitions = stores[0].Visible(q.Env, parts, size)
	return exec.Produce(q.Env, parts, func() (func(int, expr.Emit) error, error) {
		w := &groupWorker{Groups: g, q: q, rows: rows, builders: make([]vector.Builder, len(stores))}
		w.sorter.Stopped = q.Stopped
		return func(part int, emit expr.Emit) error {
			sides := make([]partition.Side, len(stores))
			for i, store := range stores {
				sides[i] = partition.Side{Part: store.Part(part, parts), Keys: g.Sides[i].Keys, RowBytes: 8}
			}
			emit = exec.InPartition(part*n.Partitions/parts, emit)
			return partition.Split(sides, func(pieces []*partition.Part) error {
				return w.emitPiece(pieces, func(b *vector.Batch) error { return datasource.EmitInPieces(q.Env, b, emit) })
			})
		}, nil
	}), nil
}

type groupWorker struct {
	*Groups
	q    *exec.Query
	rows int // of all the groups

	apply    expr.Apply
	stream   expr.Stream
	table    *hashtable.Table
	sorter   rowsort.Sorter
	builders []vector.Builder
	arena    vector.Arena
}

func (w *groupWorker) emitPiece(pieces []*partition.Part, emit expr.Emit) (err error) {
	switch {
	case pieces[0].Rows+pieces[len(pieces)-1].Rows == 0:
		return nil
	case w.apply != nil:
	case w.Function.NewApply != nil:
		w.apply, err = w.Function.NewApply()
	default:
		w.apply = w.streamEach
		w.stream, err = w.Function.NewStream()
	}
	if err != nil {
		return err
	}
	if w.stream != nil && (pieces[0].HasOneKey() || len(w.Sides[0].Keys) == 0) {
		return w.streamGroup(pieces[0], emit)
	}
	inputs, err := w.arrange(pieces)
	if err != nil {
		return err
	}
	return w.apply(inputs, emit)
}

// arrange lays out the rows group by group.
func (w *groupWorker) arrange(pieces []*partition.Part) ([]*expr.Groups, error) {
	w.arena.Reset()
	batches, ids := make([]*vector.Batch, len(w.Sides)), make([][]int32, len(w.Sides))
	for i, side := range w.Sides {
		var err error
		if batches[i], err = pieces[i].LoadGroups(&w.builders[i]); err != nil {
			return nil, err
		}
		keys := batches[i].Pick(side.Keys).Columns
		if w.table == nil {
			w.table = hashtable.New(vector.Types(keys))
		} else if i == 0 {
			w.table.Reset()
		}
		ids[i] = w.arena.Indices(batches[i].Rows)
		w.table.Insert(keys, ids[i])
	}
	groups := w.table.Len()
	keys := (&vector.Batch{Columns: w.table.Keys(nil, 0, groups)}).Freeze().Columns
	inputs := make([]*expr.Groups, len(w.Sides))
	for i, side := range w.Sides {
		order, starts := partition.ByGroup(&w.arena, ids[i], groups)
		for g := range groups {
			w.sorter.Sort(batches[i], side.Order, order[starts[g]:starts[g+1]])
		}
		partition.AdviseOnSkew(w.q.Env, w.Name, partition.Largest(starts), w.rows)
		columns := w.arena.FlattenAll(w.arena.TakeAll(batches[i].Pick(side.Columns).Columns, order))
		inputs[i] = &expr.Groups{Columns: (&vector.Batch{Columns: columns}).Freeze().Columns, Starts: starts[:groups], Ends: starts[1:], Keys: keys}
	}
	return inputs, w.q.Err()
}

// inPieces yields b within the limit for a batch function, and reports whether to go on.
func (w *groupWorker) inPieces(b *vector.Batch, from, end int, yield func(*vector.Batch) bool) bool {
	for ; from < end; from += w.q.MaxRecordsPerBatch {
		if w.q.Err() != nil || !yield(b.Slice(from, min(from+w.q.MaxRecordsPerBatch, end))) {
			return false
		}
	}
	return true
}

// streamEach calls a streaming function for groups that are in memory.
func (w *groupWorker) streamEach(inputs []*expr.Groups, emit expr.Emit) error {
	g := inputs[0]
	rows, keys := &vector.Batch{Columns: g.Columns}, &vector.Batch{Columns: g.Keys}
	for i, start := range g.Starts {
		in := func(yield func(*vector.Batch) bool) { w.inPieces(rows, int(start), int(g.Ends[i]), yield) }
		if err := cmp.Or(w.stream(keys.Slice(i, i+1).Columns, in, emit), w.q.Err()); err != nil {
			return err
		}
	}
	return nil
}

// streamGroup calls a streaming function for one group of any size.
func (w *groupWorker) streamGroup(rows *partition.Part, emit expr.Emit) error {
	partition.AdviseOnSkew(w.q.Env, w.Name, rows.Rows, w.rows)
	var failed error
	err := w.stream(rows.Key(), func(yield func(*vector.Batch) bool) {
		failed = new(sorting.Worker).Emit(w.q.Env, rows, w.Sides[0].Order, w.Sides[0].Columns, func(b *vector.Batch) error {
			flat := &vector.Batch{Columns: (*vector.Arena)(nil).FlattenAll(b.Columns), Rows: b.Rows}
			if !w.inPieces(flat.Freeze(), 0, b.Rows, yield) {
				return exec.ErrEnough
			}
			return nil
		})
		if errors.Is(failed, exec.ErrEnough) {
			failed = nil
		} else if failed != nil {
			w.q.Fail(failed) // The function must not take a part of its group for the whole.
		}
	}, emit)
	return cmp.Or(failed, err, w.q.Err())
}
