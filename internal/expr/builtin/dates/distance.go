package dates

import (
	"math"
	"strings"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var distanceEntries = []kit.Entry{
	{
		Usage: "datediff(end, start)", Aliases: []string{"date_diff"}, Doc: "The number of days from start to end.",
		Params: kit.Params{kit.Date, kit.Date}, Result: types.Int, Impl: kit.Map2(func(end, start int32) int32 { return end - start }),
	},
	{
		Usage: "months_between(end, start[, roundOff])", Params: kit.Params{kit.Timestamp, kit.Timestamp, kit.Boolean},
		Defaults: []*expr.Literal{expr.Bool(true)}, Bind: bindMonthsBetween,
		Doc: "The months from start to end: a whole number if both are on the same day of their months, or on the last, and otherwise " +
			"with a fraction of 31 days. It is rounded to 8 places unless roundOff is false.",
	},
	{
		Usage: "timestampadd(unit, quantity, timestamp)", Params: kit.Params{kit.String, kit.Long, anyTimestamp}, Bind: bindTimestampAdd,
		Doc: "Adds a number of units: YEAR, QUARTER, MONTH, WEEK, DAY, HOUR, MINUTE, SECOND, MILLISECOND or MICROSECOND.",
	},
	{
		Usage: "timestampdiff(unit, start, end)", Params: kit.Params{kit.String, kit.Timestamp, kit.Timestamp}, Bind: bindTimestampDiff,
		Doc: "The whole units, as for timestampadd, from start to end on the wall clock.",
	},
}

func bindMonthsBetween(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	return kit.Call("months_between", types.Double, zoned(b, types.Timestamp, func(z *calendar.Zone) kit.Impl {
		return kit.Map3(func(end, start int64, round bool) float64 {
			to, from := placeInMonth(z, end), placeInMonth(z, start)
			months := float64(to.months - from.months)
			if to.day == from.day || to.isLast && from.isLast {
				return months
			}
			months += float64(int64(to.day-from.day)*calendar.SecondsPerDay+to.seconds-from.seconds) / (31 * calendar.SecondsPerDay)
			if round {
				return math.Floor(float64(months*1e8)+0.5) / 1e8
			}
			return months
		})
	}), args...), nil
}

type place struct {
	months, day int
	isLast      bool
	seconds     int64 // elapsed since the day began
}

func placeInMonth(z *calendar.Zone, instant int64) place {
	days := calendar.DayOf(z.ToWall(instant))
	year, month, day := calendar.Date(days)
	return place{year*12 + month, day, day == calendar.DaysInMonth(year, month), (instant - startOfDay(z, days)) / calendar.MicrosPerSecond}
}

func startOfDay(z *calendar.Zone, days int32) int64 {
	return z.FromWall(int64(days) * calendar.MicrosPerDay)
}

// unit is a number of months or of microseconds.
type unit struct{ months, micros int64 }

var units = map[string]unit{
	"YEAR": {months: 12}, "QUARTER": {months: 3}, "MONTH": {months: 1}, "WEEK": {micros: 7 * calendar.MicrosPerDay},
	"DAY": {micros: calendar.MicrosPerDay}, "HOUR": {micros: calendar.MicrosPerHour}, "MINUTE": {micros: calendar.MicrosPerMinute},
	"SECOND": {micros: calendar.MicrosPerSecond}, "MILLISECOND": {micros: 1000}, "MICROSECOND": {micros: 1},
}

func unitNamed(name string) (unit, error) {
	if u, ok := units[strings.ToUpper(name)]; ok {
		return u, nil
	}
	return unit{}, errs.New("INVALID_PARAMETER_VALUE",
		"%q is not a unit: use YEAR, QUARTER, MONTH, WEEK, DAY, HOUR, MINUTE, SECOND, MILLISECOND or MICROSECOND", name)
}

func multiplyExact(x, y int64) (int64, bool) {
	product := int128.Product(x, y)
	return int64(product.Lo), product.IsInt64()
}

func bindTimestampAdd(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	name, _ := kit.ConstantString(b, args[0])
	if strings.EqualFold(name, "DAYOFYEAR") {
		name = "DAY"
	}
	u, err := unitNamed(name)
	if err != nil {
		return nil, err
	}
	size, add := u.micros, func(_ *calendar.Zone, instant, micros int64) (int64, bool) { return addExact(instant, micros) }
	if u.months > 0 {
		size, add = u.months, addMonths
	} else if u.micros >= calendar.MicrosPerDay {
		add = addDayTime
	}
	t := args[2].Type()
	return kit.Call("timestampadd", t, zoned(b, t, func(z *calendar.Zone) kit.Impl {
		return kit.Try3(func(_ string, quantity, instant int64) (int64, bool) {
			amount, fits := multiplyExact(quantity, size)
			moved, ok := add(z, instant, amount)
			return moved, fits && ok
		}, kit.Fail("DATETIME_OVERFLOW", "%[3]s plus %[2]s of %[1]s is out of range"))
	}), args...), nil
}

func bindTimestampDiff(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	name, _ := kit.ConstantString(b, args[0])
	u, err := unitNamed(name)
	if err != nil {
		return nil, err
	}
	return kit.Call("timestampdiff", types.Long, zoned(b, types.Timestamp, func(z *calendar.Zone) kit.Impl {
		return kit.Try3(func(_ string, start, end int64) (int64, bool) {
			if start, end = z.ToWall(start), z.ToWall(end); u.months > 0 {
				return wholeMonths(start, end) / u.months, true
			}
			if micros, ok := subtractExact(end, start); ok {
				return micros / u.micros, true
			}
			count, _ := int128.From(end).Sub(int128.From(start)).QuoRem(int128.From(u.micros))
			return int64(count.Lo), count.IsInt64()
		}, kit.Fail("DATETIME_OVERFLOW", "too many of %s lie between %s and %s").If(u.micros == 1))
	}), args...), nil
}

// wholeMonths counts the months that are complete between two wall-clock times.
func wholeMonths(start, end int64) int64 {
	from, to := calendar.DayOf(start), calendar.DayOf(end)
	switch later := calendar.FloorMod(end, calendar.MicrosPerDay) - calendar.FloorMod(start, calendar.MicrosPerDay); {
	case to > from && later < 0:
		to--
	case to < from && later > 0:
		to++
	}
	const daysPerSlot = 32
	position := func(days int32) int64 {
		year, month, day := calendar.Date(days)
		return int64((year*12+month)*daysPerSlot + day)
	}
	return (position(to) - position(from)) / daysPerSlot
}
