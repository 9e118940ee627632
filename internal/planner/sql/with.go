package sql

import (
	"slices"

	"github.com/gleed/gleed/internal/plan/unresolved"
)

func (p *parser) commonTables() {
	isRecursive := p.ahead(1).key != "AS" && p.ahead(1).key != "(" && p.accept("RECURSIVE")
	outer := len(p.tables)
	for more := true; more; more = p.accept(",") {
		start := p.peek().start
		table := p.commonTable(isRecursive)
		if slices.ContainsFunc(p.tables[outer:], func(other namedTable) bool { return other.name == table.name }) {
			p.failAt(start, "DUPLICATED_CTE_NAMES", "WITH defines `%s` twice", table.name)
		}
		p.tables = append(p.tables, table)
		p.checkChain(len(p.tables), unresolved.MaxChain, unresolved.TooLong)
	}
}

func (p *parser) commonTable(mayRecurse bool) namedTable {
	start, name := p.peek().start, p.name()
	recursive := &unresolved.Recursive{Self: &unresolved.RecursionRef{Leaf: p.leaf(), Name: name}}
	if p.sees("(") && !p.seesQuery(p.at) {
		recursive.Columns = parenthesized(p, p.name)
	}
	if mayRecurse && p.accept("MAX", "RECURSION", "LEVEL") {
		recursive.MaxLevel = new(p.wholeNumber())
	}
	p.accept("AS")
	outer, recurses := p.tables, false
	if mayRecurse {
		p.tables = append(p.tables, namedTable{name: name, node: recursive.Self, isRead: &recurses})
	}
	query := p.subquery()
	p.tables = outer
	if !recurses {
		return namedTable{name: name, node: p.renamed(query, recursive.Columns)}
	}
	union, ok := query.(*unresolved.SetOperation)
	switch {
	case !ok || union.Kind != unresolved.Union:
		p.failAt(start, "INVALID_RECURSIVE_CTE", "`%s` reads itself, so it must be its first rows, UNION ALL, and the next ones",
			name)
	case !union.All:
		p.failAt(start, "UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE", "`%s` reads itself, so its UNION must be UNION ALL", name)
	}
	recursive.Binary = union.Binary
	return namedTable{name: name, node: recursive}
}
