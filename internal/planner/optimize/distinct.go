package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin"
	"github.com/gleed/gleed/internal/plan/logical"
)

// splitDistinctAggregates removes duplicates by a grouping of its own, which runs on all workers and can spill however
// few the groups are. Aggregates of different distinct columns each read the input themselves, and are joined.
func splitDistinctAggregates(p pass, n logical.Node) logical.Node {
	return logical.Rewrite(n, func(n logical.Node) logical.Node {
		aggregate, ok := n.(*logical.Aggregate)
		if !ok || !slices.ContainsFunc(aggregate.Aggregations, takesDistinctRows) {
			return n
		}
		branches := branchesOf(aggregate)
		switch {
		case len(branches) == 1:
			return inStages(aggregate)
		case slices.ContainsFunc(aggregate.Keys, func(key *expr.Column) bool { return !key.Of.Orderable() }):
			return n // No join takes such a key.
		}
		return p.joinBranches(plannedOnce(aggregate.Input), aggregate, branches, aggregate.Keys)
	})
}

// takesDistinctRows reports whether a is DISTINCT, and needs its rows neither whole nor in order.
func takesDistinctRows(a logical.Aggregation) bool {
	impl := a.Call.Impl.(*expr.Aggregate)
	return a.Distinct && impl.New != nil && !impl.Positions
}

// distinctColumns returns the columns whose distinct values a takes.
func distinctColumns(a logical.Aggregation) []*expr.Column {
	columns := lo.Compact([]*expr.Column{a.Filter})
	expr.EachColumn(a.Call, func(column *expr.Column) { columns = append(columns, column) })
	return lo.Uniq(columns)
}

// branchesOf divides n's aggregations into those that can share a pass over the rows.
func branchesOf(n *logical.Aggregate) [][]logical.Aggregation {
	distinct, plain := lo.FilterReject(n.Aggregations, func(a logical.Aggregation, _ int) bool { return takesDistinctRows(a) })
	branches := lo.PartitionBy(distinct, func(a logical.Aggregation) string { return logical.List(distinctColumns(a)) })
	switch {
	case len(plain) == 0:
	case lo.EveryBy(plain, hasStages):
		branches[0] = append(branches[0], plain...)
	default:
		branches = append(branches, plain)
	}
	return branches
}

// inStages groups by the distinct columns too. Plain aggregates are computed for those finer groups, and then combined.
func inStages(n *logical.Aggregate) logical.Node {
	distinct, plain := lo.FilterReject(n.Aggregations, func(a logical.Aggregation, _ int) bool { return takesDistinctRows(a) })
	if len(distinct) == 0 {
		return n
	}
	s := newStaging(plain)
	keys := lo.Uniq(slices.Concat(n.Keys, distinctColumns(distinct[0])))
	finer := &logical.Aggregate{Input: n.Input, Keys: keys, Aggregations: s.ofRows()}
	combined := s.combine(resultsOf(finer.Aggregations))
	for i := range distinct {
		distinct[i].Distinct = false
	}
	results := lo.Map(s.finish(resultsOf(combined)), func(result expr.Expr, i int) logical.Definition {
		return logical.Definition{Column: plain[i].Column, Expr: result}
	})
	whole := &logical.Aggregate{Input: finer, Keys: n.Keys, Aggregations: append(distinct, combined...), Global: n.Global}
	return logical.Extended(whole, results...)
}

// joinBranches computes the branches of n, with its keys in the given columns. Each branch has a row for every group.
func (p pass) joinBranches(
	input *logical.Subplan, n *logical.Aggregate, branches [][]logical.Aggregation, keys []*expr.Column,
) logical.Node {
	if len(branches) == 1 {
		renaming := logical.Renaming{}
		for i, key := range n.Keys {
			renaming[key] = keys[i]
		}
		branch := &logical.Aggregate{Keys: keys, Aggregations: branches[0], Global: n.Global}
		var sources []*expr.Column
		logical.EachUse(&logical.Aggregate{Keys: n.Keys, Aggregations: branches[0]}, func(c *expr.Column) {
			sources = append(sources, c)
		})
		sources = lo.Uniq(sources)
		branch.Input = &logical.Reference{Subplan: input, Sources: sources, Columns: renaming.Columns(sources)}
		branch.Aggregations = lo.Map(branches[0], func(a logical.Aggregation, _ int) logical.Aggregation {
			return renaming.Aggregation(a)
		})
		return inStages(branch)
	}
	half, rightKeys := len(branches)/2, logical.Renaming{}.Columns(keys)
	join := &logical.Join{
		Left: p.joinBranches(input, n, branches[:half], keys), Right: p.joinBranches(input, n, branches[half:], rightKeys),
		Type: logical.Single,
	}
	for i, key := range keys {
		join.Terms = append(join.Terms, builtin.NewBinder(p.Env, "").MustCall("<=>", key, rightKeys[i]))
	}
	return join
}
