package text

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/decimal"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

// number is a value to be formatted: unscaled/10^scale, where a float has its shortest digits.
type number struct {
	negative bool
	unscaled int128.Int // not negative
	scale    int
	float    float64 // the magnitude of a float, and otherwise 0
}

func numberAt(v *vector.Vector, row int) number {
	var f float64
	switch v.Type.Kind {
	case types.KindFloat:
		f = float64(vector.Read[float32](v).At(row))
	case types.KindDouble:
		f = vector.Read[float64](v).At(row)
	default:
		x := v.Unscaled(row)
		return number{negative: x.Hi < 0, unscaled: x.Abs(), scale: v.Type.Scale}
	}
	n := number{negative: math.Signbit(f) && f == f, float: math.Abs(f)}
	if n.isFinite() {
		digits, scale := decimal.Shortest(n.float)
		n.unscaled, n.scale = int128.From(digits), scale
	}
	return n
}

func (n number) isFinite() bool { return n.float-n.float == 0 }

// rounded returns n with at most the given decimal places.
func (n number) rounded(places int, mode decimal.Rounding) number {
	if places < n.scale {
		n.unscaled, _ = decimal.Shift(n.unscaled, places-n.scale, mode)
		n.scale = places
	}
	return n
}

// exponent returns the power of ten of n's first digit.
func (n number) exponent() int {
	if n.unscaled.IsZero() {
		return 0
	}
	digits := 1
	for !n.unscaled.Fits(digits) {
		digits++
	}
	return digits - 1 - n.scale
}

// appendFixed writes n's magnitude with exactly the given decimal places. A float's tie for HalfEven is decided by
// its binary value, as java.text.DecimalFormat does.
func (n number) appendFixed(dst []byte, places int, mode decimal.Rounding) []byte {
	if n.float != 0 && mode == decimal.HalfEven && places < n.scale {
		return strconv.AppendFloat(dst, n.float, 'f', places, 64)
	}
	n = n.rounded(places, mode)
	dst = appendRepeated(valuetext.AppendDecimal(dst, n.unscaled, max(n.scale, 0)), zero, -n.scale*vector.Bit(!n.unscaled.IsZero()))
	if n.scale <= 0 && places > 0 {
		dst = append(dst, '.')
	}
	return appendRepeated(dst, zero, places-max(n.scale, 0))
}

var zero = []byte{'0'}

// pointOf returns where the whole digits that start at dst[start] end.
func pointOf(dst []byte, start int) int {
	if i := bytes.IndexByte(dst[start:], '.'); i >= 0 {
		return start + i
	}
	return len(dst)
}

// group puts commas between the whole digits that start at dst[start].
func group(dst []byte, start, size int) []byte {
	for at := pointOf(dst, start) - size; size > 0 && at > start; at -= size {
		dst = slices.Insert(dst, at, ',')
	}
	return dst
}

// insertRepeated puts n copies of c at a position.
func insertRepeated(dst []byte, at int, c byte, n int) []byte {
	if n <= 0 {
		return dst
	}
	dst = slices.Grow(dst, n)[:kit.Offset(len(dst)+n)]
	copy(dst[at+n:], dst[at:])
	for i := range n {
		dst[at+i] = c
	}
	return dst
}
