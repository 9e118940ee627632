package text

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/transform"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var caseEntries = []kit.Entry{
	{
		Usage: "upper(str)", Aliases: []string{"ucase"}, Doc: "The string in upper case.", Params: oneString, Result: types.String,
		Impl: kit.PerWorker(func() kit.Impl { return newUpper().impl() }),
	},
	{
		Usage: "lower(str)", Aliases: []string{"lcase"}, Doc: "The string in lower case.", Params: oneString, Result: types.String,
		Impl: kit.PerWorker(func() kit.Impl { return newLower().impl() }),
	},
	{
		Usage: "initcap(str)", Doc: "The string in lower case, with a capital at its start and after each space.",
		Params: oneString, Result: types.String, Impl: kit.PerWorker(initcap),
	},
}

// casing maps text to one case.
type casing struct {
	from   byte // the first of the 26 ASCII letters that change
	simple *caseTable
	full   cases.Caser
}

func newUpper() *casing { return &casing{'a', upperTable, cases.Upper(language.Und)} }

func newLower() *casing { return &casing{'A', lowerTable, cases.Lower(language.Und)} }

func (k *casing) impl() kit.Impl {
	byRow := kit.Text1(k.append)
	return kit.Kernel(expr.MaskNulls, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		v := args[0]
		text := allText(v)
		out, data := textResult(c, len(text))
		if !k.mapASCII(data, text) && (!isWellFormed(v) || !k.mapOthers(data[:len(text)])) {
			return byRow.Kernel(c, args)
		}
		out.Data = data[:len(text)]
		first, offsets := v.Offsets[0], out.Offsets[:len(v.Offsets)]
		for i, offset := range v.Offsets {
			offsets[i] = offset - first
		}
		return out, nil
	})
}

// mapASCII copies text into dst with its ASCII letters mapped, eight bytes at a time, and reports whether it is all ASCII.
func (k *casing) mapASCII(dst, text []byte) bool {
	reachesFirst, passesLast := uint64(0x80-k.from)*lowBits, uint64(0x80-k.from-26)*lowBits
	dst = dst[:len(text)]
	n, seen := 0, uint64(0)
	for ; n+8 <= len(text); n += 8 {
		word := binary.LittleEndian.Uint64(text[n : n+8])
		low := word &^ highBits
		binary.LittleEndian.PutUint64(dst[n:n+8], word^((low+reachesFirst)&^(low+passesLast)&^word&highBits)>>2)
		seen |= word
	}
	for ; n < len(text); n++ {
		dst[n], seen = k.mapByte(text[n]), seen|uint64(text[n])
	}
	return seen&highBits == 0
}

func (k *casing) mapByte(c byte) byte { return c ^ byte(vector.Bit(c-k.from < 26))<<5 }

// mapOthers maps the other characters of well-formed text in place. It gives up at one that is special or changes its size.
func (k *casing) mapOthers(text []byte) bool {
	var starts [256]uint8
	for ; len(text) > 0; text = text[min(len(text), len(starts)-1):] {
		n := uint8(0)
		for at, c := range text[:min(len(text), len(starts)-1)] {
			starts[n] = uint8(at)
			n += uint8(vector.Bit(c >= 0xC0))
		}
		for _, at := range starts[:n] {
			// Sizes of two and three bytes alternate as they please, so they share a path without a branch.
			character := text[at:]
			isLong := vector.Bit(character[0] >= 0xE0)
			r, size := rune(character[0]&0x1F)<<6|rune(character[1]&0x3F), 2+isLong
			r = r<<(6*isLong&7) | rune(character[size-1]&0x3F)
			if character[0] >= 0xF0 {
				if r, _ = utf8.DecodeRune(character); r == utf8.RuneError || k.simple.of(r).size != 4 {
					return false
				}
				copy(character, k.simple.of(r).bytes[:])
				continue
			}
			mapped := k.simple.of(r)
			if int(mapped.size) != size {
				return false
			}
			character[0], character[1], character[size-1] = mapped.bytes[0], mapped.bytes[1], mapped.bytes[size-1]
		}
	}
	return true
}

func (k *casing) append(dst, text []byte) []byte {
	const mostGrowth = 3 // An invalid byte becomes a replacement character.
	dst = slices.Grow(dst, mostGrowth*len(text)+utf8.UTFMax)
	out, n := dst[len(dst):cap(dst)], 0
	for at := 0; at < len(text); {
		if c := text[at]; c < utf8.RuneSelf {
			out[n] = k.mapByte(c)
			at, n = at+1, n+1
			continue
		}
		r, size := utf8.DecodeRune(text[at:])
		mapped := k.simple.of(r)
		if mapped.size == 0 {
			dst, _, _ = transform.Append(k.full, dst, text)
			return dst
		}
		*(*[utf8.UTFMax]byte)(out[n:]) = mapped.bytes
		at, n = at+size, n+int(mapped.size)
	}
	return dst[:len(dst)+n]
}

func initcap() kit.Impl {
	lower, title := newLower(), &casing{'a', titleTable, cases.Title(language.Und)}
	var lowered []byte
	return kit.Text1(func(dst, text []byte) []byte {
		for word := range bytes.SplitAfterSeq(text, []byte{' '}) {
			_, size := utf8.DecodeRune(word)
			// Lowering the whole word lets a final sigma see the letter before it.
			first := len(lower.append(lowered[:0], word[:size]))
			lowered = lower.append(lowered[:0], word)
			dst = append(title.append(dst, word[:size]), lowered[first:]...)
		}
		return dst
	})
}
