package dates

import (
	"slices"
	"strings"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var extractEntries = []kit.Entry{
	{
		Usage: "extract(field FROM source)", Params: anyTwo, Bind: bindExtract,
		Display: fieldFrom,
		Doc: "A field of a date, timestamp or interval: YEAR, MONTH, DAY, HOUR, MINUTE or SECOND, which has the fraction. " +
			"A date or timestamp also has YEAROFWEEK, QUARTER, WEEK, DOW, DOW_ISO and DOY.",
	},
	{Usage: "date_part(field, source)", Doc: "extract with the field as a constant string.", Params: anyTwo, Bind: bindExtract},
	{Usage: "datepart(field, source)", Doc: "The same as date_part.", Params: anyTwo, Display: fieldFrom, Bind: bindExtract},
}

func fieldFrom(name string, args []string) string {
	return name + "(" + args[0] + " FROM " + args[1] + ")"
}

var secondsWithFraction = types.Decimal(8, 6)

// field is what extract can take.
type field struct {
	spellings  string
	ofDatetime kit.Bind
}

// fields starts with those that intervals have too, in the order of types.Unit.
var fields = []field{
	{"YEAR Y YEARS YR YRS", delegate("year")},
	{"MONTH MON MONS MONTHS", delegate("month")},
	{"DAY D DAYS", delegate("day")},
	{"HOUR H HOURS HR HRS", delegate("hour")},
	{"MINUTE M MIN MINS MINUTES", delegate("minute")},
	{"SECOND S SEC SECONDS SECS", kit.Entry{Params: oneTimestamp, Bind: bindTimePart("second_with_fraction", secondsWithFraction, microsOfMinute)}.Function().Bind},
	{"YEAROFWEEK", datePart("yearofweek", "", func(days int32) int { return yearOf(thursdayOf(days)) }).Function().Bind},
	{"QUARTER QTR", delegate("quarter")},
	{"WEEK W WEEKS", delegate("weekofyear")},
	{"DAYOFWEEK DOW", delegate("dayofweek")},
	{"DAYOFWEEK_ISO DOW_ISO", datePart("dayofweek_iso", "", func(days int32) int { return calendar.Weekday(days) + 1 }).Function().Bind},
	{"DOY", delegate("dayofyear")},
}

func delegate(name string) kit.Bind {
	return func(b expr.Binder, args []expr.Expr) (expr.Expr, error) { return b.Call(name, args...) }
}

func bindExtract(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	value, t := b.Constant(args[0]), args[1].Type()
	switch {
	case value == nil || value.Type.Kind != types.KindString && value.Type.Kind != types.KindVoid:
		return nil, errs.New("NON_FOLDABLE_ARGUMENT", "the field of `%s` must be a constant string", b.Name())
	case value.IsNull(0):
		return expr.Null(types.Double), nil
	}
	name := strings.ToUpper(value.Str(0))
	i := slices.IndexFunc(fields, func(f field) bool { return slices.Contains(strings.Fields(f.spellings), name) })
	if i >= 0 && !t.IsInterval() {
		return fields[i].ofDatetime(b, args[1:])
	}
	if t.Kind == types.KindCalendarInterval {
		t.Start, t.End = types.Year, types.Second
	}
	if i < int(t.Start) || i > int(t.End) {
		return nil, errs.New("INVALID_EXTRACT_FIELD", "%s has no field %q", t.SQL(), value.Str(0))
	}
	return intervalField(types.Unit(i), args[1]), nil
}

// intervalFields says how each field comes out of an interval's months or microseconds.
var intervalFields = [...]struct {
	result types.Type
	of     func(int64) int64
}{
	types.Year:   {types.Int, func(months int64) int64 { return months / 12 }},
	types.Month:  {types.Byte, func(months int64) int64 { return months % 12 }},
	types.Day:    {types.Int, func(micros int64) int64 { return micros / calendar.MicrosPerDay }},
	types.Hour:   {types.Byte, func(micros int64) int64 { return micros / calendar.MicrosPerHour % 24 }},
	types.Minute: {types.Byte, func(micros int64) int64 { return micros / calendar.MicrosPerMinute % 60 }},
	types.Second: {secondsWithFraction, func(micros int64) int64 { return micros % calendar.MicrosPerMinute }},
}

func intervalField(unit types.Unit, interval expr.Expr) expr.Expr {
	f := intervalFields[unit]
	impl := kit.Map1(f.of)
	if interval.Type().Kind == types.KindCalendarInterval {
		impl = kit.Map1(func(c types.Calendar) int64 {
			switch {
			case unit < types.Day:
				return f.of(int64(c.Months))
			case unit == types.Day:
				return int64(c.Days) + f.of(c.Micros)
			}
			return f.of(c.Micros)
		})
	}
	return kit.Call("interval_"+unit.String(), f.result, impl, interval)
}
