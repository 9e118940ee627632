package dates

import (
	"sync"
	"time"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var partEntries = []kit.Entry{
	datePart("year", "The year.", yearOf),
	datePart("quarter", "The quarter of the year, from 1 to 4.", func(days int32) int { return (monthOf(days) + 2) / 3 }),
	datePart("month", "The month, from 1 to 12.", monthOf),
	datePart("dayofmonth", "The day of the month, from 1.", dayOfMonth, "day"),
	datePart("dayofyear", "The day of the year, from 1.", calendar.DayOfYear),
	datePart("dayofweek", "The day of the week, from 1 for Sunday to 7 for Saturday.", func(days int32) int { return (calendar.Weekday(days)+1)%7 + 1 }),
	datePart("weekday", "The day of the week, from 0 for Monday to 6 for Sunday.", calendar.Weekday),
	datePart("weekofyear", "The ISO week: weeks start on Monday, and week 1 has the year's first Thursday.",
		func(days int32) int { return (calendar.DayOfYear(thursdayOf(days)) + 6) / 7 }),
	timePart("hour", "The hour, from 0 to 23.", func(wall int64) int64 {
		return calendar.FloorMod(wall, calendar.MicrosPerDay) / calendar.MicrosPerHour
	}),
	timePart("minute", "The minute of the hour.", func(wall int64) int64 {
		return calendar.FloorMod(wall, calendar.MicrosPerHour) / calendar.MicrosPerMinute
	}),
	timePart("second", "The whole seconds of the minute.", func(wall int64) int64 { return microsOfMinute(wall) / calendar.MicrosPerSecond }),
	{
		Usage: "dayname(date)", Doc: "The day of the week in three English letters: Mon.", Params: oneDate, Result: types.String,
		Impl: kit.Text1(func(dst []byte, days int32) []byte {
			return append(dst, calendar.DayName(calendar.Weekday(days))[:3]...)
		}),
	},
	{
		Usage: "monthname(date)", Doc: "The month in three English letters: Jan.", Params: oneDate, Result: types.String,
		Impl: kit.Text1(func(dst []byte, days int32) []byte { return append(dst, time.Month(monthOf(days)).String()[:3]...) }),
	},
}

func yearOf(days int32) int {
	year, _, _ := calendar.Date(days)
	return year
}

func monthOf(days int32) int {
	_, month, _ := calendar.Date(days)
	return month
}

func dayOfMonth(days int32) int {
	_, _, day := calendar.Date(days)
	return day
}

// thursdayOf returns the day that decides to which year an ISO week belongs.
func thursdayOf(days int32) int32 { return days - int32(calendar.Weekday(days)) + 3 }

func microsOfMinute(wall int64) int64 { return calendar.FloorMod(wall, calendar.MicrosPerMinute) }

// tabulatedDays is how many days from 1970 on have their parts looked up: until 2059.
const tabulatedDays = 1 << 15

func datePart(name, doc string, part func(days int32) int, aliases ...string) kit.Entry {
	table := sync.OnceValue(func() *[tabulatedDays]int16 {
		var parts [tabulatedDays]int16
		for day := range parts {
			parts[day] = int16(part(int32(day)))
		}
		return &parts
	})
	bind := func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		return kit.Call(name, types.Int, zoned(b, args[0].Type(), func(z *calendar.Zone) kit.Impl {
			return kit.Kernel(expr.MaskNulls, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
				out, known := c.Result(), table()
				parts := vector.Values[int32](out)
				for i, day := range daysOf(args[0], z, parts) {
					if uint32(day) < tabulatedDays {
						parts[i] = int32(known[day])
					} else {
						parts[i] = int32(part(day))
					}
				}
				return out, nil
			})
		}), args...), nil
	}
	return kit.Entry{Usage: name + "(date)", Aliases: aliases, Doc: doc, Params: kit.Params{anyDatetime}, Bind: bind}
}

// daysOf returns the day of each row of a flat vector of dates or timestamps, in scratch if it has to compute them.
func daysOf(v *vector.Vector, z *calendar.Zone, scratch []int32) []int32 {
	if v.Type.Kind == types.KindDate {
		return vector.Values[int32](v)[:len(scratch)]
	}
	instants := vector.Values[int64](v)[:len(scratch)]
	if !z.IsFixed() {
		for i, instant := range instants {
			scratch[i] = calendar.DayOf(z.ToWall(instant))
		}
		return scratch
	}
	offset := z.Offset(0)
	for i, instant := range instants {
		scratch[i] = calendar.DayOf(instant + offset)
	}
	return scratch
}

func timePart(name, doc string, part func(wall int64) int64) kit.Entry {
	return kit.Entry{Usage: name + "(timestamp)", Doc: doc, Params: oneTimestamp, Bind: bindTimePart(name, types.Int, part)}
}

func bindTimePart(name string, result types.Type, part func(wall int64) int64) kit.Bind {
	return func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		return kit.Call(name, result, zoned(b, args[0].Type(), func(z *calendar.Zone) kit.Impl {
			if z.IsFixed() && z.Offset(0) == 0 {
				return kit.Map1(part)
			}
			return kit.Map1(func(instant int64) int64 { return part(z.ToWall(instant)) })
		}), args...), nil
	}
}
