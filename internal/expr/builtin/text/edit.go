package text

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var editEntries = []kit.Entry{
	padEntry("lpad", "start", true),
	padEntry("rpad", "end", false),
	{
		Usage: "repeat(str, n)", Doc: "The string n times over.", Params: kit.Params{kit.String, kit.Int}, Result: types.String,
		Impl: kit.Text2(func(dst, s []byte, n int32) []byte { return appendRepeated(dst, s, int(n)) }).Growing(repeatedSize),
	},
	{
		Usage: "space(n)", Doc: "A string of n spaces.", Params: kit.Params{kit.Int}, Result: types.String,
		Impl: kit.Text1(func(dst []byte, n int32) []byte { return appendRepeated(dst, space, int(n)) }).Growing(spacesSize),
	},
	{
		Usage: "reverse(x)", Doc: "The characters of a string, or the elements of an array, in reverse order.",
		Params: kit.Params{kit.OneOf(kit.String, kit.Array)},
		Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
			if isArray(args[0]) {
				return b.Call("array_reverse", args...)
			}
			return kit.Call("reverse", types.String, kit.Text1(reverse), args...), nil
		},
	},
	{
		Usage: "replace(str, search[, replacement])", Doc: "Replaces each occurrence of search, or removes it.",
		Params: threeStrings, Defaults: []*expr.Literal{expr.String("")}, Result: types.String,
		Impl: kit.Text3(replace).Growing(replacedSize),
	},
	{
		Usage: "translate(str, from, to)", Doc: "Replaces each character of from by the one at its place in to, or removes it if there is none.",
		Params: threeStrings, Result: types.String, Impl: kit.PerWorker(func() kit.Impl { return kit.Text3(new(translation).apply) }),
	},
	{
		Usage: "overlay(str, replacement, pos[, len])", Doc: "Replaces len characters from pos; by default, as many as the replacement has.",
		Params:   kit.Params{kit.StringOrBinary, kit.StringOrBinary, kit.Int, kit.Int},
		Defaults: []*expr.Literal{expr.Int(-1)}, Bind: bindOverlay,
	},
	{
		Usage:    "mask(str[, upper, lower, digit, other])",
		Doc:      "Replaces each capital by X, each small letter by x and each digit by n, or by the given characters. Null keeps a class.",
		Params:   kit.Params{kit.String, kit.String, kit.String, kit.String, kit.String},
		Defaults: []*expr.Literal{expr.String("X"), expr.String("x"), expr.String("n"), expr.Null(types.String)}, Bind: bindMask,
		Keywords: []string{"str", "upperChar", "lowerChar", "digitChar", "otherChar"},
	},
	{
		Usage: "quote(str)", Doc: "The string in single quotes, with a backslash before each one in it.", Params: oneString, Result: types.String,
		Impl: kit.Text1(func(dst, s []byte) []byte {
			return append(replace(append(dst, '\''), s, []byte(`'`), []byte(`\'`)), '\'')
		}),
	},
}

var space = []byte{' '}

func spacesSize(args []*vector.Vector, row int) int64 { return int64(intAt(args[0], row)) }

func repeatedSize(args []*vector.Vector, row int) int64 {
	return int64(len(args[0].Bytes(row))) * int64(intAt(args[1], row))
}

func paddedSize(args []*vector.Vector, row int) int64 {
	if len(args[2].Bytes(row)) == 0 {
		return 0
	}
	return int64(intAt(args[1], row))
}

// replacedSize does not search where the result can only be a few times the text.
func replacedSize(args []*vector.Vector, row int) int64 {
	search, replacement := args[1].Bytes(row), args[2].Bytes(row)
	if len(search) == 0 || len(replacement) <= 8*len(search) {
		return 0
	}
	return int64(bytes.Count(args[0].Bytes(row), search)) * int64(len(replacement))
}

func appendRepeated(dst, s []byte, n int) []byte {
	if n <= 0 || len(s) == 0 {
		return dst
	}
	start, end := len(dst), int(kit.Offset(len(dst)+n*len(s)))
	for dst = append(slices.Grow(dst, end-start), s...); len(dst) < end; {
		dst = append(dst, dst[start:start+min(len(dst)-start, end-len(dst))]...)
	}
	return dst
}

func padEntry(name, where string, left bool) kit.Entry {
	bind := func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		if len(args) == 2 {
			if args = append(args, expr.String(" ")); args[0].Type().Kind == types.KindBinary {
				args[2] = expr.NewLiteral(vector.OfStrings("\x00").As(types.Binary))
			}
		}
		texts, err := alike(b, []expr.Expr{args[0], args[2]})
		if err != nil {
			return nil, err
		}
		u := unitOfType(texts[0].Type())
		impl := kit.Text3(func(dst, s []byte, size int32, padding []byte) []byte { return u.pad(dst, s, int(size), padding, left) })
		return kit.Call(name, texts[0].Type(), impl.Growing(paddedSize), texts[0], args[1], texts[1]), nil
	}
	return kit.Entry{
		Usage: name + "(str, len[, pad])", Doc: "Cuts to len characters, or fills the " + where + " up to that many with spaces or pad.",
		Params: kit.Params{kit.StringOrBinary, kit.Int, kit.StringOrBinary}, Optional: 1, Bind: bind,
		Display: func(name string, args []string) string { return kit.CallName(name, append(slices.Clip(args), " ")[:3]) },
	}
}

func (u unit) pad(dst, s []byte, size int, padding []byte, left bool) []byte {
	missing, each := size-u.count(s), u.count(padding)
	if missing <= 0 || each == 0 {
		return append(dst, s[:u.offset(s, size)]...)
	}
	if !left {
		dst, s = append(dst, s...), nil
	}
	dst = append(appendRepeated(dst, padding, missing/each), padding[:u.offset(padding, missing%each)]...)
	return append(dst, s...)
}

func reverse(dst, s []byte) []byte {
	for len(s) > 0 {
		_, size := utf8.DecodeLastRune(s)
		dst, s = append(dst, s[len(s)-size:]...), s[:len(s)-size]
	}
	return dst
}

func replace(dst, s, search, replacement []byte) []byte {
	for {
		at := bytes.Index(s, search)
		if at < 0 || len(search) == 0 {
			return append(dst, s...)
		}
		dst, s = append(append(dst, s[:at]...), replacement...), s[at+len(search):]
		kit.Offset(len(dst))
	}
}

// translation remembers the mapping of the last from and to. A character that maps to 0 is removed.
type translation struct {
	from, to string
	ascii    [utf8.RuneSelf]rune
	others   map[rune]rune
}

func (t *translation) apply(dst []byte, s string, from, to []byte) []byte {
	if t.others == nil || t.from != string(from) || t.to != string(to) {
		t.learn(string(from), string(to))
	}
	for _, r := range s {
		mapped := r
		if r < utf8.RuneSelf {
			mapped = t.ascii[r]
		} else if other, ok := t.others[r]; ok {
			mapped = other
		}
		if mapped != 0 || r == 0 {
			dst = utf8.AppendRune(dst, mapped)
		}
	}
	return dst
}

func (t *translation) learn(from, to string) {
	t.from, t.to, t.others = from, to, map[rune]rune{}
	targets := append([]rune(to), make([]rune, len(from))...)
	for i, r := range slices.Backward([]rune(from)) {
		t.others[r] = targets[i]
	}
	for r := range rune(utf8.RuneSelf) {
		if mapped, ok := t.others[r]; ok {
			t.ascii[r] = mapped
		} else {
			t.ascii[r] = r
		}
	}
}

func bindOverlay(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	t := args[0].Type()
	if !t.Equal(args[1].Type()) {
		return nil, kit.Mismatch(b, "it cannot mix %s", kit.TypeNames(args[:2]))
	}
	impl := kit.TextRows(func(_ *expr.Context, args []*vector.Vector) func([]byte, int) ([]byte, bool) {
		u, positions, lengths := unitOfType(t), vector.Read[int32](args[2]), vector.Read[int32](args[3])
		return func(dst []byte, row int) ([]byte, bool) {
			s, replacement, pos, n := args[0].Bytes(row), args[1].Bytes(row), int(positions.At(row)), int(lengths.At(row))
			if n < 0 {
				n = u.count(replacement)
			}
			resume, _ := u.substring(s, pos+n, 0)
			return append(append(append(dst, s[:u.offset(s, pos-1)]...), replacement...), s[resume:]...), true
		}
	}, nil)
	return kit.Call("overlay", t, impl, args...), nil
}

func bindMask(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	var masks [4]string
	for i := range masks {
		value, err := kit.Constant(b, args, i+1)
		if err != nil {
			return nil, err
		}
		if value.IsNull(0) {
			args[i+1] = expr.String("") // A null argument would make the result null.
		} else if masks[i] = value.Str(0); utf8.RuneCountInString(masks[i]) != 1 {
			return nil, kit.Mismatch(b, "argument %d must be one character", i+2)
		}
	}
	return kit.Call("mask", types.String, kit.Text1(func(dst []byte, s string) []byte {
		for _, r := range s {
			if mask := masks[maskClass(r)]; mask != "" {
				dst = append(dst, mask...)
			} else {
				dst = utf8.AppendRune(dst, r)
			}
		}
		return dst
	}), args...), nil
}

func maskClass(r rune) int {
	switch {
	case unicode.IsUpper(r):
		return 0
	case unicode.IsLower(r):
		return 1
	case unicode.IsDigit(r):
		return 2
	}
	return 3
}
