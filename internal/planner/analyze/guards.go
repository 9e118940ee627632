package analyze

import (
	"slices"

	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/planner/decorrelate"
)

// A subquery is joined to all the rows before the expression around it is computed. So one in a branch of a conditional
// gets the conditions of that branch as its guard.

type guarding struct {
	*block
	waiting map[*expr.Column]*decorrelate.Subquery // by result
	// late has the columns that are computed only after the subqueries.
	late logical.Set
	// hoisted are the conditions that the next subquery must compute, as they may not be computed twice.
	hoisted []logical.Definition
	// isPartial is set once a condition was left out for reading a foreign column.
	isPartial bool
}

// guardSubqueries gives the subqueries in e their guards, and returns what then computes e.
func (b *block) guardSubqueries(e expr.Expr, subqueries []*decorrelate.Subquery) expr.Expr {
	if b.unguarded || !slices.ContainsFunc(subqueries, (*decorrelate.Subquery).NeedsGuard) {
		return e
	}
	g := &guarding{block: b, waiting: map[*expr.Column]*decorrelate.Subquery{}, late: logical.SetOf(columnsOf(b.aliases))}
	for _, column := range b.in.columns() {
		delete(g.late, column)
	}
	for _, q := range subqueries {
		g.waiting[q.Result] = q
	}
	for _, w := range b.windows {
		g.late.Add(w.column)
	}
	for _, operand := range b.operands {
		g.late.AddUses(operand)
	}
	return g.walk(e, nil)
}

func (g *guarding) awaits(exprs ...expr.Expr) (found bool) {
	for _, e := range exprs {
		expr.EachColumn(e, func(c *expr.Column) { found = found || g.waiting[c] != nil })
	}
	return found
}

// walk takes the conditions under which e is computed.
func (g *guarding) walk(e expr.Expr, guards []expr.Expr) expr.Expr {
	if !g.awaits(e) {
		return e
	}
	if column, ok := e.(*expr.Column); ok {
		q := g.waiting[column]
		delete(g.waiting, column)
		if q.Test != nil {
			q.Test = g.walk(q.Test, guards)
		}
		q.Before, g.hoisted = g.hoisted, nil
		if q.NeedsGuard() {
			q.Guard = expr.NewAnd(guards...)
		}
		return e
	}
	if value, lambda := kit.LetParts(e); lambda != nil && g.awaits(lambda) && !g.late.Touches(value) && !g.leavesOut(value) {
		g.hoist(lambda.Params[0], g.walk(value, guards), guards)
		return g.walk(lambda.Body, guards)
	}
	call, ok := e.(*expr.Call)
	if !ok {
		return e // A lambda's conditions read its parameters.
	}
	if form, isForm := call.Impl.(expr.Form); isForm {
		return g.walkBranches(call, form, guards)
	}
	return expr.MapChildren(call, func(arg expr.Expr) expr.Expr { return g.walk(arg, guards) })
}

func (g *guarding) hoist(column *expr.Column, value expr.Expr, guards []expr.Expr) {
	if len(guards) > 0 {
		value = expr.NewCase(expr.NewAnd(guards...), value, expr.Null(value.Type()))
	}
	g.hoisted = append(g.hoisted, logical.Definition{Column: column, Expr: value})
}

func (g *guarding) walkBranches(call *expr.Call, form expr.Form, guards []expr.Expr) expr.Expr {
	args := slices.Clone(call.Args)
	for i := 0; i < len(args); i++ {
		args[i] = g.walk(args[i], guards)
		if !g.awaits(args[i+1:]...) || g.late.Touches(args[i]) {
			break
		}
		if g.leavesOut(args[i]) {
			if form == expr.Case {
				i++
				args[i] = g.walk(args[i], guards)
			}
			continue
		}
		if expr.Has(args[i], expr.User|expr.Nondeterministic) {
			column := expr.NewColumn("_condition", args[i].Type())
			g.hoist(column, args[i], guards)
			args[i] = column
		}
		decider := args[i]
		if form == expr.Case {
			i++
			args[i] = g.walk(args[i], append(slices.Clip(guards), decider))
		}
		guards = append(slices.Clip(guards), g.leavesOpen(form, decider))
	}
	return expr.NewCall(call.Op, args...)
}

// leavesOut reports whether e cannot be computed ahead of a subquery: it reads a foreign column, or needs a guard that does.
func (g *guarding) leavesOut(e expr.Expr) bool {
	isForeign := g.foreign.Touches(e)
	g.isPartial = g.isPartial || isForeign
	return isForeign || g.isPartial && expr.Has(e, expr.CanFail|expr.Nondeterministic)
}

// leavesOpen returns the condition under which a form goes on past an argument.
func (g *guarding) leavesOpen(form expr.Form, arg expr.Expr) expr.Expr {
	if form == expr.Coalesce {
		return g.mustCall("isnull", arg)
	}
	return g.mustCall("not", g.mustCall("<=>", arg, expr.Bool(form != expr.And)))
}
