package window

import (
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/overframes"
	"github.com/gleed/gleed/internal/plan"
)

// aggregate computes an aggregate once for each distinct frame. earlier, if set, is the state of the partition's rows
// before these, which every frame has too; the rows are then added to it.
func (w *worker) aggregate(call int, args []*vector.Vector, earlier expr.Accumulator) (*vector.Vector, error) {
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
			vector.Values[int64](positions)[row] = int64(w.around.RowsBefore) + int64(row)
		}
		args = append(args, positions)
	}
	var results *vector.Vector
	var err error
	switch {
	case impl.NewReducer != nil:
		results, err = w.reduce(call, args, starts, ends)
	case c.Start.Kind == plan.UnboundedPreceding:
		results, err = overframes.GrowingFrom(&w.arena, impl, &vector.Batch{Columns: args, Rows: w.rows.Rows}, starts, ends, earlier)
	default:
		results, err = overframes.Sliding(&w.arena, impl, &vector.Batch{Columns: args, Rows: w.rows.Rows}, starts, ends)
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
