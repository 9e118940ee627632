package analyze

import (
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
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

// filterBy filters by each term of a condition in turn, so that a subquery that is a whole term can be a semi join.
func (b *block) filterBy(condition unresolved.Expr) error {
	var terms []expr.Expr
	for _, written := range conjuncts(condition) {
		term, err := b.condition(written)
		if err != nil {
			return err
		}
		if len(b.subqueries) > 0 {
			b.node, terms = logical.Filtered(b.flush(), terms...), nil
			if b.takeAsFilter(term) {
				term = nil
			}
			if err := b.attachSubqueries(0); err != nil {
				return err
			}
		}
		terms = append(terms, expr.Terms(term, expr.And)...)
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
