package regex

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
	// maxShortNeedle bounds the work of checking a candidate.
	maxShortNeedle = 32
)

// Index is bytes.Index. For a short needle it tests the first and last byte at eight positions at once, which keeps
// its speed where the first byte alone is common.
func Index(text, needle []byte) int {
	last := len(needle) - 1
	if last < 1 || last >= maxShortNeedle {
		return bytes.Index(text, needle)
	}
	heads, tails, at := uint64(needle[0])*lowBits, uint64(needle[last])*lowBits, 0
	for ; at+last+8 <= len(text); at += 8 {
		window := text[at : at+last+8]
		differences := (binary.LittleEndian.Uint64(window) ^ heads) | (binary.LittleEndian.Uint64(window[last:]) ^ tails)
		for zeros := (differences - lowBits) &^ differences & highBits; zeros != 0; zeros &= zeros - 1 {
			if i := bits.TrailingZeros64(zeros) / 8; bytes.HasPrefix(window[i:], needle) {
				return at + i
			}
		}
	}
	for ; at+last < len(text); at++ {
		if text[at] == needle[0] && bytes.HasPrefix(text[at:], needle) {
			return at
		}
	}
	return -1
}
