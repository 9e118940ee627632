package csv

import (
	"math/bits"

	"github.com/gleed/gleed/internal/base/simd"
)

// stops marks the separators, line endings and quotes in a stretch of data, with a bit for each byte.
type stops struct {
	start, end int
	sep, quote byte
	marks      [64]uint64
}

// find moves the stretch to start at a position.
func (s *stops) find(data []byte, at int, sep, quote byte) {
	s.start, s.end, s.sep, s.quote = at, min(at+64*len(s.marks), len(data)), sep, quote
	simd.FindBytes(s.marks[:], data[s.start:s.end], [4]byte{'\n', '\r', sep, quote})
}

// next returns the first marked position from one in the stretch, or -1.
func (s *stops) next(at int) int {
	for at < s.end {
		offset := at - s.start
		if marks := s.marks[offset/64] >> (offset % 64); marks != 0 {
			return at + bits.TrailingZeros64(marks)
		}
		at += 64 - offset%64
	}
	return -1
}

// bareFields fills out with the fields from a position in the stretch, until a line ending, a field with a quote or the
// end of the stretch. It returns their number, and where the last one ends. It makes no call, to stay in registers.
func (s *stops) bareFields(out []cell, data []byte, at int) (n, stop int) {
	offset := uint(at - s.start)
	block, sep := offset/64, s.sep
	marks, base := s.marks[block%64]>>(offset%64), at
	for n < len(out) {
		for marks == 0 {
			if block++; s.start+int(block)*64 >= s.end {
				return n, at - 1
			}
			marks, base = s.marks[block%64], s.start+int(block)*64
		}
		end := base + bits.TrailingZeros64(marks)
		out[n] = cell{int32(at), int32(end)}
		if c := data[end]; c != sep {
			if c == s.quote {
				break
			}
			return n + 1, end
		}
		n, at, marks = n+1, end+1, marks&(marks-1)
	}
	return n, at - 1
}
