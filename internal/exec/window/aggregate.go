package window

import (
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/types"
	"github.com/gleed/gleed/internal/vector"
)

// aggregate computes an aggregate once for each distinct frame.
func (w *worker) aggregate(call int, args []*vector.Vector) (*vector.Vector, error) {
	c := &w.Calls[call]
	impl := c.Impl.(*expr.Aggregate)
	starts, ends := w.frames(c)
	frameOf, frames := w.arena.Indices(w.rows.Rows), 0
	for row := range frameOf {
		if frames == 0 || starts[row] != starts[frames-1] || ends[row] != ends[frames-1] {
			starts[frames], ends[frames] = starts[row], ends[row]
			frames++
		}
		frameOf[row] = int32(frames - 1)
	}
	starts, ends = starts[:frames], ends[:frames]
	if impl.Positions {
		positions := w.arena.New(types.Long, w.rows.Rows)
		for row := range positions.Len {
			vector.Values[int64](positions)[row] = int64(row)
		}
		args = append(args, positions)
	}
	var results *vector.Vector
	var err error
	switch {
	case impl.New == nil:
		results, err = w.reduce(call, args, starts, ends)
	case c.Start.Kind == plan.UnboundedPreceding:
		results, err = w.growing(impl, args, starts, ends)
	default:
		results, err = w.sliding(impl, args, starts, ends)
	}
	if err != nil || frames == w.rows.Rows {
		return results, err
	}
	return w.arena.Take(results, frameOf), nil
}

func (w *worker) reduce(call int, args []*vector.Vector, starts, ends []int32) (*vector.Vector, error) {
	if w.reducers[call] == nil {
		var err error
		if w.reducers[call], err = w.Calls[call].Impl.(*expr.Aggregate).NewReducer(w.q.Env); err != nil {
			return nil, err
		}
	}
	return w.reducers[call](&expr.Groups{Columns: (&vector.Batch{Columns: args}).Freeze().Columns, Starts: starts, Ends: ends})
}

// chain is pairs of states to merge, in order.
type chain struct{ targets, sources []int32 }

func (c *chain) add(target, source int32) {
	c.targets, c.sources = append(c.targets, target), append(c.sources, source)
}

func (w *worker) newChain() chain {
	return chain{w.arena.Indices(w.rows.Rows)[:0], w.arena.Indices(w.rows.Rows)[:0]}
}

// growing is for frames that start with their partition. Each takes the rows that it adds, and then the frame before.
func (w *worker) growing(impl *expr.Aggregate, args []*vector.Vector, starts, ends []int32) (*vector.Vector, error) {
	frames, earlier := len(starts), w.newChain()
	adder := w.arena.Indices(w.rows.Rows)
	row := int32(0)
	for frame := range int32(frames) {
		for ; row < starts[frame]; row++ {
			adder[row] = int32(frames) // A row in no frame goes to a spare state.
		}
		for ; row < ends[frame]; row++ {
			adder[row] = frame
		}
		if frame > 0 && starts[frame-1] == starts[frame] {
			earlier.add(frame, frame-1)
		}
	}
	states := impl.New()
	states.Grow(frames + 1)
	if row > 0 {
		if err := states.Update(adder[:row], (&vector.Batch{Columns: args}).Slice(0, int(row)).Columns); err != nil {
			return nil, err
		}
	}
	if err := states.Merge(earlier.targets, states, earlier.sources); err != nil {
		return nil, err
	}
	return states.Result(0, frames)
}

// sliding is for any frames. It picks pivots so that each frame holds one, and is then the rows from its start to the
// pivot and the rows from the pivot to its end. Those are running totals away from the pivot, which no two pivots share.
func (w *worker) sliding(impl *expr.Aggregate, args []*vector.Vector, starts, ends []int32) (*vector.Vector, error) {
	backward, forward, heads, tails := w.newChain(), w.newChain(), w.newChain(), w.newChain()
	pivot, reached := int32(0), int32(0)
	for frame, start := range starts {
		end := ends[frame]
		if start == end {
			continue
		}
		if start >= pivot {
			pivot, reached = end, end+1
			for row := pivot - 2; row >= start; row-- {
				backward.add(row, row+1)
			}
		}
		if heads.add(int32(frame), start); end > pivot {
			for ; reached < end; reached++ {
				forward.add(reached, reached-1)
			}
			tails.add(int32(frame), end-1)
		}
	}
	results := impl.New()
	results.Grow(len(starts))
	for _, half := range [][2]chain{{backward, heads}, {forward, tails}} {
		totals, uses, states := half[0], half[1], impl.New()
		states.Grow(w.rows.Rows)
		if err := states.Update(w.arena.Sequence(w.rows.Rows), args); err != nil {
			return nil, err
		}
		if err := states.Merge(totals.targets, states, totals.sources); err != nil {
			return nil, err
		}
		if err := results.Merge(uses.targets, states, uses.sources); err != nil {
			return nil, err
		}
	}
	return results.Result(0, len(starts))
}
