package text

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var sliceEntries = []kit.Entry{
	sides{true, true}.entry("trim", "BOTH", "both ends"),
	sides{left: true}.entry("ltrim", "LEADING", "the start"),
	sides{right: true}.entry("rtrim", "TRAILING", "the end"),
	{
		Usage: "btrim(str[, chars])", Doc: "trim, with the characters to remove last.", Params: kit.Params{kit.Any, kit.Any}, Optional: 1,
		Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
			slices.Reverse(args)
			return b.Call("trim", args...)
		},
	},
	{
		Usage: "substring(str, pos[, len])", Aliases: []string{"substr"},
		Doc:    "Up to len characters from pos, which counts from 1, or from the end if it is negative. Of binary, bytes.",
		Params: kit.Params{kit.StringOrBinary, kit.Int, kit.Int}, Defaults: []*expr.Literal{expr.Int(math.MaxInt32)},
		Bind: sameAsFirst("substring", cutting(func(args []*vector.Vector) cut {
			u, positions, lengths := unitOf(args[0]), vector.Read[int32](args[1]), vector.Read[int32](args[2])
			return func(s []byte, row int) (int, int) {
				return u.substring(s, int(positions.At(row)), int(lengths.At(row)))
			}
		})),
	},
	{
		Usage: "left(str, len)", Doc: "The first len characters.", Params: kit.Params{kit.StringOrBinary, kit.Int},
		Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
			return b.Call("substring", args[0], expr.Int(1), args[1])
		},
	},
	{
		Usage: "right(str, len)", Doc: "The last len characters.", Params: kit.Params{kit.String, kit.Int}, Result: types.String,
		Impl: cutting(func(args []*vector.Vector) cut {
			u, lengths := unitOf(args[0]), vector.Read[int32](args[1])
			return func(s []byte, row int) (int, int) { return u.offset(s, u.count(s)-int(lengths.At(row))), len(s) }
		}),
	},
	{
		Usage:  "substring_index(str, delim, count)",
		Doc:    "What precedes the count-th delim or, for a negative count, what follows that one from the end.",
		Params: kit.Params{kit.String, kit.String, kit.Int}, Result: types.String, Impl: kit.Text3(substringIndex),
	},
	{
		Usage: "split_part(str, delim, n)", Doc: "The n-th part between delimiters, from the end if n is negative, or an empty string.",
		Params: kit.Params{kit.String, kit.String, kit.Int},
		Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
			n, _ := kit.ConstantInt(b, args[2])
			zero := kit.Fail("INVALID_INDEX_OF_ZERO", "split_part counts parts from 1 or -1, not %[3]s")
			return kit.Call("split_part", types.String, kit.TryText3(splitPart, zero.If(n == 0)), args...), nil
		},
	},
}

// cut returns the part of a row's text that is kept.
type cut func(s []byte, row int) (start, end int)

// cutting returns the kernel that keeps a part of its first argument. The cut also sees the values under nulls.
func cutting(open func(args []*vector.Vector) cut) kit.Impl {
	return kit.Kernel(expr.MaskNulls, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		v, keep := c.Arena.Flatten(args[0]), open(args)
		out, data := textResult(c, kit.TextSize(v))
		size := 0
		for i := range c.Rows {
			base := int(v.Offsets[i])
			start, end := keep(v.Data[base:v.Offsets[i+1]], i)
			size = place(data, size, v.Data, base+start, base+end)
			out.Offsets[i+1] = int32(size)
		}
		out.Data = data[:size]
		return out, nil
	})
}

func (u unit) substring(s []byte, pos, length int) (start, end int) {
	first := max(pos-1, 0)
	if pos < 0 {
		first = u.count(s) + pos
	}
	start = u.offset(s, first)
	if length += min(first, 0); length >= len(s) {
		return start, len(s)
	}
	return start, start + u.offset(s[start:], length)
}

// sides says which ends of a string are trimmed.
type sides struct{ left, right bool }

func (d sides) entry(name, keyword, where string) kit.Entry {
	return kit.Entry{
		Usage: name + "([chars, ]str)", Doc: "Removes spaces, or any of the given characters, from " + where + ".",
		Params: twoStrings, Optional: 1,
		Display: func(_ string, args []string) string {
			if len(args) == 2 {
				return "TRIM(" + keyword + " " + args[0] + " FROM " + args[1] + ")"
			}
			return kit.CallName(name, args)
		},
		Bind: func(_ expr.Binder, args []expr.Expr) (expr.Expr, error) {
			if len(args) == 1 {
				return kit.Call(name, types.String, kit.Kernel(expr.MaskNulls, d.trimSpaces), args...), nil
			}
			return kit.Call(name, types.String, kit.Text2(d.trim), args...), nil
		},
	}
}

func (d sides) trim(dst []byte, chars, s string) []byte {
	if d.left {
		s = strings.TrimLeft(s, chars)
	}
	if d.right {
		s = strings.TrimRight(s, chars)
	}
	return append(dst, s...)
}

func (d sides) trimSpaces(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	text, offsets := args[0].Data, args[0].Offsets
	out, data := textResult(c, kit.TextSize(args[0]))
	size, ends := 0, out.Offsets[1:]
	left, right := vector.Bit(d.left), vector.Bit(d.right)
	for i := range ends {
		start, end := int(offsets[i]), int(offsets[i+1])
		if end-start >= 4 {
			// Padding of a space or two comes and goes unpredictably, so it is dropped without a branch.
			start += left & vector.Bit(text[start] == ' ')
			start += left & vector.Bit(text[start] == ' ')
			end -= right & vector.Bit(text[end-1] == ' ')
			end -= right & vector.Bit(text[end-1] == ' ')
		}
		for d.left && start < end && text[start] == ' ' {
			start++
		}
		for d.right && start < end && text[end-1] == ' ' {
			end--
		}
		size = place(data, size, text, start, end)
		ends[i] = int32(size)
	}
	out.Data = data[:size]
	return out, nil
}

// substringIndex counts delimiters that overlap, as Spark does.
func substringIndex(dst, s, delimiter []byte, count int32) []byte {
	if count == 0 || len(delimiter) == 0 {
		return dst
	}
	if count > 0 {
		at := -1
		for ; count > 0; count-- {
			next := bytes.Index(s[at+1:], delimiter)
			if at += 1 + next; next < 0 {
				return append(dst, s...)
			}
		}
		return append(dst, s[:at]...)
	}
	end := len(s) + 1
	for ; count < 0; count++ {
		at := bytes.LastIndex(s[:end-1], delimiter)
		if end = at + len(delimiter); at < 0 {
			return append(dst, s...)
		}
	}
	return append(dst, s[end:]...)
}

func splitPart(dst []byte, s, delimiter string, n int32) ([]byte, bool) {
	if delimiter == "" && (n == 1 || n == -1) {
		return append(dst, s...), true
	}
	if n == 0 || delimiter == "" {
		return dst, n != 0
	}
	skip := int(n) - 1
	if n < 0 {
		skip = strings.Count(s, delimiter) + 1 + int(n)
	}
	for more := true; more && skip >= 0; skip-- {
		var part string
		if part, s, more = strings.Cut(s, delimiter); skip == 0 {
			return append(dst, part...), true
		}
	}
	return dst, true
}
