// Package maths holds the mathematical and bitwise functions.
package maths

import (
	"math"
	"strings"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

// Functions returns the family's registry entries.
func Functions() []*expr.Function { return kit.Functions(realEntries, roundEntries, integerEntries) }

var (
	oneDouble  = kit.Params{kit.Double}
	twoDoubles = kit.Params{kit.Double, kit.Double}
)

var realEntries = []kit.Entry{
	unary("sqrt", "The square root.", math.Sqrt),
	unary("cbrt", "The cube root.", math.Cbrt),
	unary("exp", "e to the power of x.", math.Exp),
	unary("expm1", "exp(x) - 1, accurate near 0.", math.Expm1),
	unary("sin", "The sine of an angle in radians.", math.Sin),
	unary("cos", "The cosine of an angle in radians.", math.Cos),
	unary("tan", "The tangent of an angle in radians.", math.Tan),
	unary("cot", "1 / tan(x).", func(x float64) float64 { return 1 / math.Tan(x) }),
	unary("sec", "1 / cos(x).", func(x float64) float64 { return 1 / math.Cos(x) }),
	unary("csc", "1 / sin(x).", func(x float64) float64 { return 1 / math.Sin(x) }),
	unary("asin", "The inverse sine, in radians.", math.Asin),
	unary("acos", "The inverse cosine, in radians.", math.Acos),
	unary("atan", "The inverse tangent, in radians.", math.Atan),
	unary("sinh", "The hyperbolic sine.", func(x float64) float64 { return hyperbolic(math.Sinh, x) }),
	unary("cosh", "The hyperbolic cosine.", func(x float64) float64 { return hyperbolic(math.Cosh, x) }),
	unary("tanh", "The hyperbolic tangent.", math.Tanh),
	unary("asinh", "The inverse hyperbolic sine.", math.Asinh),
	unary("acosh", "The inverse hyperbolic cosine.", math.Acosh),
	unary("atanh", "The inverse hyperbolic tangent.", math.Atanh),
	unary("degrees", "Converts radians to degrees.", func(x float64) float64 { return x * (180 / math.Pi) }),
	unary("radians", "Converts degrees to radians.", func(x float64) float64 { return x * (math.Pi / 180) }),
	{Usage: "rint(x)", Doc: "The nearest whole double, or the even one of two.", Params: oneDouble, Result: types.Double, Impl: each(math.RoundToEven)},
	{Usage: "ln(x)", Doc: "The natural logarithm, or null unless x is positive.", Params: oneDouble, Result: types.Double, Impl: kit.Kernel(expr.MaskNulls, logOrNull)},
	ofDouble("log10", "The logarithm to base 10, or null unless x is positive.", above(0, log10)),
	ofDouble("log2", "The logarithm to base 2, or null unless x is positive.", above(0, func(x float64) float64 { return ln(x) / math.Ln2 })),
	ofDouble("log1p", "ln(1 + x), accurate near 0, or null unless x is above -1.", above(-1, math.Log1p)),
	{
		Usage: "log([base, ]x)", Doc: "The logarithm to a base, by default e, or null unless both are positive.", Params: twoDoubles, Optional: 1,
		Display: func(_ string, args []string) string {
			return kit.CallName("LOG", append([]string{"E()"}, args...)[len(args)-1:])
		},
		Bind: bindLog,
	},
	{
		Usage: "power(x, y)", Aliases: []string{"pow"}, Doc: "x to the power of y.", Params: twoDoubles, Display: capitals("power"),
		Result: types.Double, Impl: kit.Map2(power),
	},
	{
		Usage: "hypot(x, y)", Doc: "The square root of x*x + y*y, without overflow on the way.", Params: twoDoubles, Display: kit.UpperCase,
		Result: types.Double, Impl: kit.Map2(math.Hypot),
	},
	{
		Usage: "atan2(y, x)", Doc: "The angle of the point (x, y), in radians.", Params: twoDoubles, Display: kit.UpperCase,
		Result: types.Double, Impl: kit.Map2(func(y, x float64) float64 { return math.Atan2(y+0, x+0) }),
	},
	{
		Usage: "signum(x)", Aliases: []string{"sign"}, Doc: "-1.0, 0.0 or 1.0, as a number or an interval is negative, zero or positive.",
		Params: kit.Params{doubleOrInterval}, Display: capitals("signum"),
		Bind: func(_ expr.Binder, args []expr.Expr) (expr.Expr, error) {
			return kit.Call("signum", types.Double, each(signum), asDouble(args[0])), nil
		},
	},
	{
		Usage:  "width_bucket(x, low, high, n)",
		Doc:    "The number of x's bucket among n equal ones from low to high: 0 before them, and n + 1 after.",
		Params: kit.Params{doubleOrInterval, doubleOrInterval, doubleOrInterval, kit.Long}, Bind: bindWidthBucket,
	},
	constant("pi", "The ratio of a circle's circumference to its diameter.", math.Pi),
	constant("e", "The base of the natural logarithm.", math.E),
}

var doubleOrInterval = kit.OneOf(kit.Double, kit.DayTime, kit.YearMonth)

// asDouble reads an interval as its months or microseconds.
func asDouble(e expr.Expr) expr.Expr {
	if !e.Type().IsInterval() {
		return e
	}
	return kit.Call("interval_size", types.Double, kit.Map1(func(x int64) float64 { return float64(x) }), e)
}

// capitals shows the function's own name in capitals, and an alias as it is.
func capitals(own string) kit.Display {
	return func(name string, args []string) string {
		if strings.EqualFold(name, own) {
			return kit.UpperCase(name, args)
		}
		return kit.CallName(name, args)
	}
}

func constant(name, doc string, value float64) kit.Entry {
	return kit.Entry{
		Usage: name + "()", Doc: doc, Display: kit.UpperCase,
		Bind: func(expr.Binder, []expr.Expr) (expr.Expr, error) { return expr.Double(value), nil },
	}
}

func unary(name, doc string, fn func(float64) float64) kit.Entry {
	return ofDouble(name, doc, each(fn))
}

func ofDouble(name, doc string, impl kit.Impl) kit.Entry {
	return kit.Entry{Usage: name + "(x)", Doc: doc, Params: oneDouble, Display: kit.UpperCase, Result: types.Double, Impl: impl}
}

func each(fn func(float64) float64) kit.Impl {
	return kit.Kernel(expr.MaskNulls, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		out := c.Result()
		results := vector.Values[float64](out)
		for i, x := range vector.Values[float64](args[0])[:len(results)] {
			results[i] = fn(x)
		}
		return out, nil
	})
}

// above is each for a function that is null up to a bound.
func above(bound float64, fn func(float64) float64) kit.Impl {
	return kit.Kernel(expr.MaskNulls, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		out := c.Result()
		results := vector.Values[float64](out)
		for i, x := range vector.Values[float64](args[0])[:len(results)] {
			if results[i] = fn(x); x <= bound {
				out.SetNull(i)
			}
		}
		return out, nil
	})
}

// smallestNormal is where math.Log's assembly stops being accurate.
const smallestNormal = 0x1p-1022

func ln(x float64) float64 {
	if x < smallestNormal {
		return math.Log(x*0x1p54) - 54*math.Ln2
	}
	return math.Log(x)
}

// log10 is exact for powers of ten, as Java's is.
func log10(x float64) float64 {
	result := ln(x) / math.Ln10
	if whole := math.RoundToEven(result); math.Abs(result-whole) < 1e-12 && math.Pow10(int(whole)) == x {
		return whole
	}
	return result
}

func bindLog(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	if len(args) == 1 {
		return b.Call("ln", args...)
	}
	impl := kit.Try2(func(base, x float64) (float64, bool) { return ln(x) / ln(base), !(base <= 0 || x <= 0) }, nil)
	return kit.Call("log", types.Double, impl, args...), nil
}

// power follows Java where that differs from C: 1 to a power that is not finite is NaN.
func power(x, y float64) float64 {
	switch {
	case y == 2:
		return x * x
	case math.Abs(x) == 1 && y-y != 0:
		return math.NaN()
	}
	return math.Pow(x, y)
}

func signum(x float64) float64 {
	if x == 0 || x != x {
		return x
	}
	return math.Copysign(1, x)
}

func bindWidthBucket(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	if kind := args[0].Type().Kind; args[1].Type().Kind != kind || args[2].Type().Kind != kind {
		return nil, kit.Mismatch(b, "it cannot mix %s", kit.TypeNames(args[:3]))
	}
	impl := kit.TryRows(func(_ *expr.Context, args []*vector.Vector) func(int) (int64, bool) {
		x, low, high := vector.Read[float64](args[0]), vector.Read[float64](args[1]), vector.Read[float64](args[2])
		counts := vector.Read[int64](args[3])
		return func(i int) (int64, bool) { return widthBucket(x.At(i), low.At(i), high.At(i), counts.At(i)) }
	}, nil)
	return kit.Call("width_bucket", types.Long, impl, asDouble(args[0]), asDouble(args[1]), asDouble(args[2]), args[3]), nil
}

func widthBucket(x, low, high float64, n int64) (int64, bool) {
	if low > high {
		x, low, high = -x, -low, -high
	}
	switch {
	case n <= 0 || n == math.MaxInt64 || x != x || low == high || low-low != 0 || high-high != 0:
		return 0, false
	case x < low:
		return 0, true
	case x >= high:
		return n + 1, true
	}
	return kit.Saturate(float64(n)*(x-low)/(high-low)) + 1, true
}

// hyperbolic computes sinh or cosh where Go's overflow, with exp(x), a little before the result does.
func hyperbolic(f func(float64) float64, x float64) float64 {
	if math.Abs(x) < 709 {
		return f(x)
	}
	return f(x/2) * math.Exp(math.Abs(x)/2)
}
