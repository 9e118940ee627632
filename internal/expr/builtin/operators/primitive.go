package operators

import (
	"math"

	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/base/simd"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

// loop computes every row without a branch, and reports whether some may have no result.
type loop[T, R any] func(out []R, x, y []T) (suspect bool)

// checked runs a loop. Only for a suspect batch does it ask, of each row, whether it is valid. Nil means that all are.
func checked[T, R any](run loop[T, R], valid func(x, y T) bool, fail kit.Failure) kit.Impl {
	return kit.Kernel(expr.MaskNulls, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		x, y, out := kit.Flat[T](c.Arena, args[0]), kit.Flat[T](c.Arena, args[1]), kit.NewOutput[R](c)
		if run(out.Values, x, y) && valid != nil {
			for i := range out.Values {
				if c.IsNull(i) || valid(x[i], y[i]) {
					continue
				}
				if err := out.Reject(fail, args, i); err != nil {
					return nil, err
				}
			}
		}
		return out.Vector(), nil
	}).Failing(valid != nil && fail != nil)
}

func (a arithmetic) primitiveImpl(t types.Type) kit.Impl {
	switch t.Storage() {
	case types.StoreInt8:
		return integerImpl[int8](a, "BINARY_ARITHMETIC_OVERFLOW")
	case types.StoreInt16:
		return integerImpl[int16](a, "BINARY_ARITHMETIC_OVERFLOW")
	case types.StoreInt32:
		return integerImpl[int32](a, "ARITHMETIC_OVERFLOW")
	case types.StoreInt64:
		a.strict = a.strict || t.IsInterval()
		return integerImpl[int64](a, "ARITHMETIC_OVERFLOW")
	case types.StoreFloat32:
		return floatImpl[float32](a)
	}
	return floatImpl[float64](a)
}

func integerImpl[T vector.Integer](a arithmetic, overflowClass string) kit.Impl {
	overflowing := func(run loop[T, T], valid func(x, y T) bool) kit.Impl {
		if !a.checked {
			valid = nil
		}
		return checked(run, valid, a.overflow(overflowClass))
	}
	switch a.op {
	case add:
		return overflowing(addIntegers, func(x, y T) bool { return (x^(x+y))&(y^(x+y)) >= 0 })
	case subtract:
		return overflowing(subtractIntegers, func(x, y T) bool { return (x^y)&(x^(x-y)) >= 0 })
	case multiply:
		return overflowing(multiplyIntegers, func(x, y T) bool { return int128.Product(int64(x), int64(y)) == int128.From(int64(x*y)) })
	case quotient:
		valid := func(x, y T) bool { return y != 0 && (!a.checked || y != -1 || int64(x) != math.MinInt64) }
		return checked(divideIntegers[T], valid, a.zeroOr(a.overflow(overflowClass)).If(!a.safeDivisor))
	case remainder:
		return dividing(a, remainderIntegers[T])
	case modulo:
		return dividing(a, moduloIntegers[T])
	}
	return checked(bitwise[T](a.op), nil, nil)
}

func dividing[T vector.Number](a arithmetic, run loop[T, T]) kit.Impl {
	return checked(run, func(_, y T) bool { return y != 0 }, a.byZero().If(!a.safeDivisor))
}

// zeroOr returns the failure of a division of integers or decimals: byZero where that is the cause.
func (a arithmetic) zeroOr(overflow kit.Failure) kit.Failure {
	return kit.Failure(func(args []*vector.Vector, row int) error {
		if args[1].Unscaled(row).IsZero() {
			return a.byZero()(args, row)
		}
		return overflow(args, row)
	}).If(a.strict)
}

func addIntegers[T vector.Integer](out, x, y []T) bool {
	var signs T
	x, y = x[:len(out)], y[:len(out)]
	for i := range out {
		sum := x[i] + y[i]
		out[i], signs = sum, signs|(x[i]^sum)&(y[i]^sum)
	}
	return signs < 0
}

func subtractIntegers[T vector.Integer](out, x, y []T) bool {
	var signs T
	x, y = x[:len(out)], y[:len(out)]
	for i := range out {
		difference := x[i] - y[i]
		out[i], signs = difference, signs|(x[i]^y[i])&(x[i]^difference)
	}
	return signs < 0
}

// multiplyIntegers suspects a product that T cannot hold, and factors past 32 bits.
func multiplyIntegers[T vector.Integer](out, x, y []T) bool {
	var lost int64
	x, y = x[:len(out)], y[:len(out)]
	for i := range out {
		a, b := int64(x[i]), int64(y[i])
		product := a * b
		out[i], lost = T(product), lost|(product^int64(T(product)))|(a^int64(int32(a)))|(b^int64(int32(b)))
	}
	return lost != 0
}

func divideIntegers[T vector.Integer](out []int64, x, y []T) bool {
	suspects := 0
	for i := range out {
		zero := vector.Bit(y[i] == 0)
		out[i], suspects = int64(x[i])/(int64(y[i])|int64(zero)), suspects|zero|vector.Bit(y[i] == -1)
	}
	return suspects != 0
}

func remainderIntegers[T vector.Integer](out, x, y []T) bool {
	var zeros T
	x, y = x[:len(out)], y[:len(out)]
	for i := range out {
		zero := T(vector.Bit(y[i] == 0))
		out[i], zeros = x[i]%(y[i]|zero), zeros|zero
	}
	return zeros != 0
}

func moduloIntegers[T vector.Integer](out, x, y []T) bool {
	zeros := remainderIntegers(out, x, y)
	for i, r := range out {
		if r < 0 && y[i] > 0 {
			out[i] += y[i]
		}
	}
	return zeros
}

func bitwise[T vector.Integer](op operator) loop[T, T] {
	// a|b is a^b ^ a&b, so two masks pick the operation.
	var differing, shared T
	if op != bitAnd {
		differing = -1
	}
	if op != bitXor {
		shared = -1
	}
	return func(out, x, y []T) bool {
		x, y = x[:len(out)], y[:len(out)]
		for i := range out {
			out[i] = (x[i]^y[i])&differing | x[i]&y[i]&shared
		}
		return false
	}
}

func floatImpl[T vector.Float](a arithmetic) kit.Impl {
	switch a.op {
	case divide:
		return dividing(a, simd.Divide) // Its operands are always doubles.
	case remainder, modulo:
		return dividing(a, func(out, x, y []T) bool {
			for i := range out {
				if out[i] = T(math.Mod(float64(x[i]), float64(y[i]))); a.op == modulo && out[i] < 0 {
					out[i] = T(math.Mod(float64(out[i]+y[i]), float64(y[i])))
				}
			}
			return true
		})
	}
	return checked(func(out, x, y []T) bool {
		combineFloats(a.op, out, x, y)
		return false
	}, nil, nil)
}

func combineFloats[T vector.Float](op operator, out, x, y []T) {
	x, y = x[:len(out)], y[:len(out)]
	switch op {
	case add:
		for i := range out {
			out[i] = x[i] + y[i]
		}
	case subtract:
		for i := range out {
			out[i] = x[i] - y[i]
		}
	default:
		for i := range out {
			out[i] = x[i] * y[i]
		}
	}
}
