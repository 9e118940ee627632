package text

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/transform"

	"github.com/gleed/gleed/internal/builtin/kit"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/types"
	"github.com/gleed/gleed/internal/vector"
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
	simple func(rune) rune
	// special marks the characters whose mapping is longer than one character or depends on their neighbours.
	special func(rune) bool
	full    cases.Caser
}

func newUpper() *casing {
	return &casing{'a', unicode.ToUpper, expandsInUpperCase, cases.Upper(language.Und)}
}

func newLower() *casing {
	return &casing{'A', unicode.ToLower, func(r rune) bool { return r == 'İ' || r == 'Σ' }, cases.Lower(language.Und)}
}

func expandsInUpperCase(r rune) bool {
	switch r {
	case 'ß', 'ŉ', 'ǰ', '\u0390', '\u03b0', 'և':
		return true
	}
	return r >= 0x1e96 && r <= 0x1e9a || r >= 0x1f50 && r <= 0x1ffc || r >= 0xfb00 && r <= 0xfb17
}

func (k *casing) impl() kit.Impl {
	byRow := kit.Text1(k.append)
	return kit.Kernel(expr.MaskNulls, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		v := args[0]
		text := allText(v)
		out, data := textResult(c, len(text))
		if k.mapASCII(data, text) < len(text) {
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

// mapASCII maps text into dst, eight bytes at a time, up to its first other character. It returns how far it got.
func (k *casing) mapASCII(dst, text []byte) (n int) {
	reachesFirst, passesLast := uint64(0x80-k.from)*lowBits, uint64(0x80-k.from-26)*lowBits
	dst = dst[:len(text)]
	for ; n+8 <= len(text); n += 8 {
		word := binary.LittleEndian.Uint64(text[n : n+8])
		if word&highBits != 0 {
			break
		}
		binary.LittleEndian.PutUint64(dst[n:n+8], word^((word+reachesFirst)&^(word+passesLast)&highBits)>>2)
	}
	for ; n < len(text) && text[n] < utf8.RuneSelf; n++ {
		dst[n] = text[n] ^ byte(vector.Bit(text[n]-k.from < 26))<<5
	}
	return n
}

func (k *casing) append(dst, text []byte) []byte {
	start := len(dst)
	for rest := text; ; {
		dst = slices.Grow(dst, len(rest))
		n := k.mapASCII(dst[len(dst):cap(dst)], rest)
		if dst, rest = dst[:len(dst)+n], rest[n:]; len(rest) == 0 {
			return dst
		}
		r, size := utf8.DecodeRune(rest)
		if k.special(r) {
			dst, _, _ = transform.Append(k.full, dst[:start], text)
			return dst
		}
		dst, rest = utf8.AppendRune(dst, k.simple(r)), rest[size:]
	}
}

func initcap() kit.Impl {
	lower, title := newLower(), &casing{'a', unicode.ToTitle, expandsInUpperCase, cases.Title(language.Und)}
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
