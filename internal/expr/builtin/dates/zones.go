package dates

import (
	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var zoneEntries = []kit.Entry{
	zoneShift("from_utc_timestamp", "Moves a timestamp forward by a zone's offset: in UTC, the result shows what that zone's clocks showed.", (*calendar.Zone).ToWall),
	zoneShift("to_utc_timestamp", "The reverse of from_utc_timestamp.", (*calendar.Zone).FromWall),
	{
		Name: "convert_timezone", Usage: "convert_timezone([sourceZone, ]targetZone, timestamp)", Params: kit.Params{kit.Any, kit.Any, kit.Any}, Optional: 1,
		Doc: "What the clocks of targetZone show when those of sourceZone, by default the session's, show a timestamp_ntz.", Bind: bindConvertTimezone,
		Display: func(name string, args []string) string {
			return kit.CallName(name, append([]string{"current_timezone()"}[:3-len(args)], args...))
		},
	},
}

var currentEntries = []kit.Entry{
	current("current_timestamp", "The time at which the action started.", now, "now"),
	current("localtimestamp", "current_timestamp on the session's wall clock, as a timestamp_ntz.", func(b expr.Binder) expr.Expr {
		return expr.NewLiteral(vector.Of(types.TimestampNTZ, wallNow(b)))
	}),
	{
		Usage: "current_date()", Aliases: []string{"curdate"}, Doc: "The day on which the action started, in the session's time zone.",
		Display: kit.Named("current_date"), Bind: func(b expr.Binder, _ []expr.Expr) (expr.Expr, error) {
			return expr.NewLiteral(vector.Of(types.Date, calendar.DayOf(wallNow(b)))), nil
		},
	},
	current("current_timezone", "The session's time zone.", sessionZone),
}

func current(name, doc string, value func(expr.Binder) expr.Expr, aliases ...string) kit.Entry {
	bind := func(b expr.Binder, _ []expr.Expr) (expr.Expr, error) { return value(b), nil }
	return kit.Entry{Usage: name + "()", Aliases: aliases, Doc: doc, Bind: bind}
}

func now(b expr.Binder) expr.Expr {
	return expr.NewLiteral(vector.Of(types.Timestamp, b.Env().Start.UnixMicro()))
}

func wallNow(b expr.Binder) int64 { return calendar.Wall(b.Env().Zone, b.Env().Start.UnixMicro()) }

func sessionZone(b expr.Binder) expr.Expr { return expr.String(b.Env().Zone.String()) }

func zoneNamed(name string) (*calendar.Zone, error) {
	location, err := calendar.LoadZone(name)
	if err != nil {
		return nil, err
	}
	return calendar.NewZone(location), nil
}

func zoneShift(name, doc string, shift func(*calendar.Zone, int64) int64) kit.Entry {
	bind := func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		return kit.Call(name, types.Timestamp, looking(b, args, zoneNamed, func(named func(string) *calendar.Zone) kit.Impl {
			return kit.Map2(func(micros int64, zone string) int64 { return shift(named(zone), micros) })
		}, 1), args...), nil
	}
	return kit.Entry{Usage: name + "(timestamp, zone)", Doc: doc, Params: kit.Params{kit.Timestamp, kit.String}, Bind: bind}
}

func bindConvertTimezone(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	if len(args) == 2 {
		args = append([]expr.Expr{sessionZone(b)}, args...)
	}
	args, err := kit.Convert(b, args, kit.String, kit.String, kit.TimestampNTZ)
	if err != nil {
		return nil, err
	}
	return kit.Call("convert_timezone", types.TimestampNTZ, looking(b, args, zoneNamed, func(named func(string) *calendar.Zone) kit.Impl {
		return kit.Map3(func(source, target string, wall int64) int64 {
			return named(target).ToWall(named(source).FromWall(wall))
		})
	}, 0, 1), args...), nil
}
