package iceberg

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/twmb/murmur3"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

const (
	epochYear     = 1970
	secondsPerDay = 24 * 60 * 60
	microsPerHour = int64(time.Hour / time.Microsecond)
)

// keyOf returns a transform for whole vectors, as iceberg-go's box each value.
func keyOf(transform iceberg.Transform, source types.Type) (key versioned.Key, isKnown bool) {
	switch t := transform.(type) {
	case iceberg.IdentityTransform:
		return versioned.Key{Type: source}, true
	case iceberg.TruncateTransform:
		truncate := func(v *vector.Vector) (*vector.Vector, error) { return truncated(v, t.Width) }
		return versioned.Key{Type: source, Apply: truncate}, t.Width > 0
	case iceberg.BucketTransform:
		bucket := func(v *vector.Vector, row int) int { return int(hashAt(v, row)&math.MaxInt32) % t.NumBuckets }
		return numberKey(types.Int, bucket), t.NumBuckets > 0
	case iceberg.YearTransform:
		return numberKey(types.Int, func(v *vector.Vector, row int) int { return dateAt(v, row).Year() - epochYear }), true
	case iceberg.MonthTransform:
		return numberKey(types.Int, func(v *vector.Vector, row int) int {
			year, month, _ := dateAt(v, row).Date()
			return 12*(year-epochYear) + int(month-time.January)
		}), true
	case iceberg.DayTransform:
		return numberKey(types.Date, func(v *vector.Vector, row int) int { return int(dayAt(v, row)) }), true
	case iceberg.HourTransform:
		hour := func(v *vector.Vector, row int) int { return int(calendar.FloorDiv(v.Integer(row), microsPerHour)) }
		return numberKey(types.Int, hour), true
	}
	return key, false
}

func numberKey(t types.Type, numberAt func(v *vector.Vector, row int) int) versioned.Key {
	return versioned.Key{Type: t, Apply: func(v *vector.Vector) (*vector.Vector, error) {
		out := vector.New(t, v.Len)
		numbers := vector.Values[int32](out)
		for row := range numbers {
			numbers[row] = int32(numberAt(v, row))
		}
		out.AddNulls(v.Nulls)
		return out, nil
	}}
}

func dayAt(v *vector.Vector, row int) int64 {
	if v.Type.Kind == types.KindDate {
		return v.Integer(row)
	}
	return calendar.FloorDiv(v.Integer(row), 24*microsPerHour)
}

func dateAt(v *vector.Vector, row int) time.Time {
	return time.Unix(dayAt(v, row)*secondsPerDay, 0).UTC()
}

func hashAt(v *vector.Vector, row int) uint32 {
	if v.Type.Storage() == types.StoreBytes {
		return murmur3.Sum32(v.Bytes(row))
	}
	var buffer [16]byte
	if v.Type.Kind != types.KindDecimal {
		return murmur3.Sum32(binary.LittleEndian.AppendUint64(buffer[:0], uint64(v.Integer(row))))
	}
	unscaled := v.Unscaled(row)
	shortest := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(buffer[:0], uint64(unscaled.Hi)), unscaled.Lo)
	for len(shortest) > 1 && int8(shortest[0]) == int8(shortest[1])>>7 {
		shortest = shortest[1:]
	}
	return murmur3.Sum32(shortest)
}

func truncated(v *vector.Vector, width int) (*vector.Vector, error) {
	out := vector.New(v.Type, 0)
	for row := range v.Len {
		switch {
		case v.IsNull(row):
			out.AppendNull()
		case v.Type.Kind == types.KindString:
			out.AppendString(firstRunes(v.Str(row), width))
		case v.Type.Kind == types.KindBinary:
			out.AppendBytes(v.Bytes(row)[:min(width, len(v.Bytes(row)))])
		case !appendRoundedDown(out, v.Unscaled(row), int128.From(int64(width))):
			return nil, errs.New("ARITHMETIC_OVERFLOW", "truncate(%d) of %s does not fit %s", width, literalAt(v, row), v.Type)
		}
	}
	return out, nil
}

// appendRoundedDown reports whether the multiple fits the vector's type.
func appendRoundedDown(out *vector.Vector, value, width int128.Int) bool {
	_, remainder := value.QuoRem(width)
	if remainder.Hi < 0 {
		remainder = remainder.Add(width)
	}
	value = value.Sub(remainder)
	switch out.Type.Storage() {
	case types.StoreInt32:
		vector.Append(out, int32(value.Lo))
	case types.StoreInt64:
		vector.Append(out, int64(value.Lo))
	default:
		vector.Append(out, value)
	}
	if out.Type.Kind == types.KindDecimal {
		return value.Fits(out.Type.Precision)
	}
	return out.Unscaled(out.Len-1) == value
}

func firstRunes(s string, n int) string {
	for at := range s {
		if n--; n < 0 {
			return s[:at]
		}
	}
	return s
}
