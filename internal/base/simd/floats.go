package simd

import (
	"math"
	"slices"
)

// Divide sets out[i] to x[i] / y[i], and reports whether a divisor is zero.
func Divide(out, x, y []float64) (anyZero bool) {
	x, y = x[:len(out)], y[:len(out)]
	done, anyZero := divideBlocks(out, x, y)
	return divide(out[done:], x[done:], y[done:]) || anyZero
}

func divide(out, x, y []float64) (anyZero bool) {
	x, y = x[:len(out)], y[:len(out)]
	for i := range out {
		out[i], anyZero = x[i]/y[i], anyZero || y[i] == 0
	}
	return anyZero
}

// AnyNaN reports whether a value is NaN.
func AnyNaN(values []float64) bool {
	return slices.ContainsFunc(values[numberBlocks(values):], math.IsNaN)
}
