// Package collections holds the array, map and struct functions, and the generators.
//
// Most kernels work out which elements each row keeps, as row numbers in a child vector, and then gather them at once.
package collections

import (
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

// Functions returns the family's registry entries.
func Functions() []*expr.Function {
	higherOrder := kit.Functions(lambdaEntries)
	for _, f := range higherOrder {
		f.Lambdas = true
	}
	return append(higherOrder, kit.Functions(accessEntries, structEntries, buildEntries, arrayEntries, setEntries, sequenceEntries,
		orderEntries, mapEntries, splitEntries, generatorEntries)...)
}

var (
	anyValues  = kit.Params{kit.Any}
	oneArray   = kit.Params{kit.Array}
	oneMap     = kit.Params{kit.Map}
	arrayOrMap = kit.OneOf(kit.Array, kit.Map)
	index      = kit.Typed(kit.Where("INT", func(t types.Type) bool { return t.IsIntegral() && t.Kind != types.KindLong }, types.Int))
	// orderableArray is an array whose elements can be compared.
	orderableArray = arrayOf("an array of values that can be ordered", types.Type.Orderable)
)

// arrayOf takes the arrays whose element type passes the test.
func arrayOf(wants string, test func(element types.Type) bool) kit.Param {
	return kit.Where(wants, func(t types.Type) bool { return t.Kind == types.KindArray && test(t.Elem()) }, types.Array(types.Void))
}

// masked is the Impl of a kernel whose result is null where an argument is.
func masked(kernel expr.Kernel) kit.Impl { return kit.Kernel(expr.MaskNulls, kernel) }

// lenient is the Impl of a kernel whose result is null where one of its first required arguments is. To the kernel,
// it looks like masked.
func lenient(required int, kernel expr.Kernel) kit.Impl {
	return kit.Kernel(expr.OwnNulls, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		c.Nulls = c.Arena.AnyNull(args[:required])
		out, err := kernel(c, args)
		if err != nil {
			return nil, err
		}
		return c.Arena.Flatten(out).WithNulls(c.Arena, c.Nulls), nil
	})
}

// returning binds a call whose type follows from that of its first argument.
func returning(result func(first types.Type) types.Type, impl kit.Impl) kit.Bind {
	return func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		return kit.Call(b.Name(), result(args[0].Type()), impl, args...), nil
	}
}

func fixedType(t types.Type) func(types.Type) types.Type {
	return func(types.Type) types.Type { return t }
}

func sameType(t types.Type) types.Type { return t }
