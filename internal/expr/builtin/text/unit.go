package text

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// unit says what positions count: the characters of a string, or bytes.
type unit uint8

const (
	characters unit = iota // of text that may be invalid, where each stray byte is one
	wellFormed             // characters of valid text, which are counted by their first bytes
	octets
)

func unitOfType(t types.Type) unit {
	if t.Kind == types.KindBinary {
		return octets
	}
	return characters
}

// unitOf returns octets for binary, and for a batch of strings in which that is the same.
func unitOf(v *vector.Vector) unit {
	switch {
	case v.Type.Kind == types.KindBinary || !v.IsFlat():
	case isASCII(allText(v)):
		return octets
	case isWellFormed(v):
		return wellFormed
	}
	return unitOfType(v.Type)
}

func isWellFormed(v *vector.Vector) bool {
	for _, offset := range v.Offsets {
		if int(offset) < len(v.Data) && !utf8.RuneStart(v.Data[offset]) {
			return false
		}
	}
	// Each first byte must be followed by as many further bytes as it announces.
	var owed, wrong uint64
	check := func(word uint64) {
		two := word & (word << 1) & highBits
		three := two & (word << 2)
		four := three & (word << 3)
		wrong |= (owed | two<<8 | three<<16 | four<<24) ^ (word &^ (word << 1) & highBits)
		owed = two>>56 | three>>48 | four>>40
	}
	text := allText(v)
	for ; len(text) >= 8; text = text[8:] {
		check(binary.LittleEndian.Uint64(text))
	}
	var last [8]byte
	copy(last[:], text)
	check(binary.LittleEndian.Uint64(last[:]))
	return wrong|owed == 0
}

// firstBytes counts the characters that start in the first eight bytes of s.
func firstBytes(s []byte) int {
	word := binary.LittleEndian.Uint64(s)
	return bits.OnesCount64((^word | word<<1) & highBits)
}

func (u unit) count(s []byte) int {
	switch u {
	case octets:
		return len(s)
	case characters:
		return utf8.RuneCountInString(vector.Str(s))
	}
	n := 0
	for ; len(s) >= 8; s = s[8:] {
		n += firstBytes(s)
	}
	for _, c := range s {
		n += vector.Bit(utf8.RuneStart(c))
	}
	return n
}

// offset returns the bytes in the first n units of s, or in all of them if there are fewer.
func (u unit) offset(s []byte, n int) int {
	if u == octets {
		return min(max(n, 0), len(s))
	}
	if u == wellFormed {
		at := 0
		for ; at+8 <= len(s) && n >= firstBytes(s[at:]); at += 8 {
			n -= firstBytes(s[at:])
		}
		for ; at < len(s); at++ {
			if n -= vector.Bit(utf8.RuneStart(s[at])); n < 0 {
				break
			}
		}
		return at
	}
	for at := range vector.Str(s) {
		if n--; n < 0 {
			return at
		}
	}
	return len(s)
}
