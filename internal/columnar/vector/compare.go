package vector

import (
	"bytes"
	"cmp"
	"math"

	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
)

// FloatKey is the one definition of how floats compare, group and sort. The keys of two floats order as Spark
// orders them: -0 equals 0, and all NaNs are equal and above everything else.
func FloatKey(x float64) uint64 {
	if x != x {
		return math.MaxUint64
	}
	b := math.Float64bits(x + 0) // Adding 0 turns -0 into 0.
	return b ^ (uint64(int64(b)>>63) | 1<<63)
}

// FloatOfKey is the inverse of FloatKey.
func FloatOfKey(key uint64) float64 {
	if key == math.MaxUint64 {
		return math.NaN()
	}
	return math.Float64frombits(key ^ (uint64(int64(^key)>>63) | 1<<63))
}

// Compare orders row i of a and row j of b, which have the same type and any encoding. Nulls come first and equal
// each other, also inside values. Maps compare as arrays of their entries.
func Compare(a *Vector, i int, b *Vector, j int) int {
	if aNull, bNull := a.IsNull(i), b.IsNull(j); aNull || bNull {
		return Bit(bNull) - Bit(aNull)
	}
	a, i = a.Resolve(i)
	b, j = b.Resolve(j)
	switch a.Type.Storage() {
	case types.StoreBool, types.StoreInt8:
		return cmp.Compare(Values[int8](a)[i], Values[int8](b)[j])
	case types.StoreInt16:
		return cmp.Compare(Values[int16](a)[i], Values[int16](b)[j])
	case types.StoreInt32:
		return cmp.Compare(Values[int32](a)[i], Values[int32](b)[j])
	case types.StoreInt64:
		return cmp.Compare(Values[int64](a)[i], Values[int64](b)[j])
	case types.StoreFloat32:
		return cmp.Compare(FloatKey(float64(Values[float32](a)[i])), FloatKey(float64(Values[float32](b)[j])))
	case types.StoreFloat64:
		return cmp.Compare(FloatKey(Values[float64](a)[i]), FloatKey(Values[float64](b)[j]))
	case types.StoreInt128:
		return Values[int128.Int](a)[i].Compare(Values[int128.Int](b)[j])
	case types.StoreBytes:
		return bytes.Compare(a.Bytes(i), b.Bytes(j))
	case types.StoreList:
		return compareLists(a, i, b, j)
	default:
		for f := range a.Children {
			if order := Compare(a.Children[f], i, b.Children[f], j); order != 0 {
				return order
			}
		}
		return 0
	}
}

func compareLists(a *Vector, i int, b *Vector, j int) int {
	x, xEnd := a.Span(i)
	y, yEnd := b.Span(j)
	for ; x < xEnd && y < yEnd; x, y = x+1, y+1 {
		if order := Compare(a.Children[0], x, b.Children[0], y); order != 0 {
			return order
		}
	}
	return cmp.Compare(xEnd-x, yEnd-y)
}

// Integer returns row i of a vector stored as bool, int8, int16, int32 or int64, for code that is not hot.
func (v *Vector) Integer(i int) int64 {
	v, i = v.Resolve(i)
	switch v.Type.Width() {
	case 1:
		return int64(Values[int8](v)[i])
	case 2:
		return int64(Values[int16](v)[i])
	case 4:
		return int64(Values[int32](v)[i])
	default:
		return Values[int64](v)[i]
	}
}
