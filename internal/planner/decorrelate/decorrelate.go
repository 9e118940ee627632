// Package decorrelate turns subqueries into joins.
package decorrelate

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/plan/logical"
)

// decorrelator removes a subquery's references to the relation around it.
//
// Where they are all in filters, it pulls those up into the join's condition. Otherwise it runs the subquery for
// every distinct value of the referenced columns at once, by joining that domain in at the bottom.
type decorrelator struct {
	binder *builtin.Binder
	// outer is the relation around. It becomes a reference to shared once a domain is made of it.
	outer   logical.Node
	shared  *logical.Subplan
	columns []*expr.Column
	set     logical.Set
	// guard, if set, is a column of outer that says for which rows the subquery is wanted.
	guard  *expr.Column
	pushed map[*logical.Subplan]pushedSubplan
}

func newDecorrelator(binder *builtin.Binder, outer, query logical.Node) *decorrelator {
	d := &decorrelator{binder: binder, outer: outer, pushed: map[*logical.Subplan]pushedSubplan{}}
	if used := OuterColumnsIn(query); len(used) > 0 {
		d.columns = used.Among(outer.Output())
	}
	d.set = logical.SetOf(d.columns)
	return d
}

// Lateral removes the references of a join's right side to its left, and gives it the terms that stand for them.
func Lateral(binder *builtin.Binder, join *logical.Join) error {
	return newDecorrelator(binder, join.Left, join.Right).complete(join)
}

// complete sets the sides and the terms of a join whose right side is the subquery.
func (d *decorrelator) complete(join *logical.Join) error {
	if pulled, terms, ok := d.pull(join.Right); ok {
		join.Right, join.Terms = pulled, d.bindAll(terms, nil)
	} else {
		pushed, domain, err := d.push(join.Right)
		if err != nil {
			return err
		}
		join.Right, join.Terms = pushed, d.equate(d.columns, domain)
	}
	if d.guard != nil && len(d.columns) > 0 {
		join.Terms = slices.Insert(join.Terms, 0, expr.Expr(d.guard))
	}
	join.Left = d.outer
	return nil
}

// OuterColumnsIn returns the columns of the queries around that n refers to.
func OuterColumnsIn(n logical.Node) logical.Set {
	used, seen := logical.Set{}, map[*logical.Subplan]bool{}
	note := func(e expr.Expr) bool {
		if column := outerColumn(e); column != nil {
			used.Add(column)
		}
		return true
	}
	var visit func(n logical.Node)
	visit = func(n logical.Node) {
		logical.EachExpr(n, func(e expr.Expr) { expr.Walk(e, note) })
		if reference, ok := n.(*logical.Reference); ok && reference.Subplan.Correlated && !seen[reference.Subplan] {
			seen[reference.Subplan] = true
			logical.Walk(reference.Subplan.Plan, visit)
		}
	}
	logical.Walk(n, visit)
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
	return lo.Map(left, func(column *expr.Column, i int) expr.Expr {
		return d.binder.MustCall("<=>", asStored(column), asStored(right[i]))
	})
}

// asStored lets values of any type be compared by how they are stored, which suits copies of one value.
func asStored(column *expr.Column) expr.Expr {
	if column.Of.Orderable() {
		return column
	}
	return kit.Call("as_stored", comparableType(column.Of), kit.Relabel, column)
}

func comparableType(t types.Type) types.Type {
	switch t.Kind {
	case types.KindVariant:
		return types.Binary
	case types.KindCalendarInterval:
		return types.Decimal(types.MaxPrecision, 0)
	case types.KindMap:
		return types.Array(comparableType(t.Elem()))
	}
	t.Fields = lo.Map(t.Fields, func(f types.Field, _ int) types.Field {
		return types.Field{Name: f.Name, Type: comparableType(f.Type)}
	})
	return t
}
