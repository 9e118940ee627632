package logical

import (
	"github.com/gleed/gleed/internal/expr"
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

// EquiKey reports whether term equates an expression over left with one over right, and returns them in that order.
func EquiKey(term expr.Expr, left, right Set) (l, r expr.Expr, ok bool) {
	call, isCall := term.(*expr.Call)
	if !isCall || call.Relation != expr.Equal && call.Relation != expr.NullSafeEqual || expr.Has(call, expr.Nondeterministic) {
		return nil, nil, false
	}
	l, r = call.Args[0], call.Args[1]
	if !left.Touches(l) {
		l, r = r, l
	}
	return l, r, left.Touches(l) && left.Covers(l) && right.Touches(r) && right.Covers(r)
}

// Define returns the definition of a new column.
func Define(name string, e expr.Expr) Definition {
	return Definition{Column: expr.NewColumn(name, e.Type()), Expr: e}
}
