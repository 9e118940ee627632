package dates

import (
	"fmt"
	"math"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

// operatorEntries are what the arithmetic operators become when an operand is a date, timestamp or interval.
var operatorEntries = []kit.Entry{
	operator("+", bindPlus),
	operator("-", bindMinus),
	operator("*", bindTimes),
	operator("/", bindDivide),
}

var anyTwo = kit.Params{kit.Any, kit.Any}

// operator puts the operands of + and * in one order, and gives the result Spark's name, which depends on their types.
func operator(symbol string, bind kit.Bind) kit.Entry {
	return kit.Entry{Name: "datetime" + symbol, Params: anyTwo, Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		left, right := args[0].Type(), args[1].Type()
		swapped := symbol == "*" && !left.IsInterval() || symbol == "+" && (right.IsDatetime() || left.IsInterval() && !right.IsInterval())
		if swapped {
			args, left, right = []expr.Expr{args[1], args[0]}, right, left
		}
		bound, err := bind(b, args)
		call, ok := bound.(*expr.Call)
		if !ok || err != nil {
			return bound, err
		}
		op, format := *call.Op, nameFormat(symbol, left, right, call.Result)
		op.Display = func(x, y string) string {
			if swapped {
				x, y = y, x
			}
			return fmt.Sprintf(format, x, y)
		}
		return expr.NewCall(&op, call.Args...), nil
	}}
}

func nameFormat(symbol string, left, right, result types.Type) string {
	switch isDate := result.Kind == types.KindDate; {
	case left.Kind == types.KindCalendarInterval && symbol == "*":
		return "multiply_interval(%s, %s)"
	case left.Kind == types.KindCalendarInterval && symbol == "/":
		return "divide_interval(%s, %s)"
	case result.IsInterval():
		return "(%s " + symbol + " %s)"
	case isDate && right.Kind == types.KindDayTime && symbol == "+":
		return "date_add(%s, extractansiintervaldays(%s))"
	case isDate && right.Kind == types.KindDayTime:
		return "date_add(%s, (- extractansiintervaldays(%s)))"
	case right.IsInterval() || !isDate:
		return "%s " + symbol + " %s"
	case symbol == "+":
		return "date_add(%s, %s)"
	}
	return "date_sub(%s, %s)"
}

// direction is 1 to add and -1 to subtract.
type direction int64

const (
	forward  direction = 1
	backward direction = -1
)

func (d direction) symbol() string {
	if d == backward {
		return "-"
	}
	return "+"
}

func (d direction) apply(x, y int64) (int64, bool) {
	if d == backward {
		return subtractExact(x, y)
	}
	return addExact(x, y)
}

func (d direction) overflow(class string) kit.Failure {
	return kit.Fail(class, "%s "+d.symbol()+" %s is out of range: a try_ function gives null instead")
}

func isTimestamp(t types.Type) bool { return t.IsDatetime() && t.Kind != types.KindDate }

func inapplicable(b expr.Binder, args []expr.Expr) error {
	return kit.Mismatch(b, "it does not apply to %s", kit.TypeNames(args))
}

func bindPlus(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	left, right := args[0].Type(), args[1].Type()
	switch {
	case left.IsDatetime() && right.Kind == types.KindVoid:
		return forward.bindInterval(b, []expr.Expr{args[0], expr.Null(types.DayTime)})
	case right.IsInterval():
		return forward.bindInterval(b, args)
	case left.Kind == types.KindDate && right.Kind != types.KindString:
		return b.Call("date_add", args...)
	}
	return nil, inapplicable(b, args)
}

func bindMinus(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	left, right := args[0].Type(), args[1].Type()
	switch {
	case right.IsInterval():
		return backward.bindInterval(b, args)
	case left.IsInterval() && right.Kind == types.KindVoid:
		return expr.Null(left), nil
	case isTimestamp(left) || isTimestamp(right):
		return subtractTimestamps(b, args)
	case right.Kind == types.KindDate || left.Kind == types.KindDate && (right.Kind == types.KindVoid || right.Kind == types.KindString && b.Env().ANSI):
		args, err := kit.Convert(b, args, kit.Date)
		if err != nil {
			return nil, err
		}
		return kit.Call("date-date", types.Interval(types.Day, types.Day), kit.Try2(func(x, y int32) (int64, bool) {
			return calendar.Micros(int64(x)-int64(y), 0)
		}, backward.overflow("ARITHMETIC_OVERFLOW")), args...), nil
	case left.Kind == types.KindDate && right.Kind != types.KindString:
		return b.Call("date_sub", args...)
	}
	return nil, inapplicable(b, args)
}

// subtractTimestamps takes the difference of the wall clocks, as Spark does.
func subtractTimestamps(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	common := types.Timestamp
	for _, t := range expr.Types(args) {
		switch {
		case t.Kind == types.KindTimestampNTZ:
			common = t
		case t.Kind == types.KindString && !b.Env().ANSI:
			return nil, inapplicable(b, args)
		}
	}
	args, err := kit.Convert(b, args, kit.Of(common))
	if err != nil {
		return nil, err
	}
	return kit.Call("timestamp-timestamp", types.DayTime, zoned(b, common, func(z *calendar.Zone) kit.Impl {
		return kit.Try2(func(x, y int64) (int64, bool) {
			return subtractExact(z.ToWall(x), z.ToWall(y))
		}, backward.overflow("ARITHMETIC_OVERFLOW"))
	}), args...), nil
}

// bindInterval moves the first argument by the second, which is an interval.
func (d direction) bindInterval(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	t, by := args[0].Type(), args[1].Type()
	name := t.String() + d.symbol() + "interval"
	switch {
	case t.Kind == by.Kind:
		return kit.Call(name, types.Type{Kind: t.Kind, Start: min(t.Start, by.Start), End: max(t.End, by.End)}, d.sumImpl(t, b.Env().ANSI), args...), nil
	case t.Kind == types.KindVoid && by.Kind != types.KindCalendarInterval:
		return expr.Null(by), nil
	case t.Kind == types.KindDate && (by.Kind != types.KindDayTime || by.End == types.Day):
		return kit.Call(name, t, d.dateImpl(b, by), args...), nil
	case !t.IsDatetime() && (t.Kind != types.KindString && t.Kind != types.KindVoid || by.Kind == types.KindYearMonth):
		return nil, inapplicable(b, args)
	}
	args, err := kit.Convert(b, args, anyTimestamp, kit.Any)
	if err != nil {
		return nil, err
	}
	moved := kit.Call(name, args[0].Type(), zoned(b, args[0].Type(), func(z *calendar.Zone) kit.Impl { return d.timestampImpl(z, by) }), args...)
	switch t.Kind {
	case types.KindVoid:
		return expr.Null(t), nil
	case types.KindString:
		return b.Cast(moved, t)
	}
	return moved, nil
}

func (d direction) sumImpl(t types.Type, ansi bool) kit.Impl {
	if t.Kind == types.KindCalendarInterval {
		return kit.Try2(func(x, y types.Calendar) (types.Calendar, bool) {
			months, days := int64(x.Months)+int64(d)*int64(y.Months), int64(x.Days)+int64(d)*int64(y.Days)
			micros, ok := d.apply(x.Micros, y.Micros)
			return types.Calendar{Months: int32(months), Days: int32(days), Micros: micros}, !ansi || ok && fitsInt(months) && fitsInt(days)
		}, d.overflow("ARITHMETIC_OVERFLOW").If(ansi))
	}
	width := t.Width()
	return kit.Try2(func(x, y int64) (int64, bool) {
		sum, ok := d.apply(x, y)
		return sum, ok && vector.Fits(sum, width)
	}, d.overflow("INTERVAL_ARITHMETIC_OVERFLOW"))
}

func (d direction) dateImpl(b expr.Binder, by types.Type) kit.Impl {
	overflow := d.overflow("DATETIME_OVERFLOW")
	switch by.Kind {
	case types.KindDayTime:
		return kit.Map2(func(days int32, micros int64) int32 { return days + int32(micros/calendar.MicrosPerDay*int64(d)) })
	case types.KindYearMonth:
		return kit.Try2(func(days, months int32) (int32, bool) { return calendar.AddMonths(days, int64(months)*int64(d)) }, overflow)
	}
	ansi := b.Env().ANSI
	if ansi {
		overflow = either(func(_ int32, c types.Calendar) bool { return c.Micros != 0 },
			kit.Fail("INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION", "cannot move the date %s by %s, which is not whole days"), overflow)
	}
	return zoned(b, types.Timestamp, func(z *calendar.Zone) kit.Impl {
		return kit.Try2(func(days int32, c types.Calendar) (int32, bool) {
			if c.Micros == 0 {
				days, ok := calendar.AddMonths(days, int64(c.Months)*int64(d))
				moved := int64(days) + int64(c.Days)*int64(d)
				return int32(moved), ok && fitsInt(moved)
			}
			midnight, fits := calendar.Micros(int64(days), 0)
			instant, ok := d.addCalendar(z, z.FromWall(midnight), c)
			return calendar.DayOf(z.ToWall(instant)), fits && ok && !ansi
		}, overflow)
	})
}

func (d direction) timestampImpl(z *calendar.Zone, by types.Type) kit.Impl {
	overflow := d.overflow("DATETIME_OVERFLOW")
	switch by.Kind {
	case types.KindYearMonth:
		return kit.Try2(func(x int64, months int32) (int64, bool) { return addMonths(z, x, int64(months)*int64(d)) }, overflow)
	case types.KindCalendarInterval:
		return kit.Try2(func(x int64, c types.Calendar) (int64, bool) { return d.addCalendar(z, x, c) }, overflow)
	}
	return kit.Try2(func(x, micros int64) (int64, bool) {
		moved, ok := addDayTime(z, x, micros*int64(d))
		return moved, ok && (d == forward || micros != math.MinInt64)
	}, overflow)
}

func (d direction) addCalendar(z *calendar.Zone, instant int64, c types.Calendar) (int64, bool) {
	instant, monthsFit := addMonths(z, instant, int64(c.Months)*int64(d))
	instant, daysFit := addDays(z, instant, int64(c.Days)*int64(d))
	instant, ok := d.apply(instant, c.Micros)
	return instant, monthsFit && daysFit && ok
}
