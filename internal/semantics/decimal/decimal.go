// Package decimal computes with unscaled decimal values. math/big is only the path for what passes 128 bits.
package decimal

import (
	"math"
	"math/big"
	"strconv"

	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

// Rounding says what becomes of dropped digits.
type Rounding uint8

// The rounding modes of java.math.RoundingMode that Spark uses.
const (
	HalfUp Rounding = iota
	HalfEven
	Floor
	Ceiling
	Down
)

// awayFromZero decides for an inexact quotient. half compares the remainder with half the divisor.
func (r Rounding) awayFromZero(negative, odd bool, half int) bool {
	switch r {
	case HalfUp:
		return half >= 0
	case HalfEven:
		return half > 0 || half == 0 && odd
	case Down:
		return false
	}
	return negative == (r == Floor)
}

// Quotient returns x/y, rounded. y is not 0.
func Quotient(x, y int128.Int, mode Rounding) int128.Int {
	q, r := x.QuoRem(y)
	r = r.Abs()
	if negative := x.Hi^y.Hi < 0; !r.IsZero() && mode.awayFromZero(negative, q.Lo&1 == 1, r.Compare(y.Abs().Sub(r))) {
		return q.Add(int128.From(1).NegIf(negative))
	}
	return q
}

// Shift returns x*10^digits, rounded if digits is negative, and whether that fits in 128 bits.
func Shift(x int128.Int, digits int, mode Rounding) (int128.Int, bool) {
	switch {
	case digits == 0 || x.IsZero():
		return x, true
	case digits > types.MaxPrecision:
		return x, false
	case digits > 0:
		return x.Mul(int128.Pow10[digits])
	case digits < -types.MaxPrecision:
		// All that is left is a sign, and something less than half.
		return Quotient(int128.From(x.Hi>>63|1), int128.From(10), mode), true
	}
	return Quotient(x, int128.Pow10[-digits], mode), true
}

// Convert returns x, which has the given scale, as a value of the type, and whether it fits.
func Convert(x int128.Int, scale int, to types.Type) (int128.Int, bool) {
	x, ok := Shift(x, to.Scale-scale, HalfUp)
	return x, ok && x.Fits(to.Precision)
}

// Add returns x+y, of the given scales, as a value of the type, and whether it fits.
func Add(x int128.Int, xScale int, y int128.Int, yScale int, to types.Type) (int128.Int, bool) {
	scale := max(xScale, yScale)
	a, aFits := Shift(x, scale-xScale, Down)
	b, bFits := Shift(y, scale-yScale, Down)
	if sum := a.Add(b); aFits && bFits && (a.Hi^sum.Hi)&(b.Hi^sum.Hi) >= 0 {
		return Convert(sum, scale, to)
	}
	sum := shiftedBig(x, scale-xScale)
	return divideBig(sum.Add(sum, shiftedBig(y, scale-yScale)), big.NewInt(1), scale, to)
}

// Multiply returns x*y, whose scales add up to scale, as a value of the type, and whether it fits.
func Multiply(x, y int128.Int, scale int, to types.Type) (int128.Int, bool) {
	if product, ok := x.Mul(y); ok {
		return Convert(product, scale, to)
	}
	return divideBig(new(big.Int).Mul(x.Big(), y.Big()), big.NewInt(1), scale, to)
}

// Divide returns x/y as a value of the type, and whether it fits. scale is x's less y's, and y is not 0.
func Divide(x, y int128.Int, scale int, to types.Type) (int128.Int, bool) {
	if digits := to.Scale - scale; digits >= 0 {
		if dividend, ok := Shift(x, digits, Down); ok {
			q := Quotient(dividend, y, HalfUp)
			return q, q.Fits(to.Precision)
		}
	}
	return divideBig(x.Big(), y.Big(), scale, to)
}

// QuoRem returns the whole quotient of x and y, of the given scales, if it fits in 128 bits, and the remainder, at the
// larger scale. y is not 0.
func QuoRem(x int128.Int, xScale int, y int128.Int, yScale int) (quotient, remainder int128.Int, fits bool) {
	scale := max(xScale, yScale)
	a, aFits := Shift(x, scale-xScale, Down)
	if b, bFits := Shift(y, scale-yScale, Down); aFits && bFits {
		quotient, remainder = a.QuoRem(b)
		return quotient, remainder, true
	}
	q, r := new(big.Int).QuoRem(shiftedBig(x, scale-xScale), shiftedBig(y, scale-yScale), new(big.Int))
	remainder, _ = int128.FromBig(r) // It is no larger than the operand that was not shifted.
	quotient, fits = int128.FromBig(q)
	return quotient, remainder, fits
}

func powerOfTen(digits int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(digits)), nil)
}

func shiftedBig(x int128.Int, digits int) *big.Int {
	z := x.Big()
	return z.Mul(z, powerOfTen(digits))
}

// divideBig returns x/y/10^scale as a value of the type. It overwrites x and y.
func divideBig(x, y *big.Int, scale int, to types.Type) (int128.Int, bool) {
	if digits := to.Scale - scale; digits >= 0 {
		x.Mul(x, powerOfTen(digits))
	} else {
		y.Mul(y, powerOfTen(-digits))
	}
	sign := big.NewInt(int64(x.Sign() * y.Sign()))
	q, r := x.QuoRem(x, y, new(big.Int))
	if r.Lsh(r, 1).CmpAbs(y) >= 0 {
		q.Add(q, sign)
	}
	result, ok := int128.FromBig(q)
	return result, ok && result.Fits(to.Precision)
}

// The bounds within which a float64 holds integers and powers of ten exactly.
const (
	maxExactInteger = 1 << 53
	maxExactPower   = 22
)

// Float returns the float of the given bit size that is nearest to x at a scale.
func Float(x int128.Int, scale, bitSize int) float64 {
	if abs := x.Abs(); bitSize == 64 && abs.Hi == 0 && abs.Lo <= maxExactInteger && scale <= maxExactPower {
		return float64(int64(x.Lo)) / math.Pow10(scale)
	}
	var buffer [48]byte
	f, _ := valuetext.ParseFloat(valuetext.AppendDecimal(buffer[:0], x, scale), bitSize)
	return f
}

// Shortest returns the shortest digits that identify a finite f, and their scale, which may be negative.
// That is how Spark reads a double as a decimal.
func Shortest(f float64) (digits int64, scale int) {
	var buffer [32]byte
	text := strconv.AppendFloat(buffer[:0], math.Abs(f), 'e', -1, 64)
	i := 0
	for scale = -1; text[i] != 'e'; i++ {
		if text[i] != '.' {
			digits, scale = digits*10+int64(text[i]-'0'), scale+1
		}
	}
	exponent, _ := valuetext.ParseInt(text[i+1:])
	if f < 0 {
		digits = -digits
	}
	return digits, scale - int(exponent)
}

// FromFloat returns a finite f as a value of the type, and whether it fits.
func FromFloat(f float64, to types.Type) (int128.Int, bool) {
	if rounded, ok := RoundScaled(f, to.Scale); ok {
		x := int128.From(int64(rounded))
		return x, x.Fits(to.Precision)
	}
	digits, scale := Shortest(f)
	return Convert(int128.From(digits), scale, to)
}

// RoundScaled returns the whole number nearest to f*10^scale, if it is small and so far from a tie that neither the
// error of the product nor the rule for ties could change it.
func RoundScaled(f float64, scale int) (float64, bool) {
	if scale < 0 || scale > maxExactPower {
		return 0, false
	}
	scaled := f * math.Pow10(scale)
	rounded := math.RoundToEven(scaled)
	return rounded + 0, math.Abs(scaled) < 1<<44 && math.Abs(scaled-rounded) < 0.49
}
