package types

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gleed/gleed/internal/base/errs"
)

// MaxDepth is how deeply types may nest.
const MaxDepth = 100

var namedTypes = map[string]Type{
	"void": Void, "boolean": Boolean, "tinyint": Byte, "byte": Byte, "smallint": Short, "short": Short,
	"int": Int, "integer": Int, "bigint": Long, "long": Long, "float": Float, "real": Float, "double": Double,
	"string": String, "binary": Binary, "date": Date, "timestamp": Timestamp, "timestamp_ltz": Timestamp,
	"timestamp_ntz": TimestampNTZ, "variant": Variant,
}

// Parse reads a DDL type: "array<string>". A list of fields, "a int, b string", is a struct.
func Parse(ddl string) (Type, error) {
	t, err := ParseDeclared(ddl)
	return t.Plain(), err
}

// ParseDeclared is Parse that keeps lengths, NOT NULLs and comments.
func ParseDeclared(ddl string) (Type, error) {
	p := ddlParser{text: ddl}
	t := p.dataType(0)
	p.expectEnd()
	if p.err == nil {
		return t, nil
	}
	list := ddlParser{text: ddl}
	fields := list.fields(0)
	if list.expectEnd(); list.err == nil {
		return Struct(fields...), nil
	}
	// The reading that got further is the one that was meant.
	if list.pos > p.pos {
		return Void, list.err
	}
	return Void, p.err
}

// ParsePrefix reads the declared type that text starts with, and returns how many bytes it took.
func ParsePrefix(text string) (Type, int, error) {
	p := ddlParser{text: text}
	t := p.dataType(0)
	return t, p.pos, p.err
}

// ParseSchema reads a list of columns, "id long, tags array<string>", or a struct type.
func ParseSchema(ddl string) ([]Field, error) {
	fields, err := ParseDeclaredSchema(ddl)
	return PlainFields(fields), err
}

// ParseDeclaredSchema is ParseSchema that keeps lengths, NOT NULLs and comments.
func ParseDeclaredSchema(ddl string) ([]Field, error) {
	p := ddlParser{text: ddl}
	if p.accept("struct") && p.accept("<") {
		p.pos = 0
		t := p.dataType(0)
		p.expectEnd()
		return t.Fields, p.err
	}
	p.pos = 0
	fields := p.fields(0)
	p.expectEnd()
	return fields, p.err
}

// ddlParser keeps its first error, after which every token is empty.
type ddlParser struct {
	text string
	pos  int
	err  error
}

func (p *ddlParser) fail(class, problem string) {
	if p.err == nil {
		p.err = errs.New(class, "%s at position %d of the type %.200q", problem, p.pos+1, p.text)
	}
}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// peek returns the next word or punctuation mark, and where it ends.
func (p *ddlParser) peek() (string, int) {
	rest := strings.TrimLeftFunc(p.text[p.pos:], unicode.IsSpace)
	if p.err != nil || rest == "" {
		return "", len(p.text)
	}
	size := len(rest) - len(strings.TrimLeftFunc(rest, isWordRune))
	if size == 0 {
		_, size = utf8.DecodeRuneInString(rest)
	}
	return rest[:size], len(p.text) - len(rest) + size
}

func (p *ddlParser) accept(token string) bool {
	next, end := p.peek()
	if !strings.EqualFold(next, token) {
		return false
	}
	p.pos = end
	return true
}

func (p *ddlParser) expect(token string) {
	if !p.accept(token) {
		p.fail("PARSE_SYNTAX_ERROR", "expected '"+token+"'")
	}
}

func (p *ddlParser) expectEnd() {
	if next, _ := p.peek(); next != "" {
		p.fail("PARSE_SYNTAX_ERROR", "unexpected '"+next+"'")
	}
}

func (p *ddlParser) word(what string) string {
	next, end := p.peek()
	if first, _ := utf8.DecodeRuneInString(next); !isWordRune(first) {
		p.fail("PARSE_SYNTAX_ERROR", "expected "+what)
		return ""
	}
	p.pos = end
	return next
}

func (p *ddlParser) number() int {
	n, err := strconv.Atoi(p.word("a number"))
	if err != nil {
		p.fail("PARSE_SYNTAX_ERROR", "expected a number")
	}
	return n
}

// quoted reads up to the closing mark, whose opening one has been read. A doubled mark stands for itself.
func (p *ddlParser) quoted(mark string) string {
	var text strings.Builder
	for {
		part, rest, closed := strings.Cut(p.text[p.pos:], mark)
		if !closed {
			p.fail("PARSE_SYNTAX_ERROR", "unclosed "+mark)
			return ""
		}
		text.WriteString(part)
		p.pos += len(part) + 1
		if !strings.HasPrefix(rest, mark) {
			return text.String()
		}
		text.WriteString(mark)
		p.pos++
	}
}

func (p *ddlParser) fields(depth int) []Field {
	var fields []Field
	for more := true; more; more = p.accept(",") {
		var name string
		if p.accept("`") {
			name = p.quoted("`")
		} else {
			name = p.word("a column name")
		}
		p.accept(":")
		f := Field{Name: name, Type: p.dataType(depth)}
		if f.NotNull = p.accept("not"); f.NotNull {
			p.expect("null")
		}
		if p.accept("comment") {
			p.expect("'")
			f.Comment = p.quoted("'")
		}
		fields = append(fields, f)
	}
	return fields
}

func (p *ddlParser) dataType(depth int) Type {
	if depth > MaxDepth {
		p.fail("PARSE_SYNTAX_ERROR", "more than "+strconv.Itoa(MaxDepth)+" levels of nesting")
	}
	name := strings.ToLower(p.word("a type"))
	switch name {
	case "decimal", "dec", "numeric":
		return p.decimal()
	case "char", "character":
		return p.bounded(Char)
	case "varchar":
		return p.bounded(Varchar)
	case "interval":
		return p.interval()
	case "array", "map", "struct":
		p.expect("<")
		defer p.expect(">")
		return p.nested(name, depth+1)
	}
	t, ok := namedTypes[name]
	if !ok {
		p.fail("UNSUPPORTED_DATATYPE", "unsupported data type '"+name+"'")
	}
	if t.Kind == KindString && p.accept("collate") {
		p.fail("UNSUPPORTED_FEATURE", "collations are not supported")
	}
	return t
}

func (p *ddlParser) bounded(bound Bound) Type {
	p.expect("(")
	defer p.expect(")")
	return Type{Kind: KindString, Bound: bound, Length: int32(min(p.number(), math.MaxInt32))}
}

func (p *ddlParser) nested(name string, depth int) Type {
	switch name {
	case "array":
		return Array(p.dataType(depth))
	case "map":
		key := p.dataType(depth)
		p.expect(",")
		return Map(key, p.dataType(depth))
	}
	if next, _ := p.peek(); next == ">" {
		return Struct()
	}
	return Struct(p.fields(depth)...)
}

func (p *ddlParser) decimal() Type {
	precision, scale := 10, 0
	if p.accept("(") {
		precision = p.number()
		if p.accept(",") {
			scale = p.number()
		}
		p.expect(")")
	}
	if precision > MaxPrecision {
		p.fail("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", "a decimal has at most 38 digits")
	} else if precision < 1 || scale > precision {
		p.fail("PARSE_SYNTAX_ERROR", "a decimal's precision must be at least 1 and at least its scale")
	}
	return Decimal(precision, scale)
}

func (p *ddlParser) interval() Type {
	unit := func() (Unit, bool) {
		i := slices.IndexFunc(unitNames[:], p.accept)
		return Unit(max(i, 0)), i >= 0
	}
	start, ok := unit()
	if !ok {
		return CalendarInterval
	}
	if !p.accept("to") {
		return Interval(start, start)
	}
	end, ok := unit()
	if !ok || end <= start || (start < Day) != (end < Day) {
		p.fail("PARSE_SYNTAX_ERROR", "invalid interval fields")
	}
	return Interval(start, end)
}
