package decorrelate

import (
	"slices"

	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/logical"
)

// guarded is what must not meet the rows that a pulled term would have kept from it.
const guarded = expr.CanFail | expr.Nondeterministic

// pull returns n without its correlated terms, and those, if they can all be applied above it.
func (d *decorrelator) pull(n logical.Node) (logical.Node, []expr.Expr, bool) {
	if !d.isCorrelated(n) {
		return n, nil, true
	}
	switch n := n.(type) {
	case *logical.Filter:
		input, terms, ok := d.pull(n.Input)
		kept, terms := d.split(n.Terms, terms)
		return logical.Filtered(input, kept...), terms, ok
	case *logical.Project:
		input, terms, ok := d.pull(n.Input)
		stuck := slices.ContainsFunc(n.Definitions, func(def logical.Definition) bool {
			return d.refersOut(def.Expr) || expr.Has(def.Expr, guarded)
		})
		return logical.Extended(input, n.Definitions...), terms, ok && !stuck && n.Only == nil
	case *logical.Aggregate:
		if !n.Global {
			return d.pullThroughAggregate(n)
		}
	case *logical.Join:
		return d.pullThroughJoin(n)
	}
	return nil, nil, false
}

// split adds the correlated ones among terms to pulled, and with them any later one that they may be guarding.
func (d *decorrelator) split(terms, pulled []expr.Expr) (kept, allPulled []expr.Expr) {
	for _, term := range terms {
		if d.refersOut(term) || len(pulled) > 0 && expr.Has(term, guarded) {
			pulled = append(pulled, term)
		} else {
			kept = append(kept, term)
		}
	}
	return kept, pulled
}

// pullThroughAggregate also groups by the inner side of each pulled term, which must be an equality.
func (d *decorrelator) pullThroughAggregate(n *logical.Aggregate) (*logical.Aggregate, []expr.Expr, bool) {
	input, terms, ok := d.pull(n.Input)
	if !ok || logical.TraitsOf(n)&guarded != 0 {
		return nil, nil, false
	}
	keys, inner := slices.Clone(n.Keys), logical.SetOf(input.Output())
	var definitions []logical.Definition
	for i, term := range terms {
		if !inner.Touches(term) {
			continue
		}
		own, outer, ok := logical.EquiKey(term, d.set)
		if !ok || !inner.Covers(own) || i > 0 && expr.Has(own, guarded) {
			return nil, nil, false
		}
		key := logical.Define("_key", own)
		definitions, keys = append(definitions, key), append(keys, key.Column)
		terms[i] = expr.NewCall(term.(*expr.Call).Op, key.Column, outer)
	}
	input = logical.Extended(input, definitions...)
	return &logical.Aggregate{Input: input, Keys: keys, Aggregations: n.Aggregations}, terms, true
}

func (d *decorrelator) pullThroughJoin(n *logical.Join) (logical.Node, []expr.Expr, bool) {
	join := *n
	left, terms, leftOK := d.pull(n.Left)
	join.Left = left
	if n.Type != plan.Inner {
		own := d.isCorrelated(n.Right) || slices.ContainsFunc(n.Terms, d.refersOut) || n.Test != nil && d.refersOut(n.Test)
		own = own || logical.TraitsOf(n)&guarded != 0
		return &join, terms, leftOK && !own && n.Type != plan.RightOuter && n.Type != plan.FullOuter
	}
	right, rightTerms, rightOK := d.pull(n.Right)
	join.Right = right
	join.Terms, terms = d.split(n.Terms, append(terms, rightTerms...))
	return &join, terms, leftOK && rightOK
}
