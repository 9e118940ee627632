package vector

import "github.com/gleed/gleed/internal/types"

// Arena lends vectors, and reuses the buffers of those that nobody froze. It belongs to one goroutine.
// A nil Arena allocates fresh vectors.
type Arena struct {
	vectors []*Vector
	used    int
}

// Reset ends the life of every borrowed vector.
func (a *Arena) Reset() { a.used = 0 }

func (a *Arena) take(t types.Type) *Vector {
	if a == nil {
		return &Vector{Type: t}
	}
	if a.used == len(a.vectors) {
		a.vectors = append(a.vectors, nil)
	}
	v := a.vectors[a.used]
	if v == nil || v.frozen {
		v = &Vector{Type: t}
		a.vectors[a.used] = v
	} else {
		offsets := v.Offsets[:0]
		if s := t.Storage(); s != types.StoreBytes && s != types.StoreList {
			offsets = nil
		}
		*v = Vector{Type: t, Data: v.Data[:0], Offsets: offsets, spareNulls: v.spareNulls}
	}
	a.used++
	return v
}

// New returns a flat vector of n rows for the caller to fill: fixed-width values are arbitrary, strings and lists
// are empty. With n = 0 it is ready for the Append methods. A void vector is all null.
func (a *Arena) New(t types.Type, n int) *Vector {
	v := a.take(t)
	v.Len = n
	switch t.Storage() {
	case types.StoreStruct:
		v.Children = make([]*Vector, len(t.Fields))
		for i, f := range t.Fields {
			v.Children[i] = a.New(f.Type, n)
		}
	case types.StoreList:
		v.Children = []*Vector{a.New(t.Elem(), 0)}
		fallthrough
	case types.StoreBytes:
		v.Offsets = append(v.Offsets, make([]int32, n+1)...)
	case types.StoreBool:
		clear(v.extend(n)) // A reused byte need not be a valid bool.
	default:
		v.extend(n * t.Width())
	}
	if t.Kind == types.KindVoid && n > 0 {
		fill(v.NullMarks(), true)
	}
	return v
}

// NewCodes returns a dictionary vector of n rows whose codes the caller fills. It freezes dict.
func (a *Arena) NewCodes(dict *Vector, n int) *Vector {
	v := a.take(dict.Type)
	v.Len, v.Dict, v.Offsets = n, dict.Freeze(), nil
	v.extend(4 * n)
	return v
}

// Indices returns scratch space for n row numbers.
func (a *Arena) Indices(n int) []int32 { return Values[int32](a.New(types.Int, n)) }

// Marks returns n marks, all false.
func (a *Arena) Marks(n int) []bool { return Values[bool](a.New(types.Boolean, n)) }

// New is [Arena.New] without an arena.
func New(t types.Type, n int) *Vector { return (*Arena)(nil).New(t, n) }

func fill[T any](values []T, value T) {
	for i := range values {
		values[i] = value
	}
}
