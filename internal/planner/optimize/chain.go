package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
)

// Each filter of a chain passes on all the columns so far. After maxStages of them, a small definition is computed again
// within its term instead, so that the filters can be one.
const maxStages, maxRepeatedSize = 16, 16

// chain is a run of projections and filters, taken apart.
type chain struct {
	input       logical.Node
	definitions []logical.Definition
	terms       []expr.Expr
	// waiting has the position of each definition that is not yet computed.
	waiting map[*expr.Column]int
}

// newChain takes apart the run that ends in n, down to a projection that is nondeterministic.
func newChain(n logical.Node) *chain {
	var definitions [][]logical.Definition
	var terms [][]expr.Expr
	for {
		if filter, ok := n.(*logical.Filter); ok {
			terms, n = append(terms, filter.Terms), filter.Input
		} else if project, ok := n.(*logical.Project); ok && !logical.IsOrderSensitive(project) {
			definitions, n = append(definitions, project.Definitions), project.Input
		} else {
			break
		}
	}
	slices.Reverse(definitions)
	slices.Reverse(terms)
	c := &chain{input: n, definitions: slices.Concat(definitions...), terms: slices.Concat(terms...)}
	c.waiting = make(map[*expr.Column]int, len(c.definitions))
	for i, d := range c.definitions {
		c.waiting[d.Column] = i
	}
	return c
}

// pushThroughChain moves below a chain the terms that need none of its definitions. Each of the others gets just the
// definitions that it needs, so that the rest are computed for fewer rows.
func pushThroughChain(n logical.Node, more []expr.Expr) logical.Node {
	c := newChain(n)
	terms := c.withoutAliases(append(c.terms, more...))
	needsNothing := func(term expr.Expr) bool { return !c.waitsFor(term) }
	ahead, staying := terms, []expr.Expr(nil)
	if len(c.definitions) > 0 {
		ahead, staying = splitMovable(terms, needsNothing)
	}
	n = pushDown(c.input, append(ahead, implied(staying, needsNothing)...))
	var ready []expr.Expr
	stages := 0
	for _, term := range distinctTerms(staying) {
		if stages >= maxStages {
			term = c.inlined(term)
		}
		if needed := c.take(term); len(needed) > 0 {
			n, ready = logical.Extended(filterHere(n, ready), needed...), nil
			stages++
		}
		ready = append(ready, term)
	}
	rest := lo.Filter(c.definitions, func(d logical.Definition, _ int) bool { return lo.HasKey(c.waiting, d.Column) })
	return logical.Extended(filterHere(n, ready), rest...)
}

// withoutAliases replaces the columns that are defined as another column, or as a literal.
func (c *chain) withoutAliases(terms []expr.Expr) []expr.Expr {
	if len(terms) == 0 {
		return nil
	}
	aliases := map[*expr.Column]expr.Expr{}
	for _, d := range c.definitions {
		if _, isCall := d.Expr.(*expr.Call); !isCall {
			aliases[d.Column] = expr.Substitute(d.Expr, aliases)
		}
	}
	return substituteAll(terms, aliases)
}

// take returns the waiting definitions that term needs, in their order.
func (c *chain) take(term expr.Expr) []logical.Definition {
	var positions []int
	need := func(column *expr.Column) {
		if i, isWaiting := c.waiting[column]; isWaiting {
			delete(c.waiting, column)
			positions = append(positions, i)
		}
	}
	expr.EachColumn(term, need)
	for next := 0; next < len(positions); next++ {
		expr.EachColumn(c.definitions[positions[next]].Expr, need)
	}
	slices.Sort(positions)
	return lo.Map(positions, func(i, _ int) logical.Definition { return c.definitions[i] })
}

// inlined returns term with the waiting definitions in the place of their columns, if they are all cheap to repeat.
func (c *chain) inlined(term expr.Expr) expr.Expr {
	values, isCheap := map[*expr.Column]expr.Expr{}, true
	expr.EachColumn(term, func(column *expr.Column) {
		if i, isWaiting := c.waiting[column]; isWaiting {
			value := c.definitions[i].Expr
			values[column] = value
			isCheap = isCheap && !expr.Has(value, expr.User) && expr.Size(value) <= maxRepeatedSize && !c.waitsFor(value)
		}
	})
	if !isCheap {
		return term
	}
	return expr.Substitute(term, values)
}

// waitsFor reports whether e reads a definition that is not yet computed.
func (c *chain) waitsFor(e expr.Expr) (waits bool) {
	expr.EachColumn(e, func(column *expr.Column) { waits = waits || lo.HasKey(c.waiting, column) })
	return waits
}
