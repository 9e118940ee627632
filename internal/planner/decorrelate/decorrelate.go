// Package decorrelate turns subqueries into joins.
package decorrelate

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/logical"
)

// decorrelator removes a subquery's references to the relation around it.
//
// Where they are all in filters, it pulls those up into the join's condition. Otherwise it runs the subquery for
// every distinct value of the referenced columns at once, by joining that domain in at the bottom.
type decorrelator struct {
	binder  *builtin.Binder
	outer   logical.Node
	columns []*expr.Column
	set     logical.Set
}

func newDecorrelator(binder *builtin.Binder, outer, query logical.Node) *decorrelator {
	columns := OuterColumnsIn(query).Among(outer.Output())
	return &decorrelator{binder, outer, columns, logical.SetOf(columns)}
}

// Query returns query without references to outer, and the terms on which to join the two.
func Query(binder *builtin.Binder, outer, query logical.Node) (logical.Node, []expr.Expr, error) {
	d := newDecorrelator(binder, outer, query)
	if pulled, terms, ok := d.pull(query); ok {
		return pulled, d.bindAll(terms, nil), nil
	}
	pushed, domain, err := d.push(query)
	if err != nil {
		return nil, nil, err
	}
	return pushed, d.equate(d.columns, domain), nil
}

// OuterColumnsIn returns the columns of the queries around that n refers to.
func OuterColumnsIn(n logical.Node) logical.Set {
	used := logical.Set{}
	logical.Rewrite(n, func(n logical.Node) logical.Node {
		return logical.MapExprs(n, func(e expr.Expr) expr.Expr {
			expr.Walk(e, func(e expr.Expr) bool {
				if column := outerColumn(e); column != nil {
					used.Add(column)
				}
				return true
			})
			return e
		})
	})
	return used
}

func (d *decorrelator) isCorrelated(n logical.Node) bool {
	return len(OuterColumnsIn(n).Among(d.columns)) > 0
}

func (d *decorrelator) refersOut(e expr.Expr) bool { return d.bind(e, nil) != e }

// bind replaces references to the outer relation by the columns of a domain or, if that is nil, by its own.
func (d *decorrelator) bind(e expr.Expr, domain []*expr.Column) expr.Expr {
	column := outerColumn(e)
	switch {
	case !d.set[column]:
		return expr.MapChildren(e, func(child expr.Expr) expr.Expr { return d.bind(child, domain) })
	case domain == nil:
		return column
	}
	return domain[slices.Index(d.columns, column)]
}

func (d *decorrelator) bindAll(terms []expr.Expr, domain []*expr.Column) []expr.Expr {
	return lo.Map(terms, func(term expr.Expr, _ int) expr.Expr { return d.bind(term, domain) })
}

func (d *decorrelator) equate(left, right []*expr.Column) []expr.Expr {
	return lo.Map(left, func(column *expr.Column, i int) expr.Expr { return d.binder.MustCall("<=>", column, right[i]) })
}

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
		// Users' code must not meet the rows that the pulled terms would have kept from it.
		stuck := slices.ContainsFunc(n.Definitions, func(def logical.Definition) bool {
			return d.refersOut(def.Expr) || expr.Has(def.Expr, expr.User|expr.Nondeterministic)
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
		if d.refersOut(term) || len(pulled) > 0 && expr.Has(term, expr.User|expr.Nondeterministic) {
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
	if !ok {
		return nil, nil, false
	}
	keys, inner := slices.Clone(n.Keys), logical.SetOf(input.Output())
	var definitions []logical.Definition
	for i, term := range terms {
		if !inner.Touches(term) {
			continue
		}
		own, outer, ok := logical.EquiKey(term, inner, d.set)
		if !ok {
			return nil, nil, false
		}
		key := logical.Define("_key", own)
		definitions, keys = append(definitions, key), append(keys, key.Column)
		terms[i] = expr.NewCall(term.(*expr.Call).Op, key.Column, outer)
	}
	return &logical.Aggregate{Input: logical.Extended(input, definitions...), Keys: keys, Aggregations: n.Aggregations}, terms, true
}

func (d *decorrelator) pullThroughJoin(n *logical.Join) (logical.Node, []expr.Expr, bool) {
	join := *n
	left, terms, leftOK := d.pull(n.Left)
	join.Left = left
	if n.Type != plan.Inner {
		own := d.isCorrelated(n.Right) || slices.ContainsFunc(n.Terms, d.refersOut) || n.Test != nil && d.refersOut(n.Test)
		return &join, terms, leftOK && !own && n.Type != plan.RightOuter && n.Type != plan.FullOuter
	}
	right, rightTerms, rightOK := d.pull(n.Right)
	join.Right = right
	join.Terms, terms = d.split(n.Terms, append(terms, rightTerms...))
	return &join, terms, leftOK && rightOK
}

// newDomain returns the distinct values of the referenced columns, in columns of its own.
func (d *decorrelator) newDomain() (logical.Node, []*expr.Column) {
	copies := lo.Map(d.columns, func(column *expr.Column, _ int) logical.Definition { return logical.Define(column.Name, column) })
	domain := lo.Map(copies, func(def logical.Definition, _ int) *expr.Column { return def.Column })
	return &logical.Aggregate{Input: logical.Extended(d.outer, copies...), Keys: domain}, domain
}

// push returns n's rows for each value of the domain, and the columns that hold that value.
func (d *decorrelator) push(n logical.Node) (logical.Node, []*expr.Column, error) {
	if !d.isCorrelated(n) {
		values, domain := d.newDomain()
		return &logical.Join{Left: values, Right: n, Implicit: true}, domain, nil
	}
	switch n := n.(type) {
	case *logical.Join:
		return d.pushIntoJoin(n)
	case *logical.Union:
		return d.pushIntoUnion(n)
	case *logical.Apply:
		return nil, nil, Unsupported("a table function over a correlated subquery")
	}
	input, domain, err := d.push(logical.Inputs(n)[0])
	if err != nil {
		return nil, nil, err
	}
	n = logical.MapInputs(n, func(logical.Node) logical.Node { return input })
	switch n := logical.MapExprs(n, func(e expr.Expr) expr.Expr { return d.bind(e, domain) }).(type) {
	case *logical.Aggregate:
		global := n.Global
		if n.Keys, n.Global = slices.Concat(n.Keys, domain), false; !global {
			return n, domain, nil
		}
		values, all := d.newDomain()
		return joinGroups(d.binder, values, n, d.equate(all, domain)), all, nil
	case *logical.Window:
		n.Partition = slices.Concat(n.Partition, domain)
		return n, domain, nil
	case *logical.Limit:
		return d.limitEach(n, domain), domain, nil
	default:
		return n, domain, nil
	}
}

// limitEach applies a limit for each value of the domain. A window keeps the order of a sort below it.
func (d *decorrelator) limitEach(n *logical.Limit, domain []*expr.Column) logical.Node {
	call := d.binder.MustCall("row_number").(*expr.Call)
	number := expr.NewColumn("_row", call.Result)
	window := &logical.Window{Input: n.Input, Partition: domain, Functions: []logical.WindowCall{{Column: number, Call: call}}}
	return logical.Filtered(window, d.binder.MustCall(">", number, expr.Long(n.Offset)), d.binder.MustCall("<=", number, expr.Long(n.Offset+n.Count)))
}

func (d *decorrelator) pushIntoJoin(n *logical.Join) (logical.Node, []*expr.Column, error) {
	if n.Type == plan.RightOuter || n.Type == plan.FullOuter {
		return nil, nil, Unsupported("a right or full outer join over a correlated subquery")
	}
	left, domain, err := d.push(n.Left)
	if err != nil {
		return nil, nil, err
	}
	join := logical.MapExprs(n, func(e expr.Expr) expr.Expr { return d.bind(e, domain) }).(*logical.Join)
	if join.Left = left; d.isCorrelated(n.Right) {
		right, rightDomain, err := d.push(n.Right)
		if err != nil {
			return nil, nil, err
		}
		join.Right, join.Terms, join.Implicit = right, slices.Concat(d.equate(domain, rightDomain), join.Terms), false
	}
	return join, domain, nil
}

func (d *decorrelator) pushIntoUnion(n *logical.Union) (logical.Node, []*expr.Column, error) {
	domain := lo.Map(d.columns, func(column *expr.Column, _ int) *expr.Column { return expr.NewColumn(column.Name, column.Of) })
	union := &logical.Union{Columns: slices.Concat(n.Columns, domain)}
	for i, input := range n.Inputs {
		pushed, own, err := d.push(input)
		if err != nil {
			return nil, nil, err
		}
		union.Inputs, union.Sources = append(union.Inputs, pushed), append(union.Sources, slices.Concat(n.Sources[i], own))
	}
	return union, domain, nil
}
