package arrowconv

import (
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/variantvalue"
)

// ToArray returns v, in any encoding, as a flat array. It freezes v, and shares its buffers where it can.
func ToArray(v *vector.Vector, zone *time.Location) (arrow.Array, error) {
	return toArray(v, DataType(v.Type, zone))
}

func toArray(v *vector.Vector, dt arrow.DataType) (_ arrow.Array, err error) {
	defer errs.Recover(&err)
	return array.MakeFromData(export(v, dt)), nil
}

// export panics with an *errs.Error on a value that Arrow cannot hold.
func export(v *vector.Vector, dt arrow.DataType) *array.Data {
	if v.Type.Kind == types.KindVariant {
		v = variantvalue.Split(nil, v)
	}
	v = (*vector.Arena)(nil).Flatten(v).Freeze()
	if v.Type.Kind == types.KindVoid {
		return array.NewData(dt, v.Len, []*memory.Buffer{nil}, nil, v.Len, 0)
	}
	valid, nulls := validity(v)
	buffers := append(make([]*memory.Buffer, 0, 3), valid)
	var children []arrow.ArrayData
	switch storage := v.Type.Storage(); {
	case storage == types.StoreBool:
		buffers = append(buffers, pack(vector.Values[bool](v), 0))
	case storage == types.StoreBytes:
		buffers = append(buffers, bufferOf(v.Offsets), NewBuffer(v.Data[:v.Offsets[v.Len]]))
	case storage == types.StoreList:
		elements := v.Children[0].Slice(int(v.Offsets[0]), int(v.Offsets[v.Len]))
		buffers = append(buffers, bufferOf(fromZero(v.Offsets)))
		children = append(children, export(elements, dt.(arrow.ListLikeType).Elem()))
	case storage == types.StoreStruct:
		for f, child := range v.Children {
			children = append(children, export(child, dt.(*arrow.StructType).Field(f).Type))
		}
	case storage == types.StoreInt64 && v.Type.Kind == types.KindDecimal:
		wide := make([]int128.Int, v.Len)
		for i, x := range vector.Values[int64](v) {
			wide[i] = int128.From(x)
		}
		buffers = append(buffers, bufferOf(wide))
	case v.Type.Kind == types.KindCalendarInterval:
		buffers = append(buffers, exportCalendars(v))
	default:
		buffers = append(buffers, NewBuffer(v.Data))
	}
	return array.NewData(dt, v.Len, buffers, children, nulls, 0)
}

func exportCalendars(v *vector.Vector) *memory.Buffer {
	const nanosPerMicro, limit = 1000, math.MaxInt64 / 1000
	intervals := make([]arrow.MonthDayNanoInterval, v.Len)
	for i, c := range vector.Values[types.Calendar](v) {
		if (c.Micros > limit || c.Micros < -limit) && !v.IsNull(i) {
			panic(errs.New("CAST_OVERFLOW", "an interval of %d microseconds does not fit in Arrow's nanoseconds", c.Micros))
		}
		intervals[i] = arrow.MonthDayNanoInterval{Months: c.Months, Days: c.Days, Nanoseconds: c.Micros * nanosPerMicro}
	}
	return bufferOf(intervals)
}

// exportCodes returns a dictionary vector as a dictionary array over values.
func exportCodes(v *vector.Vector, dt arrow.DataType, values *array.Data) arrow.Array {
	valid, nulls := validity(v)
	buffers := []*memory.Buffer{valid, NewBuffer(v.Data)}
	return array.MakeFromData(array.NewDataWithDictionary(dt, v.Len, buffers, nulls, 0, values))
}

func bufferOf[T any](values []T) *memory.Buffer {
	return NewBuffer(vector.Of(types.Void, values...).Data)
}

// fromZero returns offsets, moved if need be so that the first is 0.
func fromZero(offsets []int32) []int32 {
	if offsets[0] == 0 {
		return offsets
	}
	moved := make([]int32, len(offsets))
	for i, offset := range offsets {
		moved[i] = offset - offsets[0]
	}
	return moved
}

func validity(v *vector.Vector) (bitmap *memory.Buffer, nulls int) {
	if nulls = vector.CountMarks(v.Nulls); nulls == 0 {
		return nil, 0
	}
	return pack(v.Nulls, 0xFF), nulls
}

// pack returns marks as a bitmap, with each byte XORed with flip.
func pack(marks []bool, flip byte) *memory.Buffer {
	bitmap := make([]byte, (len(marks)+7)/8)
	whole := len(marks) / 8
	for i := range whole {
		m := (*[8]bool)(marks[8*i:])
		bitmap[i] = flip ^ byte(vector.Bit(m[0])|vector.Bit(m[1])<<1|vector.Bit(m[2])<<2|vector.Bit(m[3])<<3|
			vector.Bit(m[4])<<4|vector.Bit(m[5])<<5|vector.Bit(m[6])<<6|vector.Bit(m[7])<<7)
	}
	for k, mark := range marks[8*whole:] {
		bitmap[whole] |= (byte(vector.Bit(mark)) ^ flip&1) << k
	}
	return NewBuffer(bitmap)
}
