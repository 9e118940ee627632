package aggregates

import (
	"math"

	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/decimal"
)

// measurable takes the types that the approximations read as doubles.
var measurable = kit.OneOf(kit.Numeric, kit.Where("", types.Type.IsDatetime, types.Double), kit.DayTime, kit.YearMonth).
	Wanting("numeric, a date, a timestamp or an interval")

// doubles returns the read-only values of a flat vector of numbers, times or intervals.
func doubles(arena *vector.Arena, v *vector.Vector) []float64 {
	if v.Type.Kind == types.KindDouble {
		return vector.Values[float64](v)[:v.Len]
	}
	out := arena.New(types.Double, v.Len)
	values := vector.Values[float64](out)
	if v.Type.Kind != types.KindDecimal {
		vector.ConvertNumbers(out, v)
		return values
	}
	unscaled := kit.Read[int128.Int](arena, v)
	for i := range values {
		values[i] = decimal.Float(unscaled.At(i), v.Type.Scale, 64)
	}
	return values
}

// appendDouble is the inverse of doubles. It cuts off the fraction of an integer, and rounds a decimal.
func appendDouble(out *vector.Vector, x float64) {
	whole := int128.From(kit.Saturate(x))
	if out.Type.Kind == types.KindDecimal {
		var fits bool
		if whole, fits = decimal.FromFloat(x, out.Type); !fits {
			out.AppendNull()
			return
		}
	}
	switch out.Type.Storage() {
	case types.StoreFloat64:
		vector.Append(out, x)
	case types.StoreFloat32:
		vector.Append(out, float32(x))
	case types.StoreInt8:
		vector.Append(out, int8(whole.Lo))
	case types.StoreInt16:
		vector.Append(out, int16(whole.Lo))
	case types.StoreInt32:
		vector.Append(out, int32(whole.Lo))
	case types.StoreInt64:
		vector.Append(out, int64(whole.Lo))
	default:
		vector.Append(out, whole)
	}
}

// sortKey is a double as an integer of the same order. Unlike vector.FloatKey it keeps -0, which a percentile may
// return. NaN is above all other values, and below the largest integer.
type sortKey int64

func keyOf(x float64) sortKey {
	if x != x {
		x = math.NaN()
	}
	return sortKey(math.Float64bits(x)).flipped()
}

func (k sortKey) flipped() sortKey { return k ^ k>>63&math.MaxInt64 }

func (k sortKey) double() float64 { return math.Float64frombits(uint64(k.flipped())) }
