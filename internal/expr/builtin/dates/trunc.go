package dates

import (
	"strings"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var truncEntries = []kit.Entry{
	{
		Usage: "trunc(date, unit)", Params: kit.Params{kit.Date, kit.String}, Result: types.Date,
		Doc: "The first day of the date's YEAR (or YYYY, YY), QUARTER, MONTH (or MON, MM) or WEEK, which starts on Monday. Another unit gives null.",
		Impl: kit.PerWorker(func() kit.Impl {
			levels := lookup[unit]{load: levelNamed}
			return kit.Try2(func(days int32, name string) (int32, bool) {
				level := levels.find(name).value
				return firstDay(days, level), level.spansDays()
			}, nil)
		}),
	},
	{
		Usage: "date_trunc(unit, timestamp)", Params: kit.Params{kit.String, kit.Timestamp}, Bind: bindDateTrunc,
		Doc: "The start of the timestamp's unit: one of trunc's, DAY (or DD), HOUR, MINUTE, SECOND, MILLISECOND or MICROSECOND. Another unit gives null.",
	},
	{
		Usage: "last_day(date)", Doc: "The last day of the date's month.", Params: oneDate, Result: types.Date,
		Impl: kit.Map1(func(days int32) int32 {
			year, month, day := calendar.Date(days)
			return days + int32(calendar.DaysInMonth(year, month)-day)
		}),
	},
	{
		Usage: "next_day(date, dayOfWeek)", Params: kit.Params{kit.Date, kit.String}, Bind: bindNextDay,
		Doc: "The first later date that falls on a day of the week, given in English in full or by two or three letters.",
	},
}

var levelAliases = map[string]string{"YYYY": "YEAR", "YY": "YEAR", "MON": "MONTH", "MM": "MONTH", "DD": "DAY"}

// levelNamed gives the zero unit for a name that is none.
func levelNamed(name string) (unit, error) {
	if full, ok := levelAliases[strings.ToUpper(name)]; ok {
		name = full
	}
	return unitNamed(name)
}

func (u unit) spansDays() bool { return u.months > 0 || u.micros > calendar.MicrosPerDay }

// firstDay returns the start of a week, month, quarter or year.
func firstDay(days int32, level unit) int32 {
	if level.months == 0 {
		return days - int32(calendar.Weekday(days))
	}
	year, month, day := calendar.Date(days)
	if level.months == 1 {
		return days - int32(day-1)
	}
	return int32(calendar.Days(year, month-(month-1)%int(level.months), 1))
}

func bindDateTrunc(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	name, _ := kit.ConstantString(b, args[0])
	constant, _ := levelNamed(name)
	return kit.Call("date_trunc", types.Timestamp, zoned(b, types.Timestamp, func(z *calendar.Zone) kit.Impl {
		if z.IsFixed() && constant.micros > 0 && !constant.spansDays() {
			return floorImpl(constant.micros, z.Offset(0))
		}
		levels := lookup[unit]{load: levelNamed}
		return kit.Try2(func(name string, instant int64) (int64, bool) {
			level, offset := levels.find(name).value, z.Offset(instant)
			switch wall := instant + offset; {
			case level.spansDays():
				return startOfDay(z, firstDay(calendar.DayOf(wall), level)), true
			case level.micros > 0:
				return z.FromWallAt(wall-calendar.FloorMod(wall, level.micros), offset), true
			}
			return 0, false
		}, nil)
	}), args...), nil
}

// floorImpl is date_trunc where the unit always has one length.
func floorImpl(size, offset int64) kit.Impl {
	return kit.Kernel(expr.MaskNulls, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		out, instants := c.Result(), vector.Read[int64](args[1])
		starts := vector.Values[int64](out)
		for i := range starts {
			starts[i] = instants.At(i) - calendar.FloorMod(instants.At(i)+offset, size)
		}
		return out, nil
	})
}

// weekdayNamed returns a calendar.Weekday, or -1.
func weekdayNamed(text string) (int, error) {
	for weekday := range 7 {
		name := calendar.DayName(weekday)
		if strings.EqualFold(text, name) || strings.EqualFold(text, name[:3]) || strings.EqualFold(text, name[:2]) {
			return weekday, nil
		}
	}
	return -1, nil
}

func bindNextDay(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	fail := kit.Fail("ILLEGAL_DAY_OF_WEEK", "%[2]s is not a day of the week").If(b.Env().ANSI)
	return kit.Call("next_day", types.Date, kit.PerWorker(func() kit.Impl {
		weekdays := lookup[int]{load: weekdayNamed}
		return kit.Try2(func(days int32, name string) (int32, bool) {
			weekday := weekdays.find(name).value
			return days + 1 + int32((weekday-calendar.Weekday(days)+6)%7), weekday >= 0
		}, fail)
	}), args...), nil
}
