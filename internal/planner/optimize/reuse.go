package optimize

import (
	"slices"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
)

// Past these, a subplan runs once whatever that costs, since copies of copies would grow exponentially.
const (
	maxNestedCopies = 16
	maxCopiedNodes  = 100_000
)

// shape is what a subplan is made of, apart from the subplans that it reads.
type shape struct {
	nodes                  int
	joins, blocks, limits  bool
	parsesText, hasSubplan bool
	// isUnrepeatable is set if a second run would count rows twice, or find others.
	isUnrepeatable bool
}

func shapeOf(n logical.Node) (s shape) {
	logical.Walk(n, func(n logical.Node) {
		s.nodes++
		switch n := n.(type) {
		case *logical.Join:
			s.joins = true
		case *logical.Aggregate, *logical.Window:
			s.blocks = true
		case *logical.Limit:
			s.limits = true
		case *logical.Reference:
			s.hasSubplan = true
		case *logical.Observe:
			s.isUnrepeatable = true
		case *logical.Scan:
			s.isUnrepeatable = s.isUnrepeatable || n.SinglePass
			if n.Files != nil {
				format, _ := n.Files.Describe()
				s.parsesText = s.parsesText || format == "csv" || format == "json"
			}
		}
	})
	return s
}

// demand is what the uses of a subplan need of it, beside plain columns.
type demand struct {
	// These count the uses that need a user function, and those that need something nondeterministic.
	user, nondeterministic int
	// isSafe is set unless one use's rows could reach a computation that can fail, and that only another needs.
	isSafe bool
}

func demandOf(p pass, subplan *logical.Subplan, uses []use) demand {
	d := demand{isSafe: true}
	if subplan.Traits&(expr.CanFail|expr.Nondeterministic) == 0 {
		return d
	}
	all := sourcesOf(uses)
	failing := countFailing(trimColumns(p.wanting(all), subplan.Plan))
	isFiltered := slices.ContainsFunc(uses, func(u use) bool { return len(u.terms) > 0 })
	for _, u := range uses {
		needs := u.needs(p)
		traits := logical.TraitsUnder(needs)
		d.user += vector.Bit(traits&expr.User != 0)
		d.nondeterministic += vector.Bit(traits&expr.Nondeterministic != 0)
		if isFiltered && failing > 0 && (countFailing(needs) < failing || expr.AnyHas(u.terms, expr.CanFail)) {
			d.isSafe = false
		}
	}
	return d
}

// countFailing counts the expressions of a plan that can fail. A subplan that has one counts for each column that is read.
func countFailing(n logical.Node) (count int) {
	logical.Walk(n, func(n logical.Node) {
		if reference, ok := n.(*logical.Reference); ok && reference.Subplan.Traits&expr.CanFail != 0 {
			count += len(reference.Columns)
		}
		logical.EachExpr(n, func(e expr.Expr) { count += vector.Bit(expr.Has(e, expr.CanFail)) })
	})
	return count
}

// runsOnce reports whether a subplan is to be kept for all its uses: because copies might differ, or as that is cheaper.
func runsOnce(p pass, subplan *logical.Subplan, uses []use) bool {
	if len(uses) == 1 {
		return false
	}
	s := shapeOf(subplan.Plan)
	if s.isUnrepeatable || s.hasSubplan && len(uses) > maxNestedCopies || len(uses)*s.nodes > maxCopiedNodes {
		return true
	}
	d := demandOf(p, subplan, uses)
	isOrdered := slices.ContainsFunc(uses, func(u use) bool { return u.ordered })
	isPartial := slices.ContainsFunc(uses, func(u use) bool { return u.partial })
	switch {
	case d.nondeterministic > 1 && (d.user > 1 || !isPartial || s.joins || s.blocks):
		return true
	case subplan.Once && (d.user > 1 || s.blocks || s.limits):
		return true
	case isOrdered || !d.isSafe:
		return false
	case s.blocks || s.limits && s.joins:
		return true // Sums of doubles, and the rows that come first, may differ from run to run.
	case isPartial:
		return false
	case d.user > 1 || subplan.Once && s.parsesText:
		return true
	}
	return s.joins && isCheaperToKeep(p, subplan, uses)
}

// isCheaperToKeep compares the values that further runs would read with those that keeping the result writes and reads.
func isCheaperToKeep(p pass, subplan *logical.Subplan, uses []use) bool {
	wanted := sourcesOf(uses)
	n := p.wanting(wanted).rewrite(subplan.Plan)
	read := 0.0
	logical.Walk(n, func(n logical.Node) {
		if len(logical.Inputs(n)) == 0 {
			read += p.sizes.Rows(n) * float64(len(n.Output()))
		}
	})
	return float64(len(uses)-1)*read > 2*p.sizes.Rows(n)*float64(len(wanted)+1)
}
