package collections

import (
	"cmp"
	"math"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/coerce"
)

var sequenceEntries = []kit.Entry{{
	Usage: "sequence(start, stop[, step])",
	Doc: "The integers, dates or timestamps from start to stop, both included. The step is an interval for dates and timestamps. " +
		"By default it is 1 or a day, in the direction of stop.",
	Params: kit.Params{kit.Any, kit.Any, kit.Any}, Optional: 1, Bind: bindSequence,
}}

func bindSequence(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	bounds := len(args)
	if bounds == 3 && args[2].Type().IsInterval() {
		bounds = 2
	}
	converted, err := kit.Unify(b, coerce.Common, args[:bounds])
	if err != nil {
		return nil, err
	}
	t, impl := converted[0].Type(), masked(integerSequence)
	switch {
	case t.IsDatetime() && bounds == 2:
		location := lo.Ternary(t.Kind == types.KindTimestampNTZ, time.UTC, b.Env().Zone)
		impl = kit.PerWorker(func() kit.Impl {
			return masked(timeline{calendar.NewZone(location), t.Kind == types.KindDate}.sequence)
		})
	case !t.IsIntegral() || bounds < len(args):
		return nil, kit.Mismatch(b, "it takes integers, or dates or timestamps with an interval, but got %s", kit.TypeNames(args))
	}
	return kit.Call("sequence", types.Array(t), impl.Failing(true), append(converted, args[bounds:]...)...), nil
}

// sequenceLength returns how many steps fit from start to stop, plus one. It is at most just beyond the limit.
func sequenceLength(start, stop, step int64) (n int, ok bool) {
	distance, stride := uint64(stop-start), uint64(step)
	switch {
	case start == stop:
		return 1, true
	case step == 0 || (start < stop) != (step > 0):
		return 0, false
	case step < 0:
		distance, stride = -distance, -stride
	}
	return int(min(distance/stride, maxElements)) + 1, true
}

var wrongStep = kit.Fail("_LEGACY_ERROR_TEMP_3243", "the step of a sequence does not lead from %s to %s")

// withIntegers gives a list its elements, from a bigint vector.
func withIntegers(a *vector.Arena, list, longs *vector.Vector) *vector.Vector {
	list.Children[0] = a.New(list.Type.Elem(), longs.Len)
	vector.ConvertNumbers(list.Children[0], longs)
	return list
}

func integerSequence(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	starts, stops, steps := kit.Read[int64](c.Arena, args[0]), kit.Read[int64](c.Arena, args[1]), kit.Read[int64](c.Arena, args[len(args)-1])
	step := func(row int) int64 {
		if len(args) == 3 {
			return steps.At(row)
		}
		return int64(cmp.Compare(stops.At(row), starts.At(row)))
	}
	out, size := c.Result(), 0
	for row := range c.Rows {
		if !c.IsNull(row) {
			n, ok := sequenceLength(starts.At(row), stops.At(row), step(row))
			if size += n; !ok {
				return nil, wrongStep(args, row)
			}
		}
		out.Offsets[row+1] = int32(size)
	}
	checkSize(c, c.Arena.New(types.Long, 0), size)
	longs := c.Arena.New(types.Long, size)
	values := vector.Values[int64](longs)
	for row := range c.Rows {
		value, by := starts.At(row), step(row)
		for i := out.Offsets[row]; i < out.Offsets[row+1]; i++ {
			values[i], value = value, value+by
		}
	}
	return withIntegers(c.Arena, out, longs), nil
}

// timeline makes sequences of timestamps, or of dates, which it treats as their first instants.
type timeline struct {
	zone  *calendar.Zone
	dates bool
}

// stride is a step whose parts are wide enough to be multiplied.
type stride struct{ months, days, micros int64 }

// strideOf returns a row's step.
func strideOf(args []*vector.Vector, row int) stride {
	if len(args) == 2 {
		return stride{days: lo.Ternary[int64](args[0].Integer(row) <= args[1].Integer(row), 1, -1)}
	}
	switch step := args[2]; step.Type.Kind {
	case types.KindYearMonth:
		return stride{months: step.Integer(row)}
	case types.KindDayTime:
		return stride{days: step.Integer(row) / calendar.MicrosPerDay, micros: step.Integer(row) % calendar.MicrosPerDay}
	default:
		interval := vector.Read[types.Calendar](step).At(row)
		return stride{int64(interval.Months), int64(interval.Days), interval.Micros}
	}
}

// shortest returns the step's length in microseconds if each month is a February.
func (s stride) shortest() int64 {
	const longest = math.MaxInt64 / calendar.MicrosPerDay / 2
	return min(max(s.months*28+s.days, -longest), longest)*calendar.MicrosPerDay + s.micros
}

func (t timeline) instant(v *vector.Vector, row int) int64 {
	if t.dates {
		return t.zone.FromWall(v.Integer(row) * calendar.MicrosPerDay)
	}
	return v.Integer(row)
}

// advance returns the instant n steps after start, and whether there is one. Months and days go by the wall clock.
func (t timeline) advance(start int64, step stride, n int64) (int64, bool) {
	offset := t.zone.Offset(start)
	days := int64(calendar.DayOf(start + offset))
	if step.months != 0 {
		year, month, day := calendar.Date(int32(days))
		months := int64(year*12+month-1) + n*step.months
		year, month = int(calendar.FloorDiv(months, 12)), int(calendar.FloorMod(months, 12))+1
		days = calendar.Days(year, month, min(day, calendar.DaysInMonth(year, month)))
	}
	wall, ok := calendar.Micros(days+n*step.days, calendar.FloorMod(start+offset, calendar.MicrosPerDay))
	instant := t.zone.FromWallAt(wall, offset)
	result := instant + n*step.micros
	return result, ok && (result >= instant) == (step.micros >= 0)
}

func (t timeline) sequence(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	out, longs, estimate := c.Result(), c.Arena.New(types.Long, 0), 0
	for row := range c.Rows {
		if c.IsNull(row) {
			continue
		}
		step := strideOf(args, row)
		if t.dates && step.months == 0 && step.days == 0 {
			return nil, errs.New("_LEGACY_ERROR_TEMP_3242", "the step of a sequence of dates must be at least a day")
		}
		n, ok := sequenceLength(t.instant(args[0], row), t.instant(args[1], row), step.shortest())
		if estimate += n; !ok {
			return nil, wrongStep(args, row)
		}
	}
	checkSize(c, longs, estimate)
	for row := range c.Rows {
		if !c.IsNull(row) {
			t.appendRow(longs, t.instant(args[0], row), t.instant(args[1], row), strideOf(args, row))
		}
		out.Offsets[row+1] = int32(longs.Len)
	}
	return withIntegers(c.Arena, out, longs), nil
}

func (t timeline) appendRow(longs *vector.Vector, start, stop int64, step stride) {
	// The bound ends a sequence whose months and days pull in opposite directions.
	most, _ := sequenceLength(start, stop, step.shortest())
	direction := cmp.Compare(step.shortest(), 0)
	for n, at, ok := 1, start, true; ok && n <= most+1 && cmp.Compare(at, stop) != cmp.Or(direction, 1); n++ {
		if t.dates {
			at = int64(calendar.DayOf(t.zone.ToWall(at)))
		}
		vector.Append(longs, at)
		at, ok = t.advance(start, step, int64(n))
		ok = ok && direction != 0
	}
}
