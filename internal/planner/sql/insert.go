package sql

import "github.com/gleed/gleed/internal/planner/command"

func (p *parser) insert() command.Command {
	p.next()
	c := &command.Insert{Overwrite: p.accept("OVERWRITE")}
	if !c.Overwrite {
		p.expect("INTO")
	} else if p.accept("LOCAL", "DIRECTORY") || p.ahead(1).key != "SELECT" && p.accept("DIRECTORY") {
		return p.insertDirectory()
	}
	p.accept("TABLE")
	c.Name, c.Partition = p.dottedName(), p.optionalPartition()
	c.IfNotExists = c.Overwrite && c.Partition != nil && p.accept("IF", "NOT", "EXISTS")
	switch {
	case p.accept("BY", "NAME"):
		c.ByName = true
	case p.sees("(") && !p.seesQuery(p.at):
		c.Columns = nonEmptyList(p, p.name)
	case p.accept("REPLACE", "WHERE"):
		c.Overwrite, c.Options.ReplaceWhere = true, new(p.keptText(func() { p.expr() }))
	}
	c.Query = p.sourceQuery()
	return c
}

func (p *parser) insertDirectory() command.Command {
	c := &command.InsertDirectory{}
	if p.seesString() {
		c.Table.Location = p.location()
	}
	for p.sees("USING", "STORED", "OPTIONS", "ROW") {
		p.tableClause(&c.Table)
	}
	if c.Table.Location == "" || c.Table.Format == "" {
		p.unexpected("a path, and USING with a format")
	}
	c.Query = p.sourceQuery()
	return c
}
