package json

import (
	"encoding/binary"
	"math/bits"
)

// nesting is what must be known at some byte of a file to tell where records end after it.
type nesting struct {
	depth             int
	inString, escaped bool
}

// step passes a byte, and reports whether that closed an array or an object.
func (n *nesting) step(c byte) bool {
	switch {
	case n.escaped:
		n.escaped = false
	case c == '\\':
		n.escaped = true
	case c == '"':
		n.inString = !n.inString
	case n.inString:
	case c|0x20 == '{':
		n.depth++
	case c|0x20 == '}':
		n.depth--
		return true
	}
	return false
}

// summary is what some bytes do to the nesting, whether or not they start within a string. So all the chunks of a
// file can be summarized at once.
type summary struct {
	outside nesting // after a start outside any string, at depth 0
	all     int     // the change of depth if brackets in strings counted too
}

func (s summary) after(n nesting) nesting {
	if n.inString {
		s.outside.depth, s.outside.inString = s.all-s.outside.depth, !s.outside.inString
	}
	s.outside.depth += n.depth
	return s.outside
}

// marks has a 1 in each byte of word that is c.
func marks(word uint64, c byte) uint64 {
	const lows = ^uint64(highs)
	word ^= ones * uint64(c)
	return ^(word&lows + lows | word) >> 7 & ones
}

func summarize(data []byte, escaped bool) summary {
	within, outside := nesting{inString: true, escaped: escaped}, nesting{escaped: escaped}
	for len(data) > 0 {
		if !outside.escaped {
			length, flips, even, odd := summarizePlain(data)
			if data = data[length:]; outside.inString {
				even, odd = odd, even
			}
			outside.depth, outside.inString = outside.depth+even, outside.inString != flips
			within.depth, within.inString = within.depth+odd, !outside.inString
		}
		length := min(len(data), 8)
		for _, c := range data[:length] {
			outside.step(c)
			within.step(c)
		}
		data = data[length:]
	}
	return summary{outside, outside.depth + within.depth}
}

// summarizePlain takes eight bytes at a time, up to a backslash. It returns the change of depth by the brackets that
// come after an even and after an odd number of quotes.
func summarizePlain(data []byte) (length int, oddQuotes bool, even, odd int) {
	var parity uint64
	for ; length+8 <= len(data); length += 8 {
		word := binary.LittleEndian.Uint64(data[length:])
		if marks(word, '\\') != 0 {
			break
		}
		quoted := (marks(word, '"') + parity) * ones & ones // The product sums each byte with those before it.
		parity = quoted >> 56
		if opens, closes := marks(word|0x20*ones, '{'), marks(word|0x20*ones, '}'); opens|closes != 0 {
			even += bits.OnesCount64(opens&^quoted) - bits.OnesCount64(closes&^quoted)
			odd += bits.OnesCount64(opens&quoted) - bits.OnesCount64(closes&quoted)
		}
	}
	return length, parity == 1, even, odd
}
