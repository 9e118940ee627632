//go:build !purego

package snappy

import (
	"encoding/binary"
	"math"

	"golang.org/x/sys/cpu"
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
	// margin is how far the assembly may read and write from the start of a step.
	margin = 96
	// move is how many bytes the assembly copies at a time.
	move = 16
	// window is how much of the input is measured at a time.
	window = 2048
)

// tags has what each tag means.
type tags struct {
	length, offsetMask, offsetHigh [256]uint32
	// leastOffset sends a copy that overlaps itself within a move, and any other kind of element, off the fast path.
	leastOffset [256]uint32
	// repeats has, for each such offset, the source of each byte of the longest copy.
	repeats   [move][64]byte
	positions [move]byte
}

var meanings = func() (t tags) {
	for tag := range uint32(256) {
		t.leastOffset[tag] = math.MaxUint32
		switch {
		case tag&3 == literal && tag>>2 < longLiteral:
			t.length[tag] = tag>>2 + 1
		case tag&3 == copy1:
			t.length[tag], t.offsetMask[tag], t.offsetHigh[tag] = tag>>2&7+4, 0xFF, tag>>5<<8
			t.leastOffset[tag] = t.length[tag]
		case tag&3 == copy2:
			t.length[tag], t.offsetMask[tag] = tag>>2+1, 0xFFFF
			t.leastOffset[tag] = min(t.length[tag], move)
		}
	}
	for offset := 1; offset < move; offset++ {
		t.positions[offset] = byte(offset)
		for i := range t.repeats[offset] {
			t.repeats[offset][i] = byte(i % offset)
		}
	}
	return t
}()

// steps has, for each byte of a window, the step that would start there: a short literal or none, and then a copy.
type steps struct {
	// literal is the literal's length, copyAt the distance to the copy's tag, and size that to the next step.
	literal, copyAt, size [window]byte //nolint:unused // Only the assembly uses them.
}

// measure fills in the steps for count bytes, rounded up to a multiple of 32.
//
//go:noescape
func measure(s *steps, in *byte, count int, t *tags)

// decodeCommon decodes from the given positions until it meets a rare or invalid element, or passes a limit.
//
//go:noescape
func decodeCommon(out, in *byte, written, read, writeLimit, readLimit int, s *steps, t *tags) (nowWritten, nowRead int)

// Decode fills out exactly.
func Decode(out, in []byte) error {
	if !cpu.X86.HasAVX2 {
		return decodePortably(out, in)
	}
	size, read := binary.Uvarint(in)
	if read <= 0 || size != uint64(len(out)) {
		return errCorrupt
	}
	var ahead steps
	written := 0
	for in = in[read:]; len(in) > 0; in = in[read:] {
		measured := min(window, len(in)-margin)
		if measured > 0 {
			measure(&ahead, &in[0], measured, &meanings)
		}
		for read = 0; read < max(measured, 1); {
			if measured > 0 && written < len(out)-margin {
				written, read = decodeCommon(&out[0], &in[0], written, read, len(out)-margin, measured, &ahead, &meanings)
			}
			produced, used := decodeOne(out, written, in[read:])
			if used == 0 {
				return errCorrupt
			}
			written, read = written+produced, read+used
		}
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
	length, used := int(meanings.length[tag]), 1+tag&3
	offset := following&int(meanings.offsetMask[tag]) | int(meanings.offsetHigh[tag])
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
