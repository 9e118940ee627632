//go:build !purego

package snappy

import (
	"encoding/binary"
	"math"
)

// The kinds of element, in the low bits of its tag.
const (
	literal = iota
	copy1
	copy2
	copy4
)

const (
	longLiteral = 60 // From this length on, the tag says how many bytes hold it.
	// margin is how far the assembly may read and write from the start of an element.
	margin = 72
)

// element is what a tag means. The assembly knows this layout.
type element struct {
	length, offsetMask, offsetHigh uint32
	// leastOffset sends a copy that overlaps itself, and every rare kind of element, off the fast path.
	leastOffset uint32
}

var elements = func() (table [256]element) {
	for i := range table {
		switch tag := uint32(i); {
		case tag&3 == literal && tag>>2 < longLiteral:
			table[i] = element{length: tag>>2 + 1}
		case tag&3 == copy1:
			table[i] = element{tag>>2&7 + 4, 0xFF, tag >> 5 << 8, tag>>2&7 + 4}
		case tag&3 == copy2:
			table[i] = element{tag>>2 + 1, 0xFFFF, 0, tag>>2 + 1}
		default:
			table[i].leastOffset = math.MaxUint32
		}
	}
	return table
}()

// decodeCommon decodes from the given positions until it meets a rare or invalid element, or passes a limit.
//
//go:noescape
func decodeCommon(out, in *byte, written, read, writeLimit, readLimit int, table *[256]element) (nowWritten, nowRead int)

// Decode fills out exactly.
func Decode(out, in []byte) error {
	size, read := binary.Uvarint(in)
	if read <= 0 || size != uint64(len(out)) {
		return errCorrupt
	}
	written := 0
	for read < len(in) {
		if written < len(out)-margin && read < len(in)-margin {
			written, read = decodeCommon(&out[0], &in[0], written, read, len(out)-margin, len(in)-margin, &elements)
		}
		produced, used := decodeOne(out, written, in[read:])
		if used == 0 {
			return errCorrupt
		}
		written, read = written+produced, read+used
	}
	if written != len(out) {
		return errCorrupt
	}
	return nil
}

// decodeOne decodes the element that in starts with. It uses no bytes of an invalid one.
func decodeOne(out []byte, at int, in []byte) (produced, used int) {
	var head [5]byte
	copy(head[:], in)
	tag, following := int(head[0]), int(binary.LittleEndian.Uint32(head[1:]))
	e := elements[tag]
	length, offset, used := int(e.length), following&int(e.offsetMask)|int(e.offsetHigh), 1+tag&3
	switch {
	case tag&3 == copy4:
		length, offset, used = tag>>2+1, following, 5
	case tag&3 == literal && tag>>2 >= longLiteral:
		used += tag>>2 - longLiteral + 1
		length = following&(1<<(8*(used-1))-1) + 1
	}
	switch {
	case length > len(out)-at:
	case tag&3 == literal && used+length <= len(in):
		return copy(out[at:], in[used:used+length]), used + length
	case tag&3 != literal && used <= len(in) && offset > 0 && offset <= at:
		for i := at; i < at+length; i++ {
			out[i] = out[i-offset]
		}
		return length, used
	}
	return 0, 0
}
