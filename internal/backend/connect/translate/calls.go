package translate

import (
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/api/userfunc"
	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/aggregates"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

var aggregateNames = sync.OnceValue(func() map[string]struct{} {
	return lo.Keyify(lo.FlatMap(aggregates.Functions(), func(f *expr.Function, _ int) []string { return append([]string{f.Name}, f.Aliases...) }))
})

func (t *translator) userFunction(c *unresolved.Call) *userfunc.Function {
	if entry := lo.CoalesceOrEmpty(c.User, t.names.Functions[strings.ToLower(c.Name)]); entry != nil && c.Qualifier == nil {
		return entry.Code.(*userfunc.Function)
	}
	return nil
}

func (s *step) call(c *unresolved.Call, in scope) *wire.Expression {
	if f := s.userFunction(c); f != nil {
		return s.callUser(f, c, in)
	}
	if c.Text != "" && !s.callsUser(c) {
		return &wire.Expression{ExpressionString: &wire.ExpressionText{Expression: c.Text}}
	}
	if c.Qualifier != nil {
		name := quote(append(slices.Clip(c.Qualifier), c.Name)...)
		return &wire.Expression{CallFunction: &wire.CallByName{FunctionName: name, Arguments: s.exprs(c.Args, in)}}
	}
	if c.List != nil {
		c = unresolved.NewCall(c.Name, append(c.Args[:1:1], c.List.Elements()...)...)
	}
	if c.Shared != nil {
		// Spark merges the copies of a call if they have the same guard and are not pinned.
		operand := s.expr(c.Shared, scope{guard: in.guard, variables: in.variables})
		defer func(outer map[unresolved.Expr]*wire.Expression) { s.shared = outer }(s.shared)
		s.shared = lo.Assign(s.shared, map[unresolved.Expr]*wire.Expression{c.Shared: operand})
	}
	name := strings.ToLower(c.Name)
	if lo.HasKey(aggregateNames(), name) || in.overWindow {
		in = scope{} // What guards the aggregate does not guard its rows.
	}
	if c.Filter != nil || c.WithinGroup != nil {
		refuse("on a cluster, a call with FILTER or WITHIN GROUP cannot have a Go function or a parameter in it: compute that in a column first")
	}
	args := s.guardedArguments(name, c.Args, in)
	if c.IgnoreNulls {
		args = append(args, boolean(true))
	}
	e := builtin(name, args)
	if c.Distinct {
		e.UnresolvedFunction.IsDistinct = true
	}
	return e
}

// builtin spells the entries that serve Gleed's syntax as Spark's.
func builtin(name string, args []*wire.Expression) *wire.Expression {
	switch {
	case name == "!=":
		return Function("not", Function("=", args...))
	case name == "count" && len(args) == 1 && args[0].UnresolvedStar != nil && args[0].UnresolvedStar.UnparsedTarget == nil:
		return Function(name, constant(expr.Int(1).Value, 0))
	case name == "product":
		e := Function(name, args...)
		e.UnresolvedFunction.IsInternal = true
		return e
	case len(args) == 0:
	case name == "case":
		branches := slices.Clone(args[1:])
		for i := 0; i+1 < len(branches); i += 2 {
			branches[i] = Function("=", args[0], branches[i])
		}
		return Function("when", branches...)
	case name == "between" && len(args) == 3:
		return Function("and", Function(">=", args[0], args[1]), Function("<=", args[0], args[2]))
	case name == "getitem" && len(args) == 2:
		return &wire.Expression{UnresolvedExtractValue: &wire.Extract{Child: args[0], Extraction: args[1]}}
	case name == "withfield" && len(args) == 3:
		return &wire.Expression{UpdateFields: &wire.UpdateField{StructExpression: args[0], FieldName: args[1].Literal.GetString_(), ValueExpression: args[2]}}
	case name == "dropfields":
		return lo.Reduce(args[1:], func(e, field *wire.Expression, _ int) *wire.Expression {
			return &wire.Expression{UpdateFields: &wire.UpdateField{StructExpression: e, FieldName: field.Literal.GetString_()}}
		}, args[0])
	}
	return Function(name, args...)
}
