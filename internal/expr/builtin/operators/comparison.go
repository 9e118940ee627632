package operators

import (
	"slices"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/cast"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/expr/eval"
	"github.com/gleed/gleed/internal/semantics/coerce"
)

var comparisonEntries = []kit.Entry{
	comparison("=", expr.Equal, "Whether a equals b. NaN equals NaN.", "=="),
	{
		Name: "!=", Aliases: []string{"<>"}, Usage: "a != b", Doc: "Whether a differs from b.", Params: anyTwo,
		Display: func(_ string, args []string) string { return "(NOT " + infix("=")("", args) + ")" },
		Bind:    bindComparison("!=", expr.NotEqual),
	},
	comparison("<", expr.Less, "Whether a is less than b. NaN is above every number."),
	comparison("<=", expr.LessOrEqual, "Whether a is at most b."),
	comparison(">", expr.Greater, "Whether a is greater than b."),
	comparison(">=", expr.GreaterOrEqual, "Whether a is at least b."),
	comparison("<=>", expr.NullSafeEqual, "Whether a equals b or both are null. It is never null."),
	{Usage: "equal_null(a, b)", Doc: "The same as a <=> b.", Params: anyTwo, Bind: bindComparison("<=>", expr.NullSafeEqual)},
	{
		Name: "between", Usage: "x BETWEEN low AND high", Doc: "Whether x is at least low and at most high.", Params: anyThree,
		Bind: bindBetween,
	},
	{
		Name: "in", Usage: "x IN (value, ...)", Doc: "Whether x equals one of the values. If not, a null among them gives null.",
		Params: anyOne, Variadic: true, Bind: bindIn,
		Display: func(_ string, args []string) string { return "(" + args[0] + " " + kit.CallName("IN ", args[1:]) + ")" },
	},
	extreme("greatest", expr.Greater, "The largest value, passing over nulls."),
	extreme("least", expr.Less, "The smallest value, passing over nulls."),
}

func comparison(symbol string, relation expr.Relation, doc string, aliases ...string) kit.Entry {
	return kit.Entry{
		Name: symbol, Aliases: aliases, Usage: "a " + symbol + " b", Doc: doc, Params: anyTwo,
		Display: infix(symbol), Bind: bindComparison(symbol, relation),
	}
}

func bindComparison(symbol string, relation expr.Relation) kit.Bind {
	impl := kit.Kernel(expr.MaskNulls, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		out := c.Result()
		compare(c.Arena, vector.Values[bool](out), args[0], relation, args[1])
		return out, nil
	})
	if relation == expr.NullSafeEqual {
		impl = kit.Kernel(expr.OwnNulls, nullSafeEqual)
	}
	op := impl.Op(symbol, types.Boolean)
	op.Relation, op.Infix = relation, symbol
	rule := coerce.Comparison
	if relation == expr.Equal || relation == expr.NotEqual || relation == expr.NullSafeEqual {
		rule = equalityType
	}
	return func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		args, err := comparableArgs(b, rule, args)
		if err != nil {
			return nil, err
		}
		return expr.NewCall(op, args...), nil
	}
}

// equalityType also lets a boolean equal a number, with ANSI mode off.
func equalityType(a, b types.Type, ansi bool) (types.Type, bool) {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	if !ansi && a.Kind == types.KindBoolean && b.IsNumeric() {
		return b, true
	}
	return coerce.Comparison(a, b, ansi)
}

// comparableArgs casts the arguments to one type that can be ordered.
func comparableArgs(b expr.Binder, rule coerce.Rule, args []expr.Expr) ([]expr.Expr, error) {
	unified, err := kit.Unify(b, func(x, y types.Type, ansi bool) (types.Type, bool) {
		if kit.SameShape(x, y) {
			return x, true
		}
		return rule(x, y, ansi)
	}, args)
	if err != nil {
		return nil, err
	}
	if t := unified[0].Type(); !t.Orderable() {
		return nil, kit.Mismatch(b, "values of type %s cannot be compared", t.SQL())
	}
	if narrowed := narrowConstants(b, args, unified); narrowed != nil {
		return narrowed, nil
	}
	return unified, nil
}

// narrowConstants spares the only argument that varies its cast, if the others convert exactly to its type. That
// saves work, and lets a scan apply the comparison. Otherwise it returns nil.
func narrowConstants(b expr.Binder, args, unified []expr.Expr) []expr.Expr {
	varying := slices.IndexFunc(args, func(e expr.Expr) bool { return expr.Has(e, expr.Variable) || !eval.IsConstant(e) })
	if varying < 0 || !keepsOrder(args[varying].Type(), unified[varying].Type()) {
		return nil
	}
	narrowed := slices.Clone(args)
	for i, arg := range unified {
		if i == varying {
			continue
		}
		wide := b.Constant(arg)
		narrow := tryCast(b, wide, args[varying].Type())
		if back := tryCast(b, narrow, arg.Type()); back == nil || vector.Compare(back, 0, wide, 0) != 0 {
			return nil
		}
		narrowed[i] = expr.NewLiteral(narrow)
	}
	return narrowed
}

func tryCast(b expr.Binder, value *vector.Vector, to types.Type) *vector.Vector {
	if value == nil {
		return nil
	}
	converted, err := cast.Try(b.Env(), expr.NewLiteral(value), to)
	if err != nil {
		return nil
	}
	return b.Constant(converted)
}

// maxDoubleDigits is how many decimal digits a double always tells apart.
const maxDoubleDigits = 15

// keepsOrder reports whether a widening cast keeps different values apart.
func keepsOrder(from, to types.Type) bool {
	switch {
	case from.Equal(to):
		return false
	case from.Kind == types.KindDate:
		return to.IsDatetime()
	case !from.IsNumeric():
		return false
	case to.Kind == types.KindDouble:
		return coerce.AsDecimal(from).Precision <= maxDoubleDigits
	}
	return to.IsIntegral() || to.Kind == types.KindDecimal && to.Scale >= from.Scale
}

func bindBetween(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	return kit.Let(args[0], func(x expr.Expr) (expr.Expr, error) {
		above, err := b.Call(">=", x, args[1])
		if err != nil {
			return nil, err
		}
		below, err := b.Call("<=", x, args[2])
		if err != nil {
			return nil, err
		}
		return expr.NewAnd(above, below), nil
	})
}

func extreme(name string, beats expr.Relation, doc string) kit.Entry {
	impl := kit.Kernel(expr.OwnNulls, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		best, wins, sources := args[0], c.Arena.Marks(c.Rows), c.Arena.Indices(c.Rows)
		for _, arg := range args[1:] {
			compare(c.Arena, wins, arg, beats, best)
			for i, win := range wins {
				replace := (vector.Bit(win) | vector.Bit(best.IsNull(i))) &^ vector.Bit(arg.IsNull(i))
				sources[i] = int32(i + c.Rows*replace)
			}
			best = c.Arena.Take(c.Arena.Concat(c.Type, []*vector.Vector{best, arg}), sources)
		}
		return best, nil
	})
	bind := func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		args, err := kit.Unify(b, coerce.CommonWithoutStrings, args)
		if err != nil {
			return nil, err
		}
		return kit.Call(name, args[0].Type(), impl, args...), nil
	}
	return kit.Entry{Usage: name + "(a, b, ...)", Doc: doc, Params: kit.Params{kit.Orderable, kit.Orderable}, Variadic: true, Bind: bind}
}
