package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/logical"
)

// pushDownPredicates moves each term of a filter as far towards the scans as it may go.
func pushDownPredicates(_ pass, n logical.Node) logical.Node { return pushDown(n, nil) }

// termTest tells something of a term, such as whether it may move below a node.
type termTest func(term expr.Expr) bool

// splitMovable divides terms into those that go ahead and those that stay. Beside movable's verdict, none passes what is
// nondeterministic, and what can fail passes nothing.
func splitMovable(terms []expr.Expr, movable termTest) (ahead, staying []expr.Expr) {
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

// filterHere filters n by terms that go no further. Users' functions get the fewest rows.
func filterHere(n logical.Node, terms []expr.Expr) logical.Node {
	ahead, staying := splitMovable(distinctTerms(terms), callsNoUser)
	return logical.Filtered(n, append(ahead, staying...)...)
}

// distinctTerms drops the repeats of built-in terms, which each round of the rules infers again.
func distinctTerms(terms []expr.Expr) []expr.Expr {
	if len(terms) < 2 {
		return terms
	}
	seen := map[uint64][]expr.Expr{}
	return lo.Filter(terms, func(term expr.Expr, _ int) bool {
		hash := expr.Hash(term)
		if !expr.Has(term, expr.User) && containsSame(seen[hash], term) {
			return false
		}
		seen[hash] = append(seen[hash], term)
		return true
	})
}

// readsOnly returns a test for terms that read only the given columns and have none of the traits.
func readsOnly(columns []*expr.Column, traits expr.Traits) termTest {
	set := logical.SetOf(columns)
	return func(term expr.Expr) bool { return !expr.Has(term, traits) && set.Covers(term) }
}

// readsNone returns a test for terms that read none of the given columns and have none of the traits.
func readsNone(columns []*expr.Column, traits expr.Traits) termTest {
	set := logical.SetOf(columns)
	return func(term expr.Expr) bool { return !expr.Has(term, traits) && !set.Touches(term) }
}

// pushDown returns n filtered by the terms.
func pushDown(n logical.Node, terms []expr.Expr) logical.Node {
	var movable termTest = func(expr.Expr) bool { return false }
	switch n := n.(type) {
	case *logical.Filter:
		return pushThroughChain(n, terms)
	case *logical.Project:
		if !logical.IsOrderSensitive(n) {
			return pushThroughChain(n, terms)
		}
	case *logical.Join:
		return pushIntoJoin(*n, terms)
	case *logical.AsOfJoin:
		return pushIntoAsOfJoin(*n, terms)
	case *logical.Union:
		return pushIntoUnion(n, terms)
	case *logical.Sort, *logical.Repartition:
		movable = callsNoUser
	case *logical.Aggregate:
		if !n.Global {
			movable = readsOnly(n.Keys, expr.User)
		}
	case *logical.Window:
		movable = readsOnly(n.Partition, expr.User)
	case *logical.Observe:
		if n.Delay != nil { // As in Spark, the rows that such a filter drops do not move a watermark.
			movable = readsNone([]*expr.Column{n.EventTime()}, expr.User)
		}
	case *logical.Expand:
		movable = readsNone(n.Columns, expr.User)
	case *logical.Generate:
		if !logical.IsOrderSensitive(n) {
			movable = readsNone(n.Columns, expr.CanFail)
		}
	}
	ahead, staying := splitMovable(terms, movable)
	ahead = append(ahead, implied(staying, movable)...)
	return filterHere(logical.MapInputs(n, func(input logical.Node) logical.Node { return pushDown(input, ahead) }), staying)
}

// pushIntoAsOfJoin moves terms to the left side only. On the right, a row that was dropped would leave its place to another.
func pushIntoAsOfJoin(n logical.AsOfJoin, terms []expr.Expr) logical.Node {
	ahead, staying := splitMovable(terms, readsOnly(n.Left.Output(), expr.User))
	n.Left, n.Right = pushDown(n.Left, ahead), pushDown(n.Right, nil)
	return filterHere(&n, staying)
}

func pushIntoUnion(n *logical.Union, terms []expr.Expr) logical.Node {
	ahead, staying := splitMovable(terms, callsNoUser)
	union := &logical.Union{Sources: n.Sources, Columns: n.Columns}
	for i, input := range n.Inputs {
		union.Inputs = append(union.Inputs, pushDown(input, inTermsOf(ahead, n.Columns, n.Sources[i])))
	}
	return filterHere(union, staying)
}

// inTermsOf returns the terms with each of the columns replaced by its source.
func inTermsOf(terms []expr.Expr, columns, sources []*expr.Column) []expr.Expr {
	if len(terms) == 0 {
		return nil
	}
	with := make(map[*expr.Column]expr.Expr, len(columns))
	for i, column := range columns {
		with[column] = sources[i]
	}
	return substituteAll(terms, with)
}

func substituteAll(terms []expr.Expr, with map[*expr.Column]expr.Expr) []expr.Expr {
	return lo.Map(terms, func(term expr.Expr, _ int) expr.Expr { return expr.Substitute(term, with) })
}

func pushIntoJoin(n logical.Join, terms []expr.Expr) logical.Node {
	// Only the right side's columns are listed, as the left one of a long chain has very many.
	rightColumns := n.Right.Output()
	onLeft, onRight := readsNone(append(slices.Clip(rightColumns), n.Marker), 0), readsOnly(rightColumns, 0)
	var left, right, more []expr.Expr
	switch n.Type {
	case plan.Inner:
		more, terms = splitMovable(terms, callsNoUser)
		left, n.Terms = splitBySide(distinctTerms(slices.Concat(n.Terms, more)), onLeft)
		right, n.Terms = splitBySide(n.Terms, onRight)
	case plan.FullOuter:
	case plan.RightOuter:
		right, terms = splitBySide(terms, onRight)
		left, n.Terms = splitBySide(n.Terms, onLeft)
	default:
		left, terms = splitBySide(terms, onLeft)
		right, n.Terms = splitBySide(n.Terms, onRight)
	}
	n.Left, n.Right = pushDown(n.Left, left), pushDown(n.Right, right)
	return filterHere(&n, terms)
}

// splitBySide returns what the terms demand of one side of a join, and the terms that stay. One that can fail stays,
// since the join may be what protects it, but the side gets a copy that lets the failing rows through.
func splitBySide(terms []expr.Expr, onSide termTest) (demands, staying []expr.Expr) {
	isSafe := func(term expr.Expr) bool { return !expr.Has(term, expr.CanFail) && onSide(term) }
	demands, staying = splitMovable(terms, isSafe)
	for _, term := range beforeBarrier(staying) {
		if onSide(term) && !expr.Has(term, expr.User) && expr.Has(term, expr.Variable) {
			demands = append(demands, expr.NewMayHold(term))
		}
	}
	return append(demands, implied(staying, isSafe)...), staying
}

// beforeBarrier returns the terms up to the first that is nondeterministic.
func beforeBarrier(terms []expr.Expr) []expr.Expr {
	if i := slices.IndexFunc(terms, func(term expr.Expr) bool { return expr.Has(term, expr.Nondeterministic) }); i >= 0 {
		return terms[:i]
	}
	return terms
}

// implied returns the movable demands of the disjunctions among terms: (l1 AND r1) OR (l2 AND r2) needs l1 OR l2.
func implied(terms []expr.Expr, movable termTest) (demands []expr.Expr) {
	for _, term := range beforeBarrier(terms) {
		branches := expr.Terms(term, expr.Or)
		if len(branches) < 2 {
			continue
		}
		parts := lo.Map(branches, func(branch expr.Expr, _ int) expr.Expr {
			return expr.NewAnd(lo.Filter(expr.Terms(branch, expr.And), func(e expr.Expr, _ int) bool {
				return !expr.Has(e, expr.CanFail) && movable(e)
			})...)
		})
		if !slices.Contains(parts, nil) {
			demands = append(demands, expr.NewOr(distinctTerms(parts)...))
		}
	}
	return demands
}
