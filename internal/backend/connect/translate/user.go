package translate

import (
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/api/userfunc"
	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/backend/connect/worker"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// named is expr that gives a bare aggregate the default name that it would have if it were not rewritten.
func (s *step) named(e unresolved.Expr, in scope) *wire.Expression {
	translated := s.expr(e, in)
	if c, ok := e.(*unresolved.Call); ok && s.userFunction(c) != nil && s.userFunction(c).IsAggregate() {
		if fields, known := s.argumentsOf(s.exprs(c.Args, scope{})); known {
			return alias(translated, s.userFunction(c).Entry().Name+"("+strings.Join(types.Names(fields), ", ")+")")
		}
	}
	return translated
}

// argumentsOf asks for the types of expressions, which the server can tell if they need only the node's one input.
func (s *step) argumentsOf(args []*wire.Expression) ([]types.Field, bool) {
	if len(s.node.Inputs()) != 1 {
		return nil, false
	}
	fields, err := s.schema(Project(s.input(), args...))
	return fields, err == nil
}

func (s *step) callUser(f *userfunc.Function, c *unresolved.Call, in scope) *wire.Expression {
	result, columns, err := f.Result(s.env)
	check(err)
	if in.variables != nil || c.WithinGroup != nil || c.IgnoreNulls {
		refuse("on a cluster, the Go function `%s` cannot be in a lambda, or have WITHIN GROUP or IGNORE NULLS: explode the array, or use ApplyInBatches", f.Entry().Name)
	}
	if f.IsAggregate() {
		in = scope{overWindow: in.overWindow}
	}
	args := s.spread(c.Args, scope{guard: in.guard})
	s.checkArguments(f, args)
	command := worker.Command{Kind: worker.Scalar, Job: worker.Job{Function: must(worker.Refer(f)), Arguments: len(args)}}
	switch {
	case f.IsAggregate() && in.overWindow:
		command.Kind = worker.Aggregate
	case f.IsAggregate():
		args = []*wire.Expression{s.collected(c, args)}
	case in.guard != nil:
		// An argument may fail where the guard is false, unless it is a bare column or constant.
		args = append(lo.Map(args, func(arg *wire.Expression, _ int) *wire.Expression {
			return lo.Ternary(arg.UnresolvedAttribute != nil || arg.Literal != nil, arg, Function("when", in.guard, arg))
		}), in.guard)
	case len(args) == 0:
		args = append(args, boolean(true)) // Only a column tells the worker how many rows there are.
	}
	isPinned := f.IsNondeterministic() || in.pinned || len(c.Args) == 0 && isProjection(s.node)
	e := &wire.Expression{CommonInlineUserDefinedFunction: &wire.UserFunction{
		FunctionName: f.Entry().Name, Deterministic: !isPinned, Arguments: args, PythonUdf: must(s.server.Function(command, result)),
	}}
	switch {
	case columns == nil:
		return e
	case result.Elem().Equal(*columns):
		return Function("inline", e)
	}
	return Function("inline", cast(Function("arrays_zip", e), types.Array(*columns)))
}

func isProjection(n unresolved.Node) bool {
	_, selects := n.(*unresolved.Project)
	_, adds := n.(*unresolved.WithColumns)
	return selects || adds
}

// spread translates arguments, with the columns of a star in its place.
func (s *step) spread(args []unresolved.Expr, in scope) []*wire.Expression {
	return lo.FlatMap(args, func(arg unresolved.Expr, _ int) []*wire.Expression {
		translated := s.expr(arg, in)
		star, ok := arg.(*unresolved.Star)
		if !ok {
			return []*wire.Expression{translated}
		}
		return lo.Map(must(s.schema(Project(s.input(), translated))), func(f types.Field, _ int) *wire.Expression {
			return s.expr(&unresolved.Name{Parts: append(star.Qualifier[:len(star.Qualifier):len(star.Qualifier)], f.Name), Frame: star.Frame}, in)
		})
	})
}

// checkArguments finds a wrong type before the job starts, where the server can tell the types.
func (s *step) checkArguments(f *userfunc.Function, args []*wire.Expression) {
	if entry := f.Entry(); len(args) < entry.MinArgs || len(args) > entry.MaxArgs {
		check(errs.New("WRONG_NUM_ARGS", "function `%s` does not take %d arguments", entry.Name, len(args)))
	}
	if fields, known := s.argumentsOf(args); known {
		_, _, err := worker.Bind(s.env, f, fields)
		check(err)
	}
}

// collected gathers each group's arguments with a built-in. Spark refuses a user aggregate beside built-ins, but not
// a scalar function of one.
func (s *step) collected(c *unresolved.Call, args []*wire.Expression) *wire.Expression {
	row := Function("struct", lo.Map(args, func(arg *wire.Expression, i int) *wire.Expression { return alias(arg, wire.ColumnName(i)) })...)
	if c.Filter != nil {
		row = Function("when", s.expr(c.Filter, scope{}), row)
	}
	return Function(lo.Ternary(c.Distinct, "collect_set", "collect_list"), row)
}
