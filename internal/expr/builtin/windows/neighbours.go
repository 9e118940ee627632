package windows

import (
	"fmt"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var neighbours = []kit.Entry{
	shiftEntry("lag", "before", -1),
	shiftEntry("lead", "after", 1),
	{
		Usage: "nth_value(expr, n)", Doc: "Returns the value in row n of the frame, from 1.", Params: kit.Params{kit.Any, kit.Int},
		Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
			n, err := positive(b, args[1])
			return picking("nth_value", "", nil, args, false, func(w *expr.Window, c counted, sources []int32) {
				for row := range sources {
					sources[row] = c.pick(int64(c.before(w.Starts[row]))+int64(n)-1, w.Starts[row], w.Ends[row])
				}
			}), err
		},
	},
}

func shiftEntry(name, where string, direction int64) kit.Entry {
	return kit.Entry{
		Usage: name + "(expr[, offset[, default]])", Params: kit.Params{kit.Any, kit.Int, kit.Any},
		Doc:      "Returns the value offset (1) rows " + where + " the row, or default if the partition has none there.",
		Defaults: []*expr.Literal{expr.Int(1), expr.Null(types.Void)},
		Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
			offset, ok := kit.ConstantInt(b, args[1])
			if !ok {
				return nil, kit.Mismatch(b, "the offset must be a constant")
			}
			args, err := kit.Convert(b, args, kit.Any, kit.Any, kit.Of(args[0].Type()))
			if err != nil {
				return nil, err
			}
			frame := fmt.Sprintf("ROWS BETWEEN %d FOLLOWING AND %[1]d FOLLOWING", offset*direction)
			reach := &expr.Reach{Before: max(0, -offset*direction), After: max(0, offset*direction)}
			return picking(name, frame, reach, args, false, func(w *expr.Window, c counted, sources []int32) { shift(w, c, offset*direction, sources) }), nil
		},
	}
}

func shift(w *expr.Window, c counted, offset int64, sources []int32) {
	for p, first := range w.Partitions[:len(w.Partitions)-1] {
		for row, end := first, w.Partitions[p+1]; row < end; row++ {
			switch {
			case offset > 0:
				sources[row] = c.pick(int64(c.before(row+1))+offset-1, first, end)
			case offset < 0:
				sources[row] = c.pick(int64(c.before(row))+offset, first, end)
			default:
				sources[row] = row
			}
		}
	}
}

// counted numbers the rows that count: all of them or, if rows is set, those that are not null.
type counted struct{ rows, counts []int32 }

func countNotNull(v *vector.Vector) counted {
	c := counted{(*vector.Arena)(nil).Where(v.Nulls, false), make([]int32, v.Len+1)}
	for row, null := range v.Nulls {
		c.counts[row+1] = c.counts[row] + int32(vector.Bit(!null))
	}
	return c
}

// before returns how many rows before the given one count.
func (c counted) before(row int32) int32 {
	if c.counts == nil {
		return row
	}
	return c.counts[row]
}

// pick returns the row with the given number, or -1 unless it is from first to end.
func (c counted) pick(number int64, first, end int32) int32 {
	switch {
	case number < int64(c.before(first)) || number >= int64(c.before(end)):
		return -1
	case c.counts == nil:
		return int32(number)
	}
	return c.rows[number]
}

// picking returns a call that gives each row the first argument of the row that choose names. Where that is -1 it
// gives the row's third argument, or null. Without a frame of its own, it uses the window's.
func picking(name, ownFrame string, reach *expr.Reach, args []expr.Expr, ignoreNulls bool, choose func(w *expr.Window, c counted, sources []int32)) expr.Expr {
	return newCall(name, args[0].Type(), &expr.WindowFunction{
		Framed: ownFrame == "", FrameText: ownFrame, Reach: reach,
		IgnoringNulls: func(expr.Binder, *expr.Call) (expr.Expr, error) {
			return picking(name+" ignoring nulls", ownFrame, nil, args, true, choose), nil
		},
		Compute: func(w *expr.Window, values []*vector.Vector) (*vector.Vector, []int32) {
			var c counted
			if ignoreNulls && values[0].Nulls != nil {
				c = countNotNull(values[0])
			}
			sources := make([]int32, w.Rows)
			choose(w, c, sources)
			if len(values) < 3 || vector.CountMarks(values[2].Nulls) == w.Rows {
				return values[0], sources
			}
			for row, source := range sources {
				if source < 0 {
					sources[row] = int32(w.Rows + row)
				}
			}
			return (*vector.Arena)(nil).Concat(values[0].Type, []*vector.Vector{values[0], values[2]}), sources
		},
	}, args...)
}
