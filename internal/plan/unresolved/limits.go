package unresolved

import "github.com/gleed/gleed/internal/base/errs"

// The limits of a plan. Everything that takes a plan recurses over it, and Go cannot recover from a stack overflow.
const (
	// MaxDepth is how deeply an expression may nest, counting those around its subquery.
	MaxDepth = 5000
	// MaxChain is the most steps from a source to the result.
	MaxChain = 50_000
	// MaxJoins is the most joins among those steps. A subquery counts, as it becomes a join, and so does each
	// run of set operations: like a join, it costs every step above it.
	MaxJoins = 5000

	// These count a column, and a frame under a union, once for each use, as using one twice doubles the work with each step.
	maxSteps = 2_000_000
	maxTerms = 10_000_000
)

// TooDeep returns the error for an expression past MaxDepth.
func TooDeep() *errs.Error {
	return errs.New("EXPRESSION_TOO_DEEP", "an expression is nested more than %d levels deep", MaxDepth)
}

// TooLong returns the error for a plan past MaxChain.
func TooLong() *errs.Error {
	return errs.New("PLAN_TOO_LARGE",
		"the plan is a chain of more than %d steps: write a part of it to a file, and read that", MaxChain)
}

// TooManyJoins returns the error for a plan past MaxJoins.
func TooManyJoins() *errs.Error {
	return errs.New("PLAN_TOO_LARGE", "the plan is a chain of more than %d joins, subqueries and runs of unions", MaxJoins)
}

// CheckLimits refuses a plan that is past a limit when it is written out, with a frame in full at each use.
func CheckLimits(n Node) error { return new(measurer).check(n) }

// CountUses is CheckLimits for a planner that shares the frames which are used several times. It returns how many uses
// those have, and does not look below a node for which isStored is true.
func CountUses(n Node, isStored func(Node) bool) (map[Node]int, error) {
	m := &measurer{isStored: isStored, extents: map[Node]extent{}, uses: map[Node]int{}}
	return m.uses, m.check(n)
}

func (m *measurer) check(n Node) (err error) {
	defer func() { err = errs.At(err, m.site) }()
	defer errs.Recover(&err)
	m.node(n, level{})
	return nil
}

// CheckExprLimits is CheckLimits for an expression.
func CheckExprLimits(e Expr) (err error) {
	defer errs.Recover(&err)
	new(measurer).expr(e, 1, &level{})
	return nil
}

// measurer stops at the first limit, by a panic.
type measurer struct {
	isStored     func(Node) bool
	steps, terms int
	site         *Site
	// These are set if a node is measured only once.
	extents map[Node]extent
	uses    map[Node]int
	// deepest is the highest levels that the node being measured has reached.
	deepest level
}

// extent is how far a node reaches below itself.
type extent struct {
	level
	// branches is how many inputs its unions have, with a frame counting once for each use.
	branches int
}

// level is what lies between a node and the result.
type level struct {
	steps, joins, depth int
	underUnion          bool // the step just above is a union
}

// node returns the branches of n.
func (m *measurer) node(n Node, at level) int {
	if m.isStored != nil && m.isStored(n) {
		return 1
	}
	m.site = n.Origin()
	if m.extents == nil {
		return m.measure(n, at)
	}
	e, isKnown := m.extents[n]
	if isKnown {
		m.uses[n] = max(m.uses[n], 1) + 1
	} else {
		outer := m.deepest
		m.deepest = at
		e.branches = m.measure(n, at)
		e.steps, e.joins, e.depth = m.deepest.steps-at.steps, m.deepest.joins-at.joins, m.deepest.depth-at.depth
		m.extents[n], m.deepest = e, outer
	}
	m.reach(level{steps: at.steps + e.steps, joins: at.joins + e.joins, depth: at.depth + e.depth})
	return e.branches
}

func (m *measurer) reach(at level) {
	switch {
	case at.steps > MaxChain:
		panic(TooLong())
	case at.joins > MaxJoins:
		panic(TooManyJoins())
	case at.depth > MaxDepth:
		panic(TooDeep())
	}
	m.deepest.steps = max(m.deepest.steps, at.steps)
	m.deepest.joins = max(m.deepest.joins, at.joins)
	m.deepest.depth = max(m.deepest.depth, at.depth)
}

func (m *measurer) measure(n Node, at level) (branches int) {
	m.steps++
	at.steps++
	_, isJoin := n.(*Join)
	_, isAsOfJoin := n.(*AsOfJoin)
	_, isUnion := n.(*SetOperation)
	if isJoin || isAsOfJoin || isUnion && !at.underUnion {
		at.joins++
	}
	at.underUnion = isUnion
	m.reach(at)
	if filter, ok := n.(*Where); ok {
		m.condition(filter.Condition, 0, &at)
	} else {
		EachExpr(n, func(e Expr) { m.expr(e, at.depth+1, &at) })
	}
	for _, input := range n.Inputs() {
		if isUnion {
			branches += m.node(input, at)
		} else {
			branches = max(branches, m.node(input, at))
		}
	}
	if _, isDistinct := n.(*Distinct); isDistinct || branches == 0 {
		branches = 1
	}
	if max(m.steps, branches) > maxSteps {
		panic(errs.New("PLAN_TOO_LARGE", "the plan has more than %d steps, counting a frame once for each use", maxSteps))
	}
	return branches
}

// condition measures a filter, whose chain of ANDs is as good as a chain of filters.
func (m *measurer) condition(e Expr, ands int, at *level) {
	and, ok := e.(*Call)
	if !ok || and.Name != "and" || and.User != nil || and.Shared != nil {
		m.expr(e, at.depth+1, at)
		return
	}
	if ands >= MaxChain {
		panic(errs.New("EXPRESSION_TOO_DEEP", "a filter is a chain of more than %d conditions", MaxChain))
	}
	EachChild(and, func(term Expr) { m.condition(term, ands+1, at) })
}

// expr measures an expression. Its windows and subqueries become steps above its node's input, so it adds them to at.
func (m *measurer) expr(e Expr, depth int, at *level) {
	m.reach(level{steps: at.steps, joins: at.joins, depth: depth})
	m.terms++
	if m.terms > maxTerms {
		panic(errs.New("PLAN_TOO_LARGE", "the plan's expressions have more than %d terms, counting a column once for each use: "+
			"compute what is repeated with WithColumn", maxTerms))
	}
	switch e := e.(type) {
	case *Alias:
		if _, isRenamed := e.Input.(*Alias); !isRenamed {
			depth-- // A name adds no work.
		}
	case *Over:
		at.steps++
	case *Subquery:
		at.joins++
		site := m.site
		m.node(e.Query, level{steps: at.steps, joins: at.joins, depth: depth})
		m.site = site
	}
	EachChild(e, func(child Expr) { m.expr(child, depth+1, at) })
}
