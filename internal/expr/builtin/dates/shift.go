package dates

import (
	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

var shiftEntries = []kit.Entry{
	{Usage: "date_add(date, days)", Aliases: []string{"dateadd"}, Display: kit.Named("date_add"), Doc: "The date a number of days later.", Params: kit.Params{kit.Date, kit.Any}, Bind: forward.bindDays},
	{Usage: "date_sub(date, days)", Doc: "The date a number of days earlier.", Params: kit.Params{kit.Date, kit.Any}, Bind: backward.bindDays},
	{
		Usage: "add_months(date, months)", Doc: "The same day a number of months later, or that month's last day if it is shorter.",
		Params: kit.Params{kit.Date, kit.Int}, Result: types.Date,
		Impl: kit.Try2(func(days, months int32) (int32, bool) { return calendar.AddMonths(days, int64(months)) },
			kit.Fail("ARITHMETIC_OVERFLOW", "%s plus %s months is out of range")),
	},
}

// dayCount takes no bigint or fraction, unlike most parameters for an int.
var dayCount = kit.Param{Wants: "INT, SMALLINT or TINYINT", Accept: func(t types.Type, ansi bool) (types.Type, bool) {
	return types.Int, t.Kind == types.KindVoid || t.IsIntegral() && t.Kind != types.KindLong || ansi && t.Kind == types.KindString
}}

func (d direction) bindDays(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	if args[1].Type().Kind == types.KindString && !b.Env().ANSI {
		if text, ok := kit.ConstantString(b, args[1]); ok {
			days, ok := valuetext.ParseInt(vector.Bytes(text))
			if !ok || !fitsInt(days) {
				return nil, errs.New("SECOND_FUNCTION_ARGUMENT_NOT_INTEGER", "the days of `%s` must be an integer, not %q", b.Name(), text)
			}
			args[1] = expr.Int(int32(days))
		}
	}
	args, err := kit.Convert(b, args, kit.Date, dayCount)
	if err != nil {
		return nil, err
	}
	return kit.Call("date"+d.symbol()+"days", types.Date, kit.Map2(func(date, days int32) int32 { return date + days*int32(d) }), args...), nil
}

// either returns the Failure of a function of two arguments that can fail for two reasons.
func either[A, B any](isFirst func(A, B) bool, first, second kit.Failure) kit.Failure {
	return func(args []*vector.Vector, row int) error {
		if x, y := kit.Read[A](nil, args[0]), kit.Read[B](nil, args[1]); isFirst(x.At(row), y.At(row)) {
			return first(args, row)
		}
		return second(args, row)
	}
}

// addMonths moves an instant's date, and keeps its time on the wall clock.
func addMonths(z *calendar.Zone, instant, months int64) (int64, bool) {
	day := calendar.DayOf(z.ToWall(instant))
	moved, fits := calendar.AddMonths(day, months)
	instant, ok := addDays(z, instant, int64(moved)-int64(day))
	return instant, fits && ok
}

// addDays is addMonths for days.
func addDays(z *calendar.Zone, instant, days int64) (int64, bool) {
	offset := z.Offset(instant)
	wall, ok := calendar.Micros(days, instant+offset)
	return z.FromWallAt(wall, offset), ok
}

// addDayTime adds the whole days on the wall clock, and the rest as elapsed time.
func addDayTime(z *calendar.Zone, instant, micros int64) (int64, bool) {
	if z.IsFixed() {
		return addExact(instant, micros)
	}
	instant, fits := addDays(z, instant, micros/calendar.MicrosPerDay)
	instant, ok := addExact(instant, micros%calendar.MicrosPerDay)
	return instant, fits && ok
}
