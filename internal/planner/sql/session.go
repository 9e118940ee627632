package sql

import (
	"strings"

	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/command"
)

func (p *parser) use() command.Command {
	p.next()
	if p.ahead(1).kind == wordToken || p.ahead(1).kind == quotedToken {
		if p.accept("CATALOG") {
			return &command.Use{Name: []string{p.name()}, IsCatalog: true}
		}
		p.acceptAny(databaseWords...)
	}
	return &command.Use{Name: p.dottedName()}
}

func (p *parser) set() command.Command {
	p.next()
	switch {
	case p.accept("TIME", "ZONE"):
		if p.accept("LOCAL") {
			return &command.SetTimeZone{}
		}
		return &command.SetTimeZone{Zone: p.primary()}
	case p.sees("VAR", "VARIABLE") && p.ahead(1).key != "=" && p.ahead(1).key != ".":
		p.next()
		return p.setVariables()
	case p.sees("CATALOG") && p.ahead(1).key != "=" && p.ahead(1).key != ".":
		p.next()
		return &command.Use{Name: []string{p.nameOrString()}, IsCatalog: true}
	case p.accept("-", "V"):
		return &command.Set{All: true}
	}
	set := &command.Set{Key: p.settingKey()}
	if set.Key != "" && p.accept("=") {
		set.Value = new(p.settingValue())
	}
	return set
}

func (p *parser) nameOrString() string {
	if p.seesString() {
		return p.stringValue()
	}
	return p.name()
}

// settingKey parses a key, which may have any signs, up to an equals sign or the end.
func (p *parser) settingKey() string {
	if p.peek().kind == quotedToken {
		return p.next().text
	}
	first := p.at
	for p.peek().kind != endToken && !p.sees("=") && (p.at == first || p.peek().start == p.endOfTaken()) {
		p.next()
	}
	if p.at == first {
		return ""
	}
	return p.written(first)
}

// settingValue parses the rest of the statement. As in Spark, quotes other than backticks are part of the value.
func (p *parser) settingValue() string {
	switch {
	case p.peek().kind == endToken:
		return ""
	case p.peek().kind == quotedToken && p.ahead(1).kind == endToken:
		return p.next().text
	case p.sees("?") || p.sees(":") && p.ahead(2).kind == endToken:
		return p.stringValue()
	}
	first := p.at
	for p.peek().kind != endToken {
		p.next()
	}
	return p.written(first)
}

func (p *parser) reset() command.Command {
	p.next()
	return &command.Reset{Key: p.settingKey()}
}

func (p *parser) declare() command.Command {
	p.next()
	declare := &command.Declare{Replace: p.accept("OR", "REPLACE")}
	if p.ahead(1).kind == wordToken && p.ahead(1).key != "DEFAULT" || p.ahead(1).kind == quotedToken {
		p.acceptAny("VARIABLE", "VAR")
	}
	declare.Names = list(p, p.dottedName)
	if !p.sees("DEFAULT", "=") {
		declare.Type = new(p.dataType())
	}
	if p.acceptAny("DEFAULT", "=") != "" {
		first := p.at
		declare.Value = p.expr()
		declare.Default = p.written(first)
	}
	return declare
}

func (p *parser) setVariables() command.Command {
	set := &command.SetVariables{}
	if p.sees("(") {
		set.Names = nonEmptyList(p, p.dottedName)
		p.expect("=")
		set.Query = p.subquery()
		return set
	}
	set.Values = list(p, func() unresolved.Expr {
		set.Names = append(set.Names, p.dottedName())
		p.expect("=")
		return p.expr()
	})
	return set
}

func (p *parser) cache() command.Command {
	p.next()
	cache := &command.Cache{Lazy: p.accept("LAZY")}
	p.expect("TABLE")
	cache.Name = p.dottedName()
	if p.accept("OPTIONS") {
		for key, value := range p.properties() {
			if strings.EqualFold(key, "storageLevel") {
				cache.Level = value
			}
		}
	}
	if p.accept("AS") || p.peek().kind != endToken {
		cache.View = &command.CreateView{Name: cache.Name, Scope: command.Temporary}
		p.viewQuery(cache.View)
	}
	return cache
}

func (p *parser) uncache() command.Command {
	if p.accept("CLEAR") {
		p.expect("CACHE")
		return &command.Uncache{}
	}
	p.expect("UNCACHE", "TABLE")
	return &command.Uncache{IfExists: p.accept("IF", "EXISTS"), Name: p.dottedName()}
}

func (p *parser) refresh() command.Command {
	p.next()
	switch {
	case p.seesString():
		return &command.Refresh{Path: p.stringValue()}
	case p.accept("FUNCTION"):
		return &command.DescribeFunction{Name: p.dottedName(), Silent: true}
	}
	p.accept("TABLE")
	return &command.Refresh{Name: p.dottedName()}
}
