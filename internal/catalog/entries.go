package catalog

import (
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// The JSON names here are those of the warehouse's catalog file, which later releases must still read.

// Database is a group of tables, views and functions.
type Database struct {
	Name    string `json:"-"`
	Comment string `json:"comment,omitempty"`
	// Location is where its new managed tables go. In a new database it may be empty, for the usual place.
	Location   string            `json:"location,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`
}

// Table is a table or a view.
type Table struct {
	Name Name `json:"-"`
	// ID is new for each table that is created, and Revision grows with each change to it or to its rows.
	ID         string            `json:"id"`
	Revision   int64             `json:"revision"`
	Created    time.Time         `json:"created"`
	Columns    []Column          `json:"columns"`
	Comment    string            `json:"comment,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`

	// View is set for a view, and the rest for a table.
	View *View `json:"view,omitempty"`

	Format  string            `json:"format,omitempty"`
	Options map[string]string `json:"options,omitempty"`
	// Location is the table's folder. Unless the table is External, the catalog chooses it and owns it.
	Location string `json:"location,omitempty"`
	External bool   `json:"external,omitempty"`
	// PartitionBy names columns, which are the last unless the table IsVersioned.
	// Partitions has the folders that were added, which may have no files.
	PartitionBy []string `json:"partitionBy,omitempty"`
	Partitions  []string `json:"partitions,omitempty"`
	Buckets     *Buckets `json:"buckets,omitempty"`
	// Transforms has all of PARTITIONED BY, if a function is among them. The table's format keeps them.
	Transforms []versioned.Transform `json:"-"`
}

// Buckets is a CLUSTERED BY clause, which is kept but has no effect on the files.
type Buckets struct {
	Count   int      `json:"count"`
	Columns []string `json:"columns"`
	SortBy  []string `json:"sortBy,omitempty"`
}

// Column is a column of a table, or a parameter of a function.
type Column struct {
	Name    string     `json:"name"`
	Type    types.Type `json:"type"` // as it was declared
	NotNull bool       `json:"notNull,omitempty"`
	Comment string     `json:"comment,omitempty"`
	// Default is SQL text. So is Missing, a constant, which is the value in the files from before the column was added.
	Default string `json:"default,omitempty"`
	Missing string `json:"missing,omitempty"`
}

// Field returns the column's declared field.
func (c Column) Field() types.Field {
	return types.Field{Name: c.Name, Type: c.Type, NotNull: c.NotNull, Comment: c.Comment}
}

// Definition returns the column as CREATE TABLE has it, but for its comment.
func (c Column) Definition() string {
	text := types.Field{Name: c.Name, Type: c.Type, NotNull: c.NotNull}.DDL()
	if c.Default != "" {
		text += " DEFAULT " + c.Default
	}
	return text
}

// Fields returns the declared fields of the columns.
func Fields(columns []Column) []types.Field {
	return lo.Map(columns, func(c Column, _ int) types.Field { return c.Field() })
}

// ColumnsOf returns columns for the fields. As in Spark, all may be null.
func ColumnsOf(fields []types.Field) []Column {
	return lo.Map(fields, func(f types.Field, _ int) Column {
		return Column{Name: f.Name, Type: f.Type.Nullable(), Comment: f.Comment}
	})
}

// Position returns that of the column with a name, or -1.
func Position(columns []Column, name string) int {
	return slices.IndexFunc(columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
}

// Body is SQL text, with what it needs to mean the same later.
type Body struct {
	SQL string `json:"sql"`
	// Catalog and Database were the current ones.
	Catalog  string            `json:"catalog"`
	Database string            `json:"database"`
	Settings map[string]string `json:"settings,omitempty"`
}

// View is the definition of a view.
type View struct {
	Body
	// Sources is as in unresolved.View.
	Sources []string `json:"sources"`
}

// Function is a function that is written in SQL.
type Function struct {
	// Name has only an Object if the function is temporary.
	Name    Name     `json:"-"`
	Params  []Column `json:"parameters"`
	Comment string   `json:"comment,omitempty"`
	// Returns is the type of the value. For a table function it is a struct of the columns.
	Returns types.Type `json:"returns"`
	IsTable bool       `json:"table,omitempty"`
	// Order says which of a session's functions was made first.
	Order int64 `json:"-"`
	// Body is a query for a table function, and otherwise an expression or a query.
	Body
}

// IsTemporary reports whether the function belongs to a session.
func (f *Function) IsTemporary() bool { return f.Name.Database == "" }

// Signature returns the function's parameters and result as CREATE FUNCTION has them.
func (f *Function) Signature(name string) string {
	list := func(columns []Column) string {
		return "(" + strings.Join(lo.Map(columns, func(c Column, _ int) string { return c.Definition() }), ", ") + ")"
	}
	if f.IsTable {
		return name + list(f.Params) + " RETURNS TABLE " + list(ColumnsOf(f.Returns.Fields))
	}
	return name + list(f.Params) + " RETURNS " + f.Returns.DDL()
}

// Variable is a session variable. It is immutable.
type Variable struct {
	Column
	Value *vector.Vector // flat, frozen, one row
}
