package cast

import (
	"math"

	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/coerce"
	"github.com/gleed/gleed/internal/semantics/decimal"
)

// number converts among the numeric types and boolean.
func (c conversion) number() kit.Impl {
	from, to, width := c.from, c.to, c.to.Width()
	switch {
	case to.Kind == types.KindBoolean && from.IsFloating():
		return kit.Map1(func(f float64) bool { return f != 0 })
	case to.Kind == types.KindBoolean:
		return kit.Map1(func(x int128.Int) bool { return !x.IsZero() })
	case to.Kind == types.KindDecimal:
		return c.toDecimal()
	case from.Kind == types.KindDecimal:
		return c.fromDecimal()
	case from.IsFloating() && to.IsIntegral():
		return c.floatToInteger()
	case from.IsIntegral() && to.Kind < from.Kind && c.ansi:
		return kit.Try1(func(x int64) (int64, bool) { return x, vector.Fits(x, width) }, c.overflow())
	}
	return kit.Kernel(expr.MaskNulls, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		out := c.Result()
		vector.ConvertNumbers(out, args[0])
		return out, nil
	})
}

func (c conversion) floatToInteger() kit.Impl {
	width := c.to.Width()
	switch {
	case c.ansi:
		return kit.Try1(func(f float64) (int64, bool) {
			x := kit.Saturate(f)
			return x, math.Abs(f) <= 1<<63 && vector.Fits(x, width)
		}, c.overflow())
	case width == 8:
		return kit.Map1(kit.Saturate)
	}
	// Java saturates to an int, and then drops bits.
	return kit.Map1(func(f float64) int64 { return min(max(kit.Saturate(f), math.MinInt32), math.MaxInt32) })
}

func (c conversion) fromDecimal() kit.Impl {
	scale, width := c.from.Scale, c.to.Width()
	if c.to.IsFloating() {
		return kit.Map1(func(x int128.Int) float64 { return decimal.Float(x, scale, 8*width) })
	}
	safe := !c.ansi || c.from.Precision-scale < min(coerce.AsDecimal(c.to).Precision, 19)
	return kit.Try1(func(x int128.Int) (int64, bool) {
		x, _ = decimal.Shift(x, -scale, decimal.Down)
		return int64(x.Lo), safe || x.IsInt64() && vector.Fits(int64(x.Lo), width)
	}, c.overflow().If(!safe))
}

func (c conversion) toDecimal() kit.Impl {
	from, to := coerce.AsDecimal(c.from), c.to
	if c.from.IsFloating() {
		return c.floatToDecimal()
	}
	if c.from.Kind == types.KindBoolean {
		from = types.Decimal(1, 0)
	}
	spare, shift := (to.Precision-to.Scale)-(from.Precision-from.Scale), to.Scale-from.Scale
	safe := spare > 0 || spare == 0 && shift >= 0
	switch {
	case safe && shift == 0 && c.from.Storage() == to.Storage():
		return kit.Relabel
	case safe && shift >= 0 && to.Storage() == types.StoreInt64:
		factor := int64(int128.Pow10[shift].Lo)
		return kit.Map1(func(x int64) int64 { return x * factor })
	}
	return kit.Try1(func(x int128.Int) (int128.Int, bool) { return decimal.Convert(x, from.Scale, to) }, c.tooManyDigits().If(!safe))
}

// floatToDecimal gives null for NaN and the infinities, even in ANSI mode.
func (c conversion) floatToDecimal() kit.Impl {
	to, tooManyDigits := c.to, c.tooManyDigits()
	return kit.Kernel(expr.MaskNulls, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		floats, out := kit.Read[float64](c.Arena, args[0]), kit.NewOutput[int128.Int](c)
		for i := range out.Values {
			f, ok := floats.At(i), false
			finite := f-f == 0 && !c.IsNull(i)
			if finite {
				out.Values[i], ok = decimal.FromFloat(f, to)
			}
			if !ok {
				if err := out.Reject(tooManyDigits.If(finite), args, i); err != nil {
					return nil, err
				}
			}
		}
		return out.Vector(), nil
	}).Failing(c.strict)
}

func (c conversion) integerToBinary() kit.Impl {
	width := c.from.Width()
	return kit.Text1(func(dst []byte, x int64) []byte {
		for i := width - 1; i >= 0; i-- {
			dst = append(dst, byte(x>>(8*i)))
		}
		return dst
	})
}
