package collections

import (
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/coerce"
)

var buildEntries = []kit.Entry{
	{
		Usage: "array(value, ...)", Doc: "An array of the values, in their common type.",
		Params: anyValues, Optional: 1, Variadic: true, Bind: bindArray,
	},
	{Name: "array_concat", Params: kit.Params{kit.Typed(kit.Array)}, Variadic: true, Bind: unified(coerce.Common, returning(sameType, masked(concatenate)))},
}

func bindArray(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	args, err := kit.Unify(b, coerce.Common, args)
	if err != nil {
		return nil, err
	}
	element := types.Void
	if len(args) > 0 {
		element = args[0].Type()
	}
	return kit.Call("array", types.Array(element), kit.Kernel(expr.OwnNulls, interleave), args...), nil
}

// interleave makes a list for each row, of the arguments' values.
func interleave(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	values := newPool(c.Arena, c.Type.Elem(), args...)
	return gather(c, values.values, c.Rows*len(args), func(picked []int32, row int) []int32 {
		for part := range args {
			picked = append(picked, values.at(part, row))
		}
		return picked
	}), nil
}

func concatenate(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	p := newListPool(c, args...)
	return gather(c, p.values, p.size, func(picked []int32, row int) []int32 {
		for list := range args {
			start, end := p.span(list, row)
			picked = appendRange(picked, start, end)
		}
		return picked
	}), nil
}
