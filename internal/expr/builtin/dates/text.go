package dates

import (
	"slices"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/cast"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/datepattern"
)

const defaultPattern = "yyyy-MM-dd HH:mm:ss"

var (
	withDefaultPattern = []*expr.Literal{expr.String(defaultPattern)}
	textOrDatetime     = kit.OneOf(kit.String, anyDatetime)
	unixParams         = kit.Params{
		kit.Where("a string, date or timestamp", func(t types.Type) bool { return t.Kind == types.KindString || t.IsDatetime() }, types.String), kit.String,
	}
)

var textEntries = []kit.Entry{
	{
		Usage: "date_format(timestamp, pattern)", Doc: "Writes a date or timestamp by a pattern of java.time, such as yyyy-MM-dd HH:mm.",
		Params: kit.Params{kit.Timestamp, kit.String}, Bind: bindFormat("date_format", 1),
	},
	{
		Usage: "from_unixtime(seconds[, pattern])", Doc: "Writes seconds since 1970 as date_format does, by default as " + defaultPattern + ".",
		Params: kit.Params{kit.Long, kit.String}, Defaults: withDefaultPattern, Bind: bindFormat("from_unixtime", calendar.MicrosPerSecond),
	},
	conversion{types.Date, false}.entry("to_date", "Reads a date by a pattern or, without one, as CAST does."),
	conversion{types.Date, true}.entry("try_to_date", "to_date, or null if str does not match."),
	conversion{types.Timestamp, false}.entry("to_timestamp", "Reads a timestamp by a pattern or, without one, as CAST does.", "to_timestamp_ltz"),
	conversion{types.Timestamp, true}.entry("try_to_timestamp", "to_timestamp, or null if str does not match."),
	conversion{types.TimestampNTZ, false}.entry("to_timestamp_ntz", "to_timestamp for a timestamp without a time zone."),
	{
		Usage: "to_unix_timestamp(time[, pattern])", Params: unixParams, Defaults: withDefaultPattern, Bind: bindUnixTimestamp,
		Doc: "The seconds since 1970 of a date, a timestamp, or a string in a pattern, by default " + defaultPattern + ".",
	},
	{
		Usage: "unix_timestamp([time[, pattern]])", Doc: "to_unix_timestamp, by default of the current time.", Params: unixParams, Optional: 2,
		Display: func(name string, args []string) string {
			return kit.CallName(name, slices.Concat(args, []string{"current_timestamp()", defaultPattern}[len(args):]))
		},
		Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
			if len(args) == 0 {
				args = []expr.Expr{now(b)}
			}
			return b.Call("to_unix_timestamp", args...)
		},
	},
}

func compiler(use datepattern.Use) func(string) (*datepattern.Pattern, error) {
	return func(text string) (*datepattern.Pattern, error) { return datepattern.Compile(text, use) }
}

func bindFormat(name string, microsPerTick int64) kit.Bind {
	return func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		return kit.Call(name, types.String, looking(b, args, compiler(datepattern.Formatting), func(compiled func(string) *datepattern.Pattern) kit.Impl {
			z := calendar.NewZone(b.Env().Zone)
			return kit.Text2(func(dst []byte, ticks int64, pattern string) []byte {
				return compiled(pattern).Append(dst, ticks*microsPerTick, z)
			})
		}, 1), args...), nil
	}
}

// conversion is one of the functions that make a date or timestamp of a string.
type conversion struct {
	to  types.Type
	try bool
}

func (c conversion) entry(name, doc string, aliases ...string) kit.Entry {
	source := textOrDatetime
	if c.to.Kind == types.KindTimestamp {
		source = kit.OneOf(source, kit.Numeric)
	}
	return kit.Entry{Usage: name + "(str[, pattern])", Aliases: aliases, Doc: doc, Params: kit.Params{source, kit.String}, Optional: 1, Bind: c.bind}
}

func (c conversion) bind(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	switch {
	case len(args) == 1 && c.try:
		return cast.Try(b.Env(), args[0], c.to)
	case len(args) == 1:
		return b.Cast(args[0], c.to)
	case c.to.Kind == types.KindDate:
		instant, err := conversion{types.Timestamp, c.try}.bind(b, args)
		if err != nil {
			return nil, err
		}
		return b.Cast(instant, c.to)
	case args[0].Type().IsDatetime():
		return c.reinterpret(b, args[0])
	case args[0].Type().IsNumeric():
		return nil, kit.Mismatch(b, "with a pattern, argument 1 must be a string, but is %s", args[0].Type().SQL())
	}
	name, read := "parse_timestamp", (*datepattern.Parser).Parse
	if c.to.Kind == types.KindTimestampNTZ {
		read = (*datepattern.Parser).ParseWall
	}
	if c.try {
		name = "try_" + name
	}
	fail := kit.Fail("CANNOT_PARSE_TIMESTAMP", "%s is not a time in the pattern %s: try_to_timestamp gives null instead").If(b.Env().ANSI && !c.try)
	return kit.Call(name, c.to, looking(b, args, compiler(datepattern.Parsing), func(compiled func(string) *datepattern.Pattern) kit.Impl {
		parser := datepattern.NewParser(b.Env().Zone)
		return kit.Try2(func(text []byte, pattern string) (int64, bool) { return read(parser, compiled(pattern), text) }, fail)
	}, 1), args...), nil
}

// reinterpret is what Spark does with a pattern and no text: a timestamp of either kind keeps its microseconds.
func (c conversion) reinterpret(b expr.Binder, e expr.Expr) (_ expr.Expr, err error) {
	if e.Type().Kind == types.KindDate {
		e, err = b.Cast(e, types.Timestamp)
	}
	if err != nil || e.Type().Equal(c.to) {
		return e, err
	}
	return kit.Call("reinterpret", c.to, kit.Relabel, e), nil
}

func bindUnixTimestamp(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	instant, err := conversion{to: types.Timestamp}.bind(b, args)
	if err != nil {
		return nil, err
	}
	return kit.Call("unix_timestamp", types.Long, kit.Map1(func(micros int64) int64 { return micros / calendar.MicrosPerSecond }), instant), nil
}
