package optimize

import (
	"slices"

	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/planner/estimate"
)

// reorderJoins chooses the order of each run of joins by its cost, if it has commas or is large.
func reorderJoins(p pass, n logical.Node) logical.Node {
	recurse := func(input logical.Node) logical.Node { return reorderJoins(p, input) }
	if _, isJoin := n.(*logical.Join); !isJoin {
		return logical.MapInputs(n, recurse)
	}
	p.poll()
	g := &joinGraph{values: map[*expr.Column]expr.Expr{}}
	g.add(n, logical.NoHint, maxRelations)
	if len(g.relations) < 3 {
		return logical.MapInputs(n, recurse)
	}
	if !g.isWorthOrdering(p) {
		return g.mapRelations(n, recurse)
	}
	for _, r := range g.relations {
		if r.attach != nil {
			r.growth = p.sizes.Growth(r.attach)
		}
		r.node = recurse(r.node)
	}
	s := newSearch(p, g)
	n = s.build(s.best())
	for _, step := range g.deferred {
		n = logical.Filtered(logical.Extended(n, step.definitions...), step.terms...)
	}
	return n
}

// isWorthOrdering reports false for small joins with written conditions, where keeping the order of the rows is worth more.
func (g *joinGraph) isWorthOrdering(p pass) bool {
	large := estimate.LargeRows(p.Env)
	return slices.ContainsFunc(g.written, func(n *logical.Join) bool { return n.Implicit || p.sizes.Largest(n) >= large }) ||
		slices.ContainsFunc(g.written, func(n *logical.Join) bool { return p.sizes.Rows(n) >= large })
}

// mapRelations returns n, from which g was made, with each of its relations replaced.
func (g *joinGraph) mapRelations(n logical.Node, replace func(logical.Node) logical.Node) logical.Node {
	if slices.ContainsFunc(g.relations, func(r *relation) bool { return r.node == n }) {
		return replace(n)
	}
	return logical.MapInputs(n, func(input logical.Node) logical.Node { return g.mapRelations(input, replace) })
}
