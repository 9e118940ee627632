package meta

import (
	"encoding/binary"
	"reflect"
)

// Append adds the encoding of a struct to out.
func Append[T Message](out []byte, value *T) []byte {
	return appendValue(out, reflect.ValueOf(value).Elem())
}

func appendValue(out []byte, v reflect.Value) []byte {
	switch wireOf(v.Type()) {
	case wireTrue: // in a list
		if v.Bool() {
			return append(out, byte(wireTrue))
		}
		return append(out, byte(wireFalse))
	case wireByte:
		return append(out, byte(v.Int()))
	case wireInt32, wireInt64:
		return binary.AppendVarint(out, v.Int())
	case wireStruct:
		if v.Type() == encodedType {
			return append(out, v.Interface().(Encoded).Bytes...)
		}
		return appendStruct(out, v)
	case wireList:
		out = append(out, byte(min(v.Len(), longList))<<4|byte(wireOf(v.Type().Elem())))
		if v.Len() >= longList {
			out = binary.AppendUvarint(out, uint64(v.Len()))
		}
		for i := range v.Len() {
			out = appendValue(out, v.Index(i))
		}
		return out
	}
	out = binary.AppendUvarint(out, uint64(v.Len()))
	if v.Kind() == reflect.String {
		return append(out, v.String()...)
	}
	return append(out, v.Bytes()...)
}

// longestStep is the most by which an id may exceed the one before, and still share a byte with its type.
const longestStep = 15

// appendStruct relies on ids that ascend.
func appendStruct(out []byte, v reflect.Value) []byte {
	var previous int64
	for i, f := range fieldsOf(v.Type()) {
		if f.optional && v.Field(i).IsZero() {
			continue
		}
		member, w := reflect.Indirect(v.Field(i)), f.wire
		if w == wireTrue && !member.Bool() {
			w = wireFalse
		}
		if step := f.id - previous; step <= longestStep {
			out = append(out, byte(step)<<4|byte(w))
		} else {
			out = binary.AppendVarint(append(out, byte(w)), f.id)
		}
		if f.wire != wireTrue {
			out = appendValue(out, member)
		}
		previous = f.id
	}
	return append(out, byte(wireStop))
}
