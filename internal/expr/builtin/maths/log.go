package maths

import (
	"math"
	"math/big"
	"sync"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

// A positive x is 2^k * z, with z from 0.6875 up to 1.375. With c the nearest of 129 anchors to z,
// ln x = k ln 2 + ln c + ln(1 + (z-c)/c), and the last is a short series. That is several times as fast as math.Log.
const (
	lowestAnchor = 0x3FE6 << 48 // the bits of 0.6875
	anchorShift  = 45
	// The high parts are multiples of 2^-42, so that their sum is exact.
	ln2High = 0x1.62E42FEFA38p-1
	ln2Low  = math.Ln2 - ln2High
)

// anchor is read by the assembly too.
type anchor struct{ value, inverse, logHigh, logLow float64 }

var anchors = sync.OnceValue(func() *[256]anchor {
	var table [256]anchor
	for i := range uint64(129) {
		c := math.Float64frombits(lowestAnchor + i<<anchorShift)
		exact := preciseLog(c)
		rounded, _ := exact.Float64()
		high := math.Round(rounded*0x1p42) / 0x1p42
		low, _ := exact.Sub(exact, big.NewFloat(high)).Float64()
		table[i] = anchor{c, 1 / c, high, low}
	}
	return &table
})

// preciseLog sums the series of 2 atanh((c-1)/(c+1)).
func preciseLog(c float64) *big.Float {
	number := func(x float64) *big.Float { return big.NewFloat(x).SetPrec(96) }
	ratio := number(0).Quo(number(c-1), number(c+1))
	sum, power, square := number(0), number(0).Add(ratio, ratio), number(0).Mul(ratio, ratio)
	for n := 1.0; n < 34; n += 2 {
		sum.Add(sum, number(0).Quo(power, number(n)))
		power.Mul(power, square)
	}
	return sum
}

// logarithms sets out to the natural logarithms of values, and reports whether all those are positive and finite.
func logarithms(out, values []float64) (allRegular bool) {
	done := logarithmsByFours(out, values, anchors())
	return logarithmsOneByOne(out[done:], values[done:])
}

func logarithmsOneByOne(out, values []float64) (allRegular bool) {
	table, allRegular := anchors(), true
	for i, x := range values[:len(out)] {
		bits := math.Float64bits(x)
		if bits-1<<52 >= 0x7FE<<52 {
			out[i], allRegular = ln(x), false
			continue
		}
		k := int64(bits-lowestAnchor) >> 52
		bits -= uint64(k) << 52
		a := &table[uint8((bits-lowestAnchor+1<<(anchorShift-1))>>anchorShift)]
		// The conversions forbid fused operations, so that every processor gives the same bits.
		r := float64((math.Float64frombits(bits) - a.value) * a.inverse)
		r2, base := r*r, float64(k)*ln2High+a.logHigh
		high := base + r
		series := float64(r*(1.0/7)) - 1.0/6
		series = float64(r*0.2) - 0.25 + float64(r2*series)
		series = float64(r*(1.0/3)) - 0.5 + float64(r2*series)
		out[i] = high + (base - high + r + (float64(float64(k)*ln2Low) + a.logLow) + float64(r2*series))
	}
	return allRegular
}

// Log is the kernel of the natural logarithm as IEEE 754 has it: -Inf for 0, and NaN below.
func Log(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	out := c.Result()
	logarithms(vector.Values[float64](out), vector.Values[float64](args[0]))
	return out, nil
}

// logOrNull is the kernel of the natural logarithm as SQL has it: null for 0 and below.
func logOrNull(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	out, values := c.Result(), vector.Values[float64](args[0])
	if !logarithms(vector.Values[float64](out), values) {
		for i, x := range values {
			if x <= 0 {
				out.SetNull(i)
			}
		}
	}
	return out, nil
}
