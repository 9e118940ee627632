package translate

import (
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// Spark computes a user function for all the rows of its operator, whatever conditions stand around the call. So the
// condition goes to the worker as one more argument.

func (in scope) where(condition *wire.Expression) scope {
	if in.guard != nil {
		condition = Function("and", in.guard, condition)
	}
	in.guard = condition
	return in
}

func is(e *wire.Expression, value bool) *wire.Expression { return Function("<=>", e, boolean(value)) }

func not(e *wire.Expression) *wire.Expression { return Function("not", e) }

// guardedArguments translates each argument for the rows that the ones before it let through.
func (s *step) guardedArguments(name string, args []unresolved.Expr, in scope) []*wire.Expression {
	out := make([]*wire.Expression, len(args))
	// A test is copied into guards, and Spark merges the copies only of a call that is not pinned.
	test := func(i int) *wire.Expression {
		copied := slices.ContainsFunc(args[i+1:], s.callsUser)
		out[i] = s.expr(args[i], scope{guard: in.guard, pinned: in.pinned && !copied, variables: in.variables})
		return out[i]
	}
	for i := 0; i < len(args); i++ {
		switch isLast := i == len(args)-1; {
		case isLast:
			out[i] = s.expr(args[i], in)
		case name == "and" || name == "or":
			in = in.where(not(is(test(i), name == "or")))
		case name == "coalesce" || name == "nvl" || name == "ifnull":
			in = in.where(Function("isnull", test(i)))
		case name == "case" && i == 0:
			test(i)
		case name == "when" || name == "if" || name == "nvl2" || name == "case":
			taken := is(test(i), true)
			switch name {
			case "nvl2":
				taken = Function("isnotnull", out[i])
			case "case":
				taken = is(Function("=", out[0], out[i]), true)
			}
			i++
			out[i], in = s.expr(args[i], in.where(taken)), in.where(not(taken))
		default:
			out[i] = s.expr(args[i], in)
		}
	}
	return out
}

func (t *translator) callsUser(e unresolved.Expr) (found bool) {
	walk(e, func(e unresolved.Expr) {
		c, ok := e.(*unresolved.Call)
		found = found || ok && t.userFunction(c) != nil
	})
	return found
}

// walk visits e and what it is computed from in the same row.
func walk(e unresolved.Expr, visit func(unresolved.Expr)) {
	visit(e)
	switch e := e.(type) {
	case *unresolved.Call:
		for _, arg := range e.Args {
			walk(arg, visit)
		}
	case *unresolved.Field:
		walk(e.Input, visit)
	case *unresolved.Cast:
		walk(e.Input, visit)
	case *unresolved.Alias:
		walk(e.Input, visit)
	case *unresolved.Lambda:
		walk(e.Body, visit)
	}
}

// findTested fills t.tested. Spark would move a filter on such a column below it, with a second call of the function
// that computes it, so that call must be pinned. It goes by names, which may find too many.
func (t *translator) findTested(n unresolved.Node, above map[string]bool) {
	if t.server.IsCached(n) {
		above = nil // Its relation must be the same in every plan.
	}
	if known, seen := t.tested[n]; seen && lo.EveryBy(lo.Keys(above), func(name string) bool { return known[name] }) {
		return
	}
	t.tested[n] = lo.Assign(t.tested[n], above)
	below := maps.Clone(t.tested[n])
	add := func(names ...string) {
		for _, name := range names {
			below[strings.ToLower(name)] = true
		}
	}
	addColumns := func(e unresolved.Expr) {
		walk(e, func(e unresolved.Expr) {
			if name, ok := e.(*unresolved.Name); ok {
				add(name.Parts...)
			}
		})
	}
	isTested := func(name string) bool { return t.tested[n][strings.ToLower(name)] }
	switch n := n.(type) {
	case *unresolved.Where:
		addColumns(n.Condition)
	case *unresolved.Join:
		add(n.Using...)
		addColumns(n.Condition)
	case *unresolved.Project:
		for _, e := range n.Exprs {
			if a, ok := e.(*unresolved.Alias); ok && isTested(a.Names[0]) {
				addColumns(a)
			}
		}
	case *unresolved.WithColumns:
		for _, e := range lo.Filter(n.Exprs, func(_ unresolved.Expr, i int) bool { return isTested(n.Names[i]) }) {
			addColumns(e)
		}
	case *unresolved.Rename:
		add(lo.Filter(n.Old, func(_ string, i int) bool { return isTested(n.New[i]) })...)
	}
	for _, input := range n.Inputs() {
		t.findTested(input, below)
	}
}
