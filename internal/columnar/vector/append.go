package vector

import (
	"math"
	"unsafe"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
)

// Reserve makes room for size more bytes in Data.
func (v *Vector) Reserve(size int) {
	if need := len(v.Data) + size; need > cap(v.Data) {
		if v.Offsets != nil || v.headroom > 0 {
			v.CheckOffset(need)
		}
		v.Data = append(v.slab.buffer(max(need, 2*cap(v.Data))), v.Data...)
	}
}

// extend adds size arbitrary bytes to Data, and returns them.
func (v *Vector) extend(size int) []byte {
	v.Reserve(size)
	start := len(v.Data)
	v.Data = v.Data[:start+size]
	return v.Data[start:]
}

// CheckOffset returns a size of v's buffer as an offset. It panics past its arena's limit, and past that of offsets.
func (v *Vector) CheckOffset(offset int) int32 {
	if offset > int(math.MaxInt32-v.headroom) {
		v.overflow(offset)
	}
	return int32(offset)
}

func (v *Vector) overflow(offset int) {
	if v.headroom > 0 {
		panic(Oversized(offset))
	}
	panic(errs.New("EXCEED_LIMIT_LENGTH",
		"one column of a batch, group or join table holds more than 2 GiB of text or 2^31 elements"))
}

// NullMarks returns Nulls for writing, and first makes it all false if it was nil.
func (v *Vector) NullMarks() []bool {
	if v.Nulls == nil {
		if v.spareNulls == nil || cap(v.spareNulls) < v.Len {
			v.spareNulls = make([]bool, v.Len)
		}
		v.Nulls = v.spareNulls[:v.Len]
		clear(v.Nulls)
	}
	return v.Nulls
}

// SetNull makes row i null.
func (v *Vector) SetNull(i int) { v.NullMarks()[i] = true }

// AddNulls makes the marked rows null too. marks may be nil.
func (v *Vector) AddNulls(marks []bool) {
	if marks != nil {
		Or(v.NullMarks(), marks)
	}
}

// EndRow completes a struct row whose fields were appended to the children.
func (v *Vector) EndRow() {
	v.Len++
	if v.Nulls != nil {
		v.Nulls = append(v.Nulls, false)
	}
}

// Append adds a fixed-width value to a flat vector.
func Append[T any](v *Vector, value T) {
	*(*T)(unsafe.Pointer(unsafe.SliceData(v.extend(int(unsafe.Sizeof(value)))))) = value
	v.EndRow()
}

// AppendString adds a row to a string or binary vector.
func (v *Vector) AppendString(s string) {
	v.Data = append(v.Data, s...)
	v.EndString()
}

// AppendBytes adds a row to a string or binary vector.
func (v *Vector) AppendBytes(b []byte) {
	v.Data = append(v.Data, b...)
	v.EndString()
}

// EndString completes a row whose bytes were appended to Data.
func (v *Vector) EndString() {
	v.Offsets = append(v.Offsets, v.CheckOffset(len(v.Data)))
	v.EndRow()
}

// EndList completes an array or map row whose elements were appended to Children[0].
func (v *Vector) EndList() {
	v.Offsets = append(v.Offsets, v.CheckOffset(v.Children[0].Len))
	v.EndRow()
}

// AppendNull adds a null row.
func (v *Vector) AppendNull() {
	v.NullMarks()
	switch v.Type.Storage() {
	case types.StoreBytes:
		v.EndString()
	case types.StoreList:
		v.EndList()
	case types.StoreStruct:
		for _, child := range v.Children {
			child.AppendNull()
		}
		v.EndRow()
	default:
		clear(v.extend(v.Type.Width()))
		v.EndRow()
	}
	v.Nulls[v.Len-1] = true
}

// AppendRow adds row i of src, which has v's storage and any encoding.
func (v *Vector) AppendRow(src *Vector, i int) {
	if src.IsNull(i) {
		v.AppendNull()
		return
	}
	src, i = src.Resolve(i)
	switch v.Type.Storage() {
	case types.StoreBytes:
		v.AppendBytes(src.Bytes(i))
	case types.StoreList:
		start, end := src.Span(i)
		v.Children[0].AppendRange(src.Children[0], start, end)
		v.EndList()
	case types.StoreStruct:
		for f, child := range v.Children {
			child.AppendRow(src.Children[f], i)
		}
		v.EndRow()
	default:
		width := v.Type.Width()
		copy(v.extend(width), src.Data[i*width:])
		v.EndRow()
	}
}

// AppendRange adds rows from to to of src, which has v's storage and any encoding.
func (v *Vector) AppendRange(src *Vector, from, to int) {
	n := to - from
	switch {
	case n == 0:
		return
	case src.pin != 0:
		v.gatherValues(src, make([]int32, n))
		if marks := v.growNulls(n, src.IsNull(0)); marks != nil {
			fill(marks, src.IsNull(0))
		}
		return
	case src.Dict != nil:
		v.gatherValues(src.Dict, src.Codes()[from:to])
	default:
		v.copyValues(src, from, to)
	}
	v.copyNulls(src, from, to)
}

func (v *Vector) copyNulls(src *Vector, from, to int) {
	if marks := v.growNulls(to-from, src.Nulls != nil); src.Nulls != nil {
		copy(marks, src.Nulls[from:to])
	}
}

// growNulls adds n rows to Len. If v has null marks, or needs them, it returns those of the new rows, all false.
func (v *Vector) growNulls(n int, needed bool) []bool {
	if needed {
		v.NullMarks()
	}
	v.Len += n
	if v.Nulls == nil {
		return nil
	}
	v.Nulls = append(v.Nulls, make([]bool, n)...)
	v.spareNulls = v.Nulls
	return v.Nulls[v.Len-n:]
}

func (v *Vector) copyValues(src *Vector, from, to int) {
	switch v.Type.Storage() {
	case types.StoreBytes:
		start := len(v.Data)
		text := src.Data[src.Offsets[from]:src.Offsets[to]]
		copy(v.extend(len(text)), text)
		v.copyOffsets(src.Offsets[from:to+1], start)
	case types.StoreList:
		start := v.Children[0].Len
		v.Children[0].AppendRange(src.Children[0], int(src.Offsets[from]), int(src.Offsets[to]))
		v.copyOffsets(src.Offsets[from:to+1], start)
	case types.StoreStruct:
		for f, child := range v.Children {
			child.AppendRange(src.Children[f], from, to)
		}
	default:
		width := v.Type.Width()
		copy(v.extend((to-from)*width), src.Data[from*width:])
	}
}

// copyOffsets appends all but the first of offsets, moved so that the first would be start.
func (v *Vector) copyOffsets(offsets []int32, start int) {
	v.CheckOffset(start + int(offsets[len(offsets)-1]-offsets[0]))
	shift := int32(start) - offsets[0]
	out := v.extendOffsets(len(offsets) - 1)
	for i, offset := range offsets[1:] {
		out[i] = offset + shift
	}
}

func (v *Vector) extendOffsets(n int) []int32 {
	start := len(v.Offsets)
	if need := start + n; need > cap(v.Offsets) {
		if v.headroom > 0 {
			v.CheckOffset(4 * need)
		}
		grown := v.slab.buffer(4 * max(need, 2*cap(v.Offsets)))
		v.Offsets = append(Values[int32](&Vector{Data: grown[:cap(grown)]})[:0], v.Offsets...)
	}
	v.Offsets = v.Offsets[:start+n]
	return v.Offsets[start:]
}
