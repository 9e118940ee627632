// Package window computes functions of the rows around each row, in linear time after sorting.
package window

import (
	"fmt"

	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/columnar/hashtable"
	"github.com/gleed/gleed/internal/columnar/rowsort"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// wholeRowBytes is about what a row needs beside its values while its partition is sorted and computed whole.
const wholeRowBytes = 80

// Operator adds a column for each call.
type Operator struct {
	Partition []int
	Order     []rowsort.Key
	Calls     []Call
	Layout    partition.Layout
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
	store, err := partition.Gather(q, n.Inputs[0], n.Hold(q, "Window"), o.Layout)
	if err != nil {
		return nil, err
	}
	parts := store.Parts(store.Rows(), datasource.MorselRows)
	n.Partitions = store.Visible(q.Env, parts, store.Size())
	return exec.Produce(q.Env, parts, func() (func(int, expr.Emit) error, error) {
		w := &worker{Operator: o, q: q, reducers: make([]expr.Reducer, len(o.Calls))}
		w.sorter.Stopped = q.Stopped
		return func(part int, emit expr.Emit) error {
			side := partition.Side{Part: store.Part(part, parts), Keys: o.Partition, RowBytes: w.rowBytes()}
			return partition.Split([]partition.Side{side}, func(pieces []*partition.Part) error {
				return w.emitPiece(pieces[0], parts == 1 || !o.Layout.Merges, exec.InPartition(part*n.Partitions/parts, emit))
			})
		}, nil
	}), nil
}

// rowBytes is what a row weighs beside its values, for its frames and states. It also keeps a piece to so few rows that
// no step over all of them holds up a cancellation.
func (w *worker) rowBytes() int64 {
	const perCall, mostRows = 32, 1 << 20
	return max(perCall*int64(len(w.Calls)), w.q.WorkingSet/mostRows)
}

func (w *worker) emitPiece(rows *partition.Part, sorted bool, emit expr.Emit) error {
	if rows.Rows == 0 {
		return nil
	}
	if (rows.HasOneKey() || len(w.Partition) == 0) && rows.Weight(w.rowBytes()) > w.q.WorkingSet {
		if s := w.newStream(rows, emit); s != nil {
			return s.run()
		}
	}
	what := fmt.Sprintf("a window partition of %d rows, whose functions or frames must see it whole,", rows.Rows)
	if need := 2*rows.Size + wholeRowBytes*int64(rows.Rows); need > max(w.q.MemoryLimit, 4*w.q.WorkingSet) && rows.Rows > 1 {
		return memory.TooLarge(what, need, w.q.MemoryLimit)
	}
	b, err := rows.Load(&w.builder, what)
	if err != nil {
		return err
	}
	w.arena.Reset()
	err = w.q.Compute(b.Rows, func() error {
		w.arrange(b, sorted)
		return nil
	})
	if err != nil {
		return err
	}
	return w.emit(emit)
}

type worker struct {
	*Operator
	q        *exec.Query
	reducers []expr.Reducer
	sorter   rowsort.Sorter
	builder  vector.Builder
	arena    vector.Arena
	perBatch vector.Arena // lasts for a batch of the output

	rows       *vector.Batch // sorted
	partitions []int32
	peers      []int32 // nil until needed
	// around says where rows stand in their partition, if they are a stretch of one.
	around expr.Stretch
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
	w.rows, w.partitions, w.peers, w.around = w.arena.TakeBatch(b, order), starts, nil, expr.Stretch{}
}

// ranks returns the place of each of the table's keys in ascending order.
func (w *worker) ranks(table *hashtable.Table) []int32 {
	order, ranks := w.arena.Sequence(table.Len()), w.arena.Indices(table.Len())
	w.sorter.Sort(&vector.Batch{Columns: table.Keys(&w.arena, 0, table.Len())}, rowsort.Ascending(len(w.Partition)), order)
	for rank, id := range order {
		ranks[id] = int32(rank)
	}
	return ranks
}

func (w *worker) emit(emit expr.Emit) error {
	results := make([]result, len(w.Calls))
	for i, call := range w.Calls {
		compute := func() (err error) {
			results[i], err = w.compute(i)
			return err
		}
		err := w.q.Err()
		switch {
		case err != nil:
		case call.Traits&expr.User != 0:
			err = compute()
		default:
			err = w.q.Compute(w.rows.Rows, compute)
		}
		if err != nil {
			return call.Locate(err)
		}
	}
	return w.emitWith(w.rows, results, emit)
}

func (w *worker) compute(call int) (result, error) {
	c := &w.Calls[call]
	function, ok := c.Impl.(*expr.WindowFunction)
	if !ok {
		return w.aggregate(call, nil)
	}
	window := &expr.Window{Rows: w.rows.Rows, Partitions: w.partitions, Peers: w.peerRuns(), Stretch: w.around}
	if function.Framed {
		window.Starts, window.Ends = w.frames(c)
	}
	return pick(function.Compute(window, w.arena.FlattenAll(c.Args.Of(&w.arena, w.rows)))), nil
}
