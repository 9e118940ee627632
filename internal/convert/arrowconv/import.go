package arrowconv

import (
	"encoding/json"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/half"
	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// FromArray returns arr as a flat, frozen vector that stays valid when arr is released.
func FromArray(arr arrow.Array) (_ *vector.Vector, err error) {
	defer errs.Recover(&err)
	var unmapped []arrow.DataType
	t := typeOf(arr.DataType(), &unmapped)
	if unmapped != nil {
		return nil, errs.New("UNSUPPORTED_ARROWTYPE", "Arrow type %s stands for no column type", unmapped[0])
	}
	return new(Importer).flat(arr, t).Freeze(), nil
}

// Importer reads arrays, and panics with an *errs.Error on a value that has no place in a vector.
// It is safe for concurrent use.
type Importer struct {
	dictionaries sync.Map // arrow.ArrayData to a func() dictionary, so that chunks share what they shared in Arrow
}

// Rows returns rows from to to of arr as a frozen vector of type t, which is what Fields gives for it.
func (im *Importer) Rows(arr arrow.Array, t types.Type, from, to int) *vector.Vector {
	return im.part(arr, t, int64(from), int64(to)).Freeze()
}

func (im *Importer) flat(arr arrow.Array, t types.Type) *vector.Vector {
	return (*vector.Arena)(nil).Flatten(im.read(arr, t))
}

// part reads rows from to to of arr.
func (im *Importer) part(arr arrow.Array, t types.Type, from, to int64) *vector.Vector {
	slice := array.NewSlice(arr, from, to)
	defer slice.Release()
	return im.read(slice, t)
}

func (im *Importer) read(arr arrow.Array, t types.Type) *vector.Vector {
	if arr.Len() == 0 || t.Kind == types.KindVoid {
		return vector.New(t, arr.Len())
	}
	v := &vector.Vector{Type: t, Len: arr.Len(), Nulls: nullsOf(arr)}
	switch arr := arr.(type) {
	case array.ExtensionArray:
		return im.read(arr.Storage(), t)
	case *array.Dictionary:
		return im.readCodes(arr, v)
	case *array.RunEndEncoded:
		return im.readRuns(arr, t)
	case array.ListLike:
		im.readLists(arr, v)
	case *array.Struct:
		if t.Kind == types.KindVariant {
			return im.readVariants(arr)
		}
		for f, field := range t.Fields {
			v.Children = append(v.Children, im.flat(arr.Field(f), field.Type))
		}
	default:
		if t.Storage() == types.StoreBytes {
			readText(arr, v)
		} else {
			v.Data = readFixed(arr, v)
		}
	}
	return v
}

func nullsOf(arr arrow.Array) []bool {
	if len(arr.NullBitmapBytes()) == 0 || arr.Data().NullN() == 0 {
		return nil
	}
	return unpack(arr.NullBitmapBytes(), arr.Data().Offset(), arr.Len(), false)
}

// unpack marks the bits that equal want.
func unpack(bitmap []byte, offset, n int, want bool) []bool {
	marks := make([]bool, n)
	for i := range marks {
		marks[i] = bitutil.BitIsSet(bitmap, offset+i) == want
	}
	return marks
}

// convert returns the values of a fixed-width array, of which it passes over the null ones.
func convert[From, To any](arr arrow.Array, nulls []bool, each func(From) To) []byte {
	data := arr.Data()
	out := make([]To, data.Len())
	for i, x := range vector.Values[From](&vector.Vector{Data: data.Buffers()[1].Bytes()})[data.Offset():][:len(out)] {
		if nulls == nil || !nulls[i] {
			out[i] = each(x)
		}
	}
	return vector.Of(types.Void, out...).Data
}

func readFixed(arr arrow.Array, v *vector.Vector) []byte {
	const millisPerDay = 24 * 60 * 60 * 1000
	data := arr.Data()
	switch dt := arr.DataType().(type) {
	case *arrow.BooleanType:
		return vector.Of(v.Type, unpack(data.Buffers()[1].Bytes(), data.Offset(), v.Len, true)...).Data
	case *arrow.Uint8Type:
		return convert(arr, nil, func(x uint8) int16 { return int16(x) })
	case *arrow.Uint16Type:
		return convert(arr, nil, func(x uint16) int32 { return int32(x) })
	case *arrow.Uint32Type:
		return convert(arr, nil, func(x uint32) int64 { return int64(x) })
	case *arrow.Uint64Type:
		return convert(arr, nil, func(x uint64) int128.Int { return int128.Int{Lo: x} })
	case *arrow.Float16Type:
		return convert(arr, nil, half.Float32)
	case *arrow.Date64Type:
		return convert(arr, v.Nulls, func(millis int64) int32 {
			days := calendar.FloorDiv(millis, millisPerDay)
			if days != int64(int32(days)) {
				panic(errs.New("CAST_OVERFLOW", "%d ms is beyond the range of a date", millis))
			}
			return int32(days)
		})
	case arrow.TemporalWithUnit:
		if dt.TimeUnit() != arrow.Microsecond {
			return convert(arr, v.Nulls, toMicros(dt.TimeUnit(), v.Type))
		}
	case *arrow.DayTimeIntervalType:
		return convert(arr, nil, func(x arrow.DayTimeInterval) types.Calendar {
			return types.Calendar{Days: x.Days, Micros: int64(x.Milliseconds) * 1000}
		})
	case *arrow.MonthDayNanoIntervalType:
		return convert(arr, nil, func(x arrow.MonthDayNanoInterval) types.Calendar {
			return types.Calendar{Months: x.Months, Days: x.Days, Micros: x.Nanoseconds / 1000}
		})
	case *arrow.Decimal32Type:
		return convert(arr, nil, func(x int32) int64 { return int64(x) })
	case *arrow.Decimal128Type:
		if v.Type.Storage() == types.StoreInt64 {
			return convert(arr, nil, func(x decimal.Decimal128) uint64 { return x.LowBits() })
		}
	case *arrow.Decimal256Type:
		if v.Type.Storage() == types.StoreInt64 {
			return convert(arr, nil, decimal.Decimal256.LowBits)
		}
		return convert(arr, nil, func(x decimal.Decimal256) int128.Int { return int128.Int{Lo: x.Array()[0], Hi: int64(x.Array()[1])} })
	}
	width := v.Type.Width()
	return keep(data.Buffers()[1], data.Offset()*width, (data.Offset()+v.Len)*width, width)
}

func toMicros(unit arrow.TimeUnit, t types.Type) func(int64) int64 {
	switch {
	case unit == arrow.Nanosecond && t.IsInterval():
		return func(x int64) int64 { return x / 1000 }
	case unit == arrow.Nanosecond:
		return func(x int64) int64 { return calendar.FloorDiv(x, 1000) }
	}
	factor := int64(unit.Multiplier() / time.Microsecond)
	limit := math.MaxInt64 / factor
	return func(x int64) int64 {
		if x > limit || x < -limit {
			panic(errs.New("CAST_OVERFLOW", "%d %s is beyond the range of %s", x, unit, t))
		}
		return x * factor
	}
}

func readText(arr arrow.Array, v *vector.Vector) {
	data := arr.Data()
	if id := arr.DataType().ID(); id == arrow.STRING || id == arrow.BINARY {
		offsets := arrow.GetData[int32](keep(data.Buffers()[1], 4*data.Offset(), 4*(data.Offset()+v.Len+1), 4))
		if text := data.Buffers()[2]; text != nil && outlivesRelease(text) {
			v.Offsets, v.Data = offsets, slices.Clip(text.Bytes())
		} else {
			v.Offsets, v.Data = fromZero(offsets), keep(text, int(offsets[0]), int(offsets[v.Len]), 1)
		}
		return
	}
	built, add := vector.New(v.Type, 0), textAppender(arr)
	for i := range v.Len {
		if v.IsNull(i) {
			built.AppendNull()
		} else {
			add(built, i)
		}
	}
	*v = *built
}

// textAppender returns what appends row i of arr as text. A union's value becomes JSON.
func textAppender(arr arrow.Array) func(v *vector.Vector, i int) {
	switch arr := arr.(type) {
	case interface{ Value(int) string }:
		return func(v *vector.Vector, i int) { v.AppendString(arr.Value(i)) }
	case interface{ Value(int) []byte }:
		return func(v *vector.Vector, i int) { v.AppendBytes(arr.Value(i)) }
	case array.Union:
		return func(v *vector.Vector, i int) {
			child := arr.Field(arr.ChildID(i))
			if dense, ok := arr.(*array.DenseUnion); ok {
				i = int(dense.ValueOffset(i))
			}
			if child.IsNull(i) || child.DataType().ID() == arrow.NULL {
				v.AppendNull()
				return
			}
			text, err := json.Marshal(child.GetOneForMarshal(i))
			if err != nil {
				panic(errs.New("UNSUPPORTED_ARROWTYPE", "a union's value has no JSON form: %w", err))
			}
			v.AppendBytes(text)
		}
	}
	return func(v *vector.Vector, i int) { v.AppendString(arr.ValueStr(i)) }
}
