// Package catalog holds the names that SQL can use: a session's temporary views, functions and variables, and the
// contracts of the catalogs and table formats that outlast it. Case does not matter in names.
package catalog

import (
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
)

// The names that every session starts with.
const (
	DefaultCatalog  = "spark_catalog"
	DefaultDatabase = "default"
	// GlobalTemp qualifies the temporary views that related sessions share.
	GlobalTemp = "global_temp"
)

// Catalog keeps databases, and their tables, views and functions. It is safe for concurrent use. Names are in lower case.
// What it returns is read-only, and is nil if there is no such thing. A change that fails has no effect.
type Catalog interface {
	Databases(env *runenv.Env) ([]*Database, error)
	Database(env *runenv.Env, name string) (*Database, error)
	CreateDatabase(env *runenv.Env, db Database) error
	AlterDatabase(env *runenv.Env, name string, edit func(*Database)) error
	// DropDatabase refuses one that is not empty, unless cascade is set.
	DropDatabase(env *runenv.Env, name string, cascade bool) error

	// Tables and Table give views too.
	Tables(env *runenv.Env, database string) ([]*Table, error)
	Table(env *runenv.Env, name Name) (*Table, error)
	// StageTable begins to create or replace a table or a view. Unless it is committed, it is gone when the action ends.
	StageTable(env *runenv.Env, t Table, replace bool) (Staged, error)
	// AlterTable and DropTable fail if t is no longer there.
	AlterTable(env *runenv.Env, t *Table, edit func(*Change) error) error
	DropTable(env *runenv.Env, t *Table) error

	Functions(env *runenv.Env, database string) ([]*Function, error)
	Function(env *runenv.Env, name Name) (*Function, error)
	CreateFunction(env *runenv.Env, f Function, replace bool) error
	DropFunction(env *runenv.Env, name Name) error
}

// Staged is a table that nobody else sees yet.
type Staged struct {
	// Table has the location to which its first rows go.
	Table *Table
	// Home is where Commit moves that folder, or is empty if it stays.
	Home string
	// Commit publishes the table. It calls commitRows, which may be nil, once nothing else can go wrong.
	Commit func(commitRows func() error) error
}

// Change is an edit of a table, which takes effect as a whole.
type Change struct {
	// Table is a copy to edit. A new Name renames it.
	*Table
	// Remove and Move have files and folders below the location of a managed table, with slashes.
	Remove []string
	Move   map[string]string
	// CommitRows, if set, is as in Staged.
	CommitRows func() error
}

// Name is the full name of a table, a view or a function.
type Name struct{ Catalog, Database, Object string }

// Parts returns the three parts.
func (n Name) Parts() []string { return []string{n.Catalog, n.Database, n.Object} }

func (n Name) String() string { return types.JoinName(n.Parts()...) }

// NoSuchDatabase returns the error for one that is not there.
func NoSuchDatabase(name string) error {
	return errs.New("SCHEMA_NOT_FOUND", "there is no database `%s`", name)
}

// TableExists returns the error for a name that is taken.
func TableExists(name Name) error {
	return errs.New("TABLE_OR_VIEW_ALREADY_EXISTS", "there is a table or view `%s` already", name)
}
