package operators

import (
	"math"

	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var signed = kit.Params{kit.OneOf(kit.Numeric, kit.Where("an interval", types.Type.IsInterval, types.Double))}

var signEntries = []kit.Entry{
	{
		Usage: "negative(x)", Doc: "The number or interval with its sign reversed, also written -x.", Params: signed,
		Display: around("(- ", ")"), Bind: bindSign("negative", true),
	},
	{
		Usage: "positive(x)", Doc: "The number or interval itself, also written +x.", Params: signed, Display: around("(+ ", ")"),
		Bind: func(_ expr.Binder, args []expr.Expr) (expr.Expr, error) { return args[0], nil },
	},
	{
		Usage: "abs(x)", Doc: "The absolute value of a number or interval.",
		Params: kit.Params{kit.OneOf(kit.Numeric, kit.DayTime, kit.YearMonth)}, Bind: bindSign("abs", false),
	},
	{
		Name: "~", Usage: "~a", Doc: "Flips each bit of an integer.", Params: kit.Params{kit.Integral}, Display: around("~", ""),
		Bind: func(_ expr.Binder, args []expr.Expr) (expr.Expr, error) {
			return kit.Call("~", args[0].Type(), kit.Map1(func(x int64) int64 { return ^x }), args...), nil
		},
	},
}

// bindSign negates all values, or only the negative ones.
func bindSign(name string, all bool) kit.Bind {
	return func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		t := args[0].Type()
		return kit.Call(name, t, signImpl(t, all, b.Env().ANSI || t.IsInterval()), args...), nil
	}
}

func signImpl(t types.Type, all, checked bool) kit.Impl {
	switch {
	case t.IsFloating() && all:
		return kit.Map1(func(f float64) float64 { return -f })
	case t.IsFloating():
		return kit.Map1(math.Abs)
	case t.Kind == types.KindCalendarInterval:
		return kit.Map1(func(c types.Calendar) types.Calendar {
			return types.Calendar{Months: -c.Months, Days: -c.Days, Micros: -c.Micros}
		})
	case t.Storage() == types.StoreInt128:
		return kit.Map1(func(x int128.Int) int128.Int { return x.NegIf(all || x.Hi < 0) })
	}
	checked = checked && t.Kind != types.KindDecimal
	smallest := int64(-1) << (8*t.Width() - 1)
	return kit.Try1(func(x int64) (int64, bool) {
		result := -x
		if !all {
			result = max(x, result)
		}
		return result, !checked || x != smallest
	}, kit.Fail("ARITHMETIC_OVERFLOW", "%s has no opposite within "+t.SQL()).If(checked))
}
