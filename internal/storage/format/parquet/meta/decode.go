package meta

import (
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"slices"
)

// ErrShort says that the bytes ended before the struct did.
var ErrShort = errors.New("its metadata is cut short")

var errMalformed = errors.New("its metadata is malformed")

var errTooLarge = errors.New("its metadata would take more than the limit of 1 GiB in memory")

const (
	maxDepth = 32
	// maxDecodedBytes is needed since a few bytes can stand for a large struct.
	maxDecodedBytes = 1 << 30
)

// Decode reads a struct from the start of data, and returns the number of bytes that it took.
// Byte slices in the struct point into data.
func Decode[T Message](data []byte, into *T) (int, error) {
	d := decoder{data: data, size: len(data)}
	d.readStruct(reflect.ValueOf(into).Elem())
	return len(data) - len(d.data), d.err
}

// A decoder keeps its first error, and from then on reads zeros.
type decoder struct {
	data []byte
	size int // of the data at first
	err  error
	used uint64 // bytes of memory
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.data, d.err = nil, err
	}
}

// spend accounts for n values of a type.
func (d *decoder) spend(n uint64, t reflect.Type) {
	if d.used += n * uint64(t.Size()); d.used > maxDecodedBytes {
		d.fail(errTooLarge)
	}
}

func (d *decoder) take(n uint64) []byte {
	if n > uint64(len(d.data)) {
		d.fail(ErrShort)
		return nil
	}
	taken := d.data[:n:n]
	d.data = d.data[n:]
	return taken
}

func (d *decoder) byte() byte {
	if b := d.take(1); b != nil {
		return b[0]
	}
	return 0
}

func (d *decoder) unsigned() uint64 {
	x, size := binary.Uvarint(d.data)
	switch {
	case size == 0:
		d.fail(ErrShort)
	case size < 0:
		d.fail(errMalformed)
	default:
		d.data = d.data[size:]
	}
	return x
}

func (d *decoder) signed() int64 {
	x := d.unsigned()
	return int64(x>>1) ^ -int64(x&1)
}

func (d *decoder) fieldHeader(previous int64) (id int64, w wire) {
	b := d.byte()
	if w = wire(b & 15); w != wireStop && b>>4 == 0 {
		return d.signed(), w
	}
	return previous + int64(b>>4), w
}

func (d *decoder) listHeader() (n uint64, w wire) {
	b := d.byte()
	if n = uint64(b >> 4); n == longList {
		n = d.unsigned()
	}
	return n, wire(b & 15)
}

func (d *decoder) readStruct(v reflect.Value) {
	fields := fieldsOf(v.Type())
	var seen uint64
	for id, w := d.fieldHeader(0); w != wireStop; id, w = d.fieldHeader(id) {
		i := slices.IndexFunc(fields, func(f field) bool { return f.id == id })
		if i < 0 || fields[i].wire != w && (fields[i].wire != wireTrue || w != wireFalse) {
			d.skip(w, 0)
			continue
		}
		seen |= 1 << i
		d.read(v.Field(i), w)
	}
	for i, f := range fields {
		if !f.optional && seen&(1<<i) == 0 {
			d.fail(fmt.Errorf("%w: a %s has no %s", errMalformed, v.Type().Name(), v.Type().Field(i).Name))
		}
	}
}

func (d *decoder) read(v reflect.Value, w wire) {
	if v.Kind() == reflect.Pointer {
		d.spend(1, v.Type().Elem())
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	switch w {
	case wireTrue, wireFalse:
		v.SetBool(w == wireTrue)
	case wireByte:
		v.SetInt(int64(d.byte()))
	case wireInt32, wireInt64:
		v.SetInt(d.signed())
	case wireStruct:
		if v.Type() == encodedType {
			v.Set(reflect.ValueOf(d.takeStruct()))
		} else {
			d.readStruct(v)
		}
	case wireList:
		d.readList(v)
	default:
		if b := d.take(d.unsigned()); v.Kind() == reflect.String {
			v.SetString(string(b))
		} else {
			v.SetBytes(b)
		}
	}
}

var encodedType = reflect.TypeFor[Encoded]()

func (d *decoder) takeStruct() Encoded {
	start := d.data
	d.skip(wireStruct, 0)
	return Encoded{Bytes: start[:len(start)-len(d.data)], Offset: d.size - len(start)}
}

// readList grows the list as elements arrive, so that a false length costs nothing.
func (d *decoder) readList(v reflect.Value) {
	n, w := d.listHeader()
	if w == wireInt16 {
		w = wireInt32 // Some writers give enums this type, which is encoded alike.
	}
	if w == wireFalse {
		w = wireTrue // Either stands for booleans.
	}
	if n > 0 && w != wireOf(v.Type().Elem()) {
		d.fail(errMalformed)
	}
	d.spend(min(n, uint64(len(d.data))), v.Type().Elem())
	v.SetZero()
	for i := 0; uint64(i) < n && d.err == nil; i++ {
		v.Grow(1)
		v.SetLen(i + 1)
		if w == wireTrue {
			v.Index(i).SetBool(wire(d.byte()) == wireTrue)
		} else {
			d.read(v.Index(i), w)
		}
	}
}

func (d *decoder) skip(w wire, depth int) {
	if depth > maxDepth {
		d.fail(errMalformed)
		return
	}
	switch w {
	case wireTrue, wireFalse:
	case wireByte:
		d.take(1)
	case wireInt16, wireInt32, wireInt64:
		d.unsigned()
	case wireDouble:
		d.take(8)
	case wireUUID:
		d.take(16)
	case wireBinary:
		d.take(d.unsigned())
	case wireList, wireSet:
		n, element := d.listHeader()
		d.skipElements(n, depth, element)
	case wireMap:
		if n := d.unsigned(); n > 0 {
			b := d.byte()
			d.skipElements(n, depth, wire(b>>4), wire(b&15))
		}
	case wireStruct:
		for _, member := d.fieldHeader(0); member != wireStop; _, member = d.fieldHeader(0) {
			d.skip(member, depth+1)
		}
	default:
		d.fail(errMalformed)
	}
}

func (d *decoder) skipElements(n uint64, depth int, parts ...wire) {
	for ; n > 0 && d.err == nil; n-- {
		for _, w := range parts {
			if w == wireTrue || w == wireFalse {
				w = wireByte // Only a field's header holds its boolean.
			}
			d.skip(w, depth+1)
		}
	}
}
