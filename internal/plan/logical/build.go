package logical

import (
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
)

// Filtered returns input under the terms, if there are any.
func Filtered(input Node, terms ...expr.Expr) Node {
	if len(terms) == 0 {
		return input
	}
	return &Filter{input, terms}
}

// Extended returns input with the definitions, if there are any.
func Extended(input Node, definitions ...Definition) Node {
	if len(definitions) == 0 {
		return input
	}
	return &Project{Input: input, Definitions: definitions}
}

// Across returns term as a relation of an expression that reads no column of right to one that reads only those.
// It returns NoRelation if term is no such comparison.
func Across(term expr.Expr, right Set) (l expr.Expr, relation expr.Relation, r expr.Expr) {
	call, isCall := term.(*expr.Call)
	if !isCall || call.Relation.Mirrored() == expr.NoRelation || expr.Has(call, expr.Nondeterministic) {
		return nil, expr.NoRelation, nil
	}
	l, relation, r = call.Args[0], call.Relation, call.Args[1]
	if right.Touches(l) {
		l, relation, r = r, relation.Mirrored(), l
	}
	if !expr.Has(l, expr.Variable) || right.Touches(l) || !right.Touches(r) || !right.Covers(r) {
		return nil, expr.NoRelation, nil
	}
	return l, relation, r
}

// EquiKey is Across for an equality.
func EquiKey(term expr.Expr, right Set) (l, r expr.Expr, ok bool) {
	l, relation, r := Across(term, right)
	return l, r, relation == expr.Equal || relation == expr.NullSafeEqual
}

// OneRow returns a row without columns.
func OneRow() Node { return &Aggregate{Input: &Empty{}, Global: true} }

// Nulls returns definitions that make each of the columns null.
func Nulls(columns []*expr.Column) []Definition {
	return lo.Map(columns, func(c *expr.Column, _ int) Definition { return Definition{c, expr.Null(c.Of)} })
}

// Aliases returns definitions that give each of the columns the value of its source.
func Aliases(columns, sources []*expr.Column) []Definition {
	return lo.Map(columns, func(c *expr.Column, i int) Definition { return Definition{c, sources[i]} })
}

// Define returns the definition of a new column.
func Define(name string, e expr.Expr) Definition {
	return Definition{Column: expr.NewColumn(name, e.Type()), Expr: e}
}

// HasAtMostOneRow reports whether the shape of n shows that.
func HasAtMostOneRow(n Node) bool {
	switch n := n.(type) {
	case *Aggregate:
		return len(n.Keys) == 0
	case *Limit:
		return n.Count <= 1 || HasAtMostOneRow(n.Input)
	case *Project, *Filter, *Sort, *Window:
		return HasAtMostOneRow(Inputs(n)[0])
	case *Reference:
		return HasAtMostOneRow(n.Subplan.Plan)
	case *Join:
		return n.Type >= plan.LeftSemi && HasAtMostOneRow(n.Left)
	}
	return false
}

// SafeEquality returns an equality as one that cannot fail, if it only overflows. Otherwise it returns nil.
func SafeEquality(term expr.Expr) expr.Expr {
	call := term.(*expr.Call)
	left, leftOK := expr.AsKey(call.Args[0])
	right, rightOK := expr.AsKey(call.Args[1])
	if call.Relation != expr.Equal || !leftOK || !rightOK {
		return nil
	}
	return expr.NewCall(call.Op, left, right)
}
