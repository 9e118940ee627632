package text

import (
	"bytes"
	"strings"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/regex"
)

var searchEntries = []kit.Entry{
	{
		Usage: "length(str)", Aliases: []string{"len", "char_length", "character_length"},
		Doc: "The characters in a string, or the bytes in binary.", Params: kit.Params{kit.StringOrBinary},
		Result: types.Int, Impl: kit.Kernel(expr.MaskNulls, length),
	},
	{
		Usage: "octet_length(str)", Doc: "The bytes in a string or binary.", Params: kit.Params{kit.StringOrBinary},
		Result: types.Int, Impl: kit.Map1(func(s []byte) int32 { return int32(len(s)) }),
	},
	{
		Usage: "bit_length(str)", Doc: "The bits in a string or binary.", Params: kit.Params{kit.StringOrBinary},
		Result: types.Int, Impl: kit.Map1(func(s []byte) int32 { return int32(8 * len(s)) }),
	},
	predicate("contains", "Whether part occurs in str.", containsImpl),
	predicate("startswith", "Whether str begins with part.", kit.Map2(strings.HasPrefix)),
	predicate("endswith", "Whether str ends with part.", kit.Map2(strings.HasSuffix)),
	{
		Usage: "instr(str, part)", Doc: "The position of part in str, from 1, or 0 if it does not occur.", Params: twoStrings,
		Result: types.Int, Impl: kit.Map2(func(s, part []byte) int32 { return locate(part, s, 1) }),
	},
	{
		Usage: "locate(part, str[, pos])", Aliases: []string{"position"},
		Doc:    "The first position of part in str from pos on, counting from 1, or 0 if there is none.",
		Params: kit.Params{kit.String, kit.String, kit.Int}, Defaults: []*expr.Literal{expr.Int(1)}, Bind: bindLocate,
	},
	{
		Usage: "find_in_set(item, list)", Doc: "The position of item in a comma-separated list, from 1, or 0.", Params: twoStrings,
		Result: types.Int, Impl: kit.Map2(findInSet),
	},
}

func length(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	v, out := args[0], c.Result()
	lengths := vector.Values[int32](out)
	u := unitOf(v)
	if u == octets {
		for i := range lengths {
			lengths[i] = v.Offsets[i+1] - v.Offsets[i]
		}
		return out, nil
	}
	for i := range lengths {
		lengths[i] = int32(u.count(v.Bytes(i)))
	}
	return out, nil
}

func predicate(name, doc string, impl kit.Impl) kit.Entry {
	return kit.Entry{
		Usage: name + "(str, part)", Doc: doc, Params: kit.Params{kit.StringOrBinary, kit.StringOrBinary},
		Result: types.Boolean, Impl: impl,
	}
}

var (
	containsByRow = kit.Map2(bytes.Contains)
	containsImpl  = kit.Kernel(expr.MaskNulls, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		if !args[1].IsConstant() || len(args[1].Bytes(0)) == 0 {
			return containsByRow.Kernel(c, args)
		}
		out := c.Result()
		markContaining(vector.Values[bool](out), args[0], args[1].Bytes(0))
		return out, nil
	})
)

// markContaining searches all the rows of a flat vector as one text, for a needle that is not empty.
func markContaining(marks []bool, v *vector.Vector, needle []byte) {
	text, ends := v.Data[:v.Offsets[v.Len]], v.Offsets[1:]
	for at, row := int(v.Offsets[0]), 0; ; {
		skipped := regex.Index(text[at:], needle)
		if skipped < 0 {
			return
		}
		for at += skipped; int(ends[row]) <= at; {
			row++
		}
		marks[row], at = at+len(needle) <= int(ends[row]), int(ends[row])
	}
}

func bindLocate(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	if _, isConstant := kit.ConstantInt(b, args[2]); isConstant {
		return kit.Call("locate", types.Int, kit.Map3(locate), args...), nil
	}
	// A null position gives 0, whatever the strings.
	return kit.Let(args[2], func(pos expr.Expr) (expr.Expr, error) {
		missing, err := b.Call("isnull", pos)
		if err != nil {
			return nil, err
		}
		return expr.NewCase(missing, expr.Int(0), kit.Call("locate", types.Int, kit.Map3(locate), args[0], args[1], pos)), nil
	})
}

func locate(part, s []byte, pos int32) int32 {
	if pos < 1 || len(part) == 0 {
		return int32(vector.Bit(pos >= 1))
	}
	s = s[characters.offset(s, int(pos)-1):]
	at := bytes.Index(s, part)
	if at < 0 {
		return 0
	}
	return pos + int32(characters.count(s[:at]))
}

func findInSet(item, list string) int32 {
	n := int32(0)
	for candidate := range strings.SplitSeq(list, ",") {
		if n++; candidate == item {
			return n
		}
	}
	return 0
}
