package userfunc

import (
	"reflect"

	"github.com/gleed/gleed/internal/convert/govalue"
)

// newCopier returns what copies a Fold's state with all that it points to. The engine may merge from one state many
// times, as a sliding window does, while merge and finish are free to change or keep what they are given.
func newCopier(t reflect.Type) func(reflect.Value) reflect.Value {
	if !govalue.PointsToMutable(t) {
		return func(v reflect.Value) reflect.Value { return v }
	}
	return func(v reflect.Value) reflect.Value { return copies{}.of(v) }
}

// copies remembers the copy of each pointer and map, so that shared and cyclic structure stays so.
type copies map[address]reflect.Value

type address struct {
	goType  reflect.Type
	pointer uintptr
}

func (c copies) of(v reflect.Value) reflect.Value {
	own := reflect.New(v.Type()).Elem()
	own.Set(v)
	c.detach(own)
	return own
}

// detach replaces what v, which can be set, points to with copies.
func (c copies) detach(v reflect.Value) {
	t := v.Type()
	if !govalue.PointsToMutable(t) || v.IsZero() {
		return
	}
	switch t.Kind() {
	case reflect.Interface:
		v.Set(c.of(v.Elem()))
	case reflect.Struct:
		for _, field := range v.Fields() {
			c.detach(reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()) // It may be unexported.
		}
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(t, 0, v.Len()), v))
		fallthrough
	case reflect.Array:
		if govalue.PointsToMutable(t.Elem()) {
			for i := range v.Len() {
				c.detach(v.Index(i))
			}
		}
	default:
		v.Set(c.ofReference(v))
	}
}

// ofReference returns the copy of a pointer's target, or of a map.
func (c copies) ofReference(v reflect.Value) reflect.Value {
	at := address{v.Type(), v.Pointer()}
	if known, ok := c[at]; ok {
		return known
	}
	if v.Kind() == reflect.Pointer {
		c[at] = reflect.New(v.Type().Elem())
		c[at].Elem().Set(v.Elem())
		c.detach(c[at].Elem())
		return c[at]
	}
	c[at] = reflect.MakeMapWithSize(v.Type(), v.Len())
	for key, value := range v.Seq2() {
		c[at].SetMapIndex(key, c.of(value))
	}
	return c[at]
}
