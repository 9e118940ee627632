package sql

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/planner/command"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

var databaseWords = []string{"DATABASE", "SCHEMA", "NAMESPACE"}

func (p *parser) create() command.Command {
	onExisting := command.Fail
	if p.next().key == "REPLACE" || p.accept("OR", "REPLACE") {
		onExisting = command.Replace
	}
	scope := command.Stored
	if p.accept("GLOBAL") {
		scope = command.GlobalTemporary
	}
	if p.acceptAny("TEMPORARY", "TEMP") != "" {
		scope = max(scope, command.Temporary)
	} else if scope != command.Stored {
		p.unexpected("TEMPORARY")
	}
	isExternal := p.accept("EXTERNAL")
	kind := p.acceptAny("TABLE", "VIEW", "FUNCTION", "DATABASE", "SCHEMA", "NAMESPACE")
	if kind == "" {
		p.unexpected("TABLE, VIEW, FUNCTION or DATABASE")
	}
	if p.accept("IF", "NOT", "EXISTS") {
		if onExisting == command.Replace {
			p.fail("INVALID_SQL_SYNTAX", "OR REPLACE and IF NOT EXISTS do not go together")
		}
		onExisting = command.Skip
	}
	name := p.dottedName()
	switch {
	case scope != command.Stored && len(name) > 1:
		p.fail("TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS", "what is temporary is in no database, so its name has one part")
	case kind == "FUNCTION":
		return p.function(&command.CreateFunction{Name: name, OnExisting: onExisting, Scope: scope})
	case kind == "TABLE" || kind == "VIEW" && scope != command.Stored && p.seesUsing():
		return p.tableDefinition(&command.CreateTable{Name: name, OnExisting: onExisting, Scope: scope}, isExternal)
	case kind == "VIEW":
		return p.view(&command.CreateView{Name: name, OnExisting: onExisting, Scope: scope})
	case scope != command.Stored || onExisting == command.Replace:
		p.fail(syntaxError, "a database can be neither temporary nor replaced")
	}
	return p.database(&command.CreateDatabase{Name: name, OnExisting: onExisting})
}

func (p *parser) seesUsing() bool {
	return p.sees("USING") || p.sees("(") && p.tokenAt(p.closing(p.at)+1).key == "USING"
}

func (p *parser) database(c *command.CreateDatabase) command.Command {
	for {
		switch {
		case p.accept("COMMENT"):
			c.Database.Comment = p.stringValue()
		case p.accept("LOCATION"):
			c.Database.Location = p.location()
		case p.accept("WITH", "DBPROPERTIES"), p.accept("WITH", "PROPERTIES"):
			c.Database.Properties = p.properties()
		default:
			p.refuseCollation()
			return c
		}
	}
}

func (p *parser) refuseCollation() {
	if p.sees("DEFAULT") && p.ahead(1).key == "COLLATION" {
		p.fail("UNSUPPORTED_FEATURE", "collations are not supported")
	}
}

func (p *parser) location() string {
	p.namesPath = true
	path := p.stringValue()
	if path == "" {
		p.fail("INVALID_EMPTY_LOCATION", "the location is empty")
	}
	return path
}

func (p *parser) propertyKey() string {
	if p.peek().kind == stringToken {
		return p.next().text // A string after it is the value, and not more of the key.
	}
	if p.seesString() {
		return p.stringValue()
	}
	return strings.Join(p.dottedName(), ".")
}

// properties parses (key = value, ...), in which the signs may be left out.
func (p *parser) properties() map[string]string {
	properties := map[string]string{}
	nonEmptyList(p, func() bool {
		key := p.propertyKey()
		if lo.HasKey(properties, key) {
			p.fail("DUPLICATE_KEY", "the key `%s` is given twice", key)
		}
		p.accept("=")
		switch {
		case p.peek().kind == numberToken:
			properties[key] = p.next().text
		case p.sees("TRUE", "FALSE"):
			properties[key] = strings.ToLower(p.next().key)
		default:
			properties[key] = p.stringValue()
		}
		return true
	})
	return properties
}

func (p *parser) tableDefinition(c *command.CreateTable, isExternal bool) command.Command {
	if p.accept("LIKE") {
		c.Like = p.dottedName()
	} else if p.sees("(") && !p.seesQuery(p.at) {
		c.Table.Columns = nonEmptyList(p, p.column)
	}
	for p.tableClause(&c.Table) {
		continue
	}
	if c.Like == nil && (p.accept("AS") || p.peek().kind != endToken) {
		c.Query = p.sourceQuery()
	}
	switch {
	case isExternal && c.Table.Location == "":
		p.fail("INVALID_SQL_SYNTAX", "an EXTERNAL table needs a LOCATION")
	case c.Query != nil && c.Table.Columns != nil:
		p.fail("INVALID_SQL_SYNTAX", "a table takes its columns from a list or from a query, not from both")
	case c.Scope != command.Stored && (c.Query != nil || c.Table.Format == ""):
		p.fail("UNSUPPORTED_FEATURE", "there are no temporary tables: use CREATE TEMPORARY VIEW, or CACHE TABLE with a query")
	}
	return c
}

// tableClause parses one clause, if one comes next.
func (p *parser) tableClause(t *catalog.Table) bool {
	switch {
	case p.accept("USING"), p.accept("STORED", "AS"):
		t.Format = strings.ToLower(strings.Join(p.dottedName(), "."))
	case p.accept("OPTIONS"):
		p.tableOptions(t)
	case p.accept("PARTITIONED", "BY"):
		t.SetPartitioning(nonEmptyList(p, func() versioned.Transform { return p.partitionColumn(t) }))
	case p.accept("CLUSTERED", "BY"):
		t.Buckets = p.buckets()
	case p.accept("LOCATION"):
		t.Location = p.location()
	case p.accept("COMMENT"):
		t.Comment = p.stringValue()
	case p.accept("TBLPROPERTIES"):
		t.Properties = p.properties()
	case p.sees("ROW", "CLUSTER", "SKEWED", "STORED"):
		p.fail("UNSUPPORTED_FEATURE", "%s %s is not supported in a table's definition", p.peek().key, p.ahead(1).key)
	default:
		p.refuseCollation()
		return false
	}
	return true
}

func (p *parser) tableOptions(t *catalog.Table) {
	t.Options = p.properties()
	for key, path := range t.Options {
		if strings.EqualFold(key, "path") {
			t.Location, p.namesPath = path, true
			delete(t.Options, key)
		}
	}
}

// partitionColumn parses a name, a function of one or, as Hive has it, a further column.
func (p *parser) partitionColumn(t *catalog.Table) versioned.Transform {
	if p.seesCall() {
		return p.partitionFunction()
	}
	if after := p.tokenAt(p.nameEnd()).key; after == "," || after == ")" {
		return versioned.Transform{Column: p.name()}
	}
	t.Columns = append(t.Columns, p.column())
	return versioned.Transform{Column: t.Columns[len(t.Columns)-1].Name}
}

func (p *parser) buckets() *catalog.Buckets {
	buckets := &catalog.Buckets{Columns: nonEmptyList(p, p.name)}
	if p.accept("SORTED", "BY") {
		buckets.SortBy = nonEmptyList(p, func() string {
			defer p.accept("ASC")
			return p.name()
		})
	}
	p.expect("INTO")
	buckets.Count = p.wholeNumber()
	p.expect("BUCKETS")
	return buckets
}

var constraintWords = []string{"GENERATED", "CONSTRAINT", "PRIMARY", "FOREIGN", "UNIQUE", "CHECK", "REFERENCES"}

const noConstraints = "%s is not supported here: a Delta table takes ALTER TABLE with ADD CONSTRAINT and CHECK"

// column parses the definition of a column or of a parameter.
func (p *parser) column() catalog.Column {
	if p.sees(constraintWords...) && (p.sees("CONSTRAINT") || p.ahead(1).key == "KEY" || p.ahead(1).key == "(") {
		p.fail("UNSUPPORTED_FEATURE", noConstraints, p.peek().key)
	}
	c := catalog.Column{Name: p.name(), Type: p.dataType()}
	for {
		switch {
		case p.accept("NOT", "NULL"):
			c.NotNull = true
		case p.accept("COMMENT"):
			c.Comment = p.stringValue()
		case p.acceptAny("DEFAULT", "=") != "":
			c.Default = p.keptText(func() { p.binary(0) })
		case p.sees(constraintWords...):
			p.fail("UNSUPPORTED_FEATURE", noConstraints, p.peek().key)
		default:
			return c
		}
	}
}

// keptText returns the text that a rule takes, which is to be parsed again at each use.
func (p *parser) keptText(rule func()) string {
	first, parameters := p.at, p.parametersSeen
	p.isBody = true
	rule()
	p.isBody = false
	if p.parametersSeen > parameters {
		p.failAt(p.tokens[first].start, "UNSUPPORTED_FEATURE", "this is kept as text, so it cannot have a parameter")
	}
	return p.written(first)
}

func (p *parser) view(c *command.CreateView) command.Command {
	if p.sees("(") {
		c.Columns = nonEmptyList(p, func() catalog.Column {
			column := catalog.Column{Name: p.name()}
			if p.accept("COMMENT") {
				column.Comment = p.stringValue()
			}
			return column
		})
	}
	for !p.accept("AS") {
		switch {
		case p.accept("COMMENT"):
			c.Comment = p.stringValue()
		case p.accept("TBLPROPERTIES"):
			c.Properties = p.properties()
		default:
			p.refuseSchemaMode()
			p.refuseCollation()
			p.unexpected("AS")
		}
	}
	p.viewQuery(c)
	return c
}

func (p *parser) refuseSchemaMode() {
	if p.sees("WITH") && p.ahead(1).key == "SCHEMA" {
		p.fail("UNSUPPORTED_FEATURE",
			"view schema modes are not supported: a view always casts to the types that it was made with")
	}
}

func (p *parser) viewQuery(c *command.CreateView) {
	first, parameters := p.at, p.parametersSeen
	p.isBody = true
	c.Query = p.withText(first, p.query())
	p.isBody = false
	if p.parametersSeen == parameters {
		c.Text = p.written(first)
	}
}

func (p *parser) function(c *command.CreateFunction) command.Command {
	if p.sees("AS") {
		p.fail("UNSUPPORTED_FEATURE", "a function cannot be a Java class: write it in SQL, or in Go and Register it")
	}
	f := &c.Function
	f.Params = parenthesized(p, p.column)
	switch {
	case p.accept("RETURNS", "TABLE"):
		f.IsTable = true
		if p.sees("(") {
			f.Returns = types.Struct(catalog.Fields(nonEmptyList(p, p.column))...)
		}
	case p.accept("RETURNS"):
		f.Returns = p.dataType()
	}
	for !p.accept("RETURN") {
		if p.accept("COMMENT") {
			f.Comment = p.stringValue()
		} else if !slices.ContainsFunc(routineTraits, func(words []string) bool { return p.accept(words...) }) {
			p.unexpected("RETURN")
		}
	}
	f.SQL = p.keptText(func() {
		if f.IsTable {
			p.query()
		} else {
			p.valueOrQuery()
		}
	})
	return c
}

// routineTraits may be declared, but it is a function's body that decides.
var routineTraits = [][]string{
	{"LANGUAGE", "SQL"}, {"DETERMINISTIC"}, {"NOT", "DETERMINISTIC"}, {"CONTAINS", "SQL"}, {"READS", "SQL", "DATA"},
	{"CALLED", "ON", "NULL", "INPUT"},
}
