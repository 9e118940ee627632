package text

import (
	"slices"
	"unicode/utf8"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var characterEntries = []kit.Entry{
	{
		Usage: "ascii(str)", Doc: "The code point of the first character, or 0.", Params: oneString, Result: types.Int,
		Impl: kit.Map1(func(s string) int32 {
			r, size := utf8.DecodeRuneInString(s)
			return r * int32(min(size, 1))
		}),
	},
	{
		Usage: "chr(n)", Aliases: []string{"char"}, Doc: "The character whose code is n modulo 256, or nothing if n is negative.",
		Params: kit.Params{kit.Long}, Result: types.String,
		Impl: kit.Text1(func(dst []byte, n int64) []byte {
			if n < 0 {
				return dst
			}
			return utf8.AppendRune(dst, rune(byte(n)))
		}),
	},
	{
		Usage: "soundex(str)", Doc: "The four-character code of how an English name sounds.", Params: oneString,
		Result: types.String, Impl: kit.Text1(soundex),
	},
	{
		Usage:  "levenshtein(a, b[, threshold])",
		Doc:    "The fewest insertions, deletions and substitutions that turn a into b, or -1 if that is above the threshold.",
		Params: kit.Params{kit.String, kit.String, kit.Int}, Optional: 1,
		Bind: func(_ expr.Binder, args []expr.Expr) (expr.Expr, error) {
			return kit.Call("levenshtein", types.Int, kit.PerWorker(func() kit.Impl {
				e := new(editDistance)
				if len(args) == 2 {
					return kit.Map2(e.between)
				}
				return kit.Map3(e.within)
			}), args...), nil
		},
	},
	{
		Usage: "luhn_check(str)", Doc: "Whether a string of digits, such as a card number, has a correct Luhn check digit.",
		Params: oneString, Result: types.Boolean, Impl: kit.Map1(luhnCheck),
	},
}

// soundexCodes has the digit of each letter: 0 for a vowel, which separates equal digits, and - for one that does not.
const soundexCodes = "0123012-02245501262301-202"

func soundex(dst, s []byte) []byte {
	letter := func(c byte) byte { return (c | 0x20) - 'a' }
	if len(s) == 0 || letter(s[0]) >= 26 {
		return append(dst, s...)
	}
	end, last := len(dst)+4, soundexCodes[letter(s[0])]
	dst = append(dst, 'A'+letter(s[0]))
	for _, c := range s[1:] {
		code := byte('0')
		if letter(c) < 26 {
			code = soundexCodes[letter(c)]
		}
		if code > '0' && code != last {
			dst = append(dst, code)
		}
		if code != '-' {
			last = code
		}
	}
	return append(dst, "000"...)[:end]
}

// editDistance holds the buffers of the Levenshtein distance.
type editDistance struct {
	target []rune
	costs  []int32
}

func (e *editDistance) between(a, b string) int32 {
	e.target, e.costs = e.target[:0], e.costs[:0]
	for _, r := range b {
		e.target, e.costs = append(e.target, r), append(e.costs, int32(len(e.costs)+1))
	}
	distance, done := int32(len(e.target)), int32(0)
	for _, r := range a {
		diagonal := done
		done++
		distance = done
		for i, above := range e.costs {
			distance = min(distance+1, above+1, diagonal+int32(vector.Bit(r != e.target[i])))
			e.costs[i], diagonal = distance, above
		}
	}
	return distance
}

func (e *editDistance) within(a, b string, threshold int32) int32 {
	if distance := e.between(a, b); distance <= threshold {
		return distance
	}
	return -1
}

func luhnCheck(s []byte) bool {
	sum := 0
	for i, c := range slices.Backward(s) {
		if c-'0' > 9 {
			return false
		}
		digit := int(c-'0') << ((len(s) - 1 - i) % 2)
		sum += digit/10 + digit%10
	}
	return len(s) > 0 && sum%10 == 0
}
