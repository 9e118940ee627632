package types

import (
	"fmt"
	"slices"
	"strings"
)

// Bound says how a string's length is limited.
type Bound uint8

// The bounds.
const (
	Unbounded Bound = iota
	Varchar
	Char // padded with spaces
)

// Plain returns t without the lengths, NOT NULLs and comments that were declared. The types of expressions and vectors are
// plain: the rest is kept only for the columns of tables, and for the schema of a result.
func (t Type) Plain() Type {
	t.Bound, t.Length = Unbounded, 0
	t.Fields = PlainFields(t.Fields)
	return t
}

// PlainFields is Plain for a schema.
func PlainFields(fields []Field) []Field {
	plain := slices.Clone(fields)
	for i, f := range plain {
		plain[i] = Field{Name: f.Name, Type: f.Type.Plain()}
	}
	return plain
}

// Nullable returns t without its NOT NULLs.
func (t Type) Nullable() Type {
	t.Fields = slices.Clone(t.Fields)
	for i, f := range t.Fields {
		t.Fields[i].Type, t.Fields[i].NotNull = f.Type.Nullable(), false
	}
	return t
}

// IsConstrained reports whether t, or a type nested in it, has a length or a field that is NOT NULL.
func (t Type) IsConstrained() bool {
	return t.Bound != Unbounded || slices.ContainsFunc(t.Fields, func(f Field) bool {
		return f.NotNull || f.Type.IsConstrained()
	})
}

// Declared is String with the lengths of strings.
func (t Type) Declared() string {
	return t.spell(strings.ToLower, ",", func(f Field) string { return f.Name + ":" + f.Type.Declared() })
}

// DDL returns the type with all that was declared, as text that ParseDeclared reads.
func (t Type) DDL() string {
	return t.spell(strings.ToUpper, ", ", func(f Field) string { return f.ddl(": ") })
}

// DDL returns the field as in a list of columns.
func (f Field) DDL() string { return f.ddl(" ") }

func (f Field) ddl(separator string) string {
	text := QuoteIfNeeded(f.Name) + separator + f.Type.DDL()
	if f.NotNull {
		text += " NOT NULL"
	}
	if f.Comment != "" {
		text += " COMMENT '" + strings.ReplaceAll(f.Comment, "'", "''") + "'"
	}
	return text
}

func (t Type) spell(inCase func(string) string, comma string, field func(Field) string) string {
	var parts []string
	for _, f := range t.Fields {
		if t.Kind == KindStruct {
			parts = append(parts, field(f))
		} else {
			parts = append(parts, f.Type.spell(inCase, comma, field))
		}
	}
	switch {
	case t.IsNested():
		return inCase([...]string{"array", "map", "struct"}[t.Kind-KindArray]) + "<" + strings.Join(parts, comma) + ">"
	case t.Bound != Unbounded:
		return inCase(fmt.Sprintf("%s(%d)", [...]string{Varchar: "varchar", Char: "char"}[t.Bound], t.Length))
	}
	return inCase(t.String())
}

// MarshalText returns the type's DDL.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.DDL()), nil }

// UnmarshalText reads a type's DDL.
func (t *Type) UnmarshalText(ddl []byte) (err error) {
	*t, err = ParseDeclared(string(ddl))
	return err
}
