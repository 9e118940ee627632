//go:build !purego

package maths

import (
	"math"

	"golang.org/x/sys/cpu"
)

// logConstants has each constant in four lanes. The assembly knows their order.
var logConstants = func() (lanes [16][4]uint64) {
	const biasedZero = 0x1p52 + 1024 // A double whose low bits are k + 1024 exceeds this by k.
	f := math.Float64bits
	for i, bits := range [...]uint64{
		f(smallestNormal), f(math.MaxFloat64), 1024<<52 - lowestAnchor, 1<<52 - 1, lowestAnchor, 1 << (anchorShift - 1), f(0x1p52), f(biasedZero),
		f(ln2High), f(ln2Low), f(1.0 / 7), f(1.0 / 6), f(0.2), f(0.25), f(1.0 / 3), f(0.5),
	} {
		lanes[i] = [4]uint64{bits, bits, bits, bits}
	}
	return lanes
}()

//go:noescape
func logAVX2(out, values *float64, count int, table *[256]anchor, constants *[16][4]uint64) (done int)

// logarithmsByFours does what logarithmsOneByOne does until it meets an irregular value, and returns how many it did.
func logarithmsByFours(out, values []float64, table *[256]anchor) int {
	if !cpu.X86.HasAVX2 || len(out) < 4 {
		return 0
	}
	return logAVX2(&out[0], &values[:len(out)][0], len(out)&^3, table, &logConstants)
}
