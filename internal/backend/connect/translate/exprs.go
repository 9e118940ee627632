package translate

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

const (
	tryCast = 3

	scalarSubquery, existsSubquery, inSubquery = 1, 2, 4
	rowFrame, rangeFrame                       = 1, 2
)

// scope is what an expression's place means for it.
type scope struct {
	// guard is true for the rows that reach it, or nil if all do.
	guard *wire.Expression
	// pinned is set where Spark's optimizer would copy or move a user function, unless it is told not to.
	pinned     bool
	overWindow bool
	variables  []string // of the lambdas around it
}

func (s *step) exprs(exprs []unresolved.Expr, in scope) []*wire.Expression {
	return lo.Map(exprs, func(e unresolved.Expr, _ int) *wire.Expression { return s.expr(e, in) })
}

func (s *step) items(exprs []unresolved.Expr) []*wire.Expression {
	return lo.Map(exprs, func(e unresolved.Expr, _ int) *wire.Expression { return s.item(e) })
}

// item translates an item of a select list.
func (s *step) item(e unresolved.Expr) *wire.Expression {
	a, isNamed := e.(*unresolved.Alias)
	return s.named(e, scope{pinned: isNamed && s.tested[s.node][strings.ToLower(a.Names[0])]})
}

func (s *step) expr(e unresolved.Expr, in scope) *wire.Expression {
	if translated := s.shared[e]; translated != nil {
		return translated
	}
	switch e := e.(type) {
	case *unresolved.Invalid:
		check(e.Err)
	case *unresolved.Name:
		if e.Frame == nil && slices.Contains(in.variables, strings.ToLower(e.Parts[0])) {
			return &wire.Expression{UnresolvedNamedLambdaVariable: &wire.Variable{NameParts: e.Parts}}
		}
		return &wire.Expression{UnresolvedAttribute: &wire.Attribute{UnparsedIdentifier: quote(e.Parts...), PlanId: s.idOf(e.Frame)}}
	case *unresolved.Star:
		return s.star(e)
	case *unresolved.Literal:
		return constant(e.Value, 0)
	case *unresolved.TypedLiteral:
		return cast(Text(e.Text), e.Type)
	case *unresolved.Field:
		return &wire.Expression{UnresolvedExtractValue: &wire.Extract{Child: s.expr(e.Input, in), Extraction: Text(e.Name)}}
	case *unresolved.Call:
		return s.call(e, in)
	case *unresolved.Cast:
		converted := cast(s.expr(e.Input, in), e.To)
		converted.Cast.EvalMode = lo.Ternary[int32](e.Try, tryCast, 0)
		return converted
	case *unresolved.Alias:
		return alias(s.expr(e.Input, in), e.Names...)
	case *unresolved.NamedArgument:
		return &wire.Expression{NamedArgumentExpression: &wire.NamedArgument{Key: e.Name, Value: s.expr(e.Value, in)}}
	case *unresolved.SortOrder:
		return &wire.Expression{SortOrder: s.order([]*unresolved.SortOrder{e})[0]}
	case *unresolved.Lambda:
		in.variables = slices.Concat(in.variables, lo.Map(e.Params, func(name string, _ int) string { return strings.ToLower(name) }))
		parameters := lo.Map(e.Params, func(name string, _ int) *wire.Variable { return &wire.Variable{NameParts: []string{name}} })
		return &wire.Expression{LambdaFunction: &wire.Lambda{Function: s.expr(e.Body, in), Arguments: parameters}}
	case *unresolved.Over:
		return s.window(e)
	case *unresolved.Subquery:
		query := s.relation(e.Query)
		s.subqueries = append(s.subqueries, query)
		kind := lo.Ternary[int32](e.Exists, existsSubquery, lo.Ternary[int32](e.In != nil, inSubquery, scalarSubquery))
		return &wire.Expression{SubqueryExpression: &wire.Subquery{PlanId: query.Common.GetPlanId(), SubqueryType: kind, InSubqueryValues: s.exprs(e.In, in)}}
	}
	panic(errs.New("INTERNAL_ERROR", "cannot translate a %T", e))
}

func (s *step) idOf(frame unresolved.Node) *int64 {
	if frame == nil {
		return nil
	}
	if s.done[frame] == nil {
		check(errs.New("CANNOT_RESOLVE_DATAFRAME_COLUMN", "a column belongs to a frame that this plan is not built from"))
	}
	return s.done[frame].Common.PlanId
}

func (s *step) star(e *unresolved.Star) *wire.Expression {
	target := strings.TrimPrefix(quote(e.Qualifier...)+".*", ".")
	switch {
	case e.Except != nil:
		names := lo.Map(e.Except, func(name *unresolved.Name, _ int) string { return quote(name.Parts...) })
		return &wire.Expression{ExpressionString: &wire.ExpressionText{Expression: target + " EXCEPT (" + strings.Join(names, ", ") + ")"}}
	case e.Qualifier != nil:
		return &wire.Expression{UnresolvedStar: &wire.Star{UnparsedTarget: &target}}
	}
	return &wire.Expression{UnresolvedStar: &wire.Star{PlanId: s.idOf(e.Frame)}}
}

func (s *step) order(keys []*unresolved.SortOrder) []*wire.SortOrder {
	return lo.Map(keys, func(key *unresolved.SortOrder, _ int) *wire.SortOrder {
		return &wire.SortOrder{Child: s.expr(key.Input, scope{}), Direction: lo.Ternary[int32](key.Descending, 2, 1), NullOrdering: lo.Ternary[int32](key.NullsFirst, 1, 2)}
	})
}

func (s *step) window(e *unresolved.Over) *wire.Expression {
	w := &wire.Window{WindowFunction: s.expr(e.Input, scope{overWindow: true}), PartitionSpec: s.exprs(e.Window.PartitionBy, scope{}), OrderSpec: s.order(e.Window.OrderBy)}
	if f := e.Window.Frame; f != nil {
		w.FrameSpec = &wire.Frame{FrameType: lo.Ternary[int32](f.Range, rangeFrame, rowFrame), Lower: s.bound(f, f.Start), Upper: s.bound(f, f.End)}
	}
	return &wire.Expression{Window: w}
}

func (s *step) bound(f *unresolved.Frame, b unresolved.Bound) *wire.Bound {
	if b.Offset == nil {
		return &wire.Bound{CurrentRow: b.Kind == plan.CurrentRow, Unbounded: b.Kind != plan.CurrentRow}
	}
	offset := s.expr(b.Offset, scope{})
	// Spark wants an int for rows, and can only narrow a range's offset to the key's type from one.
	if n := offset.Literal; n != nil && n.Long != nil && (!f.Range || *n.Long == int64(int32(*n.Long))) {
		offset = &wire.Expression{Literal: &wire.Literal{Integer: int32Of(*n.Long, "the offset of a frame")}}
	}
	return &wire.Bound{Value: lo.Ternary(b.Kind == plan.Preceding, Function("negative", offset), offset)}
}
