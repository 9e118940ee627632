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

	// These count a frame or a column once for each use, as a plan that uses its input twice doubles with each step.
	maxSteps = 2_000_000
	maxTerms = 10_000_000
)

// TooDeep returns the error for an expression past MaxDepth.
func TooDeep() *errs.Error {
	return errs.New("EXPRESSION_TOO_DEEP", "an expression is nested more than %d levels deep", MaxDepth)
}

// TooLong returns the error for a plan past MaxChain.
func TooLong() *errs.Error {
	return errs.New("PLAN_TOO_LARGE", "the plan is a chain of more than %d steps: write a part of it to a file, and read that", MaxChain)
}

// TooManyJoins returns the error for a plan past MaxJoins.
func TooManyJoins() *errs.Error {
	return errs.New("PLAN_TOO_LARGE", "the plan is a chain of more than %d joins, subqueries and runs of unions", MaxJoins)
}

// CheckLimits refuses a plan that is past a limit. It does not look below a node for which isStored, if given, is true.
func CheckLimits(n Node, isStored func(Node) bool) (err error) {
	m := &measurer{isStored: isStored}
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
}

// level is what lies between a node and the result.
type level struct {
	steps, joins, depth int
	underUnion          bool // the step just above is a union
}

func (l *level) addStep() {
	l.steps++
	if l.steps > MaxChain {
		panic(TooLong())
	}
}

func (l *level) addJoin() {
	l.joins++
	if l.joins > MaxJoins {
		panic(TooManyJoins())
	}
}

func (m *measurer) node(n Node, at level) {
	if m.isStored != nil && m.isStored(n) {
		return
	}
	m.site = n.Origin()
	m.steps++
	if m.steps > maxSteps {
		panic(errs.New("PLAN_TOO_LARGE", "the plan has more than %d steps, counting a frame once for each use", maxSteps))
	}
	at.addStep()
	_, isJoin := n.(*Join)
	_, isUnion := n.(*SetOperation)
	if isJoin || isUnion && !at.underUnion {
		at.addJoin()
	}
	at.underUnion = isUnion
	if filter, ok := n.(*Where); ok {
		m.condition(filter.Condition, 0, &at)
	} else {
		EachExpr(n, func(e Expr) { m.expr(e, at.depth+1, &at) })
	}
	for _, input := range n.Inputs() {
		m.node(input, at)
	}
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
	if depth > MaxDepth {
		panic(TooDeep())
	}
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
		at.addStep()
	case *Subquery:
		at.addJoin()
		site := m.site
		m.node(e.Query, level{steps: at.steps, joins: at.joins, depth: depth})
		m.site = site
	}
	EachChild(e, func(child Expr) { m.expr(child, depth+1, at) })
}
