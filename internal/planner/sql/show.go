package sql

import (
	"strings"

	"github.com/gleed/gleed/internal/planner/command"
)

func (p *parser) show() command.Command {
	p.next()
	switch {
	case p.accept("CREATE", "TABLE"):
		return &command.DescribeTable{Name: p.dottedName(), Aspect: command.Definition}
	case p.accept("PARTITIONS"):
		return &command.DescribeTable{Name: p.dottedName(), Aspect: command.Partitions, Partition: p.optionalPartition()}
	case p.accept("TBLPROPERTIES"):
		c := &command.DescribeTable{Name: p.dottedName(), Aspect: command.Properties}
		if p.accept("(") {
			c.Key = p.propertyKey()
			p.expect(")")
		}
		return c
	case p.accept("COLUMNS"):
		return p.showColumns()
	}
	c := &command.Show{Listing: p.listing(), In: p.container()}
	switch {
	case p.accept("LIKE") && p.seesString(), p.seesString():
		c.Pattern = new(p.stringValue())
	case p.seesName() && c.Listing >= command.AllFunctions:
		name := p.dottedName()
		c.In, c.Pattern = append(c.In, name[:len(name)-1]...), &name[len(name)-1]
	}
	return c
}

var listings = map[string]command.Listing{
	"CATALOGS": command.Catalogs, "DATABASES": command.Databases, "SCHEMAS": command.Databases, "NAMESPACES": command.Databases,
	"TABLES": command.Tables, "VIEWS": command.Views, "FUNCTIONS": command.AllFunctions,
	"TABLE EXTENDED": command.TablesExtended, "ALL FUNCTIONS": command.AllFunctions, "USER FUNCTIONS": command.UserFunctions,
	"SYSTEM FUNCTIONS": command.SystemFunctions, "CURRENT NAMESPACE": command.CurrentDatabase,
	"CURRENT DATABASE": command.CurrentDatabase, "CURRENT SCHEMA": command.CurrentDatabase,
}

func (p *parser) listing() command.Listing {
	for words, listing := range listings {
		if p.accept(strings.Fields(words)...) {
			return listing
		}
	}
	p.unexpected("TABLES, VIEWS, COLUMNS, PARTITIONS, FUNCTIONS, DATABASES, TBLPROPERTIES or CREATE TABLE")
	return 0
}

// container parses an optional IN or FROM with a name.
func (p *parser) container() []string {
	if p.acceptAny("IN", "FROM") == "" {
		return nil
	}
	return p.dottedName()
}

func (p *parser) showColumns() command.Command {
	name := p.container()
	if name == nil {
		p.unexpected("IN")
	}
	switch database := p.container(); {
	case len(name) == 1:
		name = append(database, name...)
	case database != nil && !strings.EqualFold(database[len(database)-1], name[len(name)-2]):
		p.fail("SHOW_COLUMNS_WITH_CONFLICT_NAMESPACE", "the table is named with two different databases")
	}
	return &command.DescribeTable{Name: name, Aspect: command.Columns}
}

func (p *parser) describe() command.Command {
	p.next()
	hasMore := p.ahead(1).kind != endToken && p.ahead(1).key != "."
	switch {
	case hasMore && p.acceptAny(databaseWords...) != "":
		return &command.DescribeDatabase{Extended: p.accept("EXTENDED"), Name: p.dottedName()}
	case hasMore && p.accept("HISTORY"):
		return p.history()
	case hasMore && p.accept("FUNCTION"):
		c := &command.DescribeFunction{Extended: p.accept("EXTENDED")}
		if p.seesName() {
			c.Name = p.dottedName()
		} else {
			c.Name = []string{p.next().text} // It is an operator, or a string.
		}
		return c
	case hasMore && (p.accept("QUERY") || p.sees("SELECT", "WITH", "VALUES", "FROM", "(")):
		first := p.at
		return &command.DescribeQuery{Query: p.withText(first, p.query())}
	}
	p.accept("TABLE")
	c := &command.DescribeTable{Extended: p.acceptAny("EXTENDED", "FORMATTED") != ""}
	c.Name, c.Partition = p.dottedName(), p.optionalPartition()
	if p.seesName() && !p.sees("AS") {
		c.Column = p.dottedName()
	}
	if p.sees("AS") {
		p.fail("UNSUPPORTED_FEATURE", "DESCRIBE AS JSON is not supported: use the methods of Session.Catalog")
	}
	return c
}
