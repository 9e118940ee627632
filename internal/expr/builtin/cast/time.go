package cast

import (
	"math"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/decimal"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

const microsScale = 6

func (c conversion) zoned(build func(*calendar.Zone) kit.Impl) kit.Impl {
	return kit.PerWorker(func() kit.Impl { return build(calendar.NewZone(c.env.Zone)) })
}

// alwaysStrict is for the casts that fail with ANSI mode off too. Only TRY_CAST gives null for them.
func (c conversion) alwaysStrict() conversion {
	c.strict = c.strict || !c.ansi
	return c
}

// datetime converts to or from a date or timestamp.
func (c conversion) datetime() (kit.Impl, bool) {
	from, to := c.from, c.to
	switch {
	case from.IsDatetime() && to.IsDatetime():
		return c.zoned(c.betweenDatetimes), true
	case from.Kind == types.KindTimestamp && to.IsNumeric():
		return c.timestampToNumber(), true
	case from.IsNumeric() && to.Kind == types.KindTimestamp:
		return c.numberToTimestamp(), true
	case c.ansi:
	case from.Kind == types.KindDate:
		return allNull, to.IsNumeric() || to.Kind == types.KindBoolean
	case from.Kind == types.KindTimestamp:
		return kit.Map1(func(x int64) bool { return x != 0 }), to.Kind == types.KindBoolean
	case from.Kind == types.KindBoolean:
		return kit.Map1(func(b bool) int64 { return int64(vector.Bit(b)) }), to.Kind == types.KindTimestamp
	}
	return kit.Impl{}, false
}

func (c conversion) betweenDatetimes(z *calendar.Zone) kit.Impl {
	fromInstant, toInstant := c.from.Kind == types.KindTimestamp, c.to.Kind == types.KindTimestamp
	switch {
	case c.from.Kind == types.KindDate:
		return kit.Try1(func(days int32) (int64, bool) {
			micros, ok := calendar.Micros(int64(days), 0)
			if toInstant {
				micros = z.FromWall(micros)
			}
			return micros, ok
		}, c.alwaysStrict().overflow())
	case toInstant:
		return kit.Map1(z.FromWall)
	case c.to.Kind == types.KindTimestampNTZ:
		return kit.Map1(z.ToWall)
	case fromInstant:
		return kit.Map1(func(x int64) int32 { return calendar.DayOf(z.ToWall(x)) })
	}
	return kit.Map1(calendar.DayOf)
}

func (c conversion) timestampToNumber() kit.Impl {
	to, width := c.to, c.to.Width()
	switch {
	case to.IsFloating():
		return kit.Map1(func(x int64) float64 { return float64(x) / calendar.MicrosPerSecond })
	case to.Kind == types.KindDecimal:
		return kit.Try1(func(x int64) (int128.Int, bool) {
			return decimal.FromFloat(float64(x)/calendar.MicrosPerSecond, to)
		}, c.tooManyDigits())
	}
	return kit.Try1(func(x int64) (int64, bool) {
		x = calendar.FloorDiv(x, calendar.MicrosPerSecond)
		return x, vector.Fits(x, width)
	}, c.overflow().If(width < 8))
}

func (c conversion) numberToTimestamp() kit.Impl {
	switch scale := c.from.Scale; {
	case c.from.IsIntegral():
		return kit.Map1(func(seconds int64) int64 {
			if micros := int128.Product(seconds, calendar.MicrosPerSecond); micros.IsInt64() {
				return int64(micros.Lo)
			}
			return math.MaxInt64 ^ seconds>>63
		})
	case c.from.Kind == types.KindDecimal:
		return kit.Map1(func(x int128.Int) int64 {
			if scale < microsScale {
				return int64(x.Lo * int128.Pow10[microsScale-scale].Lo)
			}
			x, _ = decimal.Shift(x, microsScale-scale, decimal.Down)
			return int64(x.Lo)
		})
	}
	fail := kit.Failure(func(args []*vector.Vector, row int) error {
		floats := kit.Read[float64](nil, args[0])
		if f := floats.At(row); f-f != 0 {
			return c.malformed()(args, row)
		}
		return c.overflow()(args, row)
	})
	ansi := c.ansi
	return kit.Try1(func(f float64) (int64, bool) {
		micros := f * calendar.MicrosPerSecond
		return kit.Saturate(micros), f-f == 0 && (!ansi || math.Abs(micros) <= 1<<63)
	}, fail.If(c.strict))
}

// interval converts to or from an interval, which as a number counts its last field.
func (c conversion) interval() (kit.Impl, bool) {
	from, to, width := c.from, c.to, c.to.Width()
	c = c.alwaysStrict()
	switch {
	case from.Kind == types.KindCalendarInterval || to.Kind == types.KindCalendarInterval:
		return kit.Impl{}, false
	case from.Kind == to.Kind:
		unit := valuetext.UnitSize(to.End)
		if to.End == types.Second || to.End >= from.End {
			return kit.Relabel, true
		}
		return kit.Map1(func(x int64) int64 { return x - x%unit }), true
	case to.IsIntegral():
		unit := valuetext.UnitSize(from.End)
		return kit.Try1(func(x int64) (int64, bool) { return x / unit, vector.Fits(x/unit, width) }, c.overflow()), true
	case to.Kind == types.KindDecimal:
		unit, scale := valuetext.UnitSize(from.End), 0
		if from.End == types.Second {
			unit, scale = 1, microsScale
		}
		return kit.Try1(func(x int64) (int128.Int, bool) { return decimal.Convert(int128.From(x/unit), scale, to) }, c.tooManyDigits()), true
	}
	unit, step := valuetext.UnitSize(to.End), int64(1)
	if to.Kind == types.KindDayTime && to.End != types.Second {
		step = unit // What is below the last field is dropped.
	}
	return kit.Try1(func(x int128.Int) (int64, bool) {
		x, ok := decimal.Multiply(x, int128.From(unit), from.Scale, types.Decimal(types.MaxPrecision, 0))
		return int64(x.Lo) / step * step, ok && x.IsInt64() && vector.Fits(int64(x.Lo), width)
	}, c.overflow()), from.IsIntegral() || from.Kind == types.KindDecimal
}
