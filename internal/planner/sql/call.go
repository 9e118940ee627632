package sql

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// unitFunctions maps the functions that may take a bare unit and two more arguments to what they then are.
var unitFunctions = map[string]string{
	"TIMESTAMPADD": "timestampadd", "DATEADD": "timestampadd", "DATE_ADD": "timestampadd",
	"TIMESTAMPDIFF": "timestampdiff", "DATEDIFF": "timestampdiff", "DATE_DIFF": "timestampdiff", "TIMEDIFF": "timestampdiff",
}

// randomFunctions has the number of arguments before each one's seed.
var randomFunctions = map[string]int{"RAND": 0, "RANDOM": 0, "RANDN": 0, "UUID": 0, "RANDSTR": 1, "UNIFORM": 2}

var trimFunctions = map[string]string{"": "trim", "BOTH": "trim", "LEADING": "ltrim", "TRAILING": "rtrim"}

func (p *parser) call() unresolved.Expr {
	start := p.peek().start
	parts := p.dottedName()
	qualifier, name := parts[:len(parts)-1], token{text: parts[len(parts)-1], start: start}
	if len(qualifier) == 0 && p.tokens[p.at-1].kind != quotedToken {
		name.key = strings.ToUpper(name.text)
	}
	if name.key == "CAST" || name.key == "TRY_CAST" {
		p.expect("(")
		cast := &unresolved.Cast{Input: p.expr(), Try: name.key == "TRY_CAST"}
		p.expect("AS")
		cast.To = p.dataType().Plain()
		p.expect(")")
		return cast
	}
	c := &unresolved.Call{Name: name.text}
	if len(qualifier) > 0 {
		c.Qualifier = qualifier
	} else if p.Names != nil {
		c.User = p.Names.Functions[strings.ToLower(name.text)]
	}
	referencesBefore := p.references
	if c.User != nil {
		p.references, p.callsUser = p.references+1, true
	}
	p.expect("(")
	p.arguments(c, name.key)
	p.nullTreatment(c)
	p.expect(")")
	// As in Spark, a seed is fixed with the plan, so that every action on it sees the same values.
	if required, isRandom := randomFunctions[name.key]; isRandom && len(c.Args) == required && c.User == nil && !p.isBody {
		seed := rand.Int64()
		c.Args = append(c.Args, literal(expr.Long(seed)))
		p.replace(p.at-1, fmt.Sprintf("%s%dL)", strings.Repeat(", ", min(required, 1)), seed))
	}
	if name.key == "TRANSFORM" && p.sees("USING", "ROW") {
		p.failAt(start, "UNSUPPORTED_FEATURE", "TRANSFORM with a script is not supported: use MapInBatches")
	}
	if p.accept("WITHIN", "GROUP", "(", "ORDER", "BY") {
		c.WithinGroup = list(p, p.sortOrder)
		p.expect(")")
	}
	if p.accept("FILTER", "(", "WHERE") {
		c.Filter = p.expr()
		p.expect(")")
	}
	if p.nullTreatment(c); p.references == referencesBefore && (c.IgnoreNulls || c.Filter != nil || c.WithinGroup != nil) {
		c.Text = p.text[name.start:p.peek().start]
	}
	if p.sees("OVER") && (p.ahead(1).key == "(" || p.startsOperand(1)) {
		p.next()
		return p.over(c)
	}
	return c
}

func (p *parser) nullTreatment(c *unresolved.Call) {
	if !p.accept("RESPECT", "NULLS") && p.accept("IGNORE", "NULLS") {
		c.IgnoreNulls = true
	}
}

// arguments parses a call's arguments, in the keyword forms of a few functions too.
func (p *parser) arguments(c *unresolved.Call, key string) {
	switch {
	case p.sees(")"):
		return
	case key == "STRUCT":
		c.Args = list(p, func() unresolved.Expr { return p.bareAlias(p.argument()) })
		return
	case key == "EXTRACT" && p.ahead(1).key == "FROM":
		field := p.next().text
		p.next()
		c.Args = []unresolved.Expr{text(field), p.expr()}
		return
	case key == "TRIM" && (p.sees("FROM") || p.sees("BOTH", "LEADING", "TRAILING") && !slices.Contains([]string{")", ","}, p.ahead(1).key)):
		if c.Name = trimFunctions[p.acceptAny("BOTH", "LEADING", "TRAILING")]; !p.sees("FROM") {
			c.Args = append(c.Args, p.expr())
		}
		p.expect("FROM")
		c.Args = append(c.Args, p.expr())
		return
	case p.sees("DISTINCT", "ALL") && !slices.Contains([]string{")", ",", "."}, p.ahead(1).key):
		c.Distinct = p.next().key == "DISTINCT"
	}
	if key == "POSITION" {
		c.Args = append(c.Args, p.binary(0))
	} else {
		c.Args = append(c.Args, p.argument())
	}
	separators := map[string][]string{
		"POSITION": {"IN"}, "TRIM": {"FROM"}, "SUBSTRING": {"FROM", "FOR"}, "SUBSTR": {"FROM", "FOR"}, "OVERLAY": {"PLACING", "FROM", "FOR"},
	}[key]
	if canonical := map[string]string{"POSITION": "locate", "SUBSTR": "substring"}[key]; canonical != "" && p.sees(separators[0]) {
		c.Name = canonical
	}
	for p.accept(",") || len(c.Args) <= len(separators) && p.accept(separators[len(c.Args)-1]) {
		c.Args = append(c.Args, p.argument())
	}
	if unit, isName := c.Args[0].(*unresolved.Name); isName && len(c.Args) == 3 && unitFunctions[key] != "" {
		c.Name, c.Args[0] = unitFunctions[key], text(unit.Parts[0])
	}
}

func (p *parser) sortOrder() *unresolved.SortOrder {
	order := &unresolved.SortOrder{Input: p.key(), Descending: p.acceptAny("ASC", "DESC") == "DESC"}
	order.NullsFirst = !p.accept("NULLS", "LAST") && (p.accept("NULLS", "FIRST") || !order.Descending)
	return order
}

// key parses a sort or grouping key. A parameter there is a value, never a position in the select list.
func (p *parser) key() unresolved.Expr {
	isParameter := p.sees("?", ":")
	e := p.expr()
	if value, ok := e.(*unresolved.Literal); ok && isParameter {
		return &unresolved.Cast{Input: e, To: value.Value.Type}
	}
	return e
}
