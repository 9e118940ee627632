package sql

import "github.com/gleed/gleed/internal/plan/unresolved"

// pipes parses the operators of the pipe syntax that follow a query.
func (p *parser) pipes(node unresolved.Node) unresolved.Node {
	for links := 0; p.accept("|>"); links++ {
		p.checkChain(links, unresolved.MaxChain, unresolved.TooLong)
		p.resolveWindows()
		p.windows = &windowNames{}
		node = p.pipe(node)
	}
	return node
}

func (p *parser) pipe(input unresolved.Node) unresolved.Node {
	switch {
	case p.accept("SELECT"):
		return p.pipeSelection(input)
	case p.accept("EXTEND"):
		items := append([]unresolved.Expr{&unresolved.Star{}}, list(p, p.namedExpr)...)
		return &unresolved.Project{Unary: p.unaryOf(input), Exprs: items, Piped: true}
	case p.sees("SET", "DROP"):
		return p.replacements(input, p.next().key == "SET")
	case p.accept("AS"):
		return &unresolved.As{Unary: p.unaryOf(input), Name: p.name()}
	case p.accept("WHERE"):
		return &unresolved.Where{Unary: p.unaryOf(input), Condition: p.expr()}
	case p.accept("AGGREGATE"):
		return p.pipeAggregate(input)
	case p.sees("TABLESAMPLE"):
		return p.sample(input)
	}
	start := p.at
	if setKinds[p.peek().key] != unresolved.Union || p.sees("UNION") {
		kind, all := setKinds[p.next().key], p.acceptAny("ALL", "DISTINCT") == "ALL"
		return &unresolved.SetOperation{Binary: p.both(input, p.queryPrimary()), Kind: kind, All: all}
	}
	node := p.joins(input)
	if p.at == start {
		node = p.organization(input)
	}
	if p.at == start {
		p.unexpected("a pipe operator")
	}
	return node
}

func (p *parser) pipeSelection(input unresolved.Node) unresolved.Node {
	hints := p.hints()
	distinct := p.acceptAny("DISTINCT", "ALL") == "DISTINCT"
	var node unresolved.Node = &unresolved.Project{Unary: p.unaryOf(p.hinted(input, hints)), Exprs: list(p, p.namedExpr),
		Piped: true}
	p.windowClause()
	if distinct {
		node = &unresolved.Distinct{Unary: p.unaryOf(node)}
	}
	return node
}

// replacements parses the list of a SET or a DROP. Each entry sees those before it.
func (p *parser) replacements(node unresolved.Node, hasValues bool) unresolved.Node {
	for more := true; more; more = p.accept(",") {
		replace := &unresolved.Replace{Unary: p.unaryOf(node), Name: p.name()}
		if hasValues {
			p.expect("=")
			replace.Value = p.expr()
		}
		node = replace
	}
	return node
}

// pipeAggregate gives the keys, and then the aggregates. A position among the keys is that of an input column.
func (p *parser) pipeAggregate(input unresolved.Node) unresolved.Node {
	n := &unresolved.Aggregate{Unary: p.unaryOf(input), Piped: true}
	if !p.sees("GROUP") {
		n.Exprs = list(p, p.namedExpr)
	}
	if p.accept("GROUP", "BY") {
		if p.sees("ROLLUP", "CUBE") && p.ahead(1).key == "(" || p.ahead(1).key == "SETS" {
			p.fail("UNSUPPORTED_FEATURE", "|> AGGREGATE does not take grouping sets")
		}
		n.Keys = list(p, p.namedExpr)
	}
	return n
}
