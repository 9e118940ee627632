// Package command holds parsed statements. Names in them are as they were written.
package command

import (
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// Statement is one statement of a script.
type Statement struct {
	// Command is a pointer to one of this package's structs.
	Command Command
	// Text is the statement for a back end with a parser of its own.
	Text *unresolved.SQL
	// NamesPath is set if it has a LOCATION, or the like.
	NamesPath bool
}

// Command is what a statement asks for.
type Command interface{ isOfSession() bool }

// IsOfSession reports whether a command embeds OfSession.
func IsOfSession(c Command) bool { return c.isOfSession() }

// OfSession is embedded in the commands that concern only the session.
type OfSession struct{}

// OfCatalog is embedded in those that may read or change a catalog.
type OfCatalog struct{}

func (OfSession) isOfSession() bool { return true }
func (OfCatalog) isOfSession() bool { return false }

// Query is a SELECT.
type Query struct {
	OfSession
	Plan unresolved.Node
}

// Explain describes a statement. Mode is one of backend.Query's.
type Explain struct {
	OfCatalog
	Mode    string
	Command Command
}

// Set sets a key to Value or, without one, shows it. Without a Key it shows those that were set, or All.
type Set struct {
	OfSession
	Key   string
	Value *string
	All   bool
}

// SetTimeZone takes a string or an interval. Nil is the host's zone.
type SetTimeZone struct {
	OfSession
	Zone unresolved.Expr
}

// Reset gives a key, or all of them, the value that the session started with.
type Reset struct {
	OfSession
	Key string
}

// Use sets the current database, or with IsCatalog the current catalog.
type Use struct {
	OfSession
	Name      []string
	IsCatalog bool
}

// Declare creates variables. Without a Type, that is the default's.
type Declare struct {
	OfSession
	Names   [][]string
	Replace bool
	Type    *types.Type
	// Default is SQL text, and Value its meaning.
	Default string
	Value   unresolved.Expr
}

// SetVariables gives each name one of Values, or a column of Query.
type SetVariables struct {
	OfSession
	Names  [][]string
	Values []unresolved.Expr
	Query  unresolved.Node
}

// DropVariable removes one.
type DropVariable struct {
	OfSession
	Name     []string
	IfExists bool
}

// Cache marks a table or a view, which View creates if it is set.
type Cache struct {
	OfSession
	Name  []string
	Lazy  bool
	Level string
	View  *CreateView
}

// Uncache undoes Cache or, without a Name, empties the cache.
type Uncache struct {
	OfSession
	Name     []string
	IfExists bool
}

// Refresh drops the cached rows that were read from a table. With a Path, it drops those of all tables.
type Refresh struct {
	OfCatalog
	Name []string
	Path string
}
