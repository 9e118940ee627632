// Package half reads IEEE 754 numbers of 16 bits. Arrow's own conversion is wrong for those below 2^-14.
package half

import "math"

// Float32 returns the number that has the given bits, exactly.
func Float32(bits uint16) float32 {
	const sign, exponent = 0x8000, 0x7c00
	wide := uint32(bits&^sign) << 13
	if bits&exponent == exponent {
		wide |= 0x7f800000
	} else {
		wide = math.Float32bits(math.Float32frombits(wide) * 0x1p112) // This moves the bias, for subnormals too.
	}
	return math.Float32frombits(wide | uint32(bits&sign)<<16)
}
