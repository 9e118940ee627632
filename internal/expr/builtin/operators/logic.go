package operators

import (
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var logicEntries = []kit.Entry{
	junction("and", "AND", expr.NewAnd, "False if either is false, null if either is null, and otherwise true."),
	junction("or", "OR", expr.NewOr, "True if either is true, null if either is null, and otherwise false."),
	{
		Name: "not", Aliases: []string{"!"}, Usage: "NOT a", Doc: "The opposite of a boolean.", Params: kit.Params{kit.Boolean},
		Display: around("(NOT ", ")"), Bind: bindNot,
	},
	nullTest("isnull", expr.IsNull, " IS NULL)", "Whether x is null."),
	nullTest("isnotnull", expr.IsNotNull, " IS NOT NULL)", "Whether x is not null."),
	{
		Usage: "isnan(x)", Doc: "Whether x is NaN. Null is not.", Params: kit.Params{floating},
		Result: types.Boolean, Impl: kit.Kernel(expr.OwnNulls, isNaN),
	},
}

var floating = kit.OneOf(kit.Double, kit.Of(types.Float))

func junction(name, symbol string, join func(...expr.Expr) expr.Expr, doc string) kit.Entry {
	return kit.Entry{
		Name: name, Usage: "a " + symbol + " b", Doc: doc, Params: kit.Params{kit.Boolean, kit.Boolean}, Variadic: true,
		Display: infix(symbol), Bind: func(_ expr.Binder, args []expr.Expr) (expr.Expr, error) { return join(args...), nil },
	}
}

// negations names the predicates that stand for NOT of another, so that joins and scans still see a relation.
var negations = map[expr.Relation]string{
	expr.Equal: "!=", expr.NotEqual: "=", expr.Less: ">=", expr.LessOrEqual: ">", expr.Greater: "<=",
	expr.GreaterOrEqual: "<", expr.IsNull: "isnotnull", expr.IsNotNull: "isnull",
}

var notImpl = kit.Kernel(expr.MaskNulls, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	out := c.Result()
	negated := vector.Values[bool](out)
	for i, value := range vector.Values[bool](args[0])[:len(negated)] {
		negated[i] = !value
	}
	return out, nil
})

func bindNot(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	if call, ok := args[0].(*expr.Call); ok && negations[call.Relation] != "" {
		return b.Call(negations[call.Relation], call.Args...)
	}
	return kit.Call("not", types.Boolean, notImpl, args...), nil
}

func nullTest(name string, relation expr.Relation, suffix, doc string) kit.Entry {
	inverted := relation == expr.IsNotNull
	whenPresent := vector.Of(types.Boolean, inverted)
	impl := kit.Kernel(expr.OwnNulls, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		if args[0].Nulls == nil {
			return whenPresent.Repeat(0, c.Rows), nil
		}
		out := c.Result()
		values := vector.Values[bool](out)
		for i, null := range args[0].Nulls[:len(values)] {
			values[i] = null != inverted
		}
		return out, nil
	})
	impl.Dictionaries = true
	op := impl.Op(name, types.Boolean)
	op.Relation = relation
	return kit.Entry{
		Usage: name + "(x)", Doc: doc, Params: anyOne, Display: around("(", suffix),
		Bind: func(_ expr.Binder, args []expr.Expr) (expr.Expr, error) { return expr.NewCall(op, args...), nil },
	}
}

func isNaN(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	floats, out := kit.Read[float64](c.Arena, args[0]), kit.NewOutput[bool](c)
	for i := range out.Values {
		f := floats.At(i)
		out.Values[i] = f != f && !args[0].IsNull(i)
	}
	return out.Vector(), nil
}
