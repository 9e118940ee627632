package command

import (
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/storage/format"
)

// OnExisting says what a CREATE does if its name is taken.
type OnExisting uint8

// The choices.
const (
	Fail OnExisting = iota
	Skip
	Replace
)

// Scope says who sees a view or a function.
type Scope uint8

// The scopes.
const (
	Stored Scope = iota
	Temporary
	GlobalTemporary
)

// PartitionValue is a column of a PARTITION clause. Value is nil if the rows supply it.
type PartitionValue struct {
	Name  string
	Value unresolved.Expr
}

// Partition is a PARTITION clause.
type Partition []PartitionValue

// CreateDatabase creates one.
type CreateDatabase struct {
	OfCatalog
	Name []string
	OnExisting
	Database catalog.Database
}

// Metadata is a change of what tables, views and databases all have.
type Metadata struct {
	Set      map[string]string
	Unset    []string
	Comment  *string
	Location string
}

// AlterDatabase changes one.
type AlterDatabase struct {
	OfCatalog
	Name []string
	Metadata
}

// DropDatabase removes one.
type DropDatabase struct {
	OfCatalog
	Name              []string
	IfExists, Cascade bool
}

// CreateTable creates a table or, unless its Scope is Stored, a view of files.
type CreateTable struct {
	OfCatalog
	Name []string
	OnExisting
	Scope
	// Table has what was written. Its partition columns are not yet in their place.
	Table catalog.Table
	// Query gives the columns and the rows, or Like the definition.
	Query unresolved.Node
	Like  []string
}

// AlterTable changes a table or a view, in the one way that is set.
type AlterTable struct {
	OfCatalog
	Name   []string
	IsView bool

	Metadata
	RenameTo     []string
	AddColumns   []catalog.Column
	AlterColumns []AlterColumn

	// These are for Delta Lake and Iceberg. AddedTo has the struct that each of AddColumns goes into, or nil for the table.
	AddedTo     [][]string
	DropColumns [][]string
	// Constraint names one to add or, without a Check, to drop.
	Constraint, Check string

	AddPartitions, DropPartitions []Partition
	// RenamePartition has the old one and the new.
	RenamePartition []Partition
	// Lenient is set for IF EXISTS and IF NOT EXISTS.
	Lenient bool
}

// AlterColumn changes what is set in it. An empty Default drops that.
type AlterColumn struct {
	Name             []string
	NewName          string
	Type             *types.Type
	Comment, Default *string
	NotNull          *bool
}

// CheckTable only requires a table to be there, as ANALYZE TABLE and REPAIR TABLE have nothing to do.
type CheckTable struct {
	OfCatalog
	Name []string
}

// DropTable removes a table or a view.
type DropTable struct {
	OfCatalog
	Name             []string
	IsView, IfExists bool
}

// Truncate removes the rows of a table, or of some partitions.
type Truncate struct {
	OfCatalog
	Name []string
	Partition
}

// CreateView creates a view or, with Alter, gives one another query.
type CreateView struct {
	OfCatalog
	Name []string
	OnExisting
	Scope
	Alter bool
	// Columns has only names and comments.
	Columns    []catalog.Column
	Comment    string
	Properties map[string]string
	// Text is the query as it was written, or empty if it has a parameter. Query is its meaning.
	Text  string
	Query *unresolved.SQL
}

// CreateFunction creates a function that is written in SQL.
type CreateFunction struct {
	OfCatalog
	Name []string
	OnExisting
	Scope
	// Function has a void Returns if that is left to its body.
	Function catalog.Function
}

// DropFunction removes one.
type DropFunction struct {
	OfCatalog
	Name []string
	Scope
	IfExists bool
}

// Insert writes rows to a table.
type Insert struct {
	OfCatalog
	Name      []string
	Overwrite bool
	Partition
	// IfNotExists skips a partition that is there.
	IfNotExists bool
	// Columns says which the query gives. With ByName its own names say so.
	Columns []string
	ByName  bool
	Query   unresolved.Node
	// Options has what is particular to this write.
	Options format.Options
}

// InsertDirectory overwrites a folder. Table has its location, format and options.
type InsertDirectory struct {
	OfCatalog
	Table catalog.Table
	Query unresolved.Node
}

// SaveAsTable is the method of that name.
type SaveAsTable struct {
	OfCatalog
	Name    []string
	Options format.Options
	Query   unresolved.Node
}
