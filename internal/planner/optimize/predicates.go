package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/logical"
)

// pushDownPredicates moves each term of a filter as far towards the scans as it may go.
func pushDownPredicates(_ *runenv.Env, n logical.Node) logical.Node { return push(n, nil) }

// divide splits terms into those that go ahead and those that stay. Beside movable's verdict, none passes what is
// nondeterministic, and what can fail passes nothing.
func divide(terms []expr.Expr, movable func(expr.Expr) bool) (ahead, staying []expr.Expr) {
	barrier := false
	for _, term := range terms {
		barrier = barrier || expr.Has(term, expr.Nondeterministic)
		if !barrier && (len(staying) == 0 || !expr.Has(term, expr.CanFail)) && movable(term) {
			ahead = append(ahead, term)
		} else {
			staying = append(staying, term)
		}
	}
	return ahead, staying
}

func callsNoUser(term expr.Expr) bool { return !expr.Has(term, expr.User) }

// place filters n by terms that go no further. Users' functions get the fewest rows.
func place(n logical.Node, terms []expr.Expr) logical.Node {
	ahead, staying := divide(terms, callsNoUser)
	return logical.Filtered(n, append(ahead, staying...)...)
}

// within returns a test for terms that read only the given columns and have none of the traits.
func within(columns func() []*expr.Column, traits expr.Traits) func(expr.Expr) bool {
	var set logical.Set
	return func(term expr.Expr) bool {
		if set == nil {
			set = logical.SetOf(columns())
		}
		return !expr.Has(term, traits) && set.Covers(term)
	}
}

// push returns n filtered by the terms.
func push(n logical.Node, terms []expr.Expr) logical.Node {
	movable := func(expr.Expr) bool { return false }
	switch n := n.(type) {
	case *logical.Filter:
		return push(n.Input, slices.Concat(n.Terms, terms))
	case *logical.Project:
		return pushThroughProject(n, terms)
	case *logical.Join:
		return pushIntoJoin(n, terms)
	case *logical.Union:
		return pushIntoUnion(n, terms)
	case *logical.Sort, *logical.Repartition:
		movable = callsNoUser
	case *logical.Aggregate:
		if !n.Global {
			movable = within(func() []*expr.Column { return n.Keys }, expr.User)
		}
	case *logical.Window:
		movable = within(func() []*expr.Column { return n.Partition }, expr.User)
	case *logical.Expand:
		movable = within(n.Input.Output, expr.User)
	case *logical.Generate:
		if !expr.Has(n.Call, expr.Nondeterministic) {
			movable = within(n.Input.Output, expr.CanFail)
		}
	}
	ahead, staying := divide(terms, movable)
	return place(logical.MapInputs(n, func(input logical.Node) logical.Node { return push(input, ahead) }), staying)
}

func isNondeterministic(d logical.Definition) bool { return expr.Has(d.Expr, expr.Nondeterministic) }

// pushThroughProject moves below the projection the terms that need none of it. Each of the others gets just the
// definitions that it needs, so that the rest are computed for fewer rows.
func pushThroughProject(n *logical.Project, terms []expr.Expr) logical.Node {
	if len(terms) == 0 || slices.ContainsFunc(n.Definitions, isNondeterministic) {
		return place(&logical.Project{Input: push(n.Input, nil), Definitions: n.Definitions, Only: n.Only}, terms)
	}
	defined, aliases := logical.Set{}, map[*expr.Column]expr.Expr{}
	for _, d := range n.Definitions {
		if _, isCall := d.Expr.(*expr.Call); !isCall {
			aliases[d.Column] = expr.Substitute(d.Expr, aliases)
		}
		defined.Add(d.Column)
	}
	if len(aliases) > 0 {
		terms = lo.Map(terms, func(term expr.Expr, _ int) expr.Expr { return expr.Substitute(term, aliases) })
	}
	ahead, staying := divide(terms, func(term expr.Expr) bool { return !defined.Touches(term) })
	node, waiting := push(n.Input, ahead), n.Definitions
	var ready []expr.Expr
	for _, term := range staying {
		needed := logical.Set{}
		needed.AddUses(term)
		for _, d := range slices.Backward(waiting) {
			if needed[d.Column] {
				needed.AddUses(d.Expr)
			}
		}
		first, later := lo.FilterReject(waiting, func(d logical.Definition, _ int) bool { return needed[d.Column] })
		if waiting = later; len(first) > 0 {
			node, ready = logical.Extended(place(node, ready), first...), nil
		}
		ready = append(ready, term)
	}
	return &logical.Project{Input: place(node, ready), Definitions: waiting, Only: n.Only}
}

func pushIntoUnion(n *logical.Union, terms []expr.Expr) logical.Node {
	ahead, staying := divide(terms, callsNoUser)
	union := &logical.Union{Sources: n.Sources, Columns: n.Columns}
	for i, input := range n.Inputs {
		sources := map[*expr.Column]expr.Expr{}
		for c, column := range n.Columns {
			sources[column] = n.Sources[i][c]
		}
		union.Inputs = append(union.Inputs, push(input, lo.Map(ahead, func(term expr.Expr, _ int) expr.Expr { return expr.Substitute(term, sources) })))
	}
	return place(union, staying)
}

func pushIntoJoin(n *logical.Join, terms []expr.Expr) logical.Node {
	join := *n
	onLeft, onRight := within(n.Left.Output, expr.CanFail), within(n.Right.Output, expr.CanFail)
	var left, right, more []expr.Expr
	switch n.Type {
	case plan.Inner:
		more, terms = divide(terms, callsNoUser)
		left, join.Terms = divide(slices.Concat(n.Terms, more), onLeft)
		right, join.Terms = divide(join.Terms, onRight)
		left, right = append(left, implied(join.Terms, onLeft)...), append(right, implied(join.Terms, onRight)...)
	case plan.FullOuter:
	case plan.RightOuter:
		right, terms = divide(terms, onRight)
		left, join.Terms = divide(n.Terms, onLeft)
	default:
		left, terms = divide(terms, onLeft)
		right, join.Terms = divide(n.Terms, onRight)
	}
	join.Left, join.Right = push(n.Left, left), push(n.Right, right)
	return place(&join, terms)
}

// implied returns what the disjunctions among a join's terms demand of one side: (l1 AND r1) OR (l2 AND r2) needs l1 OR l2.
func implied(terms []expr.Expr, onSide func(expr.Expr) bool) []expr.Expr {
	var demands []expr.Expr
	for _, term := range terms {
		if expr.Has(term, expr.Nondeterministic) {
			break
		}
		branches := expr.Terms(term, expr.Or)
		parts := lo.FilterMap(branches, func(branch expr.Expr, _ int) (expr.Expr, bool) {
			own := lo.Filter(expr.Terms(branch, expr.And), func(e expr.Expr, _ int) bool { return onSide(e) && !expr.Has(e, expr.User) })
			if len(own) == 0 {
				return nil, false
			}
			return expr.NewAnd(own...), true
		})
		if len(branches) > 1 && len(parts) == len(branches) {
			demands = append(demands, expr.NewOr(parts...))
		}
	}
	return demands
}
