// Package int128 is the arithmetic under decimals of more than 18 digits.
package int128

import (
	"cmp"
	"math/bits"
)

// Int is a two's-complement integer, laid out as Arrow's decimal128.
type Int struct {
	Lo uint64
	Hi int64
}

// From widens x.
func From(x int64) Int { return Int{uint64(x), x >> 63} }

// IsInt64 reports whether int64(a.Lo) is a's value.
func (a Int) IsInt64() bool { return a.Hi == int64(a.Lo)>>63 }

// Add returns a+b, wrapping on overflow.
func (a Int) Add(b Int) Int {
	lo, carry := bits.Add64(a.Lo, b.Lo, 0)
	hi, _ := bits.Add64(uint64(a.Hi), uint64(b.Hi), carry)
	return Int{lo, int64(hi)}
}

// Sub returns a-b, wrapping on overflow.
func (a Int) Sub(b Int) Int {
	lo, borrow := bits.Sub64(a.Lo, b.Lo, 0)
	hi, _ := bits.Sub64(uint64(a.Hi), uint64(b.Hi), borrow)
	return Int{lo, int64(hi)}
}

// Neg returns -a.
func (a Int) Neg() Int { return Int{}.Sub(a) }

// NegIf returns -a if negate is set, and otherwise a.
func (a Int) NegIf(negate bool) Int {
	if negate {
		return a.Neg()
	}
	return a
}

// Abs returns |a|.
func (a Int) Abs() Int { return a.NegIf(a.Hi < 0) }

// IsZero reports whether a is 0.
func (a Int) IsZero() bool { return a == Int{} }

// Compare returns -1, 0 or 1 as a is less than, equal to or greater than b.
func (a Int) Compare(b Int) int {
	if a.Hi != b.Hi {
		return cmp.Compare(a.Hi, b.Hi)
	}
	return cmp.Compare(a.Lo, b.Lo)
}
