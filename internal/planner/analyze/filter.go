package analyze

import (
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/decorrelate"
)

func (a *analyzer) where(condition unresolved.Expr, in *scope) (*scope, error) {
	b := a.newBlock(in, "a filter", subqueries|droppedColumns)
	b.misplacedClass = "INVALID_WHERE_CONDITION"
	err := b.filterBy(condition)
	if err != nil && in.regroup != nil {
		if s, values, again := in.regroup([]unresolved.Expr{condition}); again == nil && values[0].Type().Kind == types.KindBoolean {
			s.source = in.source
			return s.derive(logical.Filtered(s.node, expr.Terms(values[0], expr.And)...)), nil
		}
	}
	return in.derive(b.flush()), err
}

// conjunct is a term of a filter, with the subqueries that it waits for.
type conjunct struct {
	term       expr.Expr
	subqueries []*decorrelate.Subquery
}

// filterBy filters by each term of a condition in turn, so that a subquery that is a whole term can be a semi join.
// Plain terms go first, since a correlated subquery may run for all the rows before it.
func (b *block) filterBy(condition unresolved.Expr) error {
	var terms []expr.Expr
	var later []conjunct
	isBarred := false
	for _, written := range conjuncts(condition) {
		term, err := b.condition(written)
		if err != nil {
			return err
		}
		isBarred = isBarred || len(later) > 0 && expr.Has(term, expr.Nondeterministic)
		if len(b.subqueries) > 0 || isBarred || len(later) > 0 && expr.Has(term, expr.CanFail) {
			later, b.subqueries = append(later, conjunct{term, b.subqueries}), nil
		} else {
			terms = append(terms, expr.Terms(term, expr.And)...)
		}
	}
	for _, c := range later {
		if len(c.subqueries) > 0 {
			b.node, terms, b.subqueries = logical.Filtered(b.flush(), terms...), nil, c.subqueries
			if b.takeAsFilter(c.term) {
				c.term = nil
			}
			if err := b.attachSubqueries(0); err != nil {
				return err
			}
		}
		terms = append(terms, expr.Terms(c.term, expr.And)...)
	}
	b.node = logical.Filtered(b.flush(), terms...)
	return nil
}

func conjuncts(condition unresolved.Expr) []unresolved.Expr {
	var terms []unresolved.Expr
	for stack := []unresolved.Expr{condition}; len(stack) > 0; {
		e := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if call, ok := e.(*unresolved.Call); ok && isConjunction(call) {
			stack = append(stack, call.Args[1], call.Args[0])
		} else {
			terms = append(terms, e)
		}
	}
	return terms
}

// isConjunction reports whether call is an AND whose two sides can be resolved apart.
func isConjunction(call *unresolved.Call) bool {
	return call.Name == "and" && call.User == nil && len(call.Args) == 2 && call.Shared == nil
}
