// Package window computes functions of the rows around each row, in linear time after sorting.
package window

import (
	"slices"

	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/exec/sorting"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/hashtable"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/vector"
)

// Operator adds a column for each call.
type Operator struct {
	Partition []int
	Order     []sorting.Key
	Calls     []Call
	Output    []int // among the input's columns and then the new ones
}

// Call is an aggregate or a window function over a frame.
type Call struct {
	*expr.Op
	Args       exec.Arguments
	Range      bool
	Start, End Bound
}

// Bound is logical.Bound, with columns by position.
type Bound struct {
	Kind       plan.BoundKind
	Rows       int64
	Key, Value int
}

// Open implements exec.Operator.
func (o *Operator) Open(q *exec.Query, n *exec.Node) (exec.Stream, error) {
	rows, err := partition.Gather(q, n.Inputs[0], o.Partition, n.Memory(q, "Window"))
	if err != nil || rows.Rows() == 0 {
		return nil, err
	}
	parts := 1
	if len(o.Partition) > 0 {
		parts = partition.Parts(rows.Rows(), exec.MorselRows/2)
	}
	return exec.Produce(q.Env, parts, func() (func(int, expr.Emit) error, error) {
		w := &worker{Operator: o, q: q, reducers: make([]expr.Reducer, len(o.Calls))}
		return func(part int, emit expr.Emit) error {
			w.arena.Reset()
			b := w.arena.ConcatBatches(n.Inputs[0].Types(), rows.Read(part, parts))
			if b.Partition = part; b.Rows == 0 {
				return nil
			}
			w.arrange(b, parts == 1)
			return w.emit(emit)
		}, nil
	}), nil
}

type worker struct {
	*Operator
	q        *exec.Query
	reducers []expr.Reducer
	sorter   sorting.Sorter
	arena    vector.Arena

	rows       *vector.Batch // sorted
	partitions []int32
	peers      []int32 // nil until needed
}

// arrange sorts b by partition and order. With sorted set, partitions come in the order of their keys, which is how
// Spark shows a small result.
func (w *worker) arrange(b *vector.Batch, sorted bool) {
	keys, ids := b.Pick(w.Partition).Columns, w.arena.Indices(b.Rows)
	table := hashtable.New(vector.Types(keys))
	table.Insert(keys, ids)
	if sorted && table.Len() > 1 {
		ids = w.arena.Pick(w.ranks(table), ids)
	}
	order, starts := partition.ByGroup(&w.arena, ids, table.Len())
	for p := range table.Len() {
		w.sorter.Sort(b, w.Order, order[starts[p]:starts[p+1]])
	}
	w.rows, w.partitions, w.peers = w.arena.TakeBatch(b, order), starts, nil
}

// ranks returns the place of each of the table's keys in ascending order.
func (w *worker) ranks(table *hashtable.Table) []int32 {
	order, ranks := w.arena.Sequence(table.Len()), w.arena.Indices(table.Len())
	w.sorter.Sort(&vector.Batch{Columns: table.Keys(&w.arena, 0, table.Len())}, sorting.Ascending(len(w.Partition)), order)
	for rank, id := range order {
		ranks[id] = int32(rank)
	}
	return ranks
}

func (w *worker) emit(emit expr.Emit) error {
	out := &vector.Batch{Columns: slices.Clone(w.rows.Columns), Rows: w.rows.Rows, Origin: w.rows.Origin}
	for i := range w.Calls {
		if err := w.q.Err(); err != nil {
			return err
		}
		result, err := w.compute(i)
		if err != nil {
			return err
		}
		out.Columns = append(out.Columns, result)
	}
	return exec.EmitInPieces(w.q.Env, out.Pick(w.Output), emit)
}

func (w *worker) compute(call int) (*vector.Vector, error) {
	c := &w.Calls[call]
	args := c.Args.Of(&w.arena, w.rows)
	function, ok := c.Impl.(*expr.WindowFunction)
	if !ok {
		return w.aggregate(call, args)
	}
	window := &expr.Window{Rows: w.rows.Rows, Partitions: w.partitions, Peers: w.peerRuns()}
	if function.Framed {
		window.Starts, window.Ends = w.frames(c)
	}
	return function.Compute(window, w.arena.FlattenAll(args))
}
