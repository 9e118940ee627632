package optimize

import (
	"cmp"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/logical"
)

const (
	// maxRelations is how many relations are ordered together. A longer run is ordered in parts.
	maxRelations = 64
	// maxInlinedSize bounds a definition that takes the place of its column in a term.
	maxInlinedSize = 64
)

// joinGraph is a run of joins, and of the projections and filters between them, taken apart.
type joinGraph struct {
	relations []*relation
	// terms may be applied as soon as their columns are there.
	terms []expr.Expr
	// risky are the keys of comma joins that can fail. They come early only to spare a cross product.
	risky []expr.Expr
	// deferred follows all the joins, in its order: the definitions, and the terms that can fail.
	deferred []step
	// values has each of those definitions over the relations' columns, or nil if that is too large.
	values  map[*expr.Column]expr.Expr
	written []*logical.Join
}

type step struct {
	definitions []logical.Definition
	terms       []expr.Expr
}

// relation is an input of the run.
type relation struct {
	node logical.Node
	hint logical.Strategy
	// attach, if set, is the outer, semi, anti or mark join of which this is the right side. Such a join may come at any
	// point after the relations that it reads, and multiplies the rows by growth.
	attach *logical.Join
	growth float64
}

// add takes n apart into at most so many relations.
func (g *joinGraph) add(n logical.Node, hint logical.Strategy, room int) {
	before := *g
	if hint == logical.NoHint && room > 1 && g.addParts(n, room) && len(g.relations) > len(before.relations)+1 {
		return
	}
	for _, undone := range g.deferred[len(before.deferred):] {
		for _, d := range undone.definitions {
			delete(g.values, d.Column)
		}
	}
	*g = before
	g.relations = append(g.relations, &relation{node: n, hint: hint})
}

// addParts reports false if n must stay whole.
func (g *joinGraph) addParts(n logical.Node, room int) bool {
	if logical.TraitsOf(n)&(expr.User|expr.Nondeterministic) != 0 {
		return false
	}
	switch n := n.(type) {
	case *logical.Project:
		g.add(n.Input, logical.NoHint, room)
		g.define(n.Definitions)
		return true
	case *logical.Filter:
		g.add(n.Input, logical.NoHint, room)
		for _, term := range n.Terms {
			g.addTerm(term)
		}
		return true
	case *logical.Join:
		if n.Type == plan.RightOuter || n.Type == plan.FullOuter || n.Type == logical.Single {
			return false
		}
		first := len(g.relations)
		g.add(n.Left, n.LeftHint, room-1)
		g.written = append(g.written, n)
		if n.Type != plan.Inner {
			return g.addAttached(n)
		}
		g.add(n.Right, n.RightHint, room-(len(g.relations)-first))
		return lo.EveryBy(n.Terms, func(term expr.Expr) bool { return g.addJoinTerm(n, term) })
	}
	return false
}

func (g *joinGraph) define(definitions []logical.Definition) {
	g.deferred = append(g.deferred, step{definitions: definitions})
	for _, d := range definitions {
		value := g.inlined(d.Expr)
		if value != nil && expr.Size(value) > maxInlinedSize {
			value = nil
		}
		g.values[d.Column] = value
	}
}

// inlined returns e over the relations' columns, or nil.
func (g *joinGraph) inlined(e expr.Expr) expr.Expr {
	known := true
	expr.EachColumn(e, func(c *expr.Column) {
		value, isDefined := g.values[c]
		known = known && (!isDefined || value != nil)
	})
	if !known {
		return nil
	}
	return expr.Substitute(e, g.values)
}

func (g *joinGraph) addTerm(term expr.Expr) {
	value := g.inlined(term)
	if value != nil && !expr.Has(value, expr.CanFail) {
		g.terms = append(g.terms, value)
		return
	}
	g.deferred = append(g.deferred, step{terms: []expr.Expr{term}})
	if value != nil {
		g.terms = append(g.terms, expr.NewMayHold(value))
	}
}

// addJoinTerm reports false for a key that must stay with its join, which may be what protects it.
func (g *joinGraph) addJoinTerm(n *logical.Join, term expr.Expr) bool {
	value := g.inlined(term)
	if value != nil && !expr.Has(value, expr.CanFail) {
		g.terms = append(g.terms, value)
		return true
	}
	if _, _, isKey := logical.EquiKey(term, logical.SetOf(n.Right.Output())); !isKey {
		g.addTerm(term)
		return true
	}
	if value == nil {
		return false
	}
	if safe := logical.SafeEquality(value); safe != nil {
		g.terms = append(g.terms, safe)
		return true
	}
	g.risky = append(g.risky, value)
	g.deferred = append(g.deferred, step{terms: []expr.Expr{term}})
	return n.Implicit
}

func (g *joinGraph) addAttached(n *logical.Join) bool {
	movable := true
	attach := logical.MapExprs(n, func(e expr.Expr) expr.Expr {
		value := g.inlined(e)
		movable = movable && value != nil && !expr.Has(value, expr.CanFail)
		return cmp.Or(value, e)
	})
	g.relations = append(g.relations, &relation{node: n.Right, hint: n.RightHint, attach: attach.(*logical.Join)})
	return movable
}
