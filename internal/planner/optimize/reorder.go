package optimize

import (
	"math"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/planner/estimate"
)

// largeRows is the size from which joins with written conditions are reordered. Below it, keeping the order of the
// rows is worth more.
const largeRows = 1 << 17

// reorderJoins orders the relations of a comma join, and of large inner joins. It starts from the largest, which then
// streams, and always adds the one with an equality to those so far that promises the fewest rows. A cross product
// comes last.
func reorderJoins(env *runenv.Env, n logical.Node) logical.Node {
	recurse := func(input logical.Node) logical.Node { return reorderJoins(env, input) }
	g := &joinGraph{sizes: estimate.Estimator{}}
	if g.add(n, logical.NoHint); len(g.relations) < 3 || !g.hasCommas && g.sizes.Of(g.largest().node).Rows < largeRows {
		return logical.MapInputs(n, recurse)
	}
	for _, r := range g.relations {
		r.node = recurse(r.node)
		r.columns = logical.SetOf(r.node.Output())
	}
	return g.build()
}

type relation struct {
	node    logical.Node
	hint    logical.Strategy
	columns logical.Set
}

type joinGraph struct {
	relations, joined []*relation
	terms             []expr.Expr
	sizes             estimate.Estimator
	hasCommas         bool
}

func (g *joinGraph) add(n logical.Node, hint logical.Strategy) {
	join, ok := n.(*logical.Join)
	// A written join may be what protects a term that can fail, and a hint may be about its result.
	fixed := lo.Ternary(ok && join.Implicit, expr.User, expr.CanFail) | expr.Nondeterministic
	if !ok || join.Type != plan.Inner || hint != logical.NoHint || anyHas(join.Terms, fixed) {
		g.relations = append(g.relations, &relation{node: n, hint: hint})
		return
	}
	g.add(join.Left, join.LeftHint)
	g.add(join.Right, join.RightHint)
	g.terms, g.hasCommas = append(g.terms, join.Terms...), g.hasCommas || join.Implicit
}

func (g *joinGraph) largest() *relation {
	return lo.MaxBy(g.relations, func(a, b *relation) bool { return g.sizes.Of(a.node).Rows > g.sizes.Of(b.node).Rows })
}

func (g *joinGraph) build() logical.Node {
	first := g.largest()
	node, hint, have := first.node, first.hint, lo.Assign(first.columns)
	for g.take(first); len(g.relations) > 0; hint = logical.NoHint {
		next := lo.MinBy(g.relations, func(a, b *relation) bool { return g.growth(a, have) < g.growth(b, have) })
		join := &logical.Join{Left: node, Right: next.node, LeftHint: hint, RightHint: next.hint}
		both := lo.Assign(have, next.columns)
		connected := slices.ContainsFunc(g.terms, func(term expr.Expr) bool { return isKey(term, have, next.columns) && !expr.Has(term, expr.CanFail) })
		// What can fail waits for the end, and so for its guards, unless it alone spares a cross product.
		join.Terms, g.terms = lo.FilterReject(g.terms, func(term expr.Expr, _ int) bool {
			return both.Covers(term) && (!expr.Has(term, expr.CanFail) || !connected && isKey(term, have, next.columns))
		})
		g.take(next)
		node, have = join, both
	}
	return logical.Filtered(node, g.terms...)
}

func isKey(term expr.Expr, left, right logical.Set) bool {
	_, _, ok := logical.EquiKey(term, left, right)
	return ok
}

func (g *joinGraph) take(r *relation) {
	g.relations, g.joined = lo.Without(g.relations, r), append(g.joined, r)
}

// growth guesses by how much joining r multiplies the rows. A key has as many values as its smaller table has rows.
func (g *joinGraph) growth(r *relation, have logical.Set) float64 {
	size, growth := g.sizes.Of(r.node), math.Inf(1)
	for _, term := range g.terms {
		key, _, ok := logical.EquiKey(term, have, r.columns)
		for _, other := range g.joined {
			if ok && other.columns.Touches(key) {
				growth = min(growth, size.Rows/max(1, min(size.Unfiltered, g.sizes.Of(other.node).Unfiltered)))
			}
		}
	}
	return growth
}
