package window

import (
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/overframes"
	"github.com/gleed/gleed/internal/plan"
)

// distinctFrames has each frame once, and which of them each row has.
type distinctFrames struct{ starts, ends, ofRow []int32 }

func (w *worker) distinctFrames(c *Call) distinctFrames {
	starts, ends := w.frames(c)
	ofRow, frames := w.arena.Indices(w.rows.Rows), 0
	for row := range ofRow {
		if frames == 0 || starts[row] != starts[frames-1] || ends[row] != ends[frames-1] {
			starts[frames], ends[frames] = starts[row], ends[row]
			frames++
		}
		ofRow[row] = int32(frames - 1)
	}
	return distinctFrames{starts[:frames], ends[:frames], ofRow}
}

// argumentsOf returns a call's arguments for rows of a partition, the first of which has the given position in it.
func argumentsOf(arena *vector.Arena, c *Call, rows *vector.Batch, position int) *vector.Batch {
	args := c.Args.Of(arena, rows)
	if c.Impl.(*expr.Aggregate).Positions {
		positions := arena.New(types.Long, rows.Rows)
		for row, values := 0, vector.Values[int64](positions); row < len(values); row++ {
			values[row] = int64(position + row)
		}
		args = append(args, positions)
	}
	return &vector.Batch{Columns: args, Rows: rows.Rows}
}

// addToState adds rows of a partition to the only state of an accumulator. It resets the arena.
func addToState(arena *vector.Arena, state expr.Accumulator, c *Call, rows *vector.Batch, position int) error {
	arena.Reset()
	groups := arena.Indices(rows.Rows)
	clear(groups)
	return state.Update(groups, argumentsOf(arena, c, rows, position).Columns)
}

func newState(c *Call) expr.Accumulator {
	state := c.Impl.(*expr.Aggregate).New()
	state.Grow(1)
	return state
}

// aggregate computes an aggregate once for each distinct frame. earlier, if set, is the state of the partition's rows
// before these, which every frame has too; the rows are then added to it.
func (w *worker) aggregate(call int, earlier expr.Accumulator) (result, error) {
	c := &w.Calls[call]
	impl := c.Impl.(*expr.Aggregate)
	frames, args := w.distinctFrames(c), argumentsOf(&w.arena, c, w.rows, int(w.around.RowsBefore))
	var states expr.Accumulator
	var err error
	switch {
	case impl.NewReducer != nil && earlier == nil:
		return w.reduce(call, args.Freeze(), frames)
	case c.Start.Kind == plan.UnboundedPreceding:
		states, err = overframes.Growing(&w.arena, impl, args, frames.starts, frames.ends, earlier)
	default:
		states, err = overframes.Sliding(&w.arena, impl, args, frames.starts, frames.ends)
	}
	if err != nil {
		return nil, err
	}
	return frames.resultOf(&w.arena, states)
}

// resultOf gives each row the result of its frame's state.
func (f distinctFrames) resultOf(arena *vector.Arena, states expr.Accumulator) (result, error) {
	if chooser, ok := states.(expr.Chooser); ok {
		values, chosen := chooser.Chosen(0, len(f.starts))
		return pick(values, arena.Pick(chosen, f.ofRow)), nil
	}
	values, err := states.Result(0, len(f.starts))
	if err != nil {
		return nil, err
	}
	return f.spread(values), nil
}

// spread gives each row the value of its frame.
func (f distinctFrames) spread(values *vector.Vector) result {
	if len(f.starts) == len(f.ofRow) {
		return pick(values, nil)
	}
	return pick(values, f.ofRow)
}

func (w *worker) reduce(call int, args *vector.Batch, frames distinctFrames) (_ result, err error) {
	c := &w.Calls[call]
	if w.reducers[call] == nil {
		if w.reducers[call], err = c.Impl.(*expr.Aggregate).NewReducer(w.q.Env); err != nil {
			return nil, err
		}
	}
	if c.Result.IsUnbounded() && len(args.Columns) > 0 {
		return &reduced{reducer: w.reducers[call], args: args, frames: frames}, nil
	}
	values, err := w.reducers[call](&expr.Groups{Columns: args.Columns, Starts: frames.starts, Ends: frames.ends})
	if err != nil {
		return nil, err
	}
	return frames.spread(values), nil
}
