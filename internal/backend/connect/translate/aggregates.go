package translate

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

const (
	groupBy        = 1
	groupByPivot   = 4
	groupByAllSets = 5
)

func (s *step) aggregate(n *unresolved.Aggregate) *wire.Relation {
	if n.SQL {
		return s.selectGrouped(n)
	}
	return s.group(n.Keys, n.Sets, s.overNumeric(n.Exprs))
}

// group gives the keys and then the values.
func (s *step) group(keys []unresolved.Expr, sets [][]int, values []unresolved.Expr) *wire.Relation {
	if sets != nil {
		return s.groupBySets(keys, sets, values)
	}
	a := &wire.Aggregate{Input: s.input(), GroupType: groupBy, GroupingExpressions: s.exprs(keys, scope{})}
	for _, value := range values {
		a.AggregateExpressions = append(a.AggregateExpressions, s.named(value, scope{}))
	}
	return &wire.Relation{Aggregate: a}
}

// overNumeric repeats a call of all the numeric columns for each of them.
func (s *step) overNumeric(exprs []unresolved.Expr) []unresolved.Expr {
	return lo.FlatMap(exprs, func(e unresolved.Expr, _ int) []unresolved.Expr {
		call, ok := e.(*unresolved.Call)
		if !ok || !slices.ContainsFunc(call.Args, func(arg unresolved.Expr) bool { star, ok := arg.(*unresolved.Star); return ok && star.Numeric }) {
			return []unresolved.Expr{e}
		}
		return lo.FilterMap(must(s.schema(s.input())), func(f types.Field, _ int) (unresolved.Expr, bool) {
			return unresolved.NewCall(call.Name, &unresolved.Name{Parts: []string{f.Name}}), f.Type.IsNumeric()
		})
	})
}

func (s *step) pivot(n *unresolved.Pivot) *wire.Relation {
	if n.Implicit {
		refuseWithUserFunction("PIVOT")
	}
	r := s.group(n.Keys, nil, s.overNumeric(n.Aggregates))
	r.Aggregate.GroupType, r.Aggregate.Pivot = groupByPivot, &wire.Pivot{Col: s.expr(n.Column, scope{})}
	for _, value := range s.exprs(n.Values, scope{}) {
		if value.Literal == nil {
			refuse("on a cluster, the values of Pivot must be plain constants")
		}
		r.Aggregate.Pivot.Values = append(r.Aggregate.Pivot.Values, value.Literal)
	}
	return r
}

// selectGrouped is a SELECT with GROUP BY, whose output has no keys but those that it lists.
func (s *step) selectGrouped(n *unresolved.Aggregate) *wire.Relation {
	if n.All {
		refuseWithUserFunction("GROUP BY ALL")
	}
	inputs := types.Names(must(s.schema(s.input())))
	keys := lo.Map(n.Keys, func(key unresolved.Expr, _ int) unresolved.Expr { return selected(key, n.Exprs, inputs) })
	sets := n.Sets
	if sets == nil {
		keys = lo.Map(keys, func(key unresolved.Expr, _ int) unresolved.Expr { return unaliased(key) })
	} else {
		keys, sets = mergeKeys(keys, sets)
	}
	values := n.Exprs
	if n.Having != nil {
		values = append(slices.Clip(values), &unresolved.Alias{Input: n.Having, Names: []string{"gleed having"}})
	}
	r := s.group(keys, sets, values)
	names := types.Names(must(s.schema(r)))
	if r = numbered(r, len(names)); n.Having != nil {
		names = names[:len(names)-1]
		r = &wire.Relation{Filter: &wire.Filter{Input: r, Condition: numberedColumn(len(names))}}
	}
	return Project(r, lo.Map(names[len(keys):], func(name string, i int) *wire.Expression { return alias(numberedColumn(len(keys)+i), name) })...)
}

// selected returns the item of a select list that a key stands for, by position or alias, or else the key.
func selected(key unresolved.Expr, items []unresolved.Expr, inputs []string) unresolved.Expr {
	if position, ok := ordinal(key); ok {
		return nth(items, position, "GROUP_BY_POS_OUT_OF_RANGE")
	}
	name, ok := key.(*unresolved.Name)
	if !ok || len(name.Parts) > 1 {
		return key
	}
	isNamed := func(other string) bool { return strings.EqualFold(other, name.Parts[0]) }
	for _, item := range items {
		if a, ok := item.(*unresolved.Alias); ok && isNamed(a.Names[0]) && !slices.ContainsFunc(inputs, isNamed) {
			return a
		}
	}
	return key
}

func ordinal(e unresolved.Expr) (int, bool) {
	if literal, ok := e.(*unresolved.Literal); ok && literal.Value.Type.Kind == types.KindInt && !literal.Value.IsNull(0) {
		return int(literal.Value.Integer(0)), true
	}
	return 0, false
}

func nth[T any](items []T, position int, class string) T {
	if position < 1 || position > len(items) {
		check(errs.New(class, "position %d is not in the select list, which has %d", position, len(items)))
	}
	return items[position-1]
}

func unaliased(e unresolved.Expr) unresolved.Expr {
	if a, ok := e.(*unresolved.Alias); ok {
		return unaliased(a.Input)
	}
	return e
}
