package variantvalue

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// Builder makes one variant after another. It belongs to one goroutine, and its zero value is ready.
type Builder struct {
	data []byte
	// keys has the text of the dictionary, and keyEnds where each entry ends.
	keys    []byte
	keyEnds []int
	// ids outlasts a variant, as the next is likely to have the same keys. An entry counts only in its generation.
	ids        map[string]*keyID
	generation int
	// members has those of the containers that are open.
	members []member
	header  []byte
}

type keyID struct{ id, generation int }

type member struct{ id, start int }

// maxKeptKeys bounds what a builder remembers from one variant to the next.
const maxKeptKeys = 1 << 12

// Reset drops what has been added.
func (b *Builder) Reset() {
	b.data, b.keys, b.keyEnds, b.members = b.data[:0], b.keys[:0], b.keyEnds[:0], b.members[:0]
	b.generation++
	if len(b.ids) > maxKeptKeys {
		b.ids = nil
	}
}

func widthFor(largest int) int { return max(1, (bits.Len(uint(largest))+7)/8) }

func appendUnsigned(dst []byte, n, width int) []byte {
	for i := range width {
		dst = append(dst, byte(n>>(8*i)))
	}
	return dst
}

// Finish writes the one value that has been added as a vector stores it, and resets the builder.
func (b *Builder) Finish(dst []byte) []byte {
	width := widthFor(max(len(b.keys), len(b.keyEnds)))
	dst = append(dst, version|byte(width-1)<<6)
	dst = appendUnsigned(appendUnsigned(dst, len(b.keyEnds), width), 0, width)
	for _, end := range b.keyEnds {
		dst = appendUnsigned(dst, end, width)
	}
	dst = append(append(dst, b.keys...), b.data...)
	b.Reset()
	return dst
}

// Fixed adds a primitive that is a number, or that has no data.
func (b *Builder) Fixed(kind Kind, n int64) {
	b.data = appendUnsigned(append(b.data, byte(kind)<<2), int(n), widths[kind])
}

// Bool adds a boolean.
func (b *Builder) Bool(value bool) { b.Fixed(False-Kind(vector.Bit(value)), 0) }

// Integer adds one in the fewest bytes.
func (b *Builder) Integer(n int64) {
	kind := Int8
	for !vector.Fits(n, widths[kind]) {
		kind++
	}
	b.Fixed(kind, n)
}

// Double adds one.
func (b *Builder) Double(x float64) { b.Fixed(Double, int64(math.Float64bits(x))) }

// Decimal adds one in the fewest bytes.
func (b *Builder) Decimal(unscaled int128.Int, scale int) {
	kind := Decimal16
	if scale <= 9 && unscaled.Fits(9) {
		kind = Decimal4
	} else if scale <= types.MaxShortPrecision && unscaled.Fits(types.MaxShortPrecision) {
		kind = Decimal8
	}
	b.data = appendUnsigned(append(b.data, byte(kind)<<2, byte(scale)), int(unscaled.Lo), min(8, widths[kind]-1))
	if kind == Decimal16 {
		b.data = binary.LittleEndian.AppendUint64(b.data, uint64(unscaled.Hi))
	}
}

// Bytes adds a String, a Binary or a UUID.
func (b *Builder) Bytes(kind Kind, text []byte) {
	switch {
	case kind == UUID:
		b.data = append(b.data, byte(kind)<<2)
	case kind == String && len(text) < 64:
		b.data = append(b.data, byte(len(text))<<2|shortString)
	default:
		b.Fixed(kind, int64(len(text)))
	}
	b.data = append(b.data, text...)
}

// Mark is where a container starts.
type Mark struct{ data, members int }

// Begin starts an object or an array. Key or Element comes before each of its values.
func (b *Builder) Begin() Mark { return Mark{len(b.data), len(b.members)} }

// Element announces the next value of an array.
func (b *Builder) Element() { b.members = append(b.members, member{start: len(b.data)}) }

// Key announces the next value of an object.
func (b *Builder) Key(name []byte) {
	known := b.ids[string(name)]
	if known == nil {
		if b.ids == nil {
			b.ids = map[string]*keyID{}
		}
		known = &keyID{generation: -1}
		b.ids[string(name)] = known
	}
	if known.generation != b.generation {
		*known = keyID{len(b.keyEnds), b.generation}
		b.keys = append(b.keys, name...)
		b.keyEnds = append(b.keyEnds, len(b.keys))
	}
	b.members = append(b.members, member{known.id, len(b.data)})
}

func (b *Builder) key(id int) []byte {
	if id == 0 {
		return b.keys[:b.keyEnds[0]]
	}
	return b.keys[b.keyEnds[id-1]:b.keyEnds[id]]
}

// EndArray completes an array.
func (b *Builder) EndArray(start Mark) { b.end(start, array, 0) }

// EndObject completes an object, unless it has a key twice.
func (b *Builder) EndObject(start Mark) error {
	members := b.members[start.members:]
	slices.SortFunc(members, func(x, y member) int { return bytes.Compare(b.key(x.id), b.key(y.id)) })
	for i := 1; i < len(members); i++ {
		if members[i].id == members[i-1].id {
			return errs.New("VARIANT_DUPLICATE_KEY", "a variant cannot have the key %.100q twice", b.key(members[i].id))
		}
	}
	b.end(start, object, widthFor(len(b.keyEnds)))
	return nil
}

func (b *Builder) end(start Mark, basic byte, idWidth int) {
	members, size := b.members[start.members:], len(b.data)-start.data
	large, offsetWidth := vector.Bit(len(members) > math.MaxUint8), widthFor(size)
	flags := large<<2 | (offsetWidth - 1)
	if basic == object {
		flags = large<<4 | (idWidth-1)<<2 | (offsetWidth - 1)
	}
	header := appendUnsigned(append(b.header[:0], byte(flags)<<2|basic), len(members), 1+3*large)
	for _, m := range members {
		header = appendUnsigned(header, m.id, idWidth)
	}
	for _, m := range members {
		header = appendUnsigned(header, m.start-start.data, offsetWidth)
	}
	b.header = appendUnsigned(header, size, offsetWidth)
	b.data, b.members = slices.Insert(b.data, start.data, b.header...), b.members[:start.members]
}

// Copy adds a variant, or a part of one.
func (b *Builder) Copy(v Value) error {
	if v.Kind() < Object {
		b.data = append(b.data, v.data[:v.size()]...)
		return nil
	}
	start := b.Begin()
	if err := b.CopyMembers(v); err != nil || v.Kind() == Object {
		return cmp.Or(err, b.EndObject(start))
	}
	b.EndArray(start)
	return nil
}

// CopyMembers adds the fields or the elements of a container to the one that is open.
func (b *Builder) CopyMembers(v Value) error {
	c := v.Container()
	for i := range c.Len {
		if v.Kind() == Object {
			b.Key(c.Key(i))
		} else {
			b.Element()
		}
		if err := b.Copy(c.At(i)); err != nil {
			return err
		}
	}
	return nil
}
