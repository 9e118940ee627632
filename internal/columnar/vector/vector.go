// Package vector holds columns in flight.
//
// A vector is flat, constant or dictionary-encoded. Flat values have Arrow's layout, except that a boolean and a
// null mark take a byte each. The value under a null is arbitrary but safe to read.
//
// A vector from an [Arena] is borrowed: it is valid until the arena is reset, which for a pushed batch is when the
// push returns. Whatever keeps it longer, or hands it to user code, calls [Vector.Freeze]. Only the code that made
// a vector may write to it, and two vectors share buffers only through the views of this package.
package vector

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/gleed/gleed/internal/columnar/types"
)

// Vector is a column of Len rows.
type Vector struct {
	Type types.Type
	Len  int
	// Nulls marks the null rows. It is nil if there are none, and may be all false.
	Nulls []bool
	// Data holds fixed-width values, string bytes or int32 dictionary codes.
	Data []byte
	// Offsets has Len+1 positions in Data (strings) or in Children[0] (arrays, maps). The first need not be 0,
	// and the range of a null row need not be empty.
	Offsets []int32
	// Children are flat: a struct's fields, each of Len rows, an array's elements, or a map's entries as a struct.
	// The fields under a null struct are arbitrary.
	Children []*Vector
	// Dict, if set, is what the codes in Data index: flat, frozen, without nulls and not empty. Entries may repeat
	// or be unused. Null rows have valid codes too. Operators remember results by this pointer.
	Dict *Vector
	// Distinct may be set on a dictionary of text whose entries all differ, so that its codes can stand for them.
	Distinct bool

	pin    int // -1 in a constant, whose buffers hold one row, so that i&^pin is the position of row i
	frozen bool
	// headroom is how far short of the most that offsets can address its arena lets a buffer grow.
	headroom   int32
	owner      *Vector // of a view's buffers
	nullsOwner *Vector // of a view's null marks, if they are its own
	spareNulls []bool
	slab       *slab // where new buffers come from, until v is frozen
}

// IsConstant reports whether v stores one row that stands for all.
func (v *Vector) IsConstant() bool { return v.pin != 0 }

// IsFlat reports whether v stores each row's value.
func (v *Vector) IsFlat() bool { return v.pin == 0 && v.Dict == nil }

// Index returns the position of row i in v's buffers and children: 0 in a constant, otherwise i.
func (v *Vector) Index(i int) int { return i &^ v.pin }

// IsNull reports whether row i is null.
func (v *Vector) IsNull(i int) bool { return v.Nulls != nil && v.Nulls[i&^v.pin] }

// Resolve returns the vector and position that hold the value of row i, which is not null, whatever v's encoding.
func (v *Vector) Resolve(i int) (*Vector, int) {
	if v.Dict != nil {
		return v.Dict, int(v.Codes()[i])
	}
	return v, i &^ v.pin
}

// Values returns the stored values of a flat or constant vector. T must match the type's storage class.
func Values[T any](v *Vector) []T {
	var zero T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(v.Data))), len(v.Data)/int(unsafe.Sizeof(zero)))
}

// Codes returns the codes of a dictionary vector.
func (v *Vector) Codes() []int32 { return Values[int32](v) }

// Reader reads fixed-width values by row from a flat or constant vector.
type Reader[T any] struct {
	values []T
	pin    int
}

// Read returns a Reader of v.
func Read[T any](v *Vector) Reader[T] { return Reader[T]{Values[T](v), v.pin} }

// At returns row i.
func (r Reader[T]) At(i int) T { return r.values[i&^r.pin] }

// Bytes returns row i of a flat or constant string or binary vector, without a copy.
func (v *Vector) Bytes(i int) []byte {
	i &^= v.pin
	return v.Data[v.Offsets[i]:v.Offsets[i+1]]
}

// Str is Bytes as a string. It is valid only as long as v.
func (v *Vector) Str(i int) string {
	b := v.Bytes(i)
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// Prefix returns the first eight bytes of row i of a flat string vector as a number, which never orders against the text.
func (v *Vector) Prefix(i int) uint64 {
	start, size := int(v.Offsets[i]), uint(v.Offsets[i+1]-v.Offsets[i])
	if start+8 <= len(v.Data) {
		return binary.BigEndian.Uint64(v.Data[start:]) &^ (math.MaxUint64 >> (8 * size))
	}
	var padded [8]byte
	copy(padded[:], v.Bytes(i))
	return binary.BigEndian.Uint64(padded[:])
}

// Span returns the positions in Children[0] of row i of a flat or constant array or map.
func (v *Vector) Span(i int) (start, end int) {
	i &^= v.pin
	return int(v.Offsets[i]), int(v.Offsets[i+1])
}

// Freeze makes v immutable and the garbage collector's, so that it may be kept and shared. It returns v.
func (v *Vector) Freeze() *Vector {
	if v.frozen {
		return v
	}
	v.frozen, v.slab = true, nil
	if v.owner != nil {
		v.owner.Freeze()
	}
	if v.nullsOwner != nil {
		v.nullsOwner.Freeze()
	}
	for _, child := range v.Children {
		child.Freeze()
	}
	return v
}
