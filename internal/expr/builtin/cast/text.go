package cast

import (
	"strconv"
	"strings"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

func (c conversion) toString() kit.Impl {
	switch {
	case c.from.Kind == types.KindBinary:
		return kit.Relabel
	case c.from.IsIntegral():
		return kit.Text1(func(dst []byte, x int64) []byte { return strconv.AppendInt(dst, x, 10) })
	case c.from.Kind == types.KindTimestamp:
		return c.zoned(func(z *calendar.Zone) kit.Impl {
			return kit.Text1(func(dst []byte, x int64) []byte { return valuetext.AppendTimestamp(dst, z.ToWall(x)) })
		})
	}
	style := valuetext.Style{Zone: c.env.Zone, Scientific: !c.ansi}
	return kit.TextRows(func(_ *expr.Context, args []*vector.Vector) func([]byte, int) ([]byte, bool) {
		return func(dst []byte, row int) ([]byte, bool) { return valuetext.AppendValue(dst, args[0], row, style), true }
	}, nil)
}

func (c conversion) fromString() (kit.Impl, bool) {
	to, width := c.to, c.to.Width()
	switch to.Kind {
	case types.KindBinary:
		return kit.Relabel, true
	case types.KindBoolean:
		return kit.Try1(valuetext.ParseBool, c.malformed()), true
	case types.KindByte, types.KindShort, types.KindInt, types.KindLong:
		parse := valuetext.ParseTruncatedInt
		if c.ansi {
			parse = valuetext.ParseInt
		}
		return kit.Try1(func(text []byte) (int64, bool) {
			x, ok := parse(text)
			return x, ok && vector.Fits(x, width)
		}, c.malformed()), true
	case types.KindFloat, types.KindDouble:
		return kit.Try1(func(text []byte) (float64, bool) { return valuetext.ParseFloat(text, 8*width) }, c.malformed()), true
	case types.KindDecimal:
		return c.stringToDecimal(), true
	case types.KindDate:
		return kit.Try1(valuetext.ParseDate, c.malformed()), true
	case types.KindTimestamp, types.KindTimestampNTZ:
		return kit.PerWorker(func() kit.Impl {
			parser := valuetext.NewTimestampParser(c.env.Zone, c.env.Start)
			if to.Kind == types.KindTimestampNTZ {
				return kit.Try1(parser.ParseWall, c.malformed())
			}
			return kit.Try1(parser.Parse, c.malformed())
		}), true
	case types.KindDayTime, types.KindYearMonth:
		parse := func(text []byte) (int64, bool) { return valuetext.ParseInterval(text, to) }
		return kit.Try1(parse, c.alwaysStrict().failure("INVALID_INTERVAL_FORMAT", "it is malformed")), true
	case types.KindCalendarInterval:
		return kit.Try1(valuetext.ParseCalendar, nil), true
	}
	return kit.Impl{}, false
}

func (c conversion) stringToDecimal() kit.Impl {
	precision, scale := c.to.Precision, c.to.Scale
	failures := [...]kit.Failure{
		valuetext.Malformed:     c.malformed(),
		valuetext.OutOfRange:    c.tooManyDigits(),
		valuetext.TooManyDigits: c.failure("NUMERIC_OUT_OF_SUPPORTED_RANGE", "it has more than 38 digits"),
	}
	fail := kit.Failure(func(args []*vector.Vector, row int) error {
		_, outcome := valuetext.ParseDecimal(args[0].Bytes(row), precision, scale)
		return failures[outcome](args, row)
	})
	return kit.Try1(func(text []byte) (int128.Int, bool) {
		x, outcome := valuetext.ParseDecimal(text, precision, scale)
		return x, outcome == valuetext.Parsed
	}, fail.If(c.strict))
}

// specialDatetime returns the value of a literal such as 'epoch' or 'today', or nil.
func (c conversion) specialDatetime(e expr.Expr) expr.Expr {
	literal, ok := e.(*expr.Literal)
	if !ok || c.from.Kind != types.KindString || !c.to.IsDatetime() || literal.Value.IsNull(0) {
		return nil
	}
	now := c.env.Start.UnixMicro()
	instant, wall := now, calendar.Wall(c.env.Zone, now)
	word := strings.ToLower(strings.TrimSpace(literal.Value.Str(0)))
	switch days, relative := map[string]int32{"yesterday": -1, "today": 0, "tomorrow": 1}[word]; {
	case relative:
		wall = int64(calendar.DayOf(wall)+days) * calendar.MicrosPerDay
		instant = calendar.NewZone(c.env.Zone).FromWall(wall)
	case word == "epoch":
		instant, wall = 0, 0
	case word != "now":
		return nil
	}
	switch c.to.Kind {
	case types.KindDate:
		return expr.NewLiteral(vector.Of(c.to, calendar.DayOf(wall)))
	case types.KindTimestamp:
		return expr.NewLiteral(vector.Of(c.to, instant))
	}
	return expr.NewLiteral(vector.Of(c.to, wall))
}
