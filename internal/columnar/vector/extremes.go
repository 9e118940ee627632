package vector

import (
	"github.com/gleed/gleed/internal/base/simd"
	"github.com/gleed/gleed/internal/columnar/types"
)

// Extremes returns the rows of the least and the greatest value, or -1 if all are null.
func (v *Vector) Extremes() (low, high int) {
	switch storage := v.Type.Storage(); {
	case !v.IsFlat():
	case storage == types.StoreInt32:
		return extremes(Values[int32](v), v.Nulls)
	case storage == types.StoreInt64:
		return extremes(Values[int64](v), v.Nulls)
	case storage == types.StoreFloat64 && !simd.AnyNaN(Values[float64](v)):
		return extremes(Values[float64](v), v.Nulls)
	}
	low, high = -1, -1
	for row := range v.Len {
		switch {
		case v.IsNull(row):
		case low < 0:
			low, high = row, row
		case Compare(v, row, v, low) < 0:
			low = row
		case Compare(v, row, v, high) > 0:
			high = row
		}
	}
	return low, high
}

func extremes[T Number](values []T, nulls []bool) (low, high int) {
	first := 0
	for first < len(nulls) && nulls[first] {
		first++
	}
	if first == len(values) {
		return -1, -1
	}
	least, greatest := values[first], values[first]
	low, high = first, first
	for row, x := range values {
		switch {
		case x >= least && x <= greatest, nulls != nil && nulls[row]:
		case x < least:
			least, low = x, row
		default:
			greatest, high = x, row
		}
	}
	return low, high
}

// AppendExtremes appends the least and the greatest value of src, unless all are null.
func (v *Vector) AppendExtremes(src *Vector) {
	if low, high := src.Extremes(); low >= 0 {
		v.AppendRow(src, low)
		v.AppendRow(src, high)
	}
}
