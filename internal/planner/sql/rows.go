package sql

import (
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/command"
)

// target parses the table of an UPDATE, a DELETE or a MERGE.
func (p *parser) target() command.Target {
	t := command.Target{Name: p.dottedName()}
	t.Alias = t.Name[len(t.Name)-1]
	if !p.sees("SET") && p.acceptAlias() {
		t.Alias = p.name()
	}
	return t
}

// condition returns an expression with its text.
func (p *parser) condition() (unresolved.Expr, string) {
	first := p.at
	condition := p.expr()
	return condition, p.written(first)
}

func (p *parser) updateOrDelete() command.Command {
	c := &command.Change{}
	if c.Deletes = p.next().key == "DELETE"; c.Deletes {
		p.expect("FROM")
	}
	c.Target = p.target()
	if !c.Deletes {
		p.expect("SET")
		c.Assignments = list(p, p.assignment)
	}
	if p.accept("WHERE") {
		c.Condition, c.Predicate = p.condition()
	}
	return c
}

func (p *parser) assignment() command.Assignment {
	path := p.dottedName()
	p.expect("=")
	return command.Assignment{Path: path, Value: p.expr()}
}

func (p *parser) merge() command.Command {
	p.next()
	c := &command.Merge{EvolvesSchema: p.accept("WITH", "SCHEMA", "EVOLUTION")}
	p.expect("INTO")
	c.Target = p.target()
	p.expect("USING")
	c.Source = p.relation()
	p.expect("ON")
	c.On, c.Predicate = p.condition()
	for more := true; more; more = p.sees("WHEN") {
		p.expect("WHEN")
		if p.accept("MATCHED") {
			c.Matched = append(c.Matched, p.action(p.changeAction))
			continue
		}
		p.expect("NOT", "MATCHED")
		if p.accept("BY", "SOURCE") {
			c.NotMatchedBySource = append(c.NotMatchedBySource, p.action(p.changeAction))
			continue
		}
		p.accept("BY", "TARGET")
		c.NotMatched = append(c.NotMatched, p.action(p.insertAction))
	}
	return c
}

func (p *parser) action(rule func() command.Action) command.Action {
	var condition unresolved.Expr
	if p.accept("AND") {
		condition = p.expr()
	}
	p.expect("THEN")
	action := rule()
	action.Condition = condition
	return action
}

func (p *parser) changeAction() command.Action {
	if p.accept("DELETE") {
		return command.Action{Deletes: true}
	}
	p.expect("UPDATE", "SET")
	if p.accept("*") {
		return command.Action{TakesAll: true}
	}
	return command.Action{Assignments: list(p, p.assignment)}
}

func (p *parser) insertAction() (action command.Action) {
	p.expect("INSERT")
	if action.TakesAll = p.accept("*"); action.TakesAll {
		return action
	}
	paths := nonEmptyList(p, p.dottedName)
	p.expect("VALUES")
	values := nonEmptyList(p, p.expr)
	if len(values) != len(paths) {
		p.fail("INSERT_COLUMN_ARITY_MISMATCH", "INSERT names %d columns, but has %d values", len(paths), len(values))
	}
	for i, path := range paths {
		action.Assignments = append(action.Assignments, command.Assignment{Path: path, Value: values[i]})
	}
	return action
}
