package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
)

// use is one reference to a subplan, with what is known of its reader.
type use struct {
	reading
	// node is the reference, or the filter right above it, whose terms those are.
	node      logical.Node
	reference *logical.Reference
	terms     []expr.Expr
}

// sourcesOf returns the subplan's columns that any of its uses reads.
func sourcesOf(uses []use) []*expr.Column {
	return lo.Uniq(lo.FlatMap(uses, func(u use, _ int) []*expr.Column { return u.reference.Sources }))
}

// reading is how the nodes above a use take its rows.
type reading struct {
	// ordered is set below what depends on the batches that rows come in, such as a seeded sample.
	ordered bool
	// partial is set below a limit that may stop early.
	partial bool
}

// subplans decides for each subplan whether it runs once or is copied to its uses. It goes from the outside in, so that
// all the uses of a subplan are known, with their filters and columns, by the time that it is decided.
type subplans struct {
	pass
	uses    map[*logical.Subplan][]use
	waiting []*logical.Subplan // by depth
	copies  map[logical.Node]logical.Node
	shared  []sharedPlan
	// finished has the optimized form of each subplan that runs once.
	finished map[*logical.Subplan]*logical.Subplan
}

type sharedPlan struct {
	pass
	of   *logical.Subplan
	plan logical.Node
}

func optimizeWithSubplans(p pass, n logical.Node) logical.Node {
	s := &subplans{
		pass: p, uses: map[*logical.Subplan][]use{}, copies: map[logical.Node]logical.Node{},
		finished: map[*logical.Subplan]*logical.Subplan{},
	}
	n = s.simplify(p, n, reading{})
	for len(s.waiting) > 0 {
		subplan := s.waiting[len(s.waiting)-1]
		s.waiting = s.waiting[:len(s.waiting)-1]
		if uses := s.uses[subplan]; runsOnce(p, subplan, uses) {
			s.share(subplan, uses)
		} else {
			s.copy(uses)
		}
	}
	for _, shared := range slices.Backward(s.shared) {
		finished := *shared.of
		finished.Plan = s.finish(shared.pass, shared.plan)
		s.finished[shared.of] = &finished
	}
	return s.finish(p, n)
}

// simplify applies the early rules to n, and notes the uses that it then has.
func (s *subplans) simplify(p pass, n logical.Node, how reading) logical.Node {
	n = p.run(splitting, p.rewrite(n))
	s.note(n, how)
	return n
}

func (s *subplans) note(n logical.Node, how reading) {
	u := use{node: n}
	switch n := n.(type) {
	case *logical.Reference:
		u.reference = n
	case *logical.Filter:
		u.reference, _ = n.Input.(*logical.Reference)
		u.terms = n.Terms
	case *logical.Limit:
		how.partial = true
	case *logical.Aggregate, *logical.Sort, *logical.Window, *logical.Repartition:
		how.partial = false
	}
	how.ordered = how.ordered || u.reference != n && logical.IsOrderSensitive(n)
	if u.reference == nil {
		for _, input := range logical.Inputs(n) {
			s.note(input, how)
		}
		return
	}
	subplan := u.reference.Subplan
	if s.uses[subplan] == nil {
		at, _ := slices.BinarySearchFunc(s.waiting, subplan, func(a, b *logical.Subplan) int { return a.Depth - b.Depth })
		s.waiting = slices.Insert(s.waiting, at, subplan)
	}
	u.reading = how
	s.uses[subplan] = append(s.uses[subplan], u)
}

func (s *subplans) copy(uses []use) {
	for _, u := range uses {
		copied := u.reference.Renaming().Plan(u.needs(s.pass))
		s.copies[u.node] = s.simplify(s.wanting(u.reference.Columns), logical.Filtered(copied, u.terms...), u.reading)
	}
}

// needs returns the part of the subplan that u depends on.
func (u use) needs(p pass) logical.Node {
	return trimColumns(p.wanting(u.reference.Sources), u.reference.Subplan.Plan)
}

// filter returns those of u's terms that may be applied within the subplan, over its columns, or nil.
func (u use) filter() expr.Expr {
	safe := lo.Reject(beforeBarrier(u.terms), func(term expr.Expr, _ int) bool { return expr.Has(term, expr.CanFail) })
	return expr.NewAnd(inTermsOf(safe, u.reference.Columns, u.reference.Sources)...)
}

// share plans a subplan for the columns and the rows that any of its uses wants.
func (s *subplans) share(subplan *logical.Subplan, uses []use) {
	p := s.wanting(sourcesOf(uses))
	n := subplan.Plan
	if filters := lo.Map(uses, func(u use, _ int) expr.Expr { return u.filter() }); !slices.Contains(filters, nil) {
		n = logical.Filtered(n, expr.Terms(expr.NewOr(distinctTerms(filters)...), expr.And)...)
	}
	how := reading{ordered: slices.ContainsFunc(uses, func(u use) bool { return u.ordered })}
	s.shared = append(s.shared, sharedPlan{p, subplan, s.simplify(p, n, how)})
}

// finish puts the copies and the finished subplans in n, and applies the late rules.
func (s *subplans) finish(p pass, n logical.Node) logical.Node {
	hasCopies := false
	var resolve func(n logical.Node) logical.Node
	resolve = func(n logical.Node) logical.Node {
		if copied := s.copies[n]; copied != nil {
			hasCopies = true
			return resolve(copied)
		}
		if reference, ok := n.(*logical.Reference); ok {
			return &logical.Reference{
				Subplan: s.finished[reference.Subplan], Sources: reference.Sources, Columns: reference.Columns,
			}
		}
		return logical.MapInputs(n, resolve)
	}
	if len(s.uses) > 0 {
		n = resolve(n)
	}
	if hasCopies {
		n = p.rewrite(n) // Filters and nulls can now be followed into the copies.
	}
	return p.run(finishing, n)
}
