package collections

import (
	"math"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/coerce"
)

var twoArrays = kit.Params{kit.Typed(orderableArray), kit.Typed(orderableArray)}

var setEntries = []kit.Entry{
	{
		Usage: "array_distinct(array)", Doc: "The array without the elements that equal an earlier one.",
		Params: kit.Params{orderableArray}, Bind: returning(sameType, masked(union)),
	},
	{
		Usage: "array_union(a, b)", Doc: "The distinct elements that are in either array, in order of appearance.",
		Params: twoArrays, Bind: unified(coerce.Tightest, returning(sameType, masked(union))),
	},
	{
		Usage: "array_intersect(a, b)", Doc: "The distinct elements of a that are in b.",
		Params: twoArrays, Bind: unified(coerce.Tightest, returning(sameType, distinctWhere(true))),
	},
	{
		Usage: "array_except(a, b)", Doc: "The distinct elements of a that are not in b.",
		Params: twoArrays, Bind: unified(coerce.Tightest, returning(sameType, distinctWhere(false))),
	},
	{
		Usage:  "arrays_overlap(a, b)",
		Doc:    "Whether the arrays share an element that is not null. If not, it is null when neither is empty and one has a null.",
		Params: twoArrays, Bind: unified(coerce.Tightest, returning(fixedType(types.Boolean), kit.TryRows(overlap, nil))),
	},
}

// unified casts the arguments to one type before it binds.
func unified(rule coerce.Rule, bind kit.Bind) kit.Bind {
	return func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		args, err := kit.Unify(b, rule, args)
		if err != nil {
			return nil, err
		}
		return bind(b, args)
	}
}

// numberExactly is number for which -0 and 0 differ, as they do in Spark's sets of floats.
func numberExactly(a *vector.Arena, elements *vector.Vector) numbering {
	if !elements.Type.IsFloating() {
		return number(a, elements)
	}
	patterns, floats := a.New(types.Long, elements.Len), kit.Read[float64](a, elements)
	values := vector.Values[uint64](patterns)
	for i := range values {
		values[i] = math.Float64bits(lo.Ternary(math.IsNaN(floats.At(i)), math.NaN(), floats.At(i)))
	}
	patterns.AddNulls(elements.Nulls)
	return number(a, patterns)
}

func union(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	p := newListPool(c, args...)
	seen := numberExactly(c.Arena, p.values).newSet(c.Arena)
	return gather(c, p.values, p.size, func(picked []int32, row int) []int32 {
		for list := range args {
			for i, end := p.span(list, row); i < end; i++ {
				if seen.add(i, row) {
					picked = append(picked, i)
				}
			}
		}
		return picked
	}), nil
}

// secondList returns a test of whether a row of the pool's second list has an element. Rows come in order.
func secondList(p *listPool, numbers numbering) func(element int32, row int) bool {
	members, loaded := numbers.newSet(p.c.Arena), -1
	return func(element int32, row int) bool {
		if loaded < 0 || loaded != row && !p.lists[1].IsConstant() {
			loaded = row
			for i, end := p.span(1, row); i < end; i++ {
				members.add(i, row)
			}
		}
		return members.find(element, loaded) != absent
	}
}

// distinctWhere keeps the distinct elements of one array that are in another, or those that are not.
func distinctWhere(inSecond bool) kit.Impl {
	return masked(func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		p := newListPool(c, args...)
		numbers := numberExactly(c.Arena, p.values)
		seen, has := numbers.newSet(c.Arena), secondList(p, numbers)
		return keeping(c, p.lists[0], func(i int32, row int) bool { return has(i, row) == inSecond && seen.add(i, row) }), nil
	})
}

func overlap(c *expr.Context, args []*vector.Vector) func(int) (bool, bool) {
	p := newListPool(c, args...)
	has := secondList(p, numberExactly(c.Arena, p.values))
	return func(row int) (overlaps, known bool) {
		start, end := p.span(0, row)
		for i := start; i < end; i++ {
			if !p.values.IsNull(int(i)) && has(i, row) {
				return true, true
			}
		}
		otherStart, otherEnd := p.span(1, row)
		return false, start == end || otherStart == otherEnd || !hasNull(c, args[0], row) && !hasNull(c, args[1], row)
	}
}
