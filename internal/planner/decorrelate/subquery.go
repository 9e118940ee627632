package decorrelate

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin"
	"github.com/gleed/gleed/internal/plan/logical"
)

// Subquery is a resolved subquery, waiting to be joined to the rows that use it.
type Subquery struct {
	Query logical.Node
	// Join is Single for a value, Mark for EXISTS and IN, or the semi or anti join that does a whole filter.
	Join   logical.JoinType
	Result *expr.Column
	Value  *expr.Column // the query's column, for a Single
	Test   expr.Expr    // for IN: equalities of a value of the outer row with a column of the query
	// Guard, if set, says for which rows the result is wanted. Before is computed ahead of it.
	Guard  expr.Expr
	Before []logical.Definition
}

// Exprs returns the expressions that q has over the outer rows.
func (q *Subquery) Exprs() []*expr.Expr {
	exprs := []*expr.Expr{&q.Test, &q.Guard}
	for i := range q.Before {
		exprs = append(exprs, &q.Before[i].Expr)
	}
	return slices.DeleteFunc(exprs, func(e *expr.Expr) bool { return *e == nil })
}

// NeedsGuard reports whether computing the result for a row that does not want it could fail, or call a user function.
func (q *Subquery) NeedsGuard() bool {
	hasGuardedOperand := func(e expr.Expr) bool { return expr.Has(e.(*expr.Call).Args[0], guarded) }
	if slices.ContainsFunc(expr.Terms(q.Test, expr.And), hasGuardedOperand) {
		return true
	}
	mayFail := logical.TraitsUnder(q.Query)&guarded != 0 || q.Join == logical.Single && !logical.HasAtMostOneRow(q.Query)
	return mayFail && len(OuterColumnsIn(q.Query)) > 0
}

// Unsupported returns the error for a subquery that cannot be made a join.
func Unsupported(what string) error {
	return errs.New("UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY", "%s is not supported", what)
}

// FromOuter returns a value of the query around as a subquery reads it. Each column is wrapped in a call with no Impl, which
// decorrelation removes. Operators that take only columns then get it through a definition.
func FromOuter(e expr.Expr) expr.Expr {
	own := logical.Set{}
	own.AddUses(e)
	var wrap func(e expr.Expr) expr.Expr
	wrap = func(e expr.Expr) expr.Expr {
		if column, ok := e.(*expr.Column); ok && own[column] {
			return expr.NewCall(&expr.Op{Name: "outer", Result: column.Of}, column)
		}
		if outerColumn(e) != nil {
			return e // It is from further out.
		}
		return expr.MapChildren(e, wrap)
	}
	return wrap(e)
}

// outerColumn returns the column that e refers to, if e is an outer reference.
func outerColumn(e expr.Expr) *expr.Column {
	if call, ok := e.(*expr.Call); ok && call.Impl == nil {
		return call.Args[0].(*expr.Column)
	}
	return nil
}

// ReadsOnlyOuter reports whether e reads columns of the query around, and none of its own.
func ReadsOnlyOuter(e expr.Expr) bool {
	outer, own := false, false
	expr.Walk(e, func(e expr.Expr) bool {
		_, isColumn := e.(*expr.Column)
		outer, own = outer || outerColumn(e) != nil, own || isColumn
		return outerColumn(e) == nil
	})
	return outer && !own
}

// Uses returns the columns that the subquery reads, its own among them.
func (q *Subquery) Uses() logical.Set {
	used := OuterColumnsIn(q.Query)
	if q.Test != nil {
		used.AddUses(q.Test)
	}
	return used
}

// Attach joins q to the rows that use it.
func Attach(binder *builtin.Binder, q *Subquery, outer logical.Node) (logical.Node, error) {
	definitions := q.Before
	var guard *expr.Column
	if q.Guard != nil {
		definitions = append(definitions, logical.Define("_guard", q.Guard))
		guard = definitions[len(definitions)-1].Column
	}
	test, operands := withOperandsComputed(q.Test, guard)
	d := newDecorrelator(binder, logical.Extended(outer, append(definitions, operands...)...), q.Query)
	d.guard = guard
	if q.Join == logical.Single && guard == nil {
		if joined := d.attachAggregate(q); joined != nil {
			return joined, nil
		}
	}
	join := &logical.Join{Right: q.Query, Type: q.Join}
	if err := d.complete(join); err != nil {
		return nil, err
	}
	switch q.Join {
	case logical.Single:
		return logical.Extended(join, logical.Definition{Column: q.Result, Expr: q.Value}), nil
	case logical.Mark:
		join.Marker, join.Test = q.Result, test
	default:
		join.Terms = slices.Concat(expr.Terms(test, expr.And), join.Terms)
	}
	return join, nil
}

// withOperandsComputed takes from the test of an IN the values that must be computed once for a row, or under a guard.
func withOperandsComputed(test expr.Expr, guard *expr.Column) (_ expr.Expr, operands []logical.Definition) {
	equalities := lo.Map(expr.Terms(test, expr.And), func(equality expr.Expr, _ int) expr.Expr {
		call := equality.(*expr.Call)
		value := call.Args[0]
		if !expr.Has(value, guarded) {
			return equality
		}
		if guard != nil {
			value = expr.NewCase(guard, value, expr.Null(value.Type()))
		}
		operands = append(operands, logical.Define("_value", value))
		return expr.NewCall(call.Op, operands[len(operands)-1].Column, call.Args[1])
	})
	return expr.NewAnd(equalities...), operands
}
