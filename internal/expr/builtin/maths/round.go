package maths

import (
	"math"
	"strconv"

	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/coerce"
	"github.com/gleed/gleed/internal/semantics/decimal"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

var roundEntries = []kit.Entry{
	rounding{"round", decimal.HalfUp}.nearest("Rounds to scale decimal places, or to tens, hundreds and so on if it is negative. Halves go away from zero."),
	rounding{"bround", decimal.HalfEven}.nearest("round, with halves going to the even neighbour."),
	rounding{"ceil", decimal.Ceiling}.directed("Rounds up to a whole number, or to scale decimal places.", math.Ceil, "ceiling"),
	rounding{"floor", decimal.Floor}.directed("Rounds down to a whole number, or to scale decimal places.", math.Floor),
}

type rounding struct {
	name string
	mode decimal.Rounding
}

func (r rounding) nearest(doc string) kit.Entry {
	return kit.Entry{
		Usage: r.name + "(x[, scale])", Doc: doc, Params: kit.Params{kit.Numeric, kit.Int}, Defaults: []*expr.Literal{expr.Int(0)},
		Bind: r.bind,
	}
}

func (r rounding) directed(doc string, whole func(float64) float64, aliases ...string) kit.Entry {
	bind := func(b expr.Binder, args []expr.Expr) (_ expr.Expr, err error) {
		t := args[0].Type()
		switch {
		case len(args) == 2:
			if args[0], err = b.Cast(args[0], coerce.AsDecimal(t)); err != nil {
				return nil, err
			}
			return r.bind(b, args)
		case t.IsIntegral():
			return b.Cast(args[0], types.Long)
		case t.IsFloating():
			return kit.Call(r.name, types.Long, kit.Map1(func(x float64) int64 { return kit.Saturate(whole(x)) }), args...), nil
		case t.Scale == 0:
			return args[0], nil
		}
		return r.bind(b, append(args, expr.Int(0)))
	}
	display := func(name string, args []string) string {
		if len(args) == 1 {
			return capitals(r.name)(name, args)
		}
		return kit.CallName(name, args)
	}
	return kit.Entry{
		Usage: r.name + "(x[, scale])", Aliases: aliases, Doc: doc, Params: kit.Params{kit.Numeric, kit.Exactly(types.Int)}, Optional: 1,
		Display: display, Bind: bind,
	}
}

// maxScale is past the digits of any number.
const maxScale = 400

func (r rounding) bind(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	value, err := kit.Constant(b, args, 1)
	if err != nil {
		return nil, err
	}
	scale, t := 0, args[0].Type()
	if !value.IsNull(0) {
		scale = int(min(max(value.Integer(0), -maxScale), maxScale))
	}
	switch width := t.Width(); {
	case t.IsFloating():
		return kit.Call(r.name, t, kit.Map1(func(x float64) float64 { return r.float(x, scale, 8*width) }), args...), nil
	case t.IsIntegral():
		checked := b.Env().ANSI && scale < 0
		return kit.Call(r.name, t, kit.Try1(func(x int128.Int) (int64, bool) {
			x, _ = r.unscaled(x, 0, min(scale, 0))
			return int64(x.Lo), !checked || x.IsInt64() && vector.Fits(int64(x.Lo), width)
		}, kit.Fail("ARITHMETIC_OVERFLOW", "rounding %s overflows "+t.SQL()).If(checked)), args...), nil
	}
	scale = min(scale, t.Scale)
	digits := max(t.Precision-t.Scale+1, 1-scale) + max(scale, 0)
	result := types.Decimal(min(digits, types.MaxPrecision), max(scale, 0))
	return kit.Call(r.name, result, kit.Try1(func(x int128.Int) (int128.Int, bool) {
		x, ok := r.unscaled(x, t.Scale, scale)
		return x, ok && x.Fits(result.Precision)
	}, kit.Fail("NUMERIC_VALUE_OUT_OF_RANGE", "rounding %s needs more than 38 digits").If(digits > types.MaxPrecision && scale < 0)), args...), nil
}

// unscaled rounds a value from one scale to a smaller one. If that is negative, the result has scale 0.
func (r rounding) unscaled(x int128.Int, from, to int) (int128.Int, bool) {
	x, _ = decimal.Shift(x, to-from, r.mode)
	return decimal.Shift(x, max(-to, 0), r.mode)
}

// float rounds the shortest decimal form of x, as Spark does, so that 2.675 counts as a tie.
func (r rounding) float(x float64, scale, bitSize int) float64 {
	if rounded, ok := decimal.RoundScaled(x, scale); ok {
		return rounded / math.Pow10(scale)
	}
	if x-x != 0 {
		return x
	}
	digits, own := decimal.Shortest(x)
	if own <= scale {
		return x + 0
	}
	rounded, _ := decimal.Shift(int128.From(digits), scale-own, r.mode)
	var buffer [32]byte
	text := append(strconv.AppendInt(buffer[:0], int64(rounded.Lo), 10), 'e')
	x, _ = valuetext.ParseFloat(strconv.AppendInt(text, int64(-scale), 10), bitSize)
	return x
}
