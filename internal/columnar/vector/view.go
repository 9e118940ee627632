package vector

import (
	"unsafe"

	"github.com/gleed/gleed/internal/columnar/types"
)

// view returns a vector that shares v's buffers, and so its lifetime.
func (v *Vector) view() *Vector {
	w := *v
	w.spareNulls, w.slab = nil, nil
	if w.owner == nil {
		w.owner = v
	}
	return &w
}

// Slice returns a view of rows from to to.
func (v *Vector) Slice(from, to int) *Vector {
	if from == 0 && to == v.Len {
		return v
	}
	w := v.view()
	w.Len = to - from
	if v.pin != 0 {
		return w
	}
	if v.Nulls != nil {
		w.Nulls = v.Nulls[from:to:to]
	}
	switch {
	case v.Dict != nil:
		w.Data = v.Data[4*from : 4*to : 4*to]
	case v.Offsets != nil:
		w.Offsets = v.Offsets[from : to+1 : to+1]
	case v.Type.Kind == types.KindStruct:
		w.Children = make([]*Vector, len(v.Children))
		for i, child := range v.Children {
			w.Children[i] = child.Slice(from, to)
		}
	default:
		width := v.Type.Width()
		w.Data = v.Data[width*from : width*to : width*to]
	}
	return w
}

// Repeat returns a constant of n rows that views row i of v.
func (v *Vector) Repeat(i, n int) *Vector {
	if v.Dict != nil {
		if v.IsNull(i) {
			return Null(v.Type, n)
		}
		v, i = v.Resolve(i)
	}
	w := v.Slice(i, i+1).view()
	w.Len, w.pin = n, -1
	return w
}

// Single returns the row of a constant as a flat view of one row.
func (v *Vector) Single() *Vector {
	w := v.view()
	w.Len, w.pin = 1, 0
	return w
}

// As returns a view of v as another type with the same storage, in its children too.
func (v *Vector) As(t types.Type) *Vector {
	w := v.view()
	w.Type = t
	switch {
	case v.Dict != nil:
		w.Dict = v.Dict.As(t)
	case t.Kind == types.KindStruct:
		w.Children = make([]*Vector, len(v.Children))
		for i, child := range v.Children {
			w.Children[i] = child.As(t.Fields[i].Type)
		}
	case t.IsNested():
		w.Children = []*Vector{v.Children[0].As(t.Elem())}
	}
	return w
}

// WithNulls returns a view of v, which is not constant, in which the marked rows are null too.
func (v *Vector) WithNulls(a *Arena, marks []bool) *Vector {
	if marks == nil {
		return v
	}
	w := v.view()
	w.frozen, w.nullsOwner = false, a.New(types.Boolean, v.Len)
	w.Nulls = Values[bool](w.nullsOwner)
	copy(w.Nulls, v.Nulls)
	Or(w.Nulls, marks)
	return w
}

// WithoutNulls returns a view of v that shows the arbitrary values under its nulls.
func (v *Vector) WithoutNulls() *Vector {
	if v.Nulls == nil {
		return v
	}
	w := v.view()
	w.Nulls = nil
	return w
}

// WithDict returns a view of a dictionary vector whose codes index another dictionary of the same length.
func (v *Vector) WithDict(dict *Vector) *Vector {
	w := v.view()
	w.Type, w.Dict = dict.Type, dict.Freeze()
	return w
}

// Null returns a constant of n nulls.
func Null(t types.Type, n int) *Vector {
	v := New(t, 0)
	v.AppendNull()
	v.Len, v.pin = n, -1
	return v.Freeze()
}

// Of returns a frozen flat vector over values, without a copy. T must match t's storage class.
func Of[T any](t types.Type, values ...T) *Vector {
	return &Vector{Type: t, Len: len(values), Data: bytesOf(values), frozen: true}
}

// OfStrings returns a frozen flat string vector.
func OfStrings(values ...string) *Vector {
	v := New(types.String, 0)
	for _, s := range values {
		v.AppendString(s)
	}
	return v.Freeze()
}

func bytesOf[T any](values []T) []byte {
	var zero T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(zero)))
}
