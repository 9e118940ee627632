package sql

import (
	"reflect"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

func (p *parser) aggregate(input unresolved.Node, items []unresolved.Expr) unresolved.Node {
	n := &unresolved.Aggregate{Unary: p.unaryOf(input), Exprs: items, SQL: true}
	if p.accept("GROUP") {
		p.expect("BY")
		// Where more follows, ALL is the name of a column.
		n.All = p.sees("ALL") && (p.ahead(1).kind != symbolToken || p.ahead(1).key == ")" || p.ahead(1).key == ";")
		if n.All {
			p.next()
		} else {
			p.groupingKeys(n)
		}
	}
	if p.accept("HAVING") {
		n.Having = p.expr()
	}
	return n
}

const maxGroupingSets = 1 << unresolved.MaxCubeKeys

// keySets are grouping sets, as positions among an aggregate's keys.
type keySets = [][]int

func (p *parser) groupingKeys(n *unresolved.Aggregate) {
	sets, hasSets := keySets{nil}, false
	var plain keySets // each key that stands alone, as often as it is written
	for more := true; more; more = p.accept(",") {
		element := p.groupingSets(n)
		hasSets = hasSets || element != nil
		if element == nil {
			element = keySets{{p.keyPosition(n, p.key())}}
			plain = append(plain, element[0])
		}
		p.checkSetCount(len(sets) * len(element))
		var product keySets
		for _, set := range sets {
			for _, added := range element {
				product = append(product, lo.Union(set, added))
			}
		}
		sets = product
	}
	switch {
	case hasSets:
		n.Sets = sets
	case p.accept("WITH", "ROLLUP"):
		n.Sets = combined(plain, p.rollup(len(plain)))
	case p.accept("WITH", "CUBE"):
		n.Sets = combined(plain, p.cube(len(plain)))
	default:
		n.Sets = p.groupingSets(n)
	}
}

func (p *parser) checkSetCount(sets int) {
	if sets > maxGroupingSets {
		p.fail("GROUPING_SIZE_LIMIT_EXCEEDED", "a query has at most %d grouping sets", maxGroupingSets)
	}
}

func (p *parser) cube(keys int) keySets {
	p.checkSetCount(1 << min(keys, unresolved.MaxCubeKeys+1))
	return unresolved.Cube(keys)
}

func (p *parser) rollup(keys int) keySets {
	p.checkSetCount(keys)
	return unresolved.Rollup(keys)
}

func (p *parser) keyPosition(n *unresolved.Aggregate, key unresolved.Expr) int {
	if err := unresolved.CheckExprLimits(key); err != nil { // Comparing recurses.
		p.fail(errs.ClassOf(err), "%s", errs.Message(err))
	}
	position := slices.IndexFunc(n.Keys, func(known unresolved.Expr) bool { return reflect.DeepEqual(known, key) })
	if position < 0 {
		position, n.Keys = len(n.Keys), append(n.Keys, key)
	}
	return position
}

// groupingSets parses ROLLUP, CUBE or GROUPING SETS, or returns nil if none comes next.
func (p *parser) groupingSets(n *unresolved.Aggregate) keySets {
	defer p.nest()()
	oneSet := func() (set []int) {
		if p.accept("(", ")") {
			return nil
		}
		for _, key := range fieldsOf(p.key()) {
			set = append(set, p.keyPosition(n, key))
		}
		return set
	}
	if p.accept("GROUPING", "SETS") {
		count := 0
		return slices.Concat(nonEmptyList(p, func() keySets {
			sets := p.groupingSets(n)
			if sets == nil {
				sets = keySets{oneSet()}
			}
			count += len(sets)
			p.checkSetCount(count)
			return sets
		})...)
	}
	if !p.sees("ROLLUP", "CUBE") || p.ahead(1).key != "(" {
		return nil
	}
	subsets := p.rollup
	if p.next().key == "CUBE" {
		subsets = p.cube
	}
	parts := parenthesized(p, oneSet)
	return combined(parts, subsets(len(parts)))
}

// combined turns sets of positions among parts into sets of the keys of those parts.
func combined(parts, sets keySets) keySets {
	for i, chosen := range sets {
		sets[i] = nil
		for _, part := range chosen {
			sets[i] = lo.Union(sets[i], parts[part])
		}
	}
	return sets
}
