package dates

import (
	"slices"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var (
	intervalSeconds = types.Decimal(18, microsScale)
	noSeconds       = expr.NewLiteral(vector.Of(intervalSeconds, int64(0)))
	timestampParams = append(ints(5), kit.Of(types.Decimal(16, microsScale)), kit.String)
)

func ints(n int) kit.Params { return slices.Repeat(kit.Params{kit.Int}, n) }

func zeros(n int) []*expr.Literal { return slices.Repeat([]*expr.Literal{expr.Int(0)}, n) }

var makeEntries = []kit.Entry{
	{Usage: "make_date(year, month, day)", Doc: "The date with the given fields.", Params: ints(3), Bind: bindMakeDate},
	maker{"make_timestamp", types.Timestamp, false}.entry(
		"The timestamp with the given fields in a zone, by default the session's. secs may have a fraction, and 60 starts the next minute. A date alone gives its midnight."),
	maker{"make_timestamp_ltz", types.Timestamp, false}.entry("The same as make_timestamp."),
	maker{"make_timestamp_ntz", types.TimestampNTZ, false}.entry("make_timestamp for a timestamp without a time zone."),
	maker{"try_make_timestamp", types.Timestamp, true}.entry("make_timestamp, or null if a field is out of range."),
	maker{"try_make_timestamp_ltz", types.Timestamp, true}.entry("The same as try_make_timestamp."),
	maker{"try_make_timestamp_ntz", types.TimestampNTZ, true}.entry("make_timestamp_ntz, or null if a field is out of range."),
	{
		Usage: "make_ym_interval([years[, months]])", Doc: "A year-month interval.", Params: ints(2), Defaults: zeros(2), Result: types.YearMonth,
		Impl: kit.Try2(monthsOf, kit.Fail("INTERVAL_ARITHMETIC_OVERFLOW", "%s years and %s months is too long for an interval")),
	},
	{
		Usage: "make_dt_interval([days[, hours[, mins[, secs]]]])", Doc: "A day-time interval.", Result: types.DayTime,
		Params: append(ints(3), kit.Of(intervalSeconds)), Defaults: append(zeros(3), noSeconds),
		Impl: ofFields(func(f *fieldValues) (int64, bool) { return microsOf(f[0], f[1], f[2], f[3]) },
			kit.Fail("INTERVAL_ARITHMETIC_OVERFLOW", "%s days, %s hours, %s minutes and %s seconds is too long for an interval")),
	},
	makeInterval("make_interval", "A calendar interval, which keeps months, days and the rest apart.", false),
	makeInterval("try_make_interval", "make_interval, or null on overflow.", true),
}

// fieldValues holds a row's arguments, of which seconds are in microseconds.
type fieldValues [7]int64

// ofFields computes a value from arguments that are integers or short decimals.
func ofFields[R any](fn func(*fieldValues) (R, bool), fail kit.Failure) kit.Impl {
	return kit.TryRows(func(c *expr.Context, args []*vector.Vector) func(int) (R, bool) {
		var values fieldValues
		readers := make([]kit.Arg[int64], len(args))
		for k, arg := range args {
			readers[k] = kit.Read[int64](c.Arena, arg)
		}
		return func(row int) (R, bool) {
			for k := range readers {
				values[k] = readers[k].At(row)
			}
			return fn(&values)
		}
	}, fail)
}

func monthsOf(years, months int64) (int64, bool) {
	return years*12 + months, fitsInt(years*12) && fitsInt(years*12+months)
}

func microsOf(days, hours, minutes, micros int64) (int64, bool) {
	total := int128.Product((days*24+hours)*60+minutes, calendar.MicrosPerMinute).Add(int128.From(micros))
	return int64(total.Lo), total.IsInt64()
}

func makeInterval(name, doc string, try bool) kit.Entry {
	bind := func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		return kit.Call(name, types.CalendarInterval, ofFields(func(f *fieldValues) (types.Calendar, bool) {
			months, monthsFit := monthsOf(f[0], f[1])
			micros, microsFit := microsOf(0, f[4], f[5], f[6])
			days := f[2]*7 + f[3]
			return types.Calendar{Months: int32(months), Days: int32(days), Micros: micros}, monthsFit && microsFit && fitsInt(f[2]*7) && fitsInt(days)
		}, kit.Fail("ARITHMETIC_OVERFLOW", "the interval is too long: try_make_interval gives null instead").If(b.Env().ANSI && !try)), args...), nil
	}
	return kit.Entry{
		Usage: name + "([years[, months[, weeks[, days[, hours[, mins[, secs]]]]]]])", Doc: doc, Bind: bind,
		Params: append(ints(6), kit.Of(intervalSeconds)), Defaults: append(zeros(6), noSeconds),
	}
}

func dateOf(year, month, day int64) (int64, bool) {
	if max(year, -year) > calendar.MaxYear || !calendar.IsDate(int(year), int(month), int(day)) {
		return 0, false
	}
	days := calendar.Days(int(year), int(month), int(day))
	return days, fitsInt(days)
}

func bindMakeDate(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	fail := kit.Fail("DATETIME_FIELD_OUT_OF_BOUNDS", "there is no date with year %s, month %s and day %s").If(b.Env().ANSI)
	return kit.Call("make_date", types.Date, kit.Try3(dateOf, fail), args...), nil
}

// maker is one of the functions that make a timestamp of its fields.
type maker struct {
	name string
	to   types.Type
	try  bool
}

const timestampFields = 6

func (m maker) entry(doc string) kit.Entry {
	e := kit.Entry{Usage: m.name + "(year, month, day, hour, min, secs)", Doc: doc, Params: slices.Repeat(kit.Params{kit.Any}, timestampFields), Bind: m.bind}
	if m.to.Kind == types.KindTimestamp {
		e.Usage, e.Params, e.Optional = m.name+"(year, month, day, hour, min, secs[, zone])", append(e.Params, kit.Any), timestampFields
	}
	return e
}

func (m maker) bind(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	params := timestampParams
	if len(args) == 1 {
		params = oneDate
	} else if len(args) < timestampFields {
		return nil, errs.New("WRONG_NUM_ARGS", "`%s` takes 1, 6 or 7 arguments, but got %d", m.name, len(args))
	}
	args, err := kit.Convert(b, args, params...)
	switch {
	case err != nil:
		return nil, err
	case len(args) == 1:
		return b.Cast(args[0], m.to)
	}
	wall := kit.Call(m.name, types.TimestampNTZ, ofFields(wallOf, kit.Failure(badTimestamp).If(b.Env().ANSI && !m.try)), args[:timestampFields]...)
	if len(args) == timestampFields {
		return b.Cast(wall, m.to)
	}
	return b.Call("to_utc_timestamp", kit.Call("reinterpret", m.to, kit.Relabel, wall), args[timestampFields])
}

func wallOf(f *fieldValues) (int64, bool) {
	days, isDate := dateOf(f[0], f[1], f[2])
	hour, minute, micros := f[3], f[4], f[5]
	wall, fits := calendar.Micros(days, hour*calendar.MicrosPerHour+minute*calendar.MicrosPerMinute+micros)
	return wall, isDate && fits && uint64(hour) < 24 && uint64(minute) < 60 && uint64(micros) <= calendar.MicrosPerMinute
}

func badTimestamp(args []*vector.Vector, row int) error {
	class, seconds := "DATETIME_FIELD_OUT_OF_BOUNDS", vector.Read[int64](args[5])
	if micros := seconds.At(row); micros > calendar.MicrosPerMinute && micros/calendar.MicrosPerSecond == 60 {
		class = "INVALID_FRACTION_OF_SECOND"
	}
	return kit.Fail(class, "there is no timestamp %s-%s-%s %s:%s:%s: try_make_timestamp gives null instead")(args, row)
}
