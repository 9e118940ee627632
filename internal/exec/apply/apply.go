// Package apply runs users' functions on groups and on batches.
package apply

import (
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/exec/sorting"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/hashtable"
	"github.com/gleed/gleed/internal/vector"
)

// Side is one input's part.
type Side struct {
	Columns, Keys []int
	Order         []sorting.Key
}

// Groups calls a function for each key of its one or two inputs.
type Groups struct {
	Name     string
	Function *expr.BoundTableFunction
	Sides    []Side
}

// Open implements exec.Operator.
func (g *Groups) Open(q *exec.Query, n *exec.Node) (exec.Stream, error) {
	stores, rows := make([]*partition.Store, len(g.Sides)), 0
	for i, side := range g.Sides {
		var err error
		if stores[i], err = partition.Gather(q, n.Inputs[i], side.Keys, n.Memory(q, "the groups of "+g.Name)); err != nil {
			return nil, err
		}
		rows += stores[i].Rows()
	}
	if rows == 0 {
		return nil, nil
	}
	parts := partition.Parts(rows, partition.UserRows)
	return exec.Produce(q.Env, parts, func() (func(int, expr.Emit) error, error) {
		w := &groupWorker{Groups: g, q: q, node: n, stores: stores, parts: parts, rows: rows}
		return w.emitPart, nil
	}), nil
}

type groupWorker struct {
	*Groups
	q           *exec.Query
	node        *exec.Node
	stores      []*partition.Store
	parts, rows int

	apply  expr.Apply
	table  *hashtable.Table
	sorter sorting.Sorter
	arena  vector.Arena
}

func (w *groupWorker) emitPart(part int, emit expr.Emit) error {
	inputs := w.arrange(part)
	if w.table.Len() == 0 {
		return nil
	}
	if w.apply == nil {
		var err error
		if w.apply, err = w.newApply(); err != nil {
			return err
		}
	}
	return w.apply(inputs, func(b *vector.Batch) error {
		return exec.EmitInPieces(w.q.Env, &vector.Batch{Columns: b.Columns, Rows: b.Rows, Origin: vector.Origin{Partition: part}}, emit)
	})
}

// arrange lays out the rows of a part group by group.
func (w *groupWorker) arrange(part int) []*expr.Groups {
	w.arena.Reset()
	batches, ids := make([]*vector.Batch, len(w.Sides)), make([][]int32, len(w.Sides))
	for i, side := range w.Sides {
		batches[i] = w.arena.ConcatBatches(w.node.Inputs[i].Types(), w.stores[i].Read(part, w.parts))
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
		partition.AdviseOnSkew(w.q.Env, w.Name, starts, w.rows)
		columns := w.arena.FlattenAll(w.arena.TakeAll(batches[i].Pick(side.Columns).Columns, order))
		inputs[i] = &expr.Groups{Columns: (&vector.Batch{Columns: columns}).Freeze().Columns, Starts: starts[:groups], Ends: starts[1:], Keys: keys}
	}
	return inputs
}

func (w *groupWorker) newApply() (expr.Apply, error) {
	if w.Function.NewApply != nil {
		return w.Function.NewApply()
	}
	stream, err := w.Function.NewStream()
	return func(inputs []*expr.Groups, emit expr.Emit) error {
		g := inputs[0]
		rows, keys := &vector.Batch{Columns: g.Columns}, &vector.Batch{Columns: g.Keys}
		for i, start := range g.Starts {
			in := func(yield func(*vector.Batch) bool) {
				for from, end := int(start), int(g.Ends[i]); from < end && w.q.Err() == nil; from += w.q.MaxRecordsPerBatch {
					if !yield(rows.Slice(from, min(from+w.q.MaxRecordsPerBatch, end))) {
						return
					}
				}
			}
			if err := stream(keys.Slice(i, i+1).Columns, in, emit); err != nil {
				return err
			}
			if err := w.q.Err(); err != nil {
				return err
			}
		}
		return nil
	}, err
}
