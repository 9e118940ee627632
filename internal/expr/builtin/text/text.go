// Package text holds the string and regular expression functions.
package text

import (
	"encoding/binary"
	"unicode/utf8"

	"github.com/gleed/gleed/internal/base/simd"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

// Functions returns the family's registry entries.
func Functions() []*expr.Function {
	return kit.Functions(caseEntries, sliceEntries, concatEntries, searchEntries, editEntries, likeEntries, regexpEntries,
		characterEntries, encodingEntries, formatEntries, pictureEntries, urlEntries)
}

var (
	oneString    = kit.Params{kit.String}
	twoStrings   = kit.Params{kit.String, kit.String}
	threeStrings = kit.Params{kit.String, kit.String, kit.String}
	stringArray  = types.Array(types.String)
)

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// allText returns the bytes of all the rows of a flat vector.
func allText(v *vector.Vector) []byte { return v.Data[v.Offsets[0]:v.Offsets[v.Len]] }

func isASCII(text []byte) bool {
	var seen uint64
	for ; len(text) >= 32; text = text[32:] {
		word := binary.LittleEndian.Uint64
		if (word(text)|word(text[8:])|word(text[16:])|word(text[24:]))&highBits != 0 {
			return false
		}
	}
	for _, c := range text {
		seen |= uint64(c)
	}
	return seen < utf8.RuneSelf
}

// place copies src[start:end] to dst[at:], and returns where it ends. It may overwrite simd.ShortMove bytes beyond.
func place(dst []byte, at int, src []byte, start, end int) int {
	if end-start <= simd.ShortMove && start+simd.ShortMove <= len(src) {
		simd.Move(dst[at:], src[start:])
	} else {
		copy(dst[at:], src[start:end])
	}
	return at + end - start
}

// textResult returns a vector for the kernel's result, and a buffer for size bytes with the slack that place needs.
func textResult(c *expr.Context, size int) (*vector.Vector, []byte) {
	out := c.Result()
	out.Reserve(size + simd.ShortMove)
	return out, out.Data[:size+simd.ShortMove]
}

// sameAsFirst binds a function whose result has its first argument's type.
func sameAsFirst(name string, impl kit.Impl) kit.Bind {
	return func(_ expr.Binder, args []expr.Expr) (expr.Expr, error) {
		return kit.Call(name, args[0].Type(), impl, args...), nil
	}
}

// alike casts the arguments to string, unless all are binary.
func alike(b expr.Binder, args []expr.Expr) ([]expr.Expr, error) {
	for _, arg := range args {
		if arg.Type().Kind != types.KindBinary {
			return kit.Convert(b, args, kit.String)
		}
	}
	return args, nil
}
