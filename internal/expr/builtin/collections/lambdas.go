package collections

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/coerce"
)

var (
	arrayAndLambda = kit.Params{kit.Typed(kit.Array), kit.Any}
	mapAndLambda   = kit.Params{kit.Typed(kit.Map), kit.Any}
)

var lambdaEntries = []kit.Entry{
	{
		Usage: "transform(array, (x[, i]) -> value)", Doc: "Replaces each element x, whose position from 0 is i.",
		Params: arrayAndLambda, Bind: bindTransform,
	},
	{
		Usage: "filter(array, (x[, i]) -> condition)", Doc: "Keeps each element x, whose position from 0 is i, for which the condition is true.",
		Params: arrayAndLambda, Bind: bindFilter,
	},
	{
		Usage: "exists(array, x -> condition)", Doc: "Whether the condition is true for an element. If not, it is null when the condition is for one.",
		Params: arrayAndLambda, Bind: bindQuantifier(true),
	},
	{
		Usage: "forall(array, x -> condition)", Doc: "Whether the condition is true for all elements. Unless it is false for one, it is null when the condition is for one.",
		Params: arrayAndLambda, Bind: bindQuantifier(false),
	},
	{
		Usage: "aggregate(array, start, (acc, x) -> merged[, acc -> result])", Aliases: []string{"reduce"},
		Doc:    "Merges the elements in order into a value that begins as start and keeps its type, and then makes the result from that.",
		Params: kit.Params{kit.Typed(kit.Array), kit.Any, kit.Any, kit.Any}, Optional: 1, Bind: bindAggregate,
		Display: withDefaultLambda(4, "namedlambdavariable(), namedlambdavariable()"),
	},
	{
		Usage:  "array_sort(array[, (a, b) -> order])",
		Doc:    "Sorts an array in ascending order with nulls last, or by an int that is negative if a goes before b, positive if after, and 0 for a tie.",
		Params: arrayAndLambda, Optional: 1, Bind: bindArraySort, Display: withDefaultLambda(2, defaultComparator),
	},
	{
		Usage: "zip_with(a, b, (x, y) -> value)", Doc: "Merges two arrays position by position. Nulls fill out the shorter.",
		Params: kit.Params{kit.Typed(kit.Array), kit.Typed(kit.Array), kit.Any}, Bind: bindZipWith,
	},
	{Usage: "map_filter(map, (k, v) -> condition)", Doc: "Keeps the entries for which the condition is true.", Params: mapAndLambda, Bind: bindFilter},
	{Usage: "transform_keys(map, (k, v) -> key)", Doc: "Replaces each key. A null or repeated key is an error.", Params: mapAndLambda, Bind: bindTransformKeys},
	{Usage: "transform_values(map, (k, v) -> value)", Doc: "Replaces each value.", Params: mapAndLambda, Bind: bindTransform},
	{
		Usage: "map_zip_with(a, b, (k, x, y) -> value)", Doc: "Merges two maps key by key. The value in a map that lacks the key is null.",
		Params: kit.Params{kit.Typed(kit.Map), kit.Typed(kit.Map), kit.Any}, Bind: bindMapZipWith,
	},
}

// defaultComparator is how array_sort's own order appears in a column's name.
var defaultComparator = strings.ReplaceAll("(IF(((_ IS NULL) AND (_ IS NULL)), 0, (IF((_ IS NULL), 1, (IF((_ IS NULL), -1, "+
	"(IF((_ < _), -1, (IF((_ > _), 1, 0)))))))))), _, _", "_", "namedlambdavariable()")

// withDefaultLambda names a call as if its last argument, of the given number, were always there.
func withDefaultLambda(count int, lambda string) kit.Display {
	return func(name string, args []string) string {
		if len(args) < count {
			args = append(slices.Clip(args), "lambdafunction("+lambda+")")
		}
		return kit.CallName(name, args)
	}
}

// closeLambda resolves a lambda for parameters of the given types. Any other expression is a lambda that ignores them.
func closeLambda(e expr.Expr, params ...types.Type) (*expr.Lambda, error) {
	if open, ok := e.(*expr.OpenLambda); ok {
		return open.Close(params...)
	}
	return &expr.Lambda{Body: e, Params: lo.Map(params, func(t types.Type, _ int) *expr.Column { return expr.NewColumn("unused", t) })}, nil
}

// closeAs is closeLambda for a body that must suit a parameter.
func closeAs(b expr.Binder, result kit.Param, e expr.Expr, params ...types.Type) (*expr.Lambda, error) {
	lambda, err := closeLambda(e, params...)
	if err != nil {
		return nil, err
	}
	to, ok := result.Accept(lambda.Type(), b.Env().ANSI)
	if !ok {
		return nil, kit.Mismatch(b, "the lambda must return %s, but returns %s", result.Wants, lambda.Type().SQL())
	}
	body, err := b.Cast(lambda.Body, to)
	return &expr.Lambda{Params: lambda.Params, Body: body}, err
}

var condition = kit.Exactly(types.Boolean)

// elementParams returns the types of a lambda's parameters: a key and a value, or an element and perhaps its position.
func elementParams(list types.Type, lambda expr.Expr) []types.Type {
	if list.Kind == types.KindMap {
		return []types.Type{list.Key(), list.Value()}
	}
	if open, ok := lambda.(*expr.OpenLambda); ok && open.Arity == 2 {
		return []types.Type{list.Elem(), types.Int}
	}
	return []types.Type{list.Elem()}
}

// evaluate calls the last argument, a lambda, for each element of a packed list. The result is flat.
func evaluate(c *expr.Context, lambda *expr.Lambda, list *vector.Vector, params ...*vector.Vector) (*vector.Vector, error) {
	if list.Children[0].Len == 0 {
		return c.Arena.New(lambda.Type(), 0), nil
	}
	values, err := c.Lambdas[len(c.Lambdas)-1](params, parents(c.Arena, list))
	if err != nil {
		return nil, err
	}
	return c.Arena.Flatten(values), nil
}

// forEach returns a kernel that calls a lambda with elementParams. finish gets the packed list, and the lambda's values.
func forEach(lambda *expr.Lambda, finish func(c *expr.Context, list, values *vector.Vector) *vector.Vector) expr.Kernel {
	return func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		list := packed(c, args[0])
		params := list.Children[:1:1]
		if list.Type.Kind == types.KindMap {
			params = list.Children[0].Children
		} else if len(lambda.Params) == 2 {
			params = append(params, positions(c.Arena, list))
		}
		values, err := evaluate(c, lambda, list, params...)
		if err != nil {
			return nil, err
		}
		return finish(c, list, values), nil
	}
}

// replaceValues gives an array other elements, or a map other values.
func replaceValues(c *expr.Context, list, values *vector.Vector) *vector.Vector {
	if c.Type.Kind == types.KindMap {
		return withEntries(c, list, list.Children[0].Children[0], values)
	}
	return withElements(c, list, values)
}

func bindTransform(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	t := args[0].Type()
	lambda, err := closeLambda(args[1], elementParams(t, args[1])...)
	if err != nil {
		return nil, err
	}
	result := types.Array(lambda.Type())
	if t.Kind == types.KindMap {
		result = types.Map(t.Key(), lambda.Type())
	}
	return kit.Call(b.Name(), result, masked(forEach(lambda, replaceValues)), args[0], lambda), nil
}

func bindTransformKeys(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	t := args[0].Type()
	lambda, err := closeLambda(args[1], t.Key(), t.Value())
	if err != nil {
		return nil, err
	}
	return newMap(b, lambda.Type(), t.Value(), masked(forEach(lambda, func(c *expr.Context, list, keys *vector.Vector) *vector.Vector {
		return withEntries(c, list, keys, list.Children[0].Children[1])
	})), args[0], lambda)
}

func bindFilter(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	lambda, err := closeAs(b, condition, args[1], elementParams(args[0].Type(), args[1])...)
	if err != nil {
		return nil, err
	}
	return kit.Call(b.Name(), args[0].Type(), masked(forEach(lambda, func(c *expr.Context, list, values *vector.Vector) *vector.Vector {
		truth := c.Arena.Truth(values)
		return keeping(c, list, func(i int32, _ int) bool { return truth[i] })
	})), args[0], lambda), nil
}

// bindQuantifier binds exists, for which a true value is decisive, or forall.
func bindQuantifier(decisive bool) kit.Bind {
	return func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		lambda, err := closeAs(b, condition, args[1], args[0].Type().Elem())
		if err != nil {
			return nil, err
		}
		atOnce := forEach(lambda, func(c *expr.Context, list, values *vector.Vector) *vector.Vector {
			v := newVerdicts(c, decisive)
			v.record(parents(c.Arena, list), values)
			return v.out
		})
		return kit.Call(b.Name(), types.Boolean, masked(func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
			// Spark stops at the decisive element. That shows only if a later one fails, or reaches a user's code.
			if !expr.Has(lambda, expr.User) {
				if out, err := atOnce(c, args); err == nil {
					return out, nil
				}
			}
			return quantifyInRounds(c, args[0], decisive)
		}), args[0], lambda), nil
	}
}

// verdicts holds each row's answer so far, in three-valued logic.
type verdicts struct {
	out      *vector.Vector
	values   []bool
	decisive bool
}

func newVerdicts(c *expr.Context, decisive bool) verdicts {
	out := c.Result()
	v := verdicts{out, vector.Values[bool](out), decisive}
	for row := range v.values {
		v.values[row] = !decisive
	}
	return v
}

func (v verdicts) isOpen(row int32) bool { return v.values[row] != v.decisive }

// record takes flat values of the condition, for elements of the given rows.
func (v verdicts) record(rows []int32, conditions *vector.Vector) {
	for i, value := range vector.Values[bool](conditions) {
		switch row := rows[i]; {
		case conditions.IsNull(i):
			v.out.NullMarks()[row] = v.isOpen(row)
		case value == v.decisive:
			if v.values[row] = value; v.out.Nulls != nil {
				v.out.Nulls[row] = false
			}
		}
	}
}

func bindZipWith(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	x, y := args[0].Type().Elem(), args[1].Type().Elem()
	lambda, err := closeLambda(args[2], x, y)
	if err != nil {
		return nil, err
	}
	pairs := types.Array(types.Struct(types.Field{Type: x}, types.Field{Type: y}))
	return kit.Call(b.Name(), types.Array(lambda.Type()), zipWith(lambda, func(c *expr.Context, lists []*vector.Vector) *vector.Vector {
		return zip(c, pairs, lists)
	}), args[0], args[1], lambda), nil
}

// zipWith calls a lambda with the fields of the packed array of structs that pair makes from two lists.
func zipWith(lambda *expr.Lambda, pair func(c *expr.Context, lists []*vector.Vector) *vector.Vector) kit.Impl {
	return masked(func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		list := pair(c, args[:2])
		values, err := evaluate(c, lambda, list, list.Children[0].Children...)
		if err != nil {
			return nil, err
		}
		return replaceValues(c, list, values), nil
	})
}

func bindMapZipWith(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	x, y := args[0].Type(), args[1].Type()
	// A string that is cast to a number could become a null key.
	key, ok := lo.Ternary(b.Env().ANSI, coerce.CommonWithoutStrings, coerce.Common)(x.Key(), y.Key(), b.Env().ANSI)
	if !ok || !key.Orderable() {
		return nil, kit.Mismatch(b, "keys of types %s and %s cannot be compared", x.Key().SQL(), y.Key().SQL())
	}
	lambda, err := closeLambda(args[2], key, x.Value(), y.Value())
	if err != nil {
		return nil, err
	}
	args, err = kit.Convert(b, args[:2], kit.CastTo(types.Map(key, x.Value())), kit.CastTo(types.Map(key, y.Value())))
	if err != nil {
		return nil, err
	}
	return kit.Call(b.Name(), types.Map(key, lambda.Type()), zipWith(lambda, matchKeys), args[0], args[1], lambda), nil
}

// matchKeys returns, for two maps, a packed array of structs of a key and its value in each.
func matchKeys(c *expr.Context, sides []*vector.Vector) *vector.Vector {
	a := c.Arena
	lists := [2]*vector.Vector{packed(c, sides[0]), packed(c, sides[1])}
	x, y := lists[0].Children[0].Children, lists[1].Children[0].Children
	keys := newPool(a, x[0].Type, x[0], y[0])
	size, numbers := keys.values.Len, number(a, keys.values)
	seen, places := numbers.newSet(a), a.Indices(numbers.distinct)
	picked, values := a.Indices(size)[:0], [2][]int32{a.Indices(size)[:0], a.Indices(size)[:0]}
	out := a.New(types.Array(types.Struct(types.Field{Type: x[0].Type}, types.Field{Type: x[1].Type}, types.Field{Type: y[1].Type})), c.Rows)
	for row := range c.Rows {
		for side, list := range lists {
			for i, end := span(c, list, row); i < end; i++ {
				key := keys.starts[side] + i
				if seen.add(key, row) {
					places[numbers.ids[key]] = int32(len(picked))
					picked, values[0], values[1] = append(picked, key), append(values[0], absent), append(values[1], absent)
				}
				if value := &values[side][places[numbers.ids[key]]]; *value == absent {
					*value = i
				}
			}
		}
		out.Offsets[row+1] = int32(len(picked))
	}
	out.Children[0] = structOf(a, out.Type.Elem(), len(picked), take(a, keys.values, picked), take(a, x[1], values[0]), take(a, y[1], values[1]))
	return out
}
