package analyze

import (
	"slices"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/decorrelate"
)

// within analyzes a query that may refer to the columns of outer.
func (a *analyzer) within(outer enclosing, query unresolved.Node) (*scope, error) {
	a.outer = append(a.outer, outer)
	defer func() { a.outer = a.outer[:len(a.outer)-1] }()
	return a.relation(query)
}

func (b *block) subquery(written *unresolved.Subquery) (expr.Expr, error) {
	if b.allowed&subqueries == 0 || len(b.params) > 0 {
		return nil, decorrelate.Unsupported("a subquery in a lambda or in " + b.clause)
	}
	s, err := b.within(enclosing{b.in, b}, written.Query)
	if err != nil {
		return nil, err
	}
	q := &decorrelate.Subquery{Query: s.node, Join: logical.Mark, Result: expr.NewColumn("exists", types.Boolean)}
	switch {
	case written.Exists:
	case written.In == nil && len(s.attributes) == 1:
		q.Join, q.Value = logical.Single, s.attributes[0].column
		q.Result = expr.NewColumn("scalarsubquery", q.Value.Of)
	case written.In == nil:
		return nil, errs.New("INVALID_SUBQUERY_EXPRESSION", "a subquery that is used as a value must have one column, not %d", len(s.attributes))
	case len(written.In) != len(s.attributes):
		return nil, errs.New("DATATYPE_MISMATCH", "IN has %d values on its left, but its subquery has %d columns", len(written.In), len(s.attributes))
	default:
		values, err := b.exprs(written.In)
		if err != nil {
			return nil, err
		}
		for i, value := range values {
			if values[i], err = b.analyzer.call("=", value, s.attributes[i].column); err != nil {
				return nil, err
			}
		}
		q.Test = b.placed(expr.NewAnd(values...), written)
	}
	b.subqueries = append(b.subqueries, q)
	return q.Result, nil
}

// takeAsFilter makes the last subquery a semi or anti join if a filter's term is just it, or NOT EXISTS of it.
func (b *block) takeAsFilter(term expr.Expr) bool {
	q := b.subqueries[len(b.subqueries)-1]
	switch {
	case q.Join != logical.Mark:
		return false
	case term == expr.Expr(q.Result):
		q.Join = plan.LeftSemi
	case q.Test == nil && expr.Same(term, b.mustCall("not", q.Result)):
		q.Join = plan.LeftAnti
	default:
		return false
	}
	return true
}

// attachSubqueries joins the waiting subqueries, from the given one on, to the plan.
func (b *block) attachSubqueries(from int) error {
	for _, q := range b.subqueries[from:] {
		var err error
		for _, e := range q.Exprs() {
			if *e, err = b.lift(*e); err != nil {
				return err
			}
		}
		for column := range decorrelate.OuterColumnsIn(q.Query) {
			if b.ungrouped[column] {
				return decorrelate.Unsupported("a subquery that uses `" + column.Name + "`, which is not a grouping key,")
			}
		}
		if b.node, err = decorrelate.Attach(b.binder(), q, b.flush()); err != nil {
			return err
		}
	}
	b.subqueries = b.subqueries[:from]
	return nil
}

// outerAggregate resolves an aggregate of the outer query's columns, which that query computes.
func (b *block) outerAggregate(call *unresolved.Call) (expr.Expr, error) {
	outer := b.outer
	last := len(outer) - 1
	if last < 0 || outer[last].block == nil || outer[last].block.allowed&aggregates == 0 {
		return nil, decorrelate.Unsupported("an aggregate of the outer query's columns, outside its select list and HAVING,")
	}
	b.outer = slices.Clip(outer[:last])
	defer func() { b.outer = outer }()
	value, err := outer[last].block.call(call)
	if err != nil {
		return nil, err
	}
	return decorrelate.FromOuter(value), nil
}
