package sql

import (
	"cmp"
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/planner/command"
)

// Script is statements that are separated by semicolons. Each is parsed when its turn comes, as it may use the names that
// those before it define.
type Script struct {
	text string
	// spans has where each statement that is left starts and ends.
	spans          [][2]int
	parametersUsed int
	// last is where the statement that was last parsed starts.
	last int
}

// NewScript divides a text into statements, and checks that each positional value has a parameter.
func NewScript(text string, bindings Bindings) (_ *Script, err error) {
	defer errs.Recover(&err)
	p := newParser(text, 0, bindings)
	p.checkSize()
	s, start, marks := &Script{text: text}, -1, 0
	for {
		t := p.lexer.nextToken()
		ends := t.kind == endToken || t.key == ";"
		switch {
		case ends && start >= 0:
			s.spans, start = append(s.spans, [2]int{start, t.start}), -1
		case !ends && start < 0:
			start = t.start
		}
		marks += vector.Bit(t.key == "?")
		if t.kind == endToken {
			break
		}
	}
	if len(s.spans) == 0 {
		return nil, errs.New("PARSE_EMPTY_STATEMENT", "there is no statement")
	}
	return s, checkAllUsed(marks, bindings)
}

// More reports whether a statement is left.
func (s *Script) More() bool { return len(s.spans) > 0 }

// Line returns where the statement that was last parsed starts.
func (s *Script) Line() int { return strings.Count(s.text[:s.last], "\n") + 1 }

// Next parses the next statement.
func (s *Script) Next(bindings Bindings) (_ command.Statement, err error) {
	defer errs.Recover(&err)
	p := newParser(s.text[:s.spans[0][1]], s.spans[0][0], bindings)
	s.last, s.spans = s.spans[0][0], s.spans[1:]
	p.parametersUsed = s.parametersUsed
	parsed := p.command()
	p.finish()
	s.parametersUsed = p.parametersUsed
	return command.Statement{Command: parsed, Text: p.withText(0, nil), NamesPath: p.namesPath}, nil
}

// commandRule returns the rule for the statement that comes next, or nil if that is a query.
func (p *parser) commandRule() func() command.Command {
	switch p.peek().key {
	case "CREATE", "REPLACE":
		return p.create
	case "ALTER":
		return p.alter
	case "DROP":
		return p.drop
	case "COMMENT":
		return p.commentOn
	case "INSERT":
		return p.insert
	case "UPDATE", "DELETE":
		return p.updateOrDelete
	case "MERGE":
		return p.merge
	case "RESTORE":
		return p.restore
	case "OPTIMIZE":
		return p.optimize
	case "VACUUM":
		return p.vacuum
	case "TRUNCATE":
		return p.truncate
	case "ANALYZE", "MSCK", "REPAIR":
		return p.maintenance
	case "SHOW":
		return p.show
	case "DESCRIBE", "DESC":
		return p.describe
	case "EXPLAIN":
		return p.explain
	case "USE":
		return p.use
	case "SET":
		return p.set
	case "RESET":
		return p.reset
	case "DECLARE":
		return p.declare
	case "CACHE":
		return p.cache
	case "UNCACHE", "CLEAR":
		return p.uncache
	case "REFRESH":
		return p.refresh
	}
	return nil
}

// refusedStatements has, by their first words, those of Spark's that are not supported.
var refusedStatements = map[string]string{
	"BEGIN":   "SQL scripting is not supported: write the loops and conditions in Go",
	"EXECUTE": "EXECUTE IMMEDIATE is not supported: pass the text to Exec",
	"LOAD":    "LOAD DATA is not supported: use INSERT with a SELECT from the files",
	"ADD":     "ADD JAR, FILE and ARCHIVE are not supported",
	"CALL":    "procedures are not supported",
}

func (p *parser) refuseUnsupported() {
	if reason, ok := refusedStatements[p.peek().key]; ok {
		p.fail("UNSUPPORTED_FEATURE", "%s", reason)
	}
}

// refuseCommand is for text that is to be a lazy query.
func (p *parser) refuseCommand() {
	p.refuseUnsupported()
	if p.commandRule() != nil || p.seesWriteAfterWith() {
		p.fail("UNSUPPORTED_FEATURE", "SQL takes a query, which is lazy: run this statement with Exec")
	}
}

func (p *parser) command() command.Command {
	defer p.nest()()
	p.refuseUnsupported()
	if p.seesWriteAfterWith() {
		p.next()
		p.commonTables()
	}
	if rule := p.commandRule(); rule != nil {
		return rule()
	}
	first := p.at
	return &command.Query{Plan: p.withText(first, p.query())}
}

func (p *parser) seesInsert() bool {
	return p.sees("INSERT") && (p.ahead(1).key == "INTO" || p.ahead(1).key == "OVERWRITE")
}

// seesWriteAfterWith reports whether the common table expressions that come next are those of a statement that writes rows.
func (p *parser) seesWriteAfterWith() bool {
	if !p.sees("WITH") {
		return false
	}
	defer func(start int) { p.at = start }(p.at)
	for p.peek().kind != endToken && !p.sees("SELECT", "FROM") && !p.seesWrite() {
		if p.sees("(") {
			p.at = p.closing(p.at)
		}
		p.next()
	}
	return p.seesWrite()
}

func (p *parser) seesWrite() bool {
	followsTable := p.at > 0 && p.tokenAt(p.at-1).key == ")" // Elsewhere, such a word is the name of one.
	return p.seesInsert() || followsTable && p.sees("UPDATE", "DELETE", "MERGE")
}

func (p *parser) explain() command.Command {
	p.next()
	mode := strings.ToLower(cmp.Or(p.acceptAny("EXTENDED", "FORMATTED", "COST"), "simple"))
	if p.sees("CODEGEN") {
		p.fail("UNSUPPORTED_FEATURE", "there is no generated code to explain")
	}
	return &command.Explain{Mode: mode, Command: p.command()}
}
