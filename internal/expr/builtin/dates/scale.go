package dates

import (
	"math"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/decimal"
)

var wholeDecimal = types.Decimal(types.MaxPrecision, 0)

func bindTimes(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	return scaling{
		symbol: "*", floats: func(x, y float64) float64 { return x * y },
		exact: func(x, y int128.Int, scale int) (int128.Int, bool) {
			return decimal.Multiply(x, y, scale, wholeDecimal)
		},
	}.bind(b, args)
}

func bindDivide(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	return scaling{
		symbol: "/", floats: func(x, y float64) float64 { return x / y },
		exact: func(x, y int128.Int, scale int) (int128.Int, bool) {
			if y.IsZero() {
				return y, false
			}
			return decimal.Divide(x, y, -scale, wholeDecimal)
		},
	}.bind(b, args)
}

// scaling multiplies or divides an interval by a number, and rounds half away from zero.
type scaling struct {
	symbol string
	floats func(x, y float64) float64
	exact  func(x, y int128.Int, scale int) (int128.Int, bool)
}

var byZero = kit.Fail("INTERVAL_DIVIDED_BY_ZERO", "cannot divide %s by zero: try_divide gives null instead")

func (s scaling) bind(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	result, factor := args[0].Type(), kit.Numeric
	switch result.Kind {
	case types.KindYearMonth:
		result = types.YearMonth
	case types.KindDayTime:
		result = types.DayTime
	case types.KindCalendarInterval:
		factor = kit.Double
	default:
		return nil, inapplicable(b, args)
	}
	args, err := kit.Convert(b, args, kit.Any, factor)
	if err != nil {
		return nil, err
	}
	return kit.Call("interval"+s.symbol, result, s.impl(result, args[1].Type(), b.Env().ANSI), args...), nil
}

func (s scaling) impl(t, factor types.Type, ansi bool) kit.Impl {
	overflow := kit.Fail("INTERVAL_ARITHMETIC_OVERFLOW", "%s "+s.symbol+" %s is out of range: a try_ function gives null instead")
	width, scale, divides := t.Width(), factor.Scale, s.symbol == "/"
	switch {
	case t.Kind == types.KindCalendarInterval:
		return kit.Try2(func(c types.Calendar, y float64) (types.Calendar, bool) {
			scaled, fits := calendarOf(s.floats(float64(c.Months), y), s.floats(float64(c.Days), y), s.floats(float64(c.Micros), y))
			return scaled, (fits || !ansi) && (!divides || y != 0)
		}, either(func(_ types.Calendar, y float64) bool { return y == 0 }, byZero, overflow).If(ansi))
	case factor.IsFloating():
		return kit.Try2(func(x int64, y float64) (int64, bool) {
			scaled := math.Round(s.floats(float64(x), y))
			return int64(scaled), scaled >= -1<<63 && scaled < 1<<63 && vector.Fits(int64(scaled), width)
		}, either(func(_ int64, y float64) bool { return y == 0 }, byZero, overflow))
	}
	return kit.Try2(func(x, y int128.Int) (int64, bool) {
		scaled, ok := s.exact(x, y, scale)
		return int64(scaled.Lo), ok && scaled.IsInt64() && vector.Fits(int64(scaled.Lo), width)
	}, either(func(_ int64, y int128.Int) bool { return y.IsZero() }, byZero, overflow))
}

// calendarOf drops a fraction of a month, and turns that of a day into microseconds.
func calendarOf(months, days, micros float64) (c types.Calendar, fits bool) {
	wholeMonths, wholeDays := kit.Saturate(months), kit.Saturate(days)
	c.Months = int32(min(max(wholeMonths, math.MinInt32), math.MaxInt32))
	c.Days = int32(min(max(wholeDays, math.MinInt32), math.MaxInt32))
	micros += float64(calendar.MicrosPerDay * (days - float64(c.Days)))
	if c.Micros = kit.Saturate(math.Floor(micros)); micros-math.Floor(micros) >= 0.5 {
		c.Micros++
	}
	return c, fitsInt(wholeMonths) && fitsInt(wholeDays)
}
