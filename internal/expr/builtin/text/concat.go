package text

import (
	"slices"

	"github.com/gleed/gleed/internal/base/simd"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var concatEntries = []kit.Entry{
	{
		Usage: "concat(a, ...)", Doc: "Joins strings, binary values or arrays, as a || b does. It is null if any is.",
		Params: kit.Params{kit.Any}, Optional: 1, Variadic: true, Bind: bindConcat,
	},
	{
		Usage: "concat_ws(sep, a, ...)", Doc: "Joins strings, and the elements of arrays, with sep between them. It passes over nulls.",
		Params: kit.Params{kit.String, kit.OneOf(kit.String, kit.Of(stringArray))}, Optional: 1, Variadic: true,
		Result: types.String, Impl: kit.Kernel(expr.OwnNulls, concatWithSeparator),
	},
	{
		Usage: "elt(n, a, ...)", Doc: "The n-th of the values, from 1. In ANSI mode there must be one.",
		Params: kit.Params{kit.Int, kit.Any}, Variadic: true, Bind: bindElt,
	},
}

func isArray(e expr.Expr) bool { return e.Type().Kind == types.KindArray }

func bindConcat(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	switch {
	case len(args) == 0:
		return expr.String(""), nil
	case slices.ContainsFunc(args, isArray):
		return b.Call("array_concat", args...)
	}
	args, err := alike(b, args)
	if err != nil {
		return nil, err
	}
	return kit.Call("concat", args[0].Type(), kit.Kernel(expr.MaskNulls, concat), args...), nil
}

func concat(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	type part struct {
		data    []byte
		offsets []int32
		rowMask int // 0 for a constant
	}
	parts, total := make([]part, len(args)), 0
	for i, v := range args {
		if parts[i], total = (part{v.Data, v.Offsets, -1}), total+kit.TextSize(v); v.IsConstant() {
			padded := c.Arena.New(types.Binary, 0)
			padded.AppendBytes(v.Bytes(0))
			padded.Data = append(padded.Data, make([]byte, simd.ShortMove)...)
			parts[i] = part{padded.Data, padded.Offsets, 0}
		}
	}
	out, data := textResult(c, total)
	size, ends := 0, out.Offsets[1:]
	for i := range ends {
		for k := range parts {
			p := &parts[k]
			size = place(data, size, p.data, int(p.offsets[i&p.rowMask]), int(p.offsets[i&p.rowMask+1]))
		}
		ends[i] = int32(size)
	}
	out.Data = data[:size]
	return out, nil
}

func concatWithSeparator(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	out := c.Builder()
	for row := range c.Rows {
		if args[0].IsNull(row) {
			out.AppendNull()
			continue
		}
		var separator []byte
		for _, v := range args[1:] {
			start, end := row, row+1
			if v.Children != nil && !v.IsNull(row) {
				start, end = v.Span(row)
				v = v.Children[0]
			}
			for i := start; i < end; i++ {
				if !v.IsNull(i) {
					out.Data = append(append(out.Data, separator...), v.Bytes(i)...)
					out.CheckOffset(len(out.Data))
					separator = args[0].Bytes(row)
				}
			}
		}
		out.EndString()
	}
	return out, nil
}

func bindElt(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	values, err := alike(b, args[1:])
	if err != nil {
		return nil, err
	}
	fail := kit.Fail("INVALID_ARRAY_INDEX", "elt has no value number %s").If(b.Env().ANSI)
	impl := kit.Kernel(expr.OwnNulls, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		out, indexes := c.Builder(), vector.Read[int32](args[0])
		for row := range c.Rows {
			switch n, null := int(indexes.At(row)), args[0].IsNull(row); {
			case !null && n >= 1 && n < len(args):
				out.AppendRow(args[n], row)
			case !null && fail != nil:
				return nil, fail(args, row)
			default:
				out.AppendNull()
			}
		}
		return out, nil
	})
	return kit.Call("elt", values[0].Type(), impl.Failing(fail != nil), append(args[:1:1], values...)...), nil
}
