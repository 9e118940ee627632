package operators

import (
	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/coerce"
	"github.com/gleed/gleed/internal/semantics/decimal"
)

// exactDigits returns the precision and scale that the result needs, before the limit of 38 digits.
func (a arithmetic) exactDigits(x, y types.Type) (precision, scale int) {
	xWhole, yWhole, scale := x.Precision-x.Scale, y.Precision-y.Scale, max(x.Scale, y.Scale)
	switch a.op {
	case add, subtract:
		return max(xWhole, yWhole) + scale + 1, scale
	case multiply:
		return x.Precision + y.Precision + 1, x.Scale + y.Scale
	case divide:
		scale = max(6, x.Scale+y.Precision+1)
		return xWhole + y.Scale + scale, scale
	}
	return min(xWhole, yWhole) + scale, scale
}

func (a arithmetic) decimalType(x, y types.Type) types.Type {
	if a.op == quotient {
		return types.Long
	}
	return coerce.AdjustedDecimal(a.exactDigits(x, y))
}

func (a arithmetic) decimalImpl(x, y, result types.Type) kit.Impl {
	precision, scale := a.exactDigits(x, y)
	overflow, mayOverflow := a.overflow("NUMERIC_VALUE_OUT_OF_RANGE"), precision > types.MaxPrecision
	if a.op.divides() {
		mayOverflow = mayOverflow || a.op == modulo || a.op == quotient
		return kit.Try2(a.decimalDivision(x, y, result), a.zeroOr(overflow).If(mayOverflow || !a.safeDivisor))
	}
	general := kit.Try2(func(p, q int128.Int) (int128.Int, bool) {
		if a.op == multiply {
			return decimal.Multiply(p, q, scale, result)
		}
		return decimal.Add(p, x.Scale, q.NegIf(a.op == subtract), y.Scale, result)
	}, overflow.If(mayOverflow))
	if scale != result.Scale || a.op != multiply && scale-min(x.Scale, y.Scale) > types.MaxShortPrecision {
		return general
	}
	// Where nothing is rounded and the operands' values fit in 64 bits, no result can overflow.
	fast := general
	fast.Kernel = func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		p, q := shortValues(c.Arena, args[0]), shortValues(c.Arena, args[1])
		if p == nil || q == nil {
			return general.Kernel(c, args)
		}
		out := c.Result()
		if a.op == multiply {
			multiplyShort(out, p, q)
		} else {
			addShort(out, p, q, int64(int128.Pow10[scale-x.Scale].Lo), int64(int128.Pow10[scale-y.Scale].NegIf(a.op == subtract).Lo))
		}
		return out, nil
	}
	return fast
}

// shortValues returns the unscaled values of a decimal vector, or nil if one does not fit in an int64.
func shortValues(a *vector.Arena, v *vector.Vector) []int64 {
	if v.Type.Storage() == types.StoreInt64 {
		return kit.Flat[int64](a, v)
	}
	short, lost := vector.Values[int64](a.New(types.Long, v.Len)), int64(0)
	for i, x := range kit.Flat[int128.Int](a, v)[:len(short)] {
		short[i], lost = int64(x.Lo), lost|(x.Hi^int64(x.Lo)>>63)
	}
	if lost != 0 {
		return nil
	}
	return short
}

func multiplyShort(out *vector.Vector, x, y []int64) {
	y = y[:len(x)]
	if out.Type.Storage() == types.StoreInt64 {
		short := vector.Values[int64](out)[:len(x)]
		for i := range x {
			short[i] = x[i] * y[i]
		}
		return
	}
	long := vector.Values[int128.Int](out)[:len(x)]
	for i := range x {
		long[i] = int128.Product(x[i], y[i])
	}
}

func addShort(out *vector.Vector, x, y []int64, xFactor, yFactor int64) {
	y = y[:len(x)]
	if out.Type.Storage() == types.StoreInt64 {
		short := vector.Values[int64](out)[:len(x)]
		for i := range x {
			short[i] = x[i]*xFactor + y[i]*yFactor
		}
		return
	}
	long := vector.Values[int128.Int](out)[:len(x)]
	for i := range x {
		long[i] = int128.Product(x[i], xFactor).Add(int128.Product(y[i], yFactor))
	}
}

func (a arithmetic) decimalDivision(x, y, result types.Type) func(p, q int128.Int) (int128.Int, bool) {
	scale := max(x.Scale, y.Scale)
	return func(p, q int128.Int) (int128.Int, bool) {
		switch {
		case q.IsZero():
			return q, false
		case a.op == divide:
			return decimal.Divide(p, q, x.Scale-y.Scale, result)
		}
		whole, rest, fits := decimal.QuoRem(p, x.Scale, q, y.Scale)
		switch {
		case a.op == quotient:
			return whole, fits && whole.Fits(types.MaxPrecision)
		case a.op == modulo && rest.Hi < 0 && q.Hi >= 0:
			return decimal.Add(rest, scale, q, y.Scale, result)
		}
		return decimal.Convert(rest, scale, result)
	}
}
