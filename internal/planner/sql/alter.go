package sql

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/planner/command"
)

func (p *parser) alter() command.Command {
	p.next()
	if p.acceptAny(databaseWords...) != "" {
		c := &command.AlterDatabase{Name: p.dottedName()}
		if !p.metadata(&c.Metadata) {
			p.unexpected("SET or UNSET")
		}
		return c
	}
	c := &command.AlterTable{IsView: p.accept("VIEW")}
	if !c.IsView {
		p.expect("TABLE")
	}
	c.Name = p.dottedName()
	switch {
	case p.accept("RENAME", "TO"):
		c.RenameTo = p.dottedName()
	case p.metadata(&c.Metadata):
	case c.IsView:
		p.refuseSchemaMode()
		p.accept("AS")
		view := &command.CreateView{Name: c.Name, OnExisting: command.Replace, Alter: true}
		p.viewQuery(view)
		return view
	case p.accept("RECOVER", "PARTITIONS"):
		return &command.CheckTable{Name: c.Name}
	case !p.columnChange(c):
		p.partitionChange(c)
	}
	return c
}

var propertyWords = []string{"TBLPROPERTIES", "DBPROPERTIES", "PROPERTIES"}

// metadata parses a change of properties or of a location, if one comes next.
func (p *parser) metadata(m *command.Metadata) bool {
	p.refuseCollation()
	switch {
	case p.accept("SET", "LOCATION"):
		m.Location = p.location()
	case !p.sees("SET", "UNSET") || !slices.Contains(propertyWords, p.ahead(1).key):
		return false
	case p.next().key == "SET":
		p.next()
		m.Set = p.properties()
	default:
		p.next()
		p.accept("IF", "EXISTS")
		m.Unset = nonEmptyList(p, p.propertyKey)
	}
	return true
}

// columnChange parses one, if it comes next.
func (p *parser) columnChange(c *command.AlterTable) bool {
	switch {
	case p.accept("ADD", "COLUMN"), p.accept("ADD", "COLUMNS"):
		c.AddColumns = openList(p, func() catalog.Column { return p.addedColumn(c) })
	case p.acceptAny("ALTER", "CHANGE") != "":
		p.accept("COLUMN")
		c.AlterColumns = list(p, p.alterColumn)
	case p.accept("RENAME", "COLUMN"):
		name := p.dottedName()
		p.expect("TO")
		c.AlterColumns = []command.AlterColumn{{Name: name, NewName: p.name()}}
	case p.accept("DROP", "COLUMN"), p.accept("DROP", "COLUMNS"):
		c.Lenient = p.accept("IF", "EXISTS")
		c.DropColumns = openList(p, p.dottedName)
	case p.accept("ADD", "CONSTRAINT"):
		c.Constraint = p.name()
		p.expect("CHECK", "(")
		c.Check = p.keptText(func() { p.expr() })
		p.expect(")")
	case p.accept("DROP", "CONSTRAINT"):
		c.Lenient = p.accept("IF", "EXISTS")
		c.Constraint = p.name()
	case p.sees("REPLACE") && strings.HasPrefix(p.ahead(1).key, "COLUMN"):
		p.fail("UNSUPPORTED_FEATURE", "REPLACE COLUMNS is not supported: use CREATE OR REPLACE TABLE with a query")
	default:
		return false
	}
	return true
}

// openList parses a list whose parentheses may be left out.
func openList[T any](p *parser, item func() T) []T {
	if p.sees("(") {
		return nonEmptyList(p, item)
	}
	return list(p, item)
}

func (p *parser) addedColumn(c *command.AlterTable) catalog.Column {
	var parent []string
	for p.ahead(1).key == "." {
		parent = append(parent, p.name())
		p.next()
	}
	c.AddedTo = append(c.AddedTo, parent)
	column := p.column()
	p.refusePosition()
	return column
}

func (p *parser) refusePosition() {
	if p.sees("FIRST", "AFTER") {
		p.fail("UNSUPPORTED_FEATURE", "a column cannot be given a position")
	}
}

func (p *parser) alterColumn() command.AlterColumn {
	c := command.AlterColumn{Name: p.dottedName()}
	p.refusePosition()
	switch {
	case p.accept("TYPE"):
		c.Type = new(p.dataType())
	case p.accept("COMMENT"):
		c.Comment = new(p.stringValue())
	case p.accept("SET", "DEFAULT"):
		c.Default = new(p.keptText(func() { p.expr() }))
	case p.accept("DROP", "DEFAULT"):
		c.Default = new("")
	case p.sees("SET", "DROP"):
		c.NotNull = new(p.next().key == "SET")
		p.expect("NOT", "NULL")
	default: // Hive's form has the whole definition again.
		column := p.column()
		c.NewName, c.Type, c.Comment = column.Name, &column.Type, lo.EmptyableToPtr(column.Comment)
		p.refusePosition()
	}
	return c
}

func (p *parser) partitionChange(c *command.AlterTable) {
	switch {
	case p.accept("ADD"):
		c.Lenient = p.accept("IF", "NOT", "EXISTS")
		for more := true; more; more = p.sees("PARTITION") {
			c.AddPartitions = append(c.AddPartitions, p.partition())
		}
	case p.accept("DROP"):
		c.Lenient = p.accept("IF", "EXISTS")
		c.DropPartitions = list(p, p.partition)
		p.accept("PURGE")
	case p.sees("PARTITION"):
		c.RenamePartition = append(c.RenamePartition, p.partition())
		if !p.sees("SET") {
			p.expect("RENAME", "TO")
			c.RenamePartition = append(c.RenamePartition, p.partition())
		}
	default:
		p.unexpected("ADD, ALTER, DROP, RENAME, SET or UNSET")
	}
	if p.sees("LOCATION", "SET") {
		p.fail("UNSUPPORTED_FEATURE", "a partition is a folder of its table, with no location or format of its own")
	}
}

func (p *parser) partition() command.Partition {
	p.expect("PARTITION")
	return nonEmptyList(p, func() command.PartitionValue {
		value := command.PartitionValue{Name: p.name()}
		if p.accept("=") {
			value.Value = p.primary()
		}
		return value
	})
}

func (p *parser) optionalPartition() command.Partition {
	if p.sees("PARTITION") && p.ahead(1).key == "(" {
		return p.partition()
	}
	return nil
}

func (p *parser) commentOn() command.Command {
	p.expect("COMMENT", "ON")
	isDatabase := p.acceptAny(databaseWords...) != ""
	if !isDatabase {
		p.expect("TABLE")
	}
	name, change := p.dottedName(), command.Metadata{Comment: new("")}
	p.expect("IS")
	if !p.accept("NULL") {
		*change.Comment = p.stringValue()
	}
	if isDatabase {
		return &command.AlterDatabase{Name: name, Metadata: change}
	}
	return &command.AlterTable{Name: name, Metadata: change}
}

func (p *parser) drop() command.Command {
	p.next()
	scope := command.Stored
	if p.acceptAny("TEMPORARY", "TEMP") != "" {
		scope = command.Temporary
	}
	kinds := append([]string{"TABLE", "VIEW", "FUNCTION"}, databaseWords...)
	if scope == command.Temporary {
		kinds = []string{"FUNCTION", "VARIABLE", "VAR"}
	}
	kind := p.acceptAny(kinds...)
	if kind == "" {
		p.unexpected(strings.Join(kinds, ", "))
	}
	ifExists, name := p.accept("IF", "EXISTS"), p.dottedName()
	switch kind {
	case "TABLE", "VIEW":
		p.accept("PURGE")
		return &command.DropTable{Name: name, IfExists: ifExists, IsView: kind == "VIEW"}
	case "FUNCTION":
		return &command.DropFunction{Name: name, IfExists: ifExists, Scope: scope}
	case "VARIABLE", "VAR":
		return &command.DropVariable{Name: name, IfExists: ifExists}
	}
	return &command.DropDatabase{Name: name, IfExists: ifExists, Cascade: p.acceptAny("CASCADE", "RESTRICT") == "CASCADE"}
}

func (p *parser) truncate() command.Command {
	p.expect("TRUNCATE", "TABLE")
	return &command.Truncate{Name: p.dottedName(), Partition: p.optionalPartition()}
}

func (p *parser) maintenance() command.Command {
	p.accept("MSCK")
	isAnalysis := p.next().key == "ANALYZE"
	p.expect("TABLE")
	c := &command.CheckTable{Name: p.dottedName()}
	if !isAnalysis {
		if p.acceptAny("ADD", "DROP", "SYNC") != "" {
			p.expect("PARTITIONS")
		}
		return c
	}
	p.optionalPartition()
	p.expect("COMPUTE", "STATISTICS")
	if !p.accept("NOSCAN") && !p.accept("FOR", "ALL", "COLUMNS") && p.accept("FOR", "COLUMNS") {
		list(p, p.name)
	}
	return c
}
