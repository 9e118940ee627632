// Package govalue converts between Go values and vectors.
//
// A converter is compiled once for a pair of a Go type and a Spark type, which is when a mismatch is found. It then
// works a column at a time on [Cells], through typed loops, so reflection costs nothing for each value.
// docs/types.md has the table of what converts to what.
package govalue

import (
	"reflect"
	"unsafe"

	"github.com/gleed/gleed/internal/columnar/vector"
)

// Cells is the addresses of Go values of one type: the elements of a slice, or one field of each. A row may have no
// cell. It is then null to an encoder, and passed over by a decoder.
type Cells struct {
	len    int
	base   unsafe.Pointer
	stride int
	table  []unsafe.Pointer // if set, it stands in for base and stride
	offset int              // from the table's addresses
}

// CellsOf returns the elements of values.
func CellsOf[T any](values []T) Cells {
	var zero T
	return Cells{len: len(values), base: unsafe.Pointer(unsafe.SliceData(values)), stride: int(unsafe.Sizeof(zero))}
}

// SliceCells returns the elements of a slice.
func SliceCells(slice reflect.Value) Cells {
	return Cells{len: slice.Len(), base: slice.UnsafePointer(), stride: int(slice.Type().Elem().Size())}
}

func tableCells(table []unsafe.Pointer) Cells { return Cells{len: len(table), table: table} }

func newCells(sliceType reflect.Type, n int) Cells {
	return SliceCells(reflect.MakeSlice(sliceType, n, n))
}

func (c *Cells) at(i int) unsafe.Pointer {
	if c.table == nil {
		return unsafe.Add(c.base, i*c.stride)
	}
	if c.table[i] == nil {
		return nil
	}
	return unsafe.Add(c.table[i], c.offset)
}

// field returns the cells that lie offset bytes into c's.
func (c *Cells) field(offset uintptr) Cells {
	field := *c
	if field.offset += int(offset); c.table == nil && c.len > 0 {
		field.base = unsafe.Add(c.base, offset)
	}
	return field
}

// follow returns what next makes of each cell, which may be nil.
func (c *Cells) follow(next func(i int, cell unsafe.Pointer) unsafe.Pointer) Cells {
	table := make([]unsafe.Pointer, c.len)
	for i := range table {
		if cell := c.at(i); cell != nil {
			table[i] = next(i, cell)
		}
	}
	return tableCells(table)
}

// Without returns c without the cells of the marked rows. marks may be nil.
func (c *Cells) Without(marks []bool) Cells {
	if marks == nil {
		return *c
	}
	return c.follow(func(i int, cell unsafe.Pointer) unsafe.Pointer {
		if marks[i] {
			return nil
		}
		return cell
	})
}

// dense returns the cells as a slice, if that is how they lie.
func dense[T any](c *Cells) ([]T, bool) {
	var zero T
	if c.table != nil || c.stride != int(unsafe.Sizeof(zero)) {
		return nil, false
	}
	return unsafe.Slice((*T)(c.base), c.len), true
}

// sliceHeader is the layout of every Go slice.
type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

// boxedCell returns the address of the value of type t in *box, for reading.
func boxedCell(box *any, t reflect.Type) unsafe.Pointer {
	// An interface's second word points to its value, unless the value is itself shaped like a pointer.
	if t.Size() != unsafe.Sizeof(box) || t.Kind() <= reflect.Float64 {
		return (*[2]unsafe.Pointer)(unsafe.Pointer(box))[1]
	}
	cell := reflect.New(t)
	cell.Elem().Set(reflect.ValueOf(*box))
	return cell.UnsafePointer()
}

// ViewSlice returns the values of a flat vector as a slice, without a copy. [SharesLayout] must hold.
func ViewSlice(v *vector.Vector, element reflect.Type) reflect.Value {
	return reflect.SliceAt(element, unsafe.Pointer(unsafe.SliceData(v.Data)), v.Len)
}
