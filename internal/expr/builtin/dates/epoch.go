package dates

import (
	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/decimal"
)

var (
	justTimestamp = kit.Params{kit.Exactly(types.Timestamp)}
	oneInteger    = kit.Params{kit.Integral}
	wholeSeconds  = kit.Map1(func(micros int64) int64 { return calendar.FloorDiv(micros, calendar.MicrosPerSecond) })
)

var epochEntries = []kit.Entry{
	{Usage: "unix_date(date)", Doc: "The days since 1970-01-01.", Params: kit.Params{kit.Exactly(types.Date)}, Result: types.Int, Impl: kit.Relabel},
	{Usage: "date_from_unix_date(days)", Doc: "The date a number of days after 1970-01-01.", Params: kit.Params{kit.Int}, Result: types.Date, Impl: kit.Relabel},
	{Usage: "unix_seconds(timestamp)", Doc: "The seconds since 1970 began in UTC, rounded down.", Params: justTimestamp, Result: types.Long, Impl: wholeSeconds},
	{
		Usage: "unix_millis(timestamp)", Doc: "unix_seconds in milliseconds.", Params: justTimestamp, Result: types.Long,
		Impl: kit.Map1(func(micros int64) int64 { return calendar.FloorDiv(micros, 1000) }),
	},
	{Usage: "unix_micros(timestamp)", Doc: "unix_seconds in microseconds.", Params: justTimestamp, Result: types.Long, Impl: kit.Relabel},
	{
		Usage: "timestamp_seconds(seconds)", Doc: "The timestamp a number of seconds, which may have a fraction, after 1970 began in UTC.",
		Params: kit.Params{kit.Where("numeric", types.Type.IsNumeric, types.Double)}, Bind: bindTimestampSeconds,
	},
	{Usage: "timestamp_millis(milliseconds)", Doc: "timestamp_seconds for whole milliseconds.", Params: oneInteger, Result: types.Timestamp, Impl: ticks(1000)},
	{Usage: "timestamp_micros(microseconds)", Doc: "timestamp_seconds for whole microseconds.", Params: oneInteger, Result: types.Timestamp, Impl: ticks(1)},
}

func ticks(micros int64) kit.Impl {
	return kit.Try1(func(count int64) (int64, bool) { return multiplyExact(count, micros) },
		kit.Fail("DATETIME_OVERFLOW", "%s is out of the range of timestamps").If(micros > 1))
}

const microsScale = 6

func bindTimestampSeconds(_ expr.Binder, args []expr.Expr) (expr.Expr, error) {
	t, impl := args[0].Type(), ticks(calendar.MicrosPerSecond)
	switch scale := t.Scale; {
	case t.IsFloating():
		impl = kit.Try1(func(f float64) (int64, bool) { return kit.Saturate(f * calendar.MicrosPerSecond), f-f == 0 }, nil)
	case t.Kind == types.KindDecimal:
		impl = kit.Try1(func(x int128.Int) (int64, bool) {
			floor, fits := decimal.Shift(x, microsScale-scale, decimal.Floor)
			ceiling, _ := decimal.Shift(x, microsScale-scale, decimal.Ceiling)
			return int64(floor.Lo), fits && floor == ceiling && floor.IsInt64()
		}, kit.Fail("DATETIME_OVERFLOW", "%s seconds is out of the range of timestamps, or finer than a microsecond"))
	}
	return kit.Call("timestamp_seconds", types.Timestamp, impl, args...), nil
}
