package misc

import (
	"math"
	"math/bits"

	"github.com/gleed/gleed/internal/semantics/sparkhash"
)

// xorshift is the generator behind Spark's rand, so that a seed gives Spark's numbers for a small frame.
type xorshift struct {
	state    uint64
	spare    float64
	hasSpare bool
}

// newXorshift scrambles the seed as Spark does: two rounds of MurmurHash3 over its big-endian bytes.
func newXorshift(seed int64) *xorshift {
	swapped := bits.ReverseBytes64(uint64(seed))
	low := sparkhash.Murmur3Long(swapped, 0x3C074A61)
	return &xorshift{state: uint64(sparkhash.Murmur3Long(swapped, low))<<32 | uint64(low)}
}

func (x *xorshift) next(width int) uint64 {
	x.state ^= x.state << 21
	x.state ^= x.state >> 35
	x.state ^= x.state << 4
	return x.state & (1<<width - 1)
}

func (x *xorshift) uniform() float64 { return float64(x.next(26)<<27+x.next(27)) / (1 << 53) }

// normal is Marsaglia's polar method, which makes two values at a time.
func (x *xorshift) normal() float64 {
	if x.hasSpare = !x.hasSpare; !x.hasSpare {
		return x.spare
	}
	for {
		u, v := 2*x.uniform()-1, 2*x.uniform()-1
		if s := u*u + v*v; s < 1 && s > 0 {
			scale := math.Sqrt(-2 * math.Log(s) / s)
			x.spare = v * scale
			return u * scale
		}
	}
}

// poisson counts the events of a unit-rate process within the given time.
func (x *xorshift) poisson(mean float64) int64 {
	for events := int64(0); ; events++ {
		if mean += math.Log1p(-x.uniform()); mean <= 0 {
			return events
		}
	}
}
