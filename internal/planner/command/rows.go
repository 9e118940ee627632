package command

import (
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/storage"
)

// The commands here are for Delta Lake and Iceberg. A Name may be a format and a path.

// Target is a table whose rows change.
type Target struct {
	Name []string
	// Dataset is set in place of Name for a table that was described in Go.
	Dataset *storage.Dataset
	// Alias qualifies its columns.
	Alias string
}

// Action is what happens to the rows that meet a Condition, or to all if that is nil.
type Action struct {
	Condition unresolved.Expr
	Deletes   bool
	// TakesAll gives each column the value of the source's column of that name.
	TakesAll    bool
	Assignments []Assignment
}

// Assignment gives a value to a column, or to a field of one.
type Assignment struct {
	Path  []string
	Value unresolved.Expr
}

// Change is UPDATE or DELETE.
type Change struct {
	OfCatalog
	Target
	Action
	// Predicate is the condition as it was written.
	Predicate string
}

// Merge is MERGE. In each list, the first action whose condition a row meets is the one that applies.
type Merge struct {
	OfCatalog
	Target
	Source                                  unresolved.Node
	On                                      unresolved.Expr
	Matched, NotMatched, NotMatchedBySource []Action
	EvolvesSchema                           bool
	// Predicate is On as it was written, if it was.
	Predicate string
}

// WriteTable is DataFrame.Write.
type WriteTable struct {
	OfCatalog
	Dataset storage.Dataset
	Query   unresolved.Node
}

// History is DESCRIBE HISTORY. Limit may be nil.
type History struct {
	OfCatalog
	Name  []string
	Limit *int
}

// Restore brings an earlier version back.
type Restore struct {
	OfCatalog
	Name []string
	To   *unresolved.AsOf
}

// Optimize joins small files. Where may be nil.
type Optimize struct {
	OfCatalog
	Name  []string
	Where unresolved.Expr
}

// Vacuum deletes old files. RetainHours may be nil.
type Vacuum struct {
	OfCatalog
	Name        []string
	RetainHours *float64
	DryRun      bool
}
