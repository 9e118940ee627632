package parquet

import (
	"bytes"
	"math"
	"slices"

	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/storage/format/parquet/meta"
)

// maxBoundBytes keeps long text out of the footer.
const maxBoundBytes = 1024

// bounds gathers the least and greatest values of a chunk or a page.
type bounds struct {
	candidates *vector.Vector // the least and the greatest of each vector so far
	hasNaN     bool
}

// add takes a flat vector without nulls, which is not empty.
func (b *bounds) add(v *vector.Vector) {
	if b.candidates == nil {
		b.candidates = vector.New(v.Type, 0)
	}
	b.hasNaN = appendExtremes(b.candidates, v) || b.hasNaN
}

func (b *bounds) merge(other bounds) {
	if other.candidates != nil {
		b.add(other.candidates)
		b.hasNaN = b.hasNaN || other.hasNaN
	}
}

func appendExtremes(out, v *vector.Vector) (hasNaN bool) {
	switch v.Type.Storage() {
	case types.StoreBool, types.StoreInt8:
		return appendRange(out, vector.Values[int8](v))
	case types.StoreInt16:
		return appendRange(out, vector.Values[int16](v))
	case types.StoreInt32:
		return appendRange(out, vector.Values[int32](v))
	case types.StoreInt64:
		return appendRange(out, vector.Values[int64](v))
	case types.StoreFloat32:
		return appendRange(out, vector.Values[float32](v))
	case types.StoreFloat64:
		return appendRange(out, vector.Values[float64](v))
	case types.StoreInt128:
		vector.Append(out, slices.MinFunc(vector.Values[int128.Int](v), int128.Int.Compare))
		vector.Append(out, slices.MaxFunc(vector.Values[int128.Int](v), int128.Int.Compare))
	default:
		appendTextRange(out, v)
	}
	return false
}

func appendRange[T int8 | int16 | int32 | int64 | float32 | float64](out *vector.Vector, values []T) (hasNaN bool) {
	low, high := values[0], values[0]
	for _, x := range values {
		switch {
		case x >= low && x <= high:
		case x < low:
			low = x
		case x > high:
			high = x
		default:
			hasNaN = true
		}
	}
	// The format asks that a range of floats which ends at zero take in both zeros.
	if low == 0 {
		low = T(math.Copysign(0, -1))
	}
	if high == 0 {
		high = 0
	}
	vector.Append(out, low)
	vector.Append(out, high)
	return hasNaN
}

func appendTextRange(out, v *vector.Vector) {
	low, high := v.Bytes(0), v.Bytes(0)
	lowPrefix, highPrefix := v.Prefix(0), v.Prefix(0)
	for i := range v.Len {
		text := v.Bytes(i)
		switch prefix := v.Prefix(i); {
		case prefix <= lowPrefix && bytes.Compare(text, low) < 0:
			low, lowPrefix = text, prefix
		case prefix >= highPrefix && bytes.Compare(text, high) > 0:
			high, highPrefix = text, prefix
		}
	}
	// The start of a long value is enough to tell that it is the bound, and too long to be one.
	out.AppendBytes(low[:min(len(low), maxBoundBytes+1)])
	out.AppendBytes(high[:min(len(high), maxBoundBytes+1)])
}

// statistics gives no bounds to a chunk with a NaN, since a reader that trusted them could skip that row.
func (b *bounds) statistics(leaf *node, nulls int64) meta.Statistics {
	statistics := meta.Statistics{Nulls: &nulls}
	if b.candidates == nil || b.hasNaN {
		return statistics
	}
	extremes := vector.New(leaf.Type, 0)
	appendExtremes(extremes, b.candidates)
	low, high := appendPlain(nil, leaf, extremes.Slice(0, 1)), appendPlain(nil, leaf, extremes.Slice(1, 2))
	if leaf.Physical == meta.ByteArray {
		low, high = low[4:], high[4:]
	}
	if max(len(low), len(high)) <= maxBoundBytes {
		statistics.Min, statistics.Max = low, high
	}
	return statistics
}
