package sql

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

func (p *parser) from() unresolved.Node {
	node := p.joins(p.relation())
	for links := 1; p.accept(","); links++ {
		p.checkChain(links, unresolved.MaxChain, unresolved.TooLong)
		node = p.joins(p.join(node, &unresolved.Join{}))
	}
	return node
}

// joins parses what may follow a relation and act on everything before it.
func (p *parser) joins(node unresolved.Node) unresolved.Node {
	for links := 0; ; links++ {
		p.checkChain(links, unresolved.MaxChain, unresolved.TooLong)
		switch {
		case p.accept("LATERAL", "VIEW"):
			node = p.lateralView(node)
		case p.accept("PIVOT"):
			node = p.aliased(p.pivot(node))
		case p.accept("UNPIVOT"):
			node = p.aliased(p.unpivot(node))
		case p.sees("JOIN", "INNER", "CROSS", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI", "NATURAL"):
			join := &unresolved.Join{Natural: p.accept("NATURAL")}
			join.Type = p.joinType()
			p.expect("JOIN")
			node = p.join(node, join)
		default:
			return node
		}
	}
}

func (p *parser) joinType() plan.JoinType {
	side := p.acceptAny("INNER", "CROSS", "LEFT", "RIGHT", "FULL")
	switch {
	case (side == "" || side == "LEFT") && p.accept("SEMI"):
		return plan.LeftSemi
	case (side == "" || side == "LEFT") && p.accept("ANTI"):
		return plan.LeftAnti
	}
	outer := map[string]plan.JoinType{"LEFT": plan.LeftOuter, "RIGHT": plan.RightOuter, "FULL": plan.FullOuter}[side]
	if outer != plan.Inner {
		p.accept("OUTER")
	}
	return outer
}

func (p *parser) join(left unresolved.Node, join *unresolved.Join) unresolved.Node {
	join.Lateral = p.accept("LATERAL")
	if join.Lateral && p.seesCall() && !p.sees("VALUES", "RANGE") && !join.Natural && join.Type <= plan.LeftOuter {
		if view, ok := p.lateralCall(left, join.Type == plan.LeftOuter); ok {
			return view
		}
	}
	join.Binary = p.both(left, p.relation())
	switch {
	case join.Natural:
	case p.accept("ON"):
		join.Condition = p.expr()
	case p.accept("USING"):
		join.Using = nonEmptyList(p, p.name)
	}
	return join
}

// lateralCall parses a generator that is joined without a condition, which needs no join. If it has one, nothing is taken.
func (p *parser) lateralCall(left unresolved.Node, outer bool) (unresolved.Node, bool) {
	start := p.at
	p.at = p.closing(p.nameEnd())
	p.next()
	p.tableAlias()
	hasCondition := p.sees("ON", "USING")
	p.at = start
	if hasCondition {
		return nil, false
	}
	view := &unresolved.LateralView{Unary: p.unaryOf(left), Generator: p.call(), Outer: outer}
	view.Qualifier, view.Names = p.tableAlias()
	return view, true
}

func (p *parser) lateralViews(node unresolved.Node) unresolved.Node {
	if p.sees("LATERAL") {
		return p.joins(node)
	}
	return node
}

func (p *parser) lateralView(input unresolved.Node) unresolved.Node {
	view := &unresolved.LateralView{Unary: p.unaryOf(input), Outer: p.accept("OUTER")}
	if !p.seesName() {
		p.unexpected("a generator")
	}
	if view.Generator = p.call(); !p.sees("AS") {
		view.Qualifier = p.alias()
	}
	if p.accept("AS") || p.seesName() && !p.sees(clauseWords...) {
		view.Names = list(p, p.name)
	}
	return view
}

func (p *parser) relation() unresolved.Node {
	defer p.nest()()
	var node unresolved.Node
	switch {
	case p.seesQuery(p.at):
		node = p.subquery()
		node = &unresolved.As{Unary: p.unaryOf(node)}
	case p.accept("("):
		node = p.joins(p.relation())
		p.expect(")")
	case p.sees("VALUES"):
		node = p.values()
	case p.sees("LATERAL") && (p.ahead(1).key == "(" || p.ahead(2).key == "("):
		p.next() // There is nothing to its left.
		return p.relation()
	case p.sees("RANGE") && p.ahead(1).key == "(":
		p.next()
		node = &unresolved.Range{Leaf: p.leaf(), Args: parenthesized(p, p.expr)}
	case p.sees("TABLE_CHANGES") && p.ahead(1).key == "(":
		node = p.tableChanges()
	case p.seesCall():
		node = &unresolved.LateralView{Unary: p.unaryOf(p.oneRow()), Generator: p.call()}
	default:
		node = p.table()
	}
	return p.sample(p.aliased(p.sample(node)))
}

func (p *parser) tableAlias() (name string, columns []string) {
	if p.sees("AS") && p.ahead(1).key == "(" {
		name = p.next().text // Spark takes the word for the alias.
	} else {
		name = p.alias()
	}
	if name != "" && p.sees("(") {
		columns = parenthesized(p, p.name)
	}
	return name, columns
}

func (p *parser) aliased(node unresolved.Node) unresolved.Node {
	name, columns := p.tableAlias()
	if name == "" {
		return node
	}
	return &unresolved.As{Unary: p.unaryOf(p.renamed(node, columns)), Name: name}
}

// table parses a parameter, or the name of a common table expression, a parameter, a view or a table.
func (p *parser) table() unresolved.Node {
	if p.sees("?", ":") {
		return p.tableParameter()
	}
	if p.sees(clauseWords...) && p.startsOperand(1) {
		p.unexpected("a table")
	}
	parts := p.dottedName()
	if at := p.asOf(); at != nil {
		table := p.tableName(parts)
		table.At = at
		return table
	}
	name := strings.Join(parts, ".")
	for _, common := range slices.Backward(p.tables) {
		if len(parts) == 1 && strings.EqualFold(common.name, name) {
			if common.isRead != nil {
				*common.isRead = true
			}
			return &unresolved.As{Unary: p.unaryOf(common.node), Name: name}
		}
	}
	table := p.Named[strings.ToLower(name)].Table
	if table != nil {
		p.parametersSeen++
	} else {
		table = p.frameView(parts)
	}
	if table == nil {
		return p.tableName(parts)
	}
	p.useTable(name, table)
	return &unresolved.As{Unary: p.unaryOf(table), Name: name}
}

func (p *parser) tableName(parts []string) *unresolved.TableName {
	p.references, p.lookups = p.references+1, append(p.lookups, parts)
	return &unresolved.TableName{Leaf: p.leaf(), Parts: parts, Names: p.boundNames()}
}

// frameView returns the view of a name if that is a frame, whose meaning depends on no other name. Otherwise it is nil.
func (p *parser) frameView(parts []string) unresolved.Node {
	if p.boundNames() == nil || catalog.IsGlobal(parts) {
		return nil
	}
	view := p.Names.View(parts)
	if _, isText := view.(*unresolved.View); isText {
		return nil
	}
	return view
}

// boundNames returns those that a plan keeps, or nil if it sees the ones of each use.
func (p *parser) boundNames() unresolved.Names {
	if p.Names == nil || p.isBody {
		return nil
	}
	return p.Names
}

func (p *parser) tableParameter() unresolved.Node {
	start := p.peek().start
	table := p.parameter().Table
	if table == nil {
		p.failAt(start, "INVALID_SQL_ARG",
			"a parameter that stands for a table must be a DataFrame; for a name, write IDENTIFIER(?)")
	}
	as := &unresolved.As{Unary: p.unaryOf(table)}
	if last := p.tokens[p.at-1]; last.key != "?" {
		as.Name = last.text
	}
	return as
}

func (p *parser) values() unresolved.Node {
	p.expect("VALUES")
	return &unresolved.Values{Leaf: p.leaf(), Rows: list(p, func() []unresolved.Expr { return fieldsOf(p.expr()) })}
}

func (p *parser) plainNumber() float64 {
	x, err := strconv.ParseFloat(p.peek().text, 64)
	if err != nil || p.peek().kind != numberToken {
		p.unexpected("a number")
	}
	p.next()
	return x
}

func (p *parser) sample(node unresolved.Node) unresolved.Node {
	if !p.accept("TABLESAMPLE", "(") {
		return node
	}
	sample := &unresolved.Sample{Unary: p.unaryOf(node), Seed: int64(rand.Int32())}
	switch {
	case p.ahead(1).key == "ROWS":
		limit := &unresolved.Limit{Unary: p.unaryOf(node), Count: p.primary()}
		p.expect("ROWS", ")")
		if p.accept("REPEATABLE", "(") {
			p.plainNumber() // The first rows need no seed.
			p.expect(")")
		}
		return limit
	case p.accept("BUCKET"):
		sample.Upper = p.plainNumber()
		p.expect("OUT", "OF")
		sample.Upper /= p.plainNumber()
	default:
		sample.Upper = p.plainNumber() / 100
		p.expect("PERCENT")
	}
	if p.expect(")"); p.accept("REPEATABLE", "(") {
		sample.Seed = int64(p.plainNumber())
		p.expect(")")
	} else {
		p.replace(p.at-1, fmt.Sprintf(") REPEATABLE (%d)", sample.Seed))
	}
	return sample
}

func (p *parser) pivot(input unresolved.Node) unresolved.Node {
	p.expect("(")
	pivot := &unresolved.Pivot{Unary: p.unaryOf(input), Implicit: true, Aggregates: list(p, p.namedExpr)}
	p.expect("FOR")
	pivot.Column = positional(p.primary())
	p.expect("IN", "(")
	pivot.Values = list(p, p.namedExpr)
	p.expect(")", ")")
	return pivot
}

func (p *parser) unpivot(input unresolved.Node) unresolved.Node {
	unpivot := &unresolved.Unpivot{Unary: p.unaryOf(input), Implicit: true, DropNulls: !p.accept("INCLUDE", "NULLS")}
	p.accept("EXCLUDE", "NULLS")
	if p.expect("("); p.sees("(") {
		unpivot.ValueNames = nonEmptyList(p, p.name)
	} else {
		unpivot.ValueNames = []string{p.name()}
	}
	p.expect("FOR")
	unpivot.VariableName = p.name()
	p.expect("IN", "(")
	unpivot.Values = list(p, func() []unresolved.Expr {
		columns := fieldsOf(p.primary())
		unpivot.Labels = append(unpivot.Labels, p.alias())
		return columns
	})
	p.expect(")", ")")
	return unpivot
}
