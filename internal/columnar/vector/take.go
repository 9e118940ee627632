package vector

import (
	"unsafe"

	"github.com/gleed/gleed/internal/base/simd"
	"github.com/gleed/gleed/internal/columnar/types"
)

// Take returns the given rows of v, in v's encoding.
func (a *Arena) Take(v *Vector, rows []int32) *Vector {
	if v.pin != 0 {
		return v.Repeat(0, len(rows))
	}
	if v.Dict == nil {
		out := a.New(v.Type, 0)
		out.AppendRows(v, rows)
		return out
	}
	out := a.NewCodes(v.Dict, len(rows))
	Gather(out.Codes(), v.Codes(), rows)
	if v.Nulls != nil {
		Gather(out.NullMarks(), v.Nulls, rows)
	}
	return out
}

// TakeOrNull is Take in which a negative row number gives null. The result is never constant.
func (a *Arena) TakeOrNull(v *Vector, rows []int32) *Vector {
	if v.Len == 0 {
		return a.Flatten(Null(v.Type, len(rows)))
	}
	// Below, a missing row copies row 0, which must then be short.
	if v.Children != nil || v.Offsets != nil && len(v.Bytes(0)) > simd.ShortMove {
		out := a.New(v.Type, 0)
		for _, row := range rows {
			if row < 0 {
				out.AppendNull()
			} else {
				out.AppendRow(v, int(row))
			}
		}
		return out
	}
	present, missing := a.Indices(len(rows)), a.Marks(len(rows))
	var signs int32
	for i, row := range rows {
		present[i], missing[i] = max(row, 0), row < 0
		signs |= row
	}
	out := a.Take(v, present)
	if out.pin != 0 {
		out = a.Flatten(out)
	}
	if signs < 0 {
		out.AddNulls(missing)
	}
	return out
}

// Flatten returns v if it is flat, and otherwise a flat copy.
func (a *Arena) Flatten(v *Vector) *Vector {
	if v.IsFlat() {
		return v
	}
	out := a.New(v.Type, 0)
	out.AppendRange(v, 0, v.Len)
	return out
}

// Decode is Flatten that leaves a constant as it is.
func (a *Arena) Decode(v *Vector) *Vector {
	if v.Dict == nil {
		return v
	}
	return a.Flatten(v)
}

// Concat joins parts of type t. The result is flat, unless all parts share one dictionary.
func (a *Arena) Concat(t types.Type, parts []*Vector) *Vector {
	if len(parts) == 1 && parts[0].pin == 0 {
		return parts[0]
	}
	rows, text, shared := 0, 0, len(parts) > 0
	for _, part := range parts {
		rows += part.Len
		shared = shared && part.Dict != nil && part.Dict == parts[0].Dict
		if part.IsFlat() && t.Storage() == types.StoreBytes {
			text += int(part.Offsets[part.Len] - part.Offsets[0])
		}
	}
	if shared {
		out := a.NewCodes(parts[0].Dict, 0)
		out.Reserve(4 * rows)
		for _, part := range parts {
			out.Data = append(out.Data, part.Data...)
			out.copyNulls(part, 0, part.Len)
		}
		return out
	}
	out := a.New(t, 0)
	out.Reserve(rows*t.Width() + text)
	if out.Offsets != nil {
		out.extendOffsets(rows)
		out.Offsets = out.Offsets[:1]
	}
	for _, part := range parts {
		out.AppendRange(part, 0, part.Len)
	}
	return out
}

// AppendRows adds the given rows of src, which has v's storage and any encoding.
func (v *Vector) AppendRows(src *Vector, rows []int32) {
	switch {
	case src.pin != 0:
		v.AppendRange(src, 0, len(rows))
		return
	case src.Dict != nil:
		codes := make([]int32, len(rows))
		Gather(codes, src.Codes(), rows)
		v.gatherValues(src.Dict, codes)
	default:
		v.gatherValues(src, rows)
	}
	if marks := v.growNulls(len(rows), src.Nulls != nil); src.Nulls != nil {
		Gather(marks, src.Nulls, rows)
	}
}

// Gather sets out[i] to values[rows[i]].
func Gather[T simd.Plain](out, values []T, rows []int32) {
	if done := simd.Gather(out, values, rows); done < len(rows) {
		_ = values[rows[done]] // It is out of range.
	}
}

func gatherFixed[T simd.Plain](v, src *Vector, rows []int32) {
	var zero T
	v.extend(len(rows) * int(unsafe.Sizeof(zero)))
	out := Values[T](v)
	Gather(out[len(out)-len(rows):], Values[T](src), rows)
}

// gatherValues appends the values stored at the given positions of src. It leaves Len and Nulls to the caller.
func (v *Vector) gatherValues(src *Vector, rows []int32) {
	switch v.Type.Storage() {
	case types.StoreBool, types.StoreInt8:
		gatherFixed[int8](v, src, rows)
	case types.StoreInt16:
		gatherFixed[int16](v, src, rows)
	case types.StoreInt32, types.StoreFloat32:
		gatherFixed[int32](v, src, rows)
	case types.StoreInt64, types.StoreFloat64:
		gatherFixed[int64](v, src, rows)
	case types.StoreInt128:
		gatherFixed[[2]uint64](v, src, rows)
	case types.StoreBytes:
		v.gatherBytes(src, rows)
	case types.StoreList:
		elements, offsets := v.Children[0], v.extendOffsets(len(rows))
		for i, row := range rows {
			elements.AppendRange(src.Children[0], int(src.Offsets[row]), int(src.Offsets[row+1]))
			offsets[i] = v.CheckOffset(elements.Len)
		}
	case types.StoreStruct:
		for f, child := range v.Children {
			child.AppendRows(src.Children[f], rows)
		}
	}
}

func (v *Vector) gatherBytes(src *Vector, rows []int32) {
	from, offsets := src.Offsets, v.extendOffsets(len(rows))
	start := len(v.Data)
	end := start
	for i, row := range rows {
		end += int(from[row+1] - from[row])
		offsets[i] = int32(end)
	}
	v.Reserve(end - start + simd.ShortMove)
	out, in := v.Data[:v.CheckOffset(end)+simd.ShortMove], src.Data
	for i, row := range rows {
		at, size := int(from[row]), int(offsets[i])-start
		if size <= simd.ShortMove && at+simd.ShortMove <= len(in) {
			simd.Move(out[start:], in[at:])
		} else {
			copy(out[start:], in[at:at+size])
		}
		start += size
	}
	v.Data = out[:end]
}
