package dates

import (
	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

var timeWindow = kit.Where("a time window", func(t types.Type) bool {
	return len(t.Fields) == 2 && isTimestamp(t.Fields[0].Type) && t.Equal(windowType(t.Fields[0].Type))
}, windowType(types.Timestamp))

var windowEntries = []kit.Entry{
	{
		Usage: "window(time, duration[, slide[, start]])", Params: kit.Params{kit.OneOf(anyTimestamp, timeWindow), kit.Any, kit.Any, kit.Any}, Optional: 2,
		Display: func(string, []string) string { return "window" }, Bind: bindWindow,
		Doc: "The struct of start and end of each window that holds the time. Lengths are strings such as '10 minutes'. Windows begin at start after 1970 " +
			"in UTC, and then every slide, by default the duration. A row whose time is null is dropped.",
	},
	{
		Usage: "session_window(time, gap)", Params: kit.Params{anyTimestamp, kit.Any},
		Display: func(string, []string) string { return "session_window" }, Bind: bindSessionWindow,
		Doc: "As a grouping key, the struct of start and end of the row's session, which lasts until no row comes for the gap. " +
			"That is an interval, or a string such as '5 minutes'. " +
			"A row whose time is null, or whose gap is not positive, is dropped.",
	},
	{Usage: "window_time(window)", Doc: "The last microsecond of a time window.", Params: kit.Params{timeWindow}, Bind: bindWindowTime},
}

func windowType(t types.Type) types.Type {
	return types.Struct(types.Field{Name: "start", Type: t}, types.Field{Name: "end", Type: t})
}

// bindSessionWindow gives each row a session of its own. The analyzer merges those of a grouping key.
func bindSessionWindow(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	gap := args[1]
	if gap.Type().Kind == types.KindString {
		gap, _ = b.Cast(gap, types.CalendarInterval)
	}
	if !gap.Type().IsInterval() {
		return nil, kit.Mismatch(b, "the gap must be an interval or a string, not %s", gap.Type().SQL())
	}
	session, err := kit.Let(args[0], func(start expr.Expr) (expr.Expr, error) {
		end, err := b.Call("+", start, gap)
		if err != nil {
			return nil, err
		}
		return b.Call("named_struct", expr.String("start"), start, expr.String("end"), end)
	})
	if err != nil {
		return nil, err
	}
	return kit.Call("session_window", session.Type(), kit.Relabel, session), nil
}

func bindWindowTime(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	end, err := b.Call("getitem", args[0], expr.String("end"))
	if err != nil {
		return nil, err
	}
	return kit.Call("window_time", end.Type(), kit.Map1(func(micros int64) int64 { return micros - 1 }), end), nil
}

// windowLength reads a constant number of microseconds, or an interval in text.
func windowLength(b expr.Binder, e expr.Expr) (int64, error) {
	value := b.Constant(e)
	switch {
	case value == nil || value.IsNull(0) || !value.Type.IsIntegral() && value.Type.Kind != types.KindString:
		return 0, kit.Mismatch(b, "a length must be a constant string, such as '10 minutes'")
	case value.Type.IsIntegral():
		return value.Integer(0), nil
	}
	c, parsed := valuetext.ParseCalendar(value.Bytes(0))
	micros, fits := calendar.Micros(int64(c.Days), c.Micros)
	if !parsed || !fits || c.Months != 0 {
		return 0, errs.New("CANNOT_PARSE_INTERVAL", "%q is not a length in weeks or smaller units, such as '10 minutes'", value.Str(0))
	}
	return micros, nil
}

// windowing is the lengths of a call of window, in microseconds.
type windowing struct{ duration, slide, start int64 }

func bindWindow(b expr.Binder, args []expr.Expr) (_ expr.Expr, err error) {
	var w windowing
	for i, length := range []*int64{&w.duration, &w.slide, &w.start}[:len(args)-1] {
		if *length, err = windowLength(b, args[i+1]); err != nil {
			return nil, err
		}
	}
	if len(args) == 2 {
		w.slide = w.duration
	}
	if w.slide <= 0 || w.slide > w.duration || w.start >= w.slide || w.start <= -w.slide {
		return nil, kit.Mismatch(b, "the slide must be positive, no longer than the duration, and longer than the start")
	}
	time := args[0]
	if time.Type().Kind == types.KindStruct {
		if time, err = bindWindowTime(b, args); err != nil {
			return nil, err
		}
	}
	t, args := windowType(time.Type()), []expr.Expr{time, expr.Long(w.duration), expr.Long(w.slide), expr.Long(w.start)}
	if w.slide == w.duration {
		op := kit.Kernel(expr.MaskNulls, w.tumble).Op("window", t)
		op.DropsNulls = true
		return expr.NewCall(op, args...), nil
	}
	impl := &expr.Generator{New: func(*runenv.Env) (expr.Generate, error) { return w.generate, nil }}
	return expr.NewCall(&expr.Op{Name: "window", Result: types.Struct(types.Field{Name: "window", Type: t}), Impl: impl}, args...), nil
}

// age returns how long before a time the last window began.
func (w windowing) age(time int64) int64 { return calendar.FloorMod(time-w.start, w.slide) }

func (w windowing) tumble(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	out := c.Result()
	starts, ends := vector.Values[int64](out.Children[0]), vector.Values[int64](out.Children[1])
	for i, time := range vector.Values[int64](args[0])[:c.Rows] {
		starts[i] = time - w.age(time)
		ends[i] = starts[i] + w.duration
	}
	return out, nil
}

// generate emits a batch at a time, since a row may be in any number of windows.
func (w windowing) generate(c *expr.Context, args []*vector.Vector, emit func([]*vector.Vector, []int32) error) error {
	t := c.Type.Fields[0].Type
	out, parents := c.Arena.New(t, c.Env.BatchRows), c.Arena.Indices(c.Env.BatchRows)
	starts, ends, n := vector.Values[int64](out.Children[0]), vector.Values[int64](out.Children[1]), 0
	for row, time := range vector.Values[int64](args[0])[:c.Rows] {
		for age := w.age(time); age >= 0 && age < w.duration && !args[0].IsNull(row); age += w.slide {
			starts[n], ends[n], parents[n] = time-age, time-age+w.duration, int32(row)
			if n++; n < len(parents) {
				continue
			}
			if err := emit([]*vector.Vector{out}, parents); err != nil {
				return err
			}
			// What was emitted may have been kept.
			out, n = vector.New(t, len(parents)), 0
			starts, ends = vector.Values[int64](out.Children[0]), vector.Values[int64](out.Children[1])
		}
	}
	return emit([]*vector.Vector{out.Slice(0, n)}, parents[:n])
}
