package aggregate

import (
	"cmp"
	"slices"
	"sync"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/expr"
)

// Observer passes on its input, and aggregates all of it on the way.
type Observer struct {
	Calls []Call
	Tally *expr.Tally
}

// Open implements exec.Operator.
func (o *Observer) Open(q *exec.Query, n *exec.Node) (exec.Stream, error) {
	stream, err := n.Inputs[0].Open(q)
	run := &observation{Observer: o, q: q, input: n.Types(), memory: n.Hold(q, "an aggregate of Observe")}
	o.Tally.Results.Store(new(run.results))
	return stream.Through(func(next exec.Consumer) (exec.Consumer, error) {
		w := run.newWorker()
		return exec.Step(next, func(b *vector.Batch) error {
			if err := w.add(b); err != nil {
				return err
			}
			return next.Push(b)
		}), nil
	}), err
}

// observation is one run of an Observer.
type observation struct {
	*Observer
	q      *exec.Query
	input  []types.Type
	memory *exec.Holder

	mutex   sync.Mutex
	workers []*observingWorker
}

// observingWorker has, for each call, a state or, if the aggregate must see all its rows at once, its arguments.
type observingWorker struct {
	*observation
	states    []expr.Accumulator
	arguments [][]*vector.Batch
	positions exec.Positions
	arena     vector.Arena
}

func (o *observation) newWorker() *observingWorker {
	w := &observingWorker{observation: o, arguments: make([][]*vector.Batch, len(o.Calls))}
	for _, call := range o.Calls {
		var state expr.Accumulator
		if newState := call.Impl.(*expr.Aggregate).New; newState != nil {
			state = newState()
			state.Grow(1)
		}
		w.states = append(w.states, state)
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.workers = append(o.workers, w)
	return w
}

func (w *observingWorker) add(all *vector.Batch) error {
	for c, call := range w.Calls {
		w.arena.Reset()
		b := all
		if call.Filter >= 0 {
			b = w.arena.TakeBatch(all, w.arena.Where(w.arena.Truth(all.Columns[call.Filter]), true))
		}
		if b.Rows == 0 {
			continue
		}
		if err := w.update(c, b); err != nil {
			return call.Locate(err)
		}
	}
	return nil
}

func (w *observingWorker) update(c int, b *vector.Batch) error {
	call := w.Calls[c]
	args := call.Args.Of(&w.arena, b)
	if w.states[c] == nil {
		kept := (&vector.Batch{Columns: args, Rows: b.Rows, Origin: b.Origin}).Freeze()
		w.arguments[c] = append(w.arguments[c], kept)
		return w.memory.Grow(2 * kept.Size()) // They will be joined into one batch.
	}
	if call.Impl.(*expr.Aggregate).Positions {
		positions := w.arena.New(types.Long, b.Rows)
		w.positions.Fill(vector.Values[int64](positions), b)
		args = append(args, positions)
	}
	groups := w.arena.Indices(b.Rows)
	clear(groups)
	before := w.states[c].Size()
	if err := w.states[c].Update(groups, args); err != nil {
		return err
	}
	return w.memory.Grow(w.states[c].Size() - before)
}

func (o *observation) results() (_ []*vector.Vector, err error) {
	total := o.newWorker()
	results := make([]*vector.Vector, len(o.Calls))
	for c, call := range o.Calls {
		if total.states[c] == nil {
			results[c], err = o.reduce(c)
		} else {
			results[c], err = o.merge(c, total)
		}
		if err != nil {
			return nil, call.Locate(err)
		}
	}
	return results, nil
}

func (o *observation) merge(c int, total *observingWorker) (*vector.Vector, error) {
	only := []int32{0}
	for _, w := range lo.Without(o.workers, total) {
		if err := total.states[c].Merge(only, w.states[c], only); err != nil {
			return nil, err
		}
	}
	return total.states[c].Result(0, 1)
}

func (o *observation) reduce(c int) (*vector.Vector, error) {
	call := o.Calls[c]
	reduce, err := call.Impl.(*expr.Aggregate).NewReducer(o.q.Env)
	if err != nil {
		return nil, err
	}
	batches := lo.FlatMap(o.workers, func(w *observingWorker, _ int) []*vector.Batch { return w.arguments[c] })
	slices.SortStableFunc(batches, func(a, b *vector.Batch) int { return cmp.Compare(a.Morsel, b.Morsel) })
	rows := lo.SumBy(batches, func(b *vector.Batch) int { return b.Rows })
	var fresh *vector.Arena
	columns := lo.Map(call.Args, func(arg exec.Argument, i int) *vector.Vector {
		switch {
		case arg.Constant == nil:
			parts := lo.Map(batches, func(b *vector.Batch, _ int) *vector.Vector { return b.Columns[i] })
			return fresh.Concat(o.input[arg.Column], parts).Freeze()
		case i == 0:
			return fresh.Flatten(arg.Constant.Repeat(0, rows)).Freeze()
		}
		return arg.Constant.Repeat(0, rows)
	})
	return reduce(&expr.Groups{Columns: columns, Starts: []int32{0}, Ends: []int32{int32(rows)}})
}
