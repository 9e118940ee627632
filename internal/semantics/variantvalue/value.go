// Package variantvalue reads and builds values in Parquet's variant encoding, without allocating. A vector stores a variant
// as its metadata and then its value. Those from outside pass Parse, so the readers here trust what they are given.
package variantvalue

import (
	"encoding/binary"
	"math"
	"sort"
	"strings"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// The basic types, in the low two bits of a value's first byte.
const (
	primitive = iota
	shortString
	object
	array
)

// Kind is a primitive's type id, or Object or Array.
type Kind uint8

// The kinds, by their ids in the encoding.
const (
	Null Kind = iota
	True
	False
	Int8
	Int16
	Int32
	Int64
	Double
	Decimal4
	Decimal8
	Decimal16
	Date
	Timestamp
	TimestampNTZ
	Float
	Binary
	String
	Time
	TimestampNanos
	TimestampNTZNanos
	UUID

	Object Kind = 64 + iota
	Array
)

// widths has the bytes after a primitive's first. For Binary and String they give its length.
var widths = [...]int{
	Int8: 1, Int16: 2, Int32: 4, Int64: 8, Double: 8, Decimal4: 5, Decimal8: 9, Decimal16: 17, Date: 4, Timestamp: 8,
	TimestampNTZ: 8, Float: 4, Binary: 4, String: 4, Time: 8, TimestampNanos: 8, TimestampNTZNanos: 8, UUID: 16,
}

// Value is a variant, or a part of one. Its data may run on past its end.
type Value struct{ metadata, data []byte }

func unsigned(data []byte, at, width int) int {
	n := int(data[at])
	for i := 1; i < width; i++ {
		n |= int(data[at+i]) << (8 * i)
	}
	return n
}

// dictionary returns the width of the metadata's numbers, how many keys it has, and where their text starts.
func dictionary(metadata []byte) (width, keys, text int) {
	width = int(metadata[0]>>6) + 1
	keys = unsigned(metadata, 1, width)
	return width, keys, 1 + (keys+2)*width
}

// Of returns the variant that a vector stores.
func Of(stored []byte) Value {
	width, _, text := dictionary(stored)
	end := text + unsigned(stored, text-width, width)
	return Value{stored[:end], stored[end:]}
}

// Parts returns the metadata and the value.
func (v Value) Parts() (metadata, value []byte) { return v.metadata, v.data[:v.size()] }

// Append writes v as a vector stores it.
func (v Value) Append(dst []byte) []byte {
	return append(append(dst, v.metadata...), v.data[:v.size()]...)
}

// Kind returns the type of v.
func (v Value) Kind() Kind {
	switch v.data[0] & 3 {
	case primitive:
		return Kind(v.data[0] >> 2)
	case shortString:
		return String
	case object:
		return Object
	}
	return Array
}

func (v Value) size() int {
	switch kind := v.Kind(); {
	case kind >= Object:
		c := v.Container()
		return c.values + c.offset(c.Len)
	case v.data[0]&3 == shortString:
		return 1 + int(v.data[0]>>2)
	case kind == String || kind == Binary:
		return 5 + unsigned(v.data, 1, 4)
	default:
		return 1 + widths[kind]
	}
}

// Bytes returns those of a String, a Binary or a UUID.
func (v Value) Bytes() []byte {
	if v.data[0]&3 == shortString || v.Kind() == UUID {
		return v.data[1:v.size()]
	}
	return v.data[5:v.size()]
}

func signed(data []byte, width int) int64 {
	shift := 64 - 8*width
	return int64(unsigned(data, 0, width)) << shift >> shift
}

// Integer returns an integer, the days of a date, or the microseconds of a time.
func (v Value) Integer() int64 {
	kind := v.Kind()
	n := signed(v.data[1:], widths[kind])
	if kind == TimestampNanos || kind == TimestampNTZNanos {
		return calendar.FloorDiv(n, 1000)
	}
	return n
}

// Float returns a Float or a Double.
func (v Value) Float() float64 {
	if v.Kind() == Float {
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(v.data[1:])))
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(v.data[1:]))
}

// Decimal returns one without the zeros at the end of its fraction, as Spark does.
func (v Value) Decimal() (unscaled int128.Int, scale int) {
	if kind := v.Kind(); kind == Decimal16 {
		unscaled = int128.Int{Lo: binary.LittleEndian.Uint64(v.data[2:]), Hi: signed(v.data[10:], 8)}
	} else {
		unscaled = int128.From(signed(v.data[2:], widths[kind]-1))
	}
	for scale = int(v.data[1]); scale > 0; scale-- {
		shorter, digit := unscaled.QuoRem(int128.From(10))
		if !digit.IsZero() {
			break
		}
		unscaled = shorter
	}
	return unscaled, scale
}

// Container is an Object or an Array.
type Container struct {
	Value
	Len int
	// ids, offsets and values are where those parts start.
	ids, offsets, values int
	idWidth, offsetWidth int
}

// Container returns an Object or an Array as one.
func (v Value) Container() Container {
	header := v.data[0] >> 2
	c := Container{Value: v, offsetWidth: int(header&3) + 1}
	isLarge := header&4 != 0
	if v.data[0]&3 == object {
		c.idWidth, isLarge = int(header>>2&3)+1, header&16 != 0
	}
	c.ids = 2 + 3*vector.Bit(isLarge)
	c.Len = unsigned(v.data, 1, c.ids-1)
	c.offsets = c.ids + c.Len*c.idWidth
	c.values = c.offsets + (c.Len+1)*c.offsetWidth
	return c
}

func (c *Container) offset(i int) int {
	return unsigned(c.data, c.offsets+i*c.offsetWidth, c.offsetWidth)
}

// At returns an element, or the value of a field.
func (c *Container) At(i int) Value { return Value{c.metadata, c.data[c.values+c.offset(i):]} }

// Key returns the name of a field.
func (c *Container) Key(i int) []byte {
	width, _, text := dictionary(c.metadata)
	at := 1 + (unsigned(c.data, c.ids+i*c.idWidth, c.idWidth)+1)*width
	return c.metadata[text+unsigned(c.metadata, at, width) : text+unsigned(c.metadata, at+width, width)]
}

// fewFields is the size of an object up to which a search goes through all its keys.
const fewFields = 32

// Field returns the field of an Object by its name.
func (c *Container) Field(name string) (Value, bool) {
	// Spark orders keys by their UTF-16, which differs from the order of bytes only beyond U+DFFF.
	if c.Len > fewFields && !strings.ContainsFunc(name, func(r rune) bool { return r > 0xDFFF }) {
		if i, found := sort.Find(c.Len, func(i int) int { return strings.Compare(name, vector.Str(c.Key(i))) }); found {
			return c.At(i), true
		}
		return Value{}, false
	}
	for i := range c.Len {
		if string(c.Key(i)) == name {
			return c.At(i), true
		}
	}
	return Value{}, false
}
