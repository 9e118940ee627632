package sql

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/semantics/variantvalue"
)

func call(name string, args ...unresolved.Expr) unresolved.Expr {
	return unresolved.NewCall(name, args...)
}

func literal(l *expr.Literal) unresolved.Expr { return &unresolved.Literal{Value: l.Value} }

func text(s string) unresolved.Expr { return literal(expr.String(s)) }

func negatedIf(negated bool, e unresolved.Expr) unresolved.Expr {
	if negated {
		return call("not", e)
	}
	return e
}

func (p *parser) namedExpr() unresolved.Expr {
	e := p.expr()
	if p.sees("AS") && p.ahead(1).key == "(" {
		p.next()
		return &unresolved.Alias{Input: e, Names: nonEmptyList(p, p.name)}
	}
	if p.acceptAlias() {
		return &unresolved.Alias{Input: e, Names: []string{p.name()}}
	}
	return e
}

func (p *parser) expr() unresolved.Expr {
	defer p.nest()()
	return p.junction("OR", func() unresolved.Expr { return p.junction("AND", p.negation) })
}

// junction parses terms joined by AND or OR. A long chain becomes a balanced tree, which keeps its order.
func (p *parser) junction(key string, term func() unresolved.Expr) unresolved.Expr {
	terms := []unresolved.Expr{term()}
	for p.accept(key) {
		terms = append(terms, term())
	}
	return joinTerms(strings.ToLower(key), terms)
}

// maxChain is the most terms that are joined from left to right, as Spark names them.
const maxChain = 64

func joinTerms(name string, terms []unresolved.Expr) unresolved.Expr {
	if len(terms) == 1 {
		return terms[0]
	}
	cut := len(terms) - 1
	if len(terms) > maxChain {
		cut = len(terms) / 2
	}
	return call(name, joinTerms(name, terms[:cut]), joinTerms(name, terms[cut:]))
}

func (p *parser) negation() unresolved.Expr {
	if p.acceptAny("NOT", "!") == "" {
		return p.predicate()
	}
	defer p.nest()()
	return call("not", p.negation())
}

var likeFunctions = map[string]string{"LIKE": "like", "ILIKE": "ilike", "RLIKE": "rlike", "REGEXP": "rlike"}

func (p *parser) predicate() unresolved.Expr {
	e := p.binary(0)
	if p.accept("IS") {
		return p.is(e)
	}
	operator := p.ahead(1).key
	negated := (operator == "BETWEEN" || operator == "IN" || likeFunctions[operator] != "") && p.accept("NOT")
	switch {
	case p.accept("BETWEEN"):
		low := p.binary(0)
		p.expect("AND")
		return negatedIf(negated, call("between", e, low, p.binary(0)))
	case p.sees("IN") && p.ahead(1).key == "(":
		p.next()
		return negatedIf(negated, p.in(e))
	case likeFunctions[p.peek().key] != "":
		return p.like(e, negated)
	case negated:
		p.next()
		p.unexpected("'('")
	}
	return e
}

func (p *parser) is(e unresolved.Expr) unresolved.Expr {
	negated := p.accept("NOT")
	switch {
	case p.acceptAny("NULL", "UNKNOWN") != "":
		if negated {
			return call("isnotnull", e)
		}
		return call("isnull", e)
	case p.sees("TRUE", "FALSE"):
		return negatedIf(negated, call("<=>", e, literal(expr.Bool(p.next().key == "TRUE"))))
	case !p.accept("DISTINCT", "FROM"):
		p.unexpected("NULL, TRUE, FALSE or DISTINCT FROM")
	}
	return negatedIf(!negated, call("<=>", e, p.binary(0)))
}

// fieldsOf returns the values of a row such as (a, b), or e alone.
func fieldsOf(e unresolved.Expr) []unresolved.Expr {
	if row, ok := e.(*unresolved.Call); ok && row.Name == "struct" && len(row.Args) > 1 {
		return row.Args
	}
	return []unresolved.Expr{e}
}

// positional renames the fields of a row col1, col2 and so on, so that rows of any names compare.
func positional(e unresolved.Expr) unresolved.Expr {
	fields := fieldsOf(e)
	if len(fields) == 1 {
		return e
	}
	var args []unresolved.Expr
	for i, field := range fields {
		args = append(args, text("col"+strconv.Itoa(i+1)), field)
	}
	return call("named_struct", args...)
}

func (p *parser) in(e unresolved.Expr) unresolved.Expr {
	if p.seesQuery(p.at) {
		return &unresolved.Subquery{Query: p.subquery(), In: fieldsOf(e)}
	}
	if list, ok := p.listParameter(); ok {
		return &unresolved.Call{Name: "in", Args: []unresolved.Expr{e, list}, List: list}
	}
	args := append([]unresolved.Expr{e}, nonEmptyList(p, p.expr)...)
	if !slices.ContainsFunc(args, func(arg unresolved.Expr) bool { return len(fieldsOf(arg)) == 1 }) {
		for i, arg := range args {
			args[i] = positional(arg)
		}
	}
	return call("in", args...)
}

func (p *parser) like(e unresolved.Expr, negated bool) unresolved.Expr {
	name := likeFunctions[p.next().key]
	if p.sees("ANY", "SOME", "ALL") && p.ahead(1).key == "(" {
		joiner := "or"
		if p.next().key == "ALL" {
			joiner = "and"
		}
		tests := nonEmptyList(p, func() unresolved.Expr { return negatedIf(negated, call(name, e, p.expr())) })
		joined := joinTerms(joiner, tests).(*unresolved.Call)
		if len(tests) > 1 {
			joined.Shared = e
		}
		return joined
	}
	args := []unresolved.Expr{e, p.binary(0)}
	if p.accept("ESCAPE") {
		args = append(args, p.primary())
	}
	return negatedIf(negated, call(name, args...))
}

type operator struct {
	precedence int
	function   string
}

var operators = map[string]operator{
	"=": {1, "="}, "==": {1, "="}, "<=>": {1, "<=>"}, "<>": {1, "!="}, "!=": {1, "!="},
	"<": {1, "<"}, "<=": {1, "<="}, "!>": {1, "<="}, ">": {1, ">"}, ">=": {1, ">="}, "!<": {1, ">="},
	"|": {2, "|"}, "^": {3, "^"}, "&": {4, "&"}, "<<": {5, "<<"}, ">>": {5, ">>"}, ">>>": {5, ">>>"},
	"+": {6, "+"}, "-": {6, "-"}, "||": {6, "concat"}, "*": {7, "*"}, "/": {7, "/"}, "%": {7, "%"}, "DIV": {7, "div"},
}

// binary parses operators that bind more tightly than the given precedence.
func (p *parser) binary(above int) unresolved.Expr {
	e := p.unary()
	for links := 1; operators[p.peek().key].precedence > above; links++ {
		p.checkChain(links, unresolved.MaxDepth, unresolved.TooDeep)
		op := operators[p.next().key]
		e = call(op.function, e, p.binary(op.precedence))
	}
	return e
}

var prefixFunctions = map[string]string{"-": "negative", "+": "positive", "~": "~"}

func (p *parser) unary() unresolved.Expr {
	name := prefixFunctions[p.peek().key]
	if name == "" || p.sees("-") && p.ahead(1).kind == numberToken {
		return p.postfix(p.primary())
	}
	defer p.nest()()
	p.next()
	return call(name, p.unary())
}

func (p *parser) postfix(e unresolved.Expr) unresolved.Expr {
	for links := 0; ; links++ {
		p.checkChain(links, unresolved.MaxDepth, unresolved.TooDeep)
		switch {
		case p.accept("["):
			e = call("getitem", e, p.expr())
			p.expect("]")
		case p.accept("."):
			field := p.name()
			e = &unresolved.Field{Input: e, Name: field}
		case p.accept("::"):
			e = &unresolved.Cast{Input: e, To: p.dataType().Plain()}
		case p.accept(":"):
			e = p.variantPath(e)
		case p.sees("COLLATE"):
			p.fail("UNSUPPORTED_FEATURE", "collations are not supported")
		default:
			return e
		}
	}
}

// variantPath parses what follows the colon in v:a.b[0].
func (p *parser) variantPath(variant unresolved.Expr) unresolved.Expr {
	var path []byte
	name := "col"
	for first := true; first || p.sees(".", "["); first = false {
		if !p.accept("[") {
			p.accept(".")
			name = p.name()
			path = variantvalue.AppendKeyStep(path, name)
			continue
		}
		if p.peek().kind == stringToken {
			name = p.strings()
			path = variantvalue.AppendKeyStep(path, name)
		} else {
			path = fmt.Appendf(path, "[%d]", p.wholeNumber())
		}
		p.expect("]")
	}
	return &unresolved.Call{Name: "variant_get", Args: []unresolved.Expr{variant, text("$" + string(path))}, Label: name}
}

// valueOrQuery parses an expression, or a query that gives one value.
func (p *parser) valueOrQuery() unresolved.Expr {
	if p.sees("SELECT", "WITH", "VALUES", "TABLE", "FROM") {
		return valueOf(p.query())
	}
	return p.expr()
}

// valueOf returns the value of a query, which is no subquery if it is only SELECT and an expression.
func valueOf(query unresolved.Node) unresolved.Expr {
	if project, ok := query.(*unresolved.Project); ok && len(project.Exprs) == 1 {
		if from, ok := project.Input.(*unresolved.Values); ok && len(from.Rows[0]) == 0 {
			return project.Exprs[0]
		}
	}
	return &unresolved.Subquery{Query: query}
}

// dataType parses a declared type.
func (p *parser) dataType() types.Type {
	start := p.peek().start
	t, length, err := types.ParsePrefix(p.text[start:])
	if err != nil {
		p.failAt(start, errs.ClassOf(err), "%s", errs.Message(err))
	}
	for p.peek().kind != endToken && p.peek().start < start+length {
		p.next()
	}
	return t
}

func (p *parser) primary() unresolved.Expr {
	if e := p.literal(); e != nil {
		return e
	}
	opens := p.ahead(1).key == "("
	switch {
	case p.sees("?", ":"):
		start := p.peek().start
		value := p.parameter().Value
		if value == nil {
			p.failAt(start, "INVALID_SQL_ARG", "a DataFrame can only stand where a table does")
		}
		return value
	case p.accept("*"):
		return p.star(nil)
	case p.sees("("):
		return p.parentheses()
	case p.accept("CASE"):
		return p.caseExpr()
	case p.sees("EXISTS") && p.seesQuery(p.at+1):
		p.next()
		return &unresolved.Subquery{Query: p.subquery(), Exists: true}
	case !p.seesName() || !opens && p.sees("FROM", "SELECT", "WHERE", "AND", "OR", "THEN", "WHEN", "ELSE") && p.ahead(1).key != "." && p.startsOperand(1):
		p.unexpected("an expression")
	case p.ahead(1).key == "->":
		return p.lambda([]string{p.name()})
	case p.seesCall():
		return p.call()
	}
	parts := p.nameParts()
	for p.accept(".") {
		p.checkChain(len(parts), unresolved.MaxDepth, unresolved.TooDeep)
		if p.accept("*") {
			return p.star(parts)
		}
		parts = append(parts, p.nameParts()...)
	}
	return &unresolved.Name{Parts: parts}
}

// startsOperand reports whether the token so far ahead could start a value or a table, so that a keyword before it
// is not a column of that name.
func (p *parser) startsOperand(n int) bool {
	t := p.ahead(n)
	return t.kind != endToken && t.kind != symbolToken && !slices.Contains(clauseWords, t.key) && t.key != "AS"
}

func (p *parser) star(qualifier []string) unresolved.Expr {
	star := &unresolved.Star{Qualifier: qualifier}
	if p.sees("EXCEPT") && p.ahead(1).key == "(" && !p.seesQuery(p.at+1) {
		p.next()
		star.Except = parenthesized(p, func() *unresolved.Name { return &unresolved.Name{Parts: p.dottedName()} })
	}
	return star
}

func (p *parser) lambda(params []string) unresolved.Expr {
	p.expect("->")
	return &unresolved.Lambda{Params: params, Body: p.expr()}
}

// seesLambdaParameters reports whether names in parentheses come next, and then an arrow.
func (p *parser) seesLambdaParameters() bool {
	n := 1
	for t := p.ahead(n); t.kind == wordToken || t.kind == quotedToken || t.key == ","; t = p.ahead(n) {
		n++
	}
	return p.ahead(n).key == ")" && p.ahead(n+1).key == "->"
}

func (p *parser) parentheses() unresolved.Expr {
	if p.seesQuery(p.at) {
		return &unresolved.Subquery{Query: p.subquery()}
	}
	if p.seesLambdaParameters() {
		return p.lambda(parenthesized(p, p.name))
	}
	p.expect("(")
	items := []unresolved.Expr{p.argument()}
	if p.ahead(1).key == "," {
		items[0] = p.bareAlias(items[0])
	}
	for p.accept(",") {
		items = append(items, p.bareAlias(p.argument()))
	}
	p.expect(")")
	if len(items) == 1 {
		return items[0]
	}
	return &unresolved.Call{Name: "struct", Args: items, Row: true}
}

// argument parses name => value, or an expression with an optional AS alias, which names a struct's field.
func (p *parser) argument() unresolved.Expr {
	if p.seesName() && p.ahead(1).key == "=>" {
		name := p.name()
		p.next()
		return &unresolved.NamedArgument{Name: name, Value: p.expr()}
	}
	e := p.expr()
	if p.accept("AS") {
		return &unresolved.Alias{Input: e, Names: []string{p.name()}}
	}
	return e
}

// bareAlias parses the name without AS that may follow e as a field of a struct.
func (p *parser) bareAlias(e unresolved.Expr) unresolved.Expr {
	if _, isNamed := e.(*unresolved.Alias); isNamed || !p.seesName() || p.sees(clauseWords...) {
		return e
	}
	return &unresolved.Alias{Input: e, Names: []string{p.name()}}
}

func (p *parser) caseExpr() unresolved.Expr {
	name, args := "when", []unresolved.Expr(nil)
	if !p.sees("WHEN") {
		name, args = "case", append(args, p.expr())
	}
	for p.expect("WHEN"); ; {
		args = append(args, p.expr())
		p.expect("THEN")
		if args = append(args, p.expr()); !p.accept("WHEN") {
			break
		}
	}
	if p.accept("ELSE") {
		args = append(args, p.expr())
	}
	p.expect("END")
	return call(name, args...)
}
