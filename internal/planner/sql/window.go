package sql

import (
	"slices"
	"strings"

	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// windowNames joins the uses of named windows to their definitions, which come later in the text.
type windowNames struct {
	defined map[string]*unresolved.WindowSpec
	uses    []windowUse
}

type windowUse struct {
	name token
	spec *unresolved.WindowSpec
}

func (p *parser) over(input unresolved.Expr) unresolved.Expr {
	over := &unresolved.Over{Input: input}
	p.window(&over.Window)
	return over
}

// window parses a specification, or the name of one, into spec.
func (p *parser) window(spec *unresolved.WindowSpec) {
	inParentheses := p.accept("(")
	if !inParentheses || p.seesName() && p.ahead(1).key == ")" {
		p.windows.uses = append(p.windows.uses, windowUse{p.peek(), spec})
		p.name()
	} else {
		if p.accept("PARTITION", "BY") || p.accept("DISTRIBUTE", "BY") || p.accept("CLUSTER", "BY") {
			spec.PartitionBy = list(p, p.expr)
		}
		if p.accept("ORDER", "BY") || p.accept("SORT", "BY") {
			spec.OrderBy = list(p, p.sortOrder)
		}
		if p.sees("ROWS", "RANGE") {
			spec.Frame = p.frame()
		}
	}
	if inParentheses {
		p.expect(")")
	}
}

func (p *parser) frame() *unresolved.Frame {
	frame := &unresolved.Frame{Range: p.next().key == "RANGE", End: unresolved.Bound{Kind: plan.CurrentRow}}
	between := p.accept("BETWEEN")
	if frame.Start = p.bound(); between {
		p.expect("AND")
		frame.End = p.bound()
	}
	return frame
}

func (p *parser) bound() unresolved.Bound {
	switch {
	case p.accept("UNBOUNDED", "PRECEDING"):
		return unresolved.Bound{Kind: plan.UnboundedPreceding}
	case p.accept("UNBOUNDED", "FOLLOWING"):
		return unresolved.Bound{Kind: plan.UnboundedFollowing}
	case p.accept("CURRENT", "ROW"):
		return unresolved.Bound{Kind: plan.CurrentRow}
	}
	offset := p.binary(0)
	if p.accept("PRECEDING") {
		return unresolved.Bound{Kind: plan.Preceding, Offset: offset}
	}
	p.expect("FOLLOWING")
	return unresolved.Bound{Kind: plan.Following, Offset: offset}
}

func (p *parser) windowClause() {
	if !p.accept("WINDOW") {
		return
	}
	if p.windows.defined == nil {
		p.windows.defined = map[string]*unresolved.WindowSpec{}
	}
	for more := true; more; more = p.accept(",") {
		spec := &unresolved.WindowSpec{}
		p.windows.defined[strings.ToLower(p.name())] = spec
		p.expect("AS")
		p.window(spec)
	}
}

// resolveWindows fills in the uses, last first, as a definition may be the name of another.
func (p *parser) resolveWindows() {
	for _, use := range slices.Backward(p.windows.uses) {
		spec := p.windows.defined[strings.ToLower(use.name.text)]
		if spec == nil {
			p.failAt(use.name.start, "MISSING_WINDOW_SPECIFICATION", "there is no window `%s`", use.name.text)
		}
		*use.spec = *spec
	}
}
