package sql

import (
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/command"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// asOf parses the version of a table, or returns nil if none comes next.
func (p *parser) asOf() *unresolved.AsOf {
	start := p.at
	p.accept("FOR")
	switch {
	case p.accept("VERSION", "AS", "OF"), p.accept("SYSTEM_VERSION", "AS", "OF"):
		return &unresolved.AsOf{Version: p.binary(0)}
	case p.accept("TIMESTAMP", "AS", "OF"), p.accept("SYSTEM_TIME", "AS", "OF"):
		return &unresolved.AsOf{Time: p.binary(0)}
	}
	p.at = start
	return nil
}

// tableChanges parses table_changes(name, first[, last]), whose versions are numbers or times.
func (p *parser) tableChanges() unresolved.Node {
	p.next()
	args := nonEmptyList(p, p.expr)
	name, ok := args[0].(*unresolved.Literal)
	if !ok || name.Value.Type.Kind != types.KindString || name.Value.IsNull(0) || len(args) < 2 || len(args) > 3 {
		p.fail("WRONG_NUM_ARGS",
			"table_changes takes a table's name as a string, a first version or time, and perhaps a last one")
	}
	parts, err := SplitName(name.Value.Str(0))
	if err != nil {
		panic(errs.Wrap(err))
	}
	table := p.tableName(parts)
	table.ChangesFrom = &unresolved.AsOf{Version: args[1], Time: args[1]}
	if len(args) == 3 {
		table.At = &unresolved.AsOf{Version: args[2], Time: args[2]}
	}
	return table
}

// maintained parses the name of a table or, as Delta Lake allows here, its path as a string.
func (p *parser) maintained() []string {
	if p.seesString() {
		return []string{"delta", p.location()}
	}
	return p.dottedName()
}

func (p *parser) history() command.Command {
	c := &command.History{Name: p.maintained()}
	if p.accept("LIMIT") {
		c.Limit = new(p.wholeNumber())
	}
	return c
}

func (p *parser) restore() command.Command {
	p.next()
	p.accept("TABLE")
	c := &command.Restore{Name: p.dottedName()}
	p.accept("TO")
	if c.To = p.asOf(); c.To == nil {
		p.unexpected("VERSION AS OF or TIMESTAMP AS OF")
	}
	return c
}

func (p *parser) optimize() command.Command {
	p.next()
	c := &command.Optimize{Name: p.maintained()}
	if p.accept("WHERE") {
		c.Where = p.expr()
	}
	if p.sees("ZORDER") {
		p.fail("UNSUPPORTED_FEATURE", "ZORDER is not supported: overwrite the table with its rows in order")
	}
	return c
}

func (p *parser) vacuum() command.Command {
	p.next()
	c := &command.Vacuum{Name: p.maintained()}
	if p.accept("RETAIN") {
		c.RetainHours = new(p.plainNumber())
		p.expect("HOURS")
	}
	c.DryRun = p.accept("DRY", "RUN")
	return c
}

// partitionFunctions has the transforms by the names that they may be written with.
var partitionFunctions = map[string]string{
	"YEAR": "years", "YEARS": "years", "MONTH": "months", "MONTHS": "months", "DAY": "days", "DAYS": "days", "DATE": "days",
	"HOUR": "hours", "HOURS": "hours", "DATE_HOUR": "hours", "BUCKET": "bucket", "TRUNCATE": "truncate",
}

func (p *parser) partitionFunction() (t versioned.Transform) {
	if t.Function = partitionFunctions[p.peek().key]; t.Function == "" {
		p.fail("UNSUPPORTED_FEATURE",
			"a table is partitioned by columns or, in Iceberg, by years, months, days, hours, bucket or truncate")
	}
	p.next()
	p.expect("(")
	hasWidth := t.Function == "bucket" || t.Function == "truncate"
	startsWithWidth := hasWidth && p.peek().kind == numberToken
	if startsWithWidth {
		t.Width = p.wholeNumber()
		p.expect(",")
	}
	t.Column = p.name()
	if hasWidth && !startsWithWidth {
		p.expect(",")
		t.Width = p.wholeNumber()
	}
	p.expect(")")
	return t
}
