package sql

import (
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

func (p *parser) seesName() bool { return p.peek().kind == wordToken || p.peek().kind == quotedToken }

// name parses a name of one part.
func (p *parser) name() string {
	start := p.peek().start
	if p.seesIdentifierClause() && (p.ahead(2).kind == stringToken || p.ahead(2).kind == symbolToken) {
		parts := p.identifierClause()
		if len(parts) > 1 {
			p.failAt(start, "IDENTIFIER_TOO_MANY_NAME_PARTS", "a name here has one part, but `%s` has more",
				types.JoinName(parts...))
		}
		return parts[0]
	}
	if !p.seesName() {
		p.unexpected("a name")
	}
	return p.next().text
}

// nameParts parses a name, or an IDENTIFIER that may stand for several parts.
func (p *parser) nameParts() []string {
	if p.seesIdentifierClause() {
		return p.identifierClause()
	}
	return []string{p.name()}
}

func (p *parser) dottedName() []string {
	parts := p.nameParts()
	for p.accept(".") {
		p.checkChain(len(parts), unresolved.MaxDepth, unresolved.TooDeep)
		parts = append(parts, p.nameParts()...)
	}
	return parts
}

// mostPartsAhead is more than a function's name has. It spares the lexer the rest of a name that is too long.
const mostPartsAhead = 32

// nameEnd returns the position after the dotted name that comes next, which is the present one if none does.
func (p *parser) nameEnd() int {
	for at, parts := p.at, 0; ; at, parts = at+1, parts+1 {
		t := p.tokenAt(at)
		if t.kind != wordToken && t.kind != quotedToken || parts == mostPartsAhead {
			return at
		}
		if t.key == "IDENTIFIER" && p.tokenAt(at+1).key == "(" {
			at = p.closing(at + 1)
		}
		at++
		if p.tokenAt(at).key != "." {
			return at
		}
	}
}

func (p *parser) seesCall() bool { return p.seesName() && p.tokenAt(p.nameEnd()).key == "(" }

func (p *parser) seesIdentifierClause() bool { return p.sees("IDENTIFIER") && p.ahead(1).key == "(" }

// identifierClause parses IDENTIFIER(text), which makes a name of a constant.
func (p *parser) identifierClause() []string {
	first := p.at
	p.expect("IDENTIFIER", "(")
	start := p.peek().start
	value := p.constant(p.expr())
	if value == nil || value.Type.Kind != types.KindString || value.IsNull(0) {
		p.failAt(start, "NOT_A_CONSTANT_STRING", "IDENTIFIER takes a constant string")
	}
	p.expect(")")
	parts, err := SplitName(value.Str(0))
	if err != nil {
		p.failAt(start, errs.ClassOf(err), "%s", errs.Message(err))
	}
	p.replace(first, " "+strings.Join(lo.Map(parts, func(part string, _ int) string { return types.Quote(part) }), "."))
	return parts
}

// constant returns nil unless e is one.
func (p *parser) constant(e unresolved.Expr) *vector.Vector {
	if literal, ok := e.(*unresolved.Literal); ok {
		return literal.Value
	}
	if p.Constant == nil {
		return nil
	}
	value, _ := p.Constant(e)
	return value
}

// SplitName divides the name of a table, a function or a column into its parts.
func SplitName(text string) ([]string, error) {
	parts, endsInStar, err := types.SplitName(strings.TrimSpace(text))
	if err != nil || endsInStar || strings.TrimSpace(text) == "" {
		return nil, errs.New(syntaxError, "%.200q is not a name: put backticks around a part with a dot", text)
	}
	return parts, nil
}

// clauseWords end an expression or a relation, so they are an alias only after AS.
var clauseWords = []string{
	"FROM", "WHERE", "GROUP", "HAVING", "ORDER", "SORT", "CLUSTER", "DISTRIBUTE", "LIMIT", "OFFSET", "WINDOW", "UNION",
	"INTERSECT", "EXCEPT", "MINUS", "JOIN", "INNER", "CROSS", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI", "NATURAL", "ON", "USING",
	"LATERAL", "PIVOT", "UNPIVOT", "TABLESAMPLE", "FOR", "SELECT", "WITH",
}

func (p *parser) acceptAlias() bool {
	return p.accept("AS") || p.seesName() && !p.sees(clauseWords...) && !p.seesInsert()
}

// alias parses an optional alias, and returns "" if there is none.
func (p *parser) alias() string {
	if p.acceptAlias() {
		return p.name()
	}
	return ""
}
