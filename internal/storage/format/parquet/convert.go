package parquet

import (
	"encoding/binary"
	"errors"
	"math"
	"unsafe"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/base/half"
	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/storage/format/parquet/encoding"
)

// A converter fills out, which is a vector's data, from as many PLAIN values.
type converter func(out, in []byte) error

var (
	errTimeRange    = errors.New("a timestamp is outside the range of microseconds in 64 bits")
	errDecimalRange = errors.New("a decimal has more digits than its type")
)

// view reads bytes as little-endian values, as vectors do. Both supported architectures allow unaligned loads.
func view[T any](data []byte) []T {
	var zero T
	count := len(data) / int(unsafe.Sizeof(zero))
	if count == 0 {
		return nil // A *T to fewer bytes could reach past their allocation, which ends a program built with -race.
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), count)
}

func zeros(out, _ []byte) error {
	clear(out)
	return nil
}

type integer interface {
	int8 | int16 | int32 | int64 | uint32
}

func cast[From, To integer](out, in []byte) error {
	values := view[To](out)
	for i, x := range view[From](in) {
		values[i] = To(x)
	}
	return nil
}

func widen[From int64 | uint64](out, in []byte) error {
	values := view[int128.Int](out)
	for i, x := range view[From](in) {
		values[i] = int128.Int{Lo: uint64(x), Hi: int64(x >> 32 >> 32)}
	}
	return nil
}

func fromMillis[From int32 | int64](out, in []byte) error {
	values := view[int64](out)
	for i, x := range view[From](in) {
		if int64(x) > math.MaxInt64/1000 || int64(x) < math.MinInt64/1000 {
			return errTimeRange
		}
		values[i] = int64(x) * 1000
	}
	return nil
}

func fromNanos(out, in []byte) error {
	values := view[int64](out)
	for i, x := range view[int64](in) {
		values[i] = calendar.FloorDiv(x, 1000)
	}
	return nil
}

// fromInt96 reads nanoseconds of the day and a Julian day. It wraps as Spark's writer does at the ends of the range.
func fromInt96(out, in []byte) error {
	const julianEpoch, microsPerDay = 2440588, 86400e6
	values := view[int64](out)
	for i := range values {
		nanos, day := int64(binary.LittleEndian.Uint64(in[12*i:])), int32(binary.LittleEndian.Uint32(in[12*i+8:]))
		values[i] = (int64(day)-julianEpoch)*microsPerDay + calendar.FloorDiv(nanos, 1000)
	}
	return nil
}

func fromFloat16(out, in []byte) error {
	values := view[float32](out)
	for i, bits := range view[uint16](in) {
		values[i] = half.Float32(bits)
	}
	return nil
}

func fromInterval(out, in []byte) error {
	values := view[types.Calendar](out)
	for i, parts := range view[[3]uint32](in) {
		values[i] = types.Calendar{Months: int32(parts[0]), Days: int32(parts[1]), Micros: int64(parts[2]) * 1000}
	}
	return nil
}

// paddedDecimal is the width that decimals of varying length are given before they are converted.
const paddedDecimal = 16

// padDecimals makes PLAIN byte arrays into big-endian integers of one width.
func padDecimals(out, data []byte) ([]byte, error) {
	for len(data) > 0 {
		value, rest, err := encoding.CutPrefixed(data)
		if err != nil {
			return nil, err
		}
		x, fits := bigEndian(value)
		if !fits {
			return nil, errDecimalRange
		}
		out, data = appendBigEndian(out, x), rest
	}
	return out, nil
}

func appendBigEndian(out []byte, x int128.Int) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(out, uint64(x.Hi)), x.Lo)
}

func bigEndian(value []byte) (x int128.Int, fits bool) {
	if len(value) == 16 {
		return int128.Int{Hi: int64(binary.BigEndian.Uint64(value)), Lo: binary.BigEndian.Uint64(value[8:])}, true
	}
	if len(value) > 0 {
		x = int128.From(int64(int8(value[0])) >> 7)
	}
	for _, b := range value {
		if x.Hi<<8>>8 != x.Hi {
			return x, false
		}
		x = int128.Int{Hi: x.Hi<<8 | int64(x.Lo>>56), Lo: x.Lo<<8 | uint64(b)}
	}
	return x, true
}

func fromBigEndian(width int, long bool) converter {
	if long {
		return func(out, in []byte) error { return longsFromBigEndian(view[int128.Int](out), in, width) }
	}
	return func(out, in []byte) error { return shortsFromBigEndian(view[int64](out), in, width) }
}

func longsFromBigEndian(values []int128.Int, in []byte, width int) error {
	for i := range values {
		var fits bool
		value := in[i*width : (i+1)*width]
		if width > 8 && width <= 16 {
			values[i] = int128.Int{Hi: int64(binary.BigEndian.Uint64(value)) >> (128 - 8*width), Lo: binary.BigEndian.Uint64(value[width-8:])}
		} else if values[i], fits = bigEndian(value); !fits {
			return errDecimalRange
		}
	}
	return nil
}

func shortsFromBigEndian(values []int64, in []byte, width int) error {
	i := 0
	if width <= 8 {
		for shift := uint(64-8*width) & 63; i*width+8 <= len(in); i++ {
			values[i] = int64(binary.BigEndian.Uint64(in[i*width:])) >> shift
		}
	}
	for ; i < len(values); i++ {
		x, fits := bigEndian(in[i*width : (i+1)*width])
		if !fits || !x.IsInt64() {
			return errDecimalRange
		}
		values[i] = int64(x.Lo)
	}
	return nil
}
