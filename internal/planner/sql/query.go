package sql

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/plan/unresolved"
)

var setKinds = map[string]unresolved.SetKind{"UNION": unresolved.Union, "EXCEPT": unresolved.Except, "MINUS": unresolved.Except, "INTERSECT": unresolved.Intersect}

func (p *parser) leaf() unresolved.Leaf { return unresolved.Leaf{Site: p.site} }

func (p *parser) unaryOf(input unresolved.Node) unresolved.Unary {
	return unresolved.Unary{Site: p.site, Input: input}
}

func (p *parser) both(left, right unresolved.Node) unresolved.Binary {
	return unresolved.Binary{Site: p.site, Left: left, Right: right}
}

func (p *parser) oneRow() unresolved.Node {
	return &unresolved.Values{Leaf: p.leaf(), Rows: [][]unresolved.Expr{{}}}
}

// seesQuery reports whether the token at a position opens parentheses that hold a query and nothing more.
func (p *parser) seesQuery(at int) bool {
	for ; p.tokenAt(at).key == "("; at++ {
		first := p.tokenAt(at + 1)
		if first.key != "(" {
			return first.key == "SELECT" || slices.Contains([]string{"WITH", "VALUES", "TABLE", "FROM"}, first.key) &&
				(p.tokenAt(at+2).kind != symbolToken || slices.Contains([]string{"(", "?", ":"}, p.tokenAt(at+2).key))
		}
		after := p.tokenAt(p.closing(at+1) + 1).key
		if _, isSet := setKinds[after]; !isSet && !slices.Contains([]string{")", "ORDER", "LIMIT", "OFFSET", "|>"}, after) {
			return false
		}
	}
	return false
}

func (p *parser) subquery() unresolved.Node {
	p.expect("(")
	query := p.query()
	p.expect(")")
	return query
}

func (p *parser) query() unresolved.Node {
	defer p.nest()()
	tables, windows := p.tables, p.windows
	p.windows = &windowNames{}
	if p.accept("WITH") {
		p.commonTables()
	}
	node := p.organization(p.setOperations(p.intersections, "UNION", "EXCEPT", "MINUS"))
	node = p.pipes(node)
	p.resolveWindows()
	p.tables, p.windows = tables, windows
	return node
}

func (p *parser) renamed(node unresolved.Node, columns []string) unresolved.Node {
	if columns == nil {
		return node
	}
	return &unresolved.ToDF{Unary: p.unaryOf(node), Names: columns}
}

func (p *parser) intersections() unresolved.Node { return p.setOperations(p.queryPrimary, "INTERSECT") }

func (p *parser) setOperations(operand func() unresolved.Node, keys ...string) unresolved.Node {
	node := operand()
	for links := 1; p.sees(keys...); links++ {
		p.checkChain(links, unresolved.MaxChain, unresolved.TooLong)
		kind, all := setKinds[p.next().key], p.acceptAny("ALL", "DISTINCT") == "ALL"
		node = &unresolved.SetOperation{Binary: p.both(node, operand()), Kind: kind, All: all}
	}
	return node
}

func (p *parser) queryPrimary() unresolved.Node {
	switch {
	case p.sees("("):
		return p.subquery()
	case p.accept("TABLE"):
		return p.table()
	case p.sees("VALUES"):
		return p.aliased(p.values())
	case p.accept("FROM"):
		return p.fromFirst()
	case !p.accept("SELECT"):
		p.unexpected("SELECT")
	}
	return p.selection(nil)
}

func (p *parser) fromFirst() unresolved.Node {
	from := p.from()
	switch {
	case p.accept("SELECT"):
		return p.selection(from)
	case p.seesInsert():
		p.fail("UNSUPPORTED_FEATURE", "several INSERTs from one FROM could not fail as a whole: write a statement for each")
	}
	return from
}

func (p *parser) organization(node unresolved.Node) unresolved.Node {
	if key := p.acceptAny("DISTRIBUTE", "CLUSTER"); key != "" {
		p.expect("BY")
		keys := list(p, p.expr)
		if node = (&unresolved.Repartition{Unary: p.unaryOf(node), Keys: keys}); key == "CLUSTER" {
			order := lo.Map(keys, func(e unresolved.Expr, _ int) *unresolved.SortOrder { return unresolved.Ordered(e) })
			node = &unresolved.Sort{Unary: p.unaryOf(node), Order: order, WithinPartitions: true}
		}
	}
	if key := p.acceptAny("ORDER", "SORT"); key != "" {
		p.expect("BY")
		node = &unresolved.Sort{Unary: p.unaryOf(node), Order: list(p, p.sortOrder), SQL: true, WithinPartitions: key == "SORT"}
	}
	p.windowClause()
	limit := &unresolved.Limit{Unary: p.unaryOf(node)}
	if limit.All = p.accept("LIMIT", "ALL"); !limit.All && p.accept("LIMIT") {
		limit.Count = p.expr()
	}
	if p.accept("OFFSET") {
		limit.Offset = p.expr()
	}
	if limit.Count == nil && limit.Offset == nil && !limit.All {
		return node
	}
	return limit
}

// selection parses what follows SELECT. from is its input, if that came first.
func (p *parser) selection(from unresolved.Node) unresolved.Node {
	hints := p.hints()
	distinct := p.sees("DISTINCT", "ALL") && p.ahead(1).key != "," && p.ahead(1).key != "FROM" && p.next().key == "DISTINCT"
	items := list(p, func() unresolved.Expr {
		if p.tokens[p.at-1].key == "," && p.sees("FROM") && p.startsOperand(1) {
			p.fail("TRAILING_COMMA_IN_SELECT", "there is a comma before FROM")
		}
		return p.namedExpr()
	})
	var node unresolved.Node
	switch {
	case from != nil:
		node = p.lateralViews(from)
	case p.accept("FROM"):
		node = p.from()
	default:
		node = p.lateralViews(p.oneRow())
	}
	if p.accept("WHERE") {
		node = &unresolved.Where{Unary: p.unaryOf(node), Condition: p.expr()}
	}
	// A join hint is about the relations in FROM, and one about partitions about the result.
	ofResult, ofJoins := lo.FilterReject(hints, func(hint *unresolved.Hint, _ int) bool { return hint.IsAboutPartitions() })
	node = p.hinted(node, ofJoins)
	if p.sees("GROUP", "HAVING") {
		node = p.aggregate(node, items)
	} else {
		node = &unresolved.Project{Unary: p.unaryOf(node), Exprs: items}
	}
	if p.windowClause(); distinct {
		node = &unresolved.Distinct{Unary: p.unaryOf(node)}
	}
	return p.hinted(node, ofResult)
}

func (p *parser) hinted(node unresolved.Node, hints []*unresolved.Hint) unresolved.Node {
	for _, hint := range hints {
		hint.Unary = p.unaryOf(node)
		node = hint
	}
	return node
}

func (p *parser) hints() []*unresolved.Hint {
	var hints []*unresolved.Hint
	for p.accept("/*+") {
		for !p.accept("*/") {
			hint := &unresolved.Hint{Name: p.name()}
			if p.sees("(") {
				hint.Params = parenthesized(p, p.expr)
			}
			hints = append(hints, hint)
			p.checkChain(len(hints), unresolved.MaxChain, unresolved.TooLong)
			p.accept(",")
		}
	}
	return hints
}
