package int128

import (
	"encoding/binary"
	"math/big"
	"math/bits"
)

// Pow10 holds the powers of ten that fit: 10^0 to 10^38.
var Pow10 = func() (powers [39]Int) {
	powers[0] = From(1)
	for i := 1; i < len(powers); i++ {
		powers[i], _ = powers[i-1].Mul(From(10))
	}
	return powers
}()

// Fits reports whether a has at most the given number of decimal digits, from 0 to 38.
func (a Int) Fits(digits int) bool { return a.Abs().below(Pow10[digits]) }

// below reports whether a < b, as unsigned values.
func (a Int) below(b Int) bool {
	_, borrow := bits.Sub64(a.Lo, b.Lo, 0)
	_, borrow = bits.Sub64(uint64(a.Hi), uint64(b.Hi), borrow)
	return borrow != 0
}

// Product returns x*y, which always fits.
func Product(x, y int64) Int {
	hi, lo := bits.Mul64(uint64(x), uint64(y))
	return Int{lo, int64(hi) - x>>63&y - y>>63&x}
}

// Mul returns a*b, and whether its magnitude is below 2^127.
func (a Int) Mul(b Int) (Int, bool) {
	if a.IsInt64() && b.IsInt64() {
		return Product(int64(a.Lo), int64(b.Lo)), true
	}
	x, y := a.Abs(), b.Abs()
	if y.Hi != 0 {
		x, y = y, x
	}
	hi, lo := bits.Mul64(x.Lo, y.Lo)
	over, cross := bits.Mul64(uint64(x.Hi), y.Lo)
	hi, carry := bits.Add64(hi, cross, 0)
	return Int{lo, int64(hi)}.NegIf(a.Hi^b.Hi < 0), uint64(y.Hi)|over|carry|hi>>63 == 0
}

// QuoRem returns a/b, truncated, and the remainder, which has a's sign. b is not 0.
func (a Int) QuoRem(b Int) (quotient, remainder Int) {
	x, y := a.Abs(), b.Abs()
	switch {
	case x.Hi|y.Hi == 0:
		quotient.Lo, remainder.Lo = x.Lo/y.Lo, x.Lo%y.Lo
	case y.Hi == 0:
		quotient.Hi = int64(uint64(x.Hi) / y.Lo)
		quotient.Lo, remainder.Lo = bits.Div64(uint64(x.Hi)%y.Lo, x.Lo, y.Lo)
	default:
		// Dividing by the divisor's top 64 bits gives the quotient or one more.
		shift := uint(bits.LeadingZeros64(uint64(y.Hi)))
		top := uint64(y.Hi)<<shift | y.Lo>>(64-shift)
		q, _ := bits.Div64(uint64(x.Hi)>>1, uint64(x.Hi)<<63|x.Lo>>1, top)
		q = max(q>>(63-shift), 1) - 1
		hi, lo := bits.Mul64(y.Lo, q)
		if remainder = x.Sub(Int{lo, int64(hi + uint64(y.Hi)*q)}); !remainder.below(y) {
			q, remainder = q+1, remainder.Sub(y)
		}
		quotient.Lo = q
	}
	return quotient.NegIf(a.Hi^b.Hi < 0), remainder.NegIf(a.Hi < 0)
}

// Big returns a as a new big.Int.
func (a Int) Big() *big.Int {
	z := big.NewInt(a.Hi)
	return z.Lsh(z, 64).Add(z, new(big.Int).SetUint64(a.Lo))
}

// FromBig narrows z, and reports whether its magnitude is below 2^127.
func FromBig(z *big.Int) (Int, bool) {
	if z.BitLen() > 127 {
		return Int{}, false
	}
	var buffer [16]byte
	z.FillBytes(buffer[:])
	return Int{binary.BigEndian.Uint64(buffer[8:]), int64(binary.BigEndian.Uint64(buffer[:8]))}.NegIf(z.Sign() < 0), true
}
