package vector

import (
	"math"

	"github.com/gleed/gleed/internal/columnar/types"
)

// Arena lends vectors, and reuses the buffers of those that nobody froze. It belongs to one goroutine.
// A nil Arena allocates fresh vectors.
type Arena struct {
	vectors  []*Vector
	used     int
	slab     slab
	headroom int32
}

// Go's allocator takes a process-wide lock for every one or two objects of a few kilobytes, and sweeps each alone. So
// buffers that are likely to be frozen, and thus never reused, are cut from larger ones.
const (
	slabSize                = 512 << 10
	leastInSlab, mostInSlab = 4 << 10, slabSize / 8
)

type slab struct{ free []byte }

// buffer returns an empty buffer with room for size bytes, aligned for every value type. s may be nil.
func (s *slab) buffer(size int) []byte {
	size = (size + 15) &^ 15
	if s == nil || size < leastInSlab || size > mostInSlab {
		return make([]byte, 0, size)
	}
	if len(s.free) < size {
		s.free = make([]byte, slabSize)
	}
	cut := s.free[:0:size]
	s.free = s.free[size:]
	return cut
}

// Reset ends the life of every borrowed vector.
func (a *Arena) Reset() { a.used = 0 }

// Limit makes a vector that is lent from now on panic with Oversized before a buffer of it grows past so many bytes.
func (a *Arena) Limit(bytes int64) { a.headroom = int32(max(math.MaxInt32-bytes, 0)) }

// LimitLike gives a the limit of another arena.
func (a *Arena) LimitLike(other *Arena) { a.headroom = other.headroom }

// Oversized is the panic by which a vector ends a computation that would pass its arena's limit, as the code that
// appends to vectors returns no errors. It is the size that was wanted.
type Oversized int64

// CheckSize panics if the arena's limit has no room for a buffer of so many bytes. The arena may be nil.
func (a *Arena) CheckSize(bytes int64) {
	if a != nil && a.headroom > 0 && bytes > int64(math.MaxInt32-a.headroom) {
		panic(Oversized(bytes))
	}
}

// Lent returns the bytes in the vectors that were borrowed since the last reset.
func (a *Arena) Lent() (size int64) {
	for _, v := range a.vectors[:a.used] {
		size += int64(len(v.Data) + 4*len(v.Offsets))
	}
	return size
}

// Drop is Reset that also gives up the buffers.
func (a *Arena) Drop() { a.vectors, a.used = nil, 0 }

func (a *Arena) take(t types.Type) *Vector {
	if a == nil {
		return &Vector{Type: t}
	}
	if a.used == len(a.vectors) {
		a.vectors = append(a.vectors, nil)
	}
	v := a.vectors[a.used]
	if v == nil || v.frozen {
		wasFrozen := v != nil
		if v = (&Vector{Type: t}); wasFrozen {
			v.slab = &a.slab
		}
		a.vectors[a.used] = v
	} else {
		offsets := v.Offsets[:0]
		if s := t.Storage(); s != types.StoreBytes && s != types.StoreList {
			offsets = nil
		}
		*v = Vector{Type: t, Data: v.Data[:0], Offsets: offsets, spareNulls: v.spareNulls}
	}
	v.headroom = a.headroom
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
		clear(v.extendOffsets(n + 1))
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
