// Package sql parses Spark's SQL. Queries and expressions become the plans that the DataFrame API builds.
package sql

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// MaxNesting is how deeply parentheses, subqueries, CASE and prefix operators may nest.
const MaxNesting = 1000

const syntaxError = "PARSE_SYNTAX_ERROR"

// Bindings is what the names and parameters in a text stand for.
type Bindings struct {
	// Names may be nil, outside any session.
	Names *catalog.Snapshot
	// Constant, if set, evaluates the argument of IDENTIFIER.
	Constant func(unresolved.Expr) (*vector.Vector, error)
	// RawStrings makes a backslash in a string literal stand for itself.
	RawStrings bool
	// Positional are the values of the ?s, in order, and Named those of :name, by their names in lower case.
	Positional []Parameter
	Named      map[string]Parameter
}

// Parameter is a value or a table.
type Parameter struct {
	Value unresolved.Expr
	Table unresolved.Node
}

// parser is recursive descent. It reports an error by a panic, which its entry points recover.
type parser struct {
	Bindings
	text     string
	site     *unresolved.Site
	lexer    *lexer
	tokens   []token
	unclosed []int // the positions of the "(" that are open where the lexer is
	at       int
	depth    int

	// isBody is set within text that is kept for later. It binds no view, and fixes no seed.
	isBody bool
	// namesPath is as in command.Statement.
	namesPath bool

	parametersUsed int // of the positional ones
	parametersSeen int
	tables         []namedTable // common table expressions, innermost last
	windows        *windowNames // of the present SELECT
	portable
}

type namedTable struct {
	name string
	node unresolved.Node
	// isRead, if set, is set by a use.
	isRead *bool
}

func newParser(text string, start int, bindings Bindings) *parser {
	p := &parser{Bindings: bindings, text: text, site: unresolved.Caller(), windows: &windowNames{}}
	p.lexer = &lexer{parser: p, at: start}
	return p
}

func parse[T any](text string, bindings Bindings, rule func(*parser) T) (result T, err error) {
	defer errs.Recover(&err)
	p := newParser(text, 0, bindings)
	p.checkSize()
	result = rule(p)
	p.finish()
	return result, checkAllUsed(p.parametersUsed, bindings)
}

func (p *parser) finish() {
	p.resolveWindows()
	for p.accept(";") {
		continue
	}
	if p.peek().kind != endToken {
		p.unexpected("the end")
	}
}

func checkAllUsed(used int, bindings Bindings) error {
	if given := len(bindings.Positional); used < given {
		return errs.New("INVALID_PARAMETER_VALUE", "the query has %d ? parameters, but %d values were given", used, given)
	}
	return nil
}

// Query parses a SELECT.
func Query(text string, bindings Bindings) (unresolved.Node, error) {
	return parse(text, bindings, func(p *parser) unresolved.Node {
		p.refuseCommand()
		query := p.query()
		if p.accept(";") && !p.sees(";") && p.peek().kind != endToken {
			p.fail(syntaxError, "SQL takes one query: run several statements with Exec")
		}
		return p.withText(0, query)
	})
}

// Body parses the query of a view or of a table function, from the text that was kept.
func Body(text string, bindings Bindings) (unresolved.Node, error) {
	return parse(text, bindings, func(p *parser) unresolved.Node {
		p.isBody = true
		return p.query()
	})
}

// Value is Body for a default or a scalar function, which may be a query too.
func Value(text string, bindings Bindings) (unresolved.Expr, error) {
	return parse(text, bindings, func(p *parser) unresolved.Expr {
		p.isBody = true
		return p.valueOrQuery()
	})
}

// Table returns the table or view of a name, in which backticks go around a part that has a dot.
func Table(name string, names *catalog.Snapshot) (unresolved.Node, error) {
	if view := names.View([]string{name}); view != nil {
		return view, nil
	}
	parts, err := SplitName(name)
	if err != nil {
		return nil, err
	}
	if view := names.View(parts); view != nil {
		return view, nil
	}
	return &unresolved.TableName{Leaf: unresolved.Leaf{Site: unresolved.Caller()}, Parts: parts, Names: names}, nil
}

// Expr parses an expression, which may have an alias. A failure is a *unresolved.Invalid.
func Expr(text string, bindings Bindings) unresolved.Expr {
	e, err := parse(text, bindings, (*parser).namedExpr)
	if err != nil {
		return &unresolved.Invalid{Err: err}
	}
	return e
}

func (p *parser) peek() token { return p.ahead(0) }

func (p *parser) ahead(n int) token { return p.tokenAt(p.at + n) }

func (p *parser) next() token {
	t := p.peek()
	if t.kind != endToken {
		p.at++
	}
	return t
}

// sees reports whether the next token is one of the keys.
func (p *parser) sees(keys ...string) bool { return slices.Contains(keys, p.peek().key) }

// accept takes the keys if they all come next, in order.
func (p *parser) accept(keys ...string) bool {
	for i, key := range keys {
		if p.ahead(i).key != key {
			return false
		}
	}
	p.at += len(keys)
	return true
}

// acceptAny takes the next token if it is one of the keys, and returns its key or "".
func (p *parser) acceptAny(keys ...string) string {
	if !p.sees(keys...) {
		return ""
	}
	return p.next().key
}

func (p *parser) expect(keys ...string) {
	for _, key := range keys {
		if !p.accept(key) {
			p.unexpected("'" + key + "'")
		}
	}
}

func (p *parser) unexpected(wanted string) {
	t, found := p.peek(), "the end"
	if t.kind != endToken {
		found = fmt.Sprintf("'%.40s'", t.text)
	}
	p.failAt(t.start, syntaxError, "expected %s, but found %s", wanted, found)
}

func (p *parser) fail(class, format string, args ...any) {
	p.failAt(p.peek().start, class, format, args...)
}

// excerptRunes is how much of a long line is shown on each side of an error.
const excerptRunes = 60

func (p *parser) failAt(offset int, class, format string, args ...any) {
	before := p.text[:offset]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	left := []rune(strings.ReplaceAll(line[max(0, len(line)-utf8.UTFMax*(excerptRunes+1)):], "\t", " "))
	right, _, _ := strings.Cut(p.text[offset:], "\n")
	shown := string(left[max(0, len(left)-excerptRunes):])
	panic(errs.New(class, "%s, at line %d, column %d:\n%s%.*s\n%s^", fmt.Sprintf(format, args...),
		strings.Count(before, "\n")+1, utf8.RuneCountInString(line)+1,
		shown, excerptRunes, strings.TrimSuffix(right, "\r"), strings.Repeat(" ", utf8.RuneCountInString(shown))))
}

// nest counts a level of recursion, until the function that it returns is called.
func (p *parser) nest() func() {
	// A subquery or a parenthesis takes a few levels of the grammar.
	if p.depth++; p.depth > 2*MaxNesting+2 {
		p.fail("EXPRESSION_TOO_DEEP", "SQL text is nested more than %d levels deep", MaxNesting)
	}
	return func() { p.depth-- }
}

// checkChain refuses a chain as soon as it has too many links, so that the rest of it is never built.
func (p *parser) checkChain(links, limit int, refusal func() *errs.Error) {
	if links > limit {
		err := refusal()
		p.fail(err.Class, "%s", errs.Message(err))
	}
}

func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// parenthesized parses a list in parentheses, which may be empty.
func parenthesized[T any](p *parser, item func() T) []T {
	if p.accept("(", ")") {
		return nil
	}
	return nonEmptyList(p, item)
}

// nonEmptyList parses a list in parentheses that has at least one item.
func nonEmptyList[T any](p *parser, item func() T) []T {
	p.expect("(")
	items := list(p, item)
	p.expect(")")
	return items
}

// parameter parses ? or :name.
func (p *parser) parameter() Parameter {
	first := p.at
	found := p.findParameter()
	p.bindParameter(first, found)
	return found
}

func (p *parser) findParameter() Parameter {
	start := p.peek().start
	p.parametersSeen++
	if p.accept("?") {
		if p.parametersUsed++; p.parametersUsed > len(p.Positional) {
			p.failAt(start, "UNBOUND_SQL_PARAMETER", "no value was given for parameter %d", p.parametersUsed)
		}
		return p.Positional[p.parametersUsed-1]
	}
	p.expect(":")
	name := p.name()
	value, ok := p.Named[strings.ToLower(name)]
	if !ok {
		p.failAt(start, "UNBOUND_SQL_PARAMETER", "no value was given for :%s; pass sql.Named(%[1]q, value)", name)
	}
	return value
}
