package sql

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/plan/unresolved"
)

// portable gathers what a cluster needs to parse the text itself.
type portable struct {
	edits      map[int]edit // by where they start
	parameters map[string]unresolved.Expr
	views      map[string]unresolved.Node
	lookups    [][]string
	callsUser  bool
	// references counts what the text alone does not say: parameters, views and user functions.
	references int
}

type edit struct {
	end  int
	text string
}

// replace puts other text in the place of the tokens from first to the last one taken.
func (p *parser) replace(first int, text string) {
	if p.edits == nil {
		p.edits = map[int]edit{}
	}
	p.edits[p.tokens[first].start] = edit{p.peek().start, text + " "}
}

func (p *parser) useTable(name string, table unresolved.Node) {
	p.references, p.views = p.references+1, lo.Assign(p.views, map[string]unresolved.Node{strings.ToLower(name): table})
}

const parameterPrefix = "gleed_parameter_"

// nameParameter returns the name under which the text for a cluster finds a value.
func (p *parser) nameParameter(suffix string, value unresolved.Expr) string {
	if p.parameters == nil {
		p.parameters = map[string]unresolved.Expr{}
	}
	p.parameters[parameterPrefix+suffix] = value
	return parameterPrefix + suffix
}

// bindParameter gives the parameter that was just taken a name of its own.
func (p *parser) bindParameter(first int, parameter Parameter) {
	if parameter.Table == nil {
		p.references++
		p.replace(first, " :"+p.nameParameter(strconv.Itoa(first), parameter.Value))
		return
	}
	name := parameterPrefix + strconv.Itoa(first)
	if p.tokens[first].key == ":" {
		name = p.tokens[first+1].text // Columns may be qualified by it.
	}
	p.useTable(name, parameter.Table)
	p.replace(first, " `"+strings.ReplaceAll(name, "`", "``")+"`")
}

// withText returns a query with its text, from the token at first to the last one taken.
func (p *parser) withText(first int, query unresolved.Node) *unresolved.SQL {
	var text strings.Builder
	done := p.tokens[first].start
	for _, start := range slices.Sorted(maps.Keys(p.edits)) {
		if start >= done { // It is not within another edit.
			text.WriteString(p.text[done:start] + p.edits[start].text)
			done = p.edits[start].end
		}
	}
	return &unresolved.SQL{
		Unary: p.unaryOf(query), Text: text.String() + p.text[done:max(done, p.endOfTaken())], Names: p.boundNames(),
		Values: p.parameters, Tables: p.views, Lookups: p.lookups, CallsUser: p.callsUser,
	}
}

func (p *parser) endOfTaken() int { return p.tokens[p.at-1].end }

// written returns the text from the token at first to the last one taken.
func (p *parser) written(first int) string { return p.text[p.tokens[first].start:p.endOfTaken()] }

// sourceQuery parses the query whose rows a statement writes. A cluster gets it as a plan if it calls a Go function.
func (p *parser) sourceQuery() unresolved.Node {
	first := p.at
	query := p.query()
	if p.callsUser {
		p.useTable(parameterPrefix+"rows", query)
		p.replace(first, " TABLE "+parameterPrefix+"rows")
		p.callsUser = false
	}
	return query
}
