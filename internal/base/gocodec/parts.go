package gocodec

import (
	"encoding"
	"encoding/binary"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
)

type compiler struct{ parts map[reflect.Type]*part }

func (c compiler) compile(t reflect.Type) *part {
	if known := c.parts[t]; known != nil {
		return known
	}
	p := new(part)
	c.parts[t] = p // A type may contain itself.
	switch kind := t.Kind(); {
	case marshals(t):
		*p = marshaled(t)
	case kind >= reflect.Bool && kind <= reflect.Complex128:
		*p = number(int(t.Size()))
	case kind == reflect.String:
		*p = text
	case kind == reflect.Struct:
		*p = c.structOf(t)
	case kind == reflect.Array:
		*p = c.arrayOf(t)
	case kind == reflect.Slice:
		*p = c.sliceOf(t)
	case kind == reflect.Pointer:
		*p = c.pointerTo(t)
	case kind == reflect.Map:
		*p = c.mapOf(t)
	default:
		panic(errs.New("UNSUPPORTED_SIGNATURE", "a stream cannot store a state that has a %s", t))
	}
	return p
}

func cut(in []byte, size uint64) (head, rest []byte) {
	if size > uint64(len(in)) {
		panic(errs.Wrap(ErrDamaged))
	}
	return in[:size], in[size:]
}

func readCount(in []byte) (count uint64, rest []byte) {
	count, size := binary.Uvarint(in)
	if size <= 0 {
		panic(errs.Wrap(ErrDamaged))
	}
	return count, in[size:]
}

func appendBytes(out, value []byte) []byte {
	return append(binary.AppendUvarint(out, uint64(len(value))), value...)
}

func readBytes(in []byte) (value, rest []byte) {
	size, in := readCount(in)
	return cut(in, size)
}

// appendLength tells nil, as 0, from empty.
func appendLength(out []byte, v reflect.Value, depth int) []byte {
	if depth > maxDepth {
		panic(errs.New("UNSUPPORTED_FEATURE", "a stream cannot store a state that points to itself, or is nested %d deep",
			maxDepth))
	}
	switch {
	case v.IsNil():
		return append(out, 0)
	case v.Kind() == reflect.Pointer:
		return append(out, 1)
	}
	return binary.AppendUvarint(out, uint64(v.Len())+1)
}

// readLength returns -1 for nil. It keeps damaged bytes from asking for much memory.
func readLength(in []byte, element reflect.Type) (length int, rest []byte) {
	count, in := readCount(in)
	if count > math.MaxInt32 || element.Size() > 0 && count > uint64(len(in))+1 {
		panic(errs.Wrap(ErrDamaged))
	}
	return int(count) - 1, in
}

// number has the bytes that are in memory, which is little-endian on all the supported platforms.
func number(size int) part {
	return part{
		func(out []byte, p unsafe.Pointer, _ int) []byte {
			return append(out, unsafe.Slice((*byte)(p), size)...)
		},
		func(in []byte, p unsafe.Pointer) []byte {
			value, rest := cut(in, uint64(size))
			copy(unsafe.Slice((*byte)(p), size), value)
			return rest
		},
	}
}

var text = part{
	func(out []byte, p unsafe.Pointer, _ int) []byte { return appendBytes(out, []byte(*(*string)(p))) },
	func(in []byte, p unsafe.Pointer) []byte {
		value, rest := readBytes(in)
		*(*string)(p) = string(value)
		return rest
	},
}

func marshaled(t reflect.Type) part {
	return part{
		func(out []byte, p unsafe.Pointer, _ int) []byte {
			value, err := reflect.NewAt(t, p).Interface().(encoding.BinaryMarshaler).MarshalBinary()
			if err != nil {
				panic(errs.Wrap(err))
			}
			return appendBytes(out, value)
		},
		func(in []byte, p unsafe.Pointer) []byte {
			value, rest := readBytes(in)
			target := reflect.NewAt(t, p).Interface().(encoding.BinaryUnmarshaler)
			if err := target.UnmarshalBinary(slices.Clone(value)); err != nil {
				panic(errs.Wrap(err))
			}
			return rest
		},
	}
}

func (c compiler) structOf(t reflect.Type) part {
	fields := slices.Collect(t.Fields())
	parts := lo.Map(fields, func(f reflect.StructField, _ int) *part { return c.compile(f.Type) })
	return part{
		func(out []byte, p unsafe.Pointer, depth int) []byte {
			for i, field := range parts {
				out = field.write(out, unsafe.Add(p, fields[i].Offset), depth)
			}
			return out
		},
		func(in []byte, p unsafe.Pointer) []byte {
			for i, field := range parts {
				in = field.read(in, unsafe.Add(p, fields[i].Offset))
			}
			return in
		},
	}
}

// elements is for values that follow each other in memory.
type elements struct {
	*part
	size uintptr
}

func (e elements) writeAll(out []byte, first unsafe.Pointer, count, depth int) []byte {
	for i := range uintptr(count) {
		out = e.write(out, unsafe.Add(first, i*e.size), depth)
	}
	return out
}

func (e elements) readAll(in []byte, first unsafe.Pointer, count int) []byte {
	for i := range uintptr(count) {
		in = e.read(in, unsafe.Add(first, i*e.size))
	}
	return in
}

func (c compiler) arrayOf(t reflect.Type) part {
	e := elements{c.compile(t.Elem()), t.Elem().Size()}
	return part{
		func(out []byte, p unsafe.Pointer, depth int) []byte { return e.writeAll(out, p, t.Len(), depth) },
		func(in []byte, p unsafe.Pointer) []byte { return e.readAll(in, p, t.Len()) },
	}
}

func (c compiler) sliceOf(t reflect.Type) part {
	e := elements{c.compile(t.Elem()), t.Elem().Size()}
	return part{
		func(out []byte, p unsafe.Pointer, depth int) []byte {
			v := reflect.NewAt(t, p).Elem()
			return e.writeAll(appendLength(out, v, depth), v.UnsafePointer(), v.Len(), depth+1)
		},
		func(in []byte, p unsafe.Pointer) []byte {
			length, in := readLength(in, t.Elem())
			if length < 0 {
				return in
			}
			v := reflect.MakeSlice(t, length, length)
			reflect.NewAt(t, p).Elem().Set(v)
			return e.readAll(in, v.UnsafePointer(), length)
		},
	}
}

func (c compiler) pointerTo(t reflect.Type) part {
	target := c.compile(t.Elem())
	return part{
		func(out []byte, p unsafe.Pointer, depth int) []byte {
			v := reflect.NewAt(t, p).Elem()
			if out = appendLength(out, v, depth); v.IsNil() {
				return out
			}
			return target.write(out, v.UnsafePointer(), depth+1)
		},
		func(in []byte, p unsafe.Pointer) []byte {
			length, in := readLength(in, t.Elem())
			if length < 0 {
				return in
			}
			v := reflect.New(t.Elem())
			reflect.NewAt(t, p).Elem().Set(v)
			return target.read(in, v.UnsafePointer())
		},
	}
}

func (c compiler) mapOf(t reflect.Type) part {
	keys, values := c.compile(t.Key()), c.compile(t.Elem())
	return part{
		func(out []byte, p unsafe.Pointer, depth int) []byte {
			v, key, value := reflect.NewAt(t, p).Elem(), reflect.New(t.Key()), reflect.New(t.Elem())
			out = appendLength(out, v, depth)
			for entries := v.MapRange(); entries.Next(); {
				key.Elem().SetIterKey(entries)
				value.Elem().SetIterValue(entries)
				out = values.write(keys.write(out, key.UnsafePointer(), depth+1), value.UnsafePointer(), depth+1)
			}
			return out
		},
		func(in []byte, p unsafe.Pointer) []byte {
			length, in := readLength(in, t.Key())
			if length < 0 {
				return in
			}
			v := reflect.MakeMapWithSize(t, length)
			reflect.NewAt(t, p).Elem().Set(v)
			for range length {
				key, value := reflect.New(t.Key()), reflect.New(t.Elem())
				in = values.read(keys.read(in, key.UnsafePointer()), value.UnsafePointer())
				v.SetMapIndex(key.Elem(), value.Elem())
			}
			return in
		},
	}
}
