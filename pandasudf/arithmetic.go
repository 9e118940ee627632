package pandasudf

import (
	"github.com/gleed/gleed/internal/api/series"
	"github.com/gleed/gleed/internal/base/simd"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/expr/builtin/maths"
)

func (s Series) binary(operation string, c class, builtin string, other any) Series {
	return s.need(operation, c).call(builtin, s.operand(other).need(operation, c))
}

// Add returns s + other. An integer overflow is an error.
func (s Series) Add(other any) Series { return s.binary("Add", amounts, "+", other) }

// Sub returns s - other.
func (s Series) Sub(other any) Series { return s.binary("Sub", amounts, "-", other) }

// Mul returns s * other.
func (s Series) Mul(other any) Series { return s.binary("Mul", amounts, "*", other) }

// Div returns s / other as doubles. As in pandas, x/0 is Inf or NaN.
func (s Series) Div(other any) Series {
	return s.need("Div", numbers).apply(divide, s.operand(other).need("Div", numbers))
}

// Mod returns the remainder of s / other, which has the sign of s, as in Go and SQL. A divisor of 0 is an error.
func (s Series) Mod(other any) Series { return s.binary("Mod", numbers, "%", other) }

// Pow returns s to the power of other, as doubles.
func (s Series) Pow(other any) Series { return s.binary("Pow", numbers, "pow", other) }

// Neg returns -s.
func (s Series) Neg() Series { return s.need("Neg", amounts).call("negative") }

// Abs returns the absolute values.
func (s Series) Abs() Series { return s.need("Abs", amounts).call("abs") }

// Sqrt returns the square roots, which are NaN for negative numbers.
func (s Series) Sqrt() Series { return s.need("Sqrt", numbers).call("sqrt") }

// Exp returns e to the power of s.
func (s Series) Exp() Series { return s.need("Exp", numbers).call("exp") }

// Log returns the natural logarithms. As in pandas, that of 0 is -Inf and that of a negative number is NaN.
func (s Series) Log() Series { return s.need("Log", numbers).apply(logarithm) }

// Floor rounds down, to bigints or, from decimals, to decimals.
func (s Series) Floor() Series { return s.need("Floor", numbers).missing().call("floor") }

// Ceil rounds up, to bigints or, from decimals, to decimals.
func (s Series) Ceil() Series { return s.need("Ceil", numbers).missing().call("ceil") }

// Round rounds to a number of decimal places. As in pandas, a half goes to the even digit.
func (s Series) Round(places int) Series { return s.need("Round", numbers).callWith("bround", places) }

// Cast converts to a type given as DDL, as ANSI SQL's CAST does. NaN becomes null, unless the type is floating.
func (s Series) Cast(ddl string) Series {
	to, err := types.Parse(ddl)
	if err != nil && s.Err() == nil {
		return failed(err)
	}
	if !to.IsFloating() {
		s = s.missing()
	}
	return s.apply(series.Operation{Name: "cast " + ddl, Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		return b.Cast(args[0], to)
	}})
}

// The two operations in which pandas follows IEEE 754, where SQL gives an error or a null.
var (
	divide = onDoubles("Div", func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		result := c.Result()
		simd.Divide(vector.Values[float64](result), kit.Flat[float64](c.Arena, args[0]), kit.Flat[float64](c.Arena, args[1]))
		return result, nil
	})
	logarithm = onDoubles("Log", maths.Log)
)

func onDoubles(name string, kernel expr.Kernel) series.Operation {
	op := kit.Kernel(expr.MaskNulls, kernel).Op(name, types.Double)
	return series.Operation{Name: name, Bind: func(b expr.Binder, args []expr.Expr) (_ expr.Expr, err error) {
		for i, arg := range args {
			if args[i], err = b.Cast(arg, types.Double); err != nil {
				return nil, err
			}
		}
		return expr.NewCall(op, args...), nil
	}}
}
