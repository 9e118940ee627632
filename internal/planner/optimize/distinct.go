package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin"
	"github.com/gleed/gleed/internal/plan/logical"
)

// splitDistinctAggregates removes duplicates by a grouping of its own, which runs on all workers and can spill however
// few the groups are.
func splitDistinctAggregates(env *runenv.Env, n logical.Node) logical.Node {
	return logical.Rewrite(n, func(n logical.Node) logical.Node {
		aggregate, ok := n.(*logical.Aggregate)
		if !ok {
			return n
		}
		var sets [][]*expr.Column // what each pass over the rows groups by, beside the keys
		passOf := make([]int, len(aggregate.Aggregations))
		for i, a := range aggregate.Aggregations {
			if impl := a.Call.Impl.(*expr.Aggregate); impl.New == nil || impl.Positions {
				return n // It needs its rows whole, or in order.
			}
			set := distinctColumns(a)
			if passOf[i] = slices.IndexFunc(sets, func(known []*expr.Column) bool { return (known == nil) == (set == nil) && slices.Equal(known, set) }); passOf[i] < 0 {
				passOf[i], sets = len(sets), append(sets, set)
			}
		}
		switch distinct := lo.Filter(sets, func(set []*expr.Column, _ int) bool { return set != nil }); {
		case len(distinct) == 0:
			return n
		case len(distinct) == 1 && lo.EveryBy(aggregate.Aggregations, func(a logical.Aggregation) bool { return a.Distinct || stagesOf(a) != nil }):
			return inStages(aggregate, distinct[0])
		}
		return inPasses(env, aggregate, sets, passOf)
	})
}

func stagesOf(a logical.Aggregation) expr.Stages { return a.Call.Impl.(*expr.Aggregate).Stages }

// inStages groups by the distinct columns too. Plain aggregates are computed for those finer groups, and then combined.
func inStages(n *logical.Aggregate, distinct []*expr.Column) logical.Node {
	finer := &logical.Aggregate{Input: n.Input, Keys: lo.Uniq(slices.Concat(n.Keys, distinct))}
	n.Input, n.Aggregations = finer, lo.Map(n.Aggregations, func(a logical.Aggregation, _ int) logical.Aggregation {
		if a.Distinct {
			a.Distinct = false
			return a
		}
		first, second := stagesOf(a)(a.Call.Args)
		partial := expr.NewColumn(a.Column.Name, first.Type())
		finer.Aggregations = append(finer.Aggregations, logical.Aggregation{Column: partial, Call: first, Filter: a.Filter})
		return logical.Aggregation{Column: a.Column, Call: expr.Placed(second(partial), a.Call.Place).(*expr.Call)}
	})
	return n
}

// distinctColumns returns the columns whose distinct values a takes, or nil if it takes all rows.
func distinctColumns(a logical.Aggregation) []*expr.Column {
	if !a.Distinct {
		return nil
	}
	columns := lo.Compact([]*expr.Column{a.Filter})
	expr.EachColumn(a.Call, func(column *expr.Column) { columns = append(columns, column) })
	return lo.Uniq(columns)
}

// inPasses repeats each row for each set, with null in the columns of the others, and groups by all of them. Plain
// aggregates are computed in a pass of their own there, and only carried through the second grouping.
func inPasses(env *runenv.Env, n *logical.Aggregate, sets [][]*expr.Column, passOf []int) logical.Node {
	call := func(name string, args ...expr.Expr) expr.Expr {
		e, err := builtin.NewBinder(env, name).Call(name, args...)
		if err != nil {
			panic(errs.Wrap(err))
		}
		return e
	}
	expand := &logical.Expand{Input: n.Input, Rows: make([][]expr.Expr, len(sets))}
	// spread adds a column that has the value in one pass, and null in the others.
	spread := func(pass int, name string, value expr.Expr) *expr.Column {
		for row := range expand.Rows {
			expand.Rows[row] = append(expand.Rows[row], lo.Ternary[expr.Expr](row == pass, value, expr.Null(value.Type())))
		}
		expand.Columns = append(expand.Columns, expr.NewColumn(name, value.Type()))
		return expand.Columns[len(expand.Columns)-1]
	}
	first, second := &logical.Aggregate{Keys: slices.Clone(n.Keys)}, &logical.Aggregate{Keys: n.Keys, Global: n.Global}
	inPass, copies := make([]*expr.Column, len(sets)), make([]map[*expr.Column]expr.Expr, len(sets))
	for pass, set := range sets {
		inPass[pass], copies[pass] = spread(pass, "_pass", expr.Bool(true)), map[*expr.Column]expr.Expr{}
		for _, column := range set {
			copies[pass][column] = spread(pass, column.Name, column)
		}
	}
	first.Keys = append(first.Keys, expand.Columns...)
	var ofNothing []logical.Aggregation
	var results []logical.Definition
	for i, a := range n.Aggregations {
		pass, filter := passOf[i], a.Filter
		if a.Filter = inPass[pass]; a.Distinct {
			if a.Call, a.Distinct = expr.Substitute(a.Call, copies[pass]).(*expr.Call), false; filter != nil {
				a.Filter = copies[pass][filter].(*expr.Column)
			}
			second.Aggregations = append(second.Aggregations, a)
			continue
		}
		if filter != nil {
			a.Filter = spread(pass, filter.Name, filter)
		}
		renamed := func() *expr.Column { return expr.NewColumn(a.Column.Name, a.Column.Of) }
		partial, carried := logical.Aggregation{Column: renamed(), Call: a.Call, Filter: a.Filter}, a.Column
		if n.Global {
			// With no rows at all there is no pass to carry, and a count must still be 0.
			carried, ofNothing = renamed(), append(ofNothing, logical.Aggregation{Column: renamed(), Call: a.Call})
			results = append(results, logical.Definition{Column: a.Column, Expr: call("coalesce", carried, ofNothing[len(ofNothing)-1].Column)})
		}
		first.Aggregations = append(first.Aggregations, partial)
		second.Aggregations = append(second.Aggregations, logical.Aggregation{Column: carried, Call: call("first", partial.Column).(*expr.Call), Filter: inPass[pass]})
	}
	if first.Input, second.Input = expand, first; ofNothing == nil {
		return second
	}
	empty := &logical.Aggregate{Input: &logical.Limit{Input: n.Input}, Aggregations: ofNothing, Global: true}
	return logical.Extended(&logical.Join{Left: second, Right: empty, Type: logical.Single}, results...)
}
