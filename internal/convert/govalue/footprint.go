package govalue

import (
	"math/bits"
	"reflect"

	"github.com/shopspring/decimal"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// Footprint estimates the bytes that v's rows take as Go values of a type, beside v itself, whose text they may share.
func Footprint(v *vector.Vector, t reflect.Type) int64 {
	return int64(v.Len)*int64(t.Size()) + pointedTo(v, t)
}

// pointedTo is the part of Footprint that the values point to.
func pointedTo(v *vector.Vector, t reflect.Type) int64 {
	switch {
	case v.IsConstant():
		return int64(v.Len) * pointedTo(v.Single(), t)
	case t.Kind() == reflect.Interface:
		return Footprint(v, naturalOf(v.Type).goType)
	case t.Kind() == reflect.Pointer:
		return Footprint(v, t.Elem())
	case t == reflect.TypeFor[decimal.Decimal]():
		const bigIntBytes = 48
		return int64(v.Len) * bigIntBytes
	case isNullWrapper(t):
		return pointedTo(v, t.Field(0).Type)
	case v.Type.Storage() == types.StoreBytes && t.Kind() == reflect.Slice:
		return v.FlatSize()
	case v.Dict != nil:
		return pointedTo(v.Dict, t) * int64(v.Len) / int64(v.Dict.Len)
	case v.Type.Kind == types.KindStruct:
		return fieldsPointTo(v, t)
	case v.Type.Kind == types.KindArray && t.Kind() == reflect.Slice:
		return Footprint(usedElements(v), t.Elem())
	case v.Type.Kind == types.KindMap && t.Kind() == reflect.Map:
		return mapsPointTo(v, t)
	}
	return 0
}

func usedElements(list *vector.Vector) *vector.Vector {
	return list.Children[0].Slice(int(list.Offsets[0]), int(list.Offsets[list.Len]))
}

func fieldsPointTo(v *vector.Vector, t reflect.Type) (size int64) {
	if t == namedValuesType {
		size = int64(v.Len) * mapBytes(t, len(v.Children))
	}
	if !IsRecord(t) {
		for _, field := range v.Children {
			size += Footprint(field, anyType)
		}
		return size
	}
	columns := types.Names(v.Type.Fields)
	for _, m := range appendMembers(nil, t, 0) {
		if column, err := m.find(columns); err == nil {
			size += pointedTo(v.Children[column], m.goType)
		}
	}
	return size
}

func mapsPointTo(v *vector.Vector, t reflect.Type) int64 {
	entries := usedElements(v)
	size := pointedTo(entries.Children[0], t.Key()) + pointedTo(entries.Children[1], t.Elem())
	for row := range v.Len {
		start, end := v.Span(row)
		size += mapBytes(t, end-start)
	}
	return size
}

// mapBytes follows Go's maps: a header, and slots in groups of eight, a power of two of them, at most 7/8 full.
func mapBytes(t reflect.Type, entries int) int64 {
	const headerBytes, groupSlots = 48, 8
	slots := groupSlots
	if entries > groupSlots {
		slots = 1 << bits.Len(uint(entries*8/7))
	}
	return headerBytes + int64(slots)*int64(1+t.Key().Size()+t.Elem().Size())
}
