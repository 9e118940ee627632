package translate

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// groupBySets is group for grouping sets.
func (s *step) groupBySets(keys []unresolved.Expr, sets [][]int, values []unresolved.Expr) *wire.Relation {
	input, ownColumns := s.separateKeys(keys)
	separated := func(e unresolved.Expr) unresolved.Expr { return lo.ValueOr(ownColumns, e, e) }
	a := &wire.Aggregate{Input: input, GroupType: groupByAllSets}
	for _, value := range values {
		a.AggregateExpressions = append(a.AggregateExpressions, s.named(separated(value), scope{}))
	}
	// Spark does not match a key that has an alias with its place in a set, so keys get their names afterwards.
	for _, key := range keys {
		a.GroupingExpressions = append(a.GroupingExpressions, s.expr(unaliased(separated(key)), scope{}))
	}
	for _, set := range sets {
		members := lo.Map(set, func(key, _ int) *wire.Expression { return a.GroupingExpressions[key] })
		a.GroupingSets = append(a.GroupingSets, &wire.GroupingSet{GroupingSet: members})
	}
	r := &wire.Relation{Aggregate: a}
	if !slices.ContainsFunc(keys, isAlias) {
		return r
	}
	names := types.Names(must(s.schema(r)))
	for i, key := range keys {
		if named, ok := key.(*unresolved.Alias); ok {
			names[i] = named.Names[0]
		}
	}
	return renamed(r, names)
}

// separateKeys computes in a column of its own each key that only its alias tells from another. It returns the input
// with those columns, and what stands for each such key.
func (s *step) separateKeys(keys []unresolved.Expr) (*wire.Relation, map[unresolved.Expr]unresolved.Expr) {
	input, ownColumns := s.input(), map[unresolved.Expr]unresolved.Expr{}
	for i, key := range keys {
		named, ok := key.(*unresolved.Alias)
		hasTwin := func(other unresolved.Expr) bool {
			return other != key && reflect.DeepEqual(unaliased(other), unaliased(key))
		}
		if !ok || ownColumns[key] != nil || !slices.ContainsFunc(keys, hasTwin) {
			continue
		}
		name := []string{"gleed key " + strconv.Itoa(i)}
		column := &wire.Alias{Expr: s.expr(unaliased(key), scope{}), Name: name}
		input = &wire.Relation{WithColumns: &wire.WithColumns{Input: input, Aliases: []*wire.Alias{column}}}
		ownColumns[key] = &unresolved.Alias{Input: &unresolved.Name{Parts: name}, Names: named.Names}
	}
	return input, ownColumns
}

func isAlias(e unresolved.Expr) bool {
	_, ok := e.(*unresolved.Alias)
	return ok
}

// mergeKeys makes one key of those that are the same, as a position and the name that it stands for are.
func mergeKeys(keys []unresolved.Expr, sets [][]int) (merged []unresolved.Expr, renumbered [][]int) {
	positions := make([]int, len(keys))
	for i, key := range keys {
		positions[i] = slices.IndexFunc(merged, func(known unresolved.Expr) bool { return reflect.DeepEqual(known, key) })
		if positions[i] < 0 {
			positions[i] = len(merged)
			merged = append(merged, key)
		}
	}
	for _, set := range sets {
		renumbered = append(renumbered, lo.Map(set, func(key, _ int) int { return positions[key] }))
	}
	return merged, renumbered
}
