package unresolved

import "github.com/gleed/gleed/internal/columnar/types"

// Names is a session's names at one moment. It is a *catalog.Snapshot.
type Names interface {
	// Namespace returns the current catalog and database.
	Namespace() (catalog, database string)
}

// TableName is a table or a view that the back end looks up, or a format and a path.
type TableName struct {
	Leaf
	Parts []string
	// Names is nil in the body of a view, which sees what the query that uses it sees.
	Names Names
	// At, if set, asks for an earlier version. With ChangesFrom, it is the end of a change feed.
	At, ChangesFrom *AsOf
}

// AsOf names a version of a table by a constant. One of them is set or, if the constant's type is to decide, both.
type AsOf struct{ Version, Time Expr }

// View is the body of a view that was defined in SQL.
type View struct {
	Unary
	Name string
	// Settings are those of its definition that change what an expression means.
	Settings map[string]string
	// Names, if set, is what the body sees.
	Names Names
	// Columns, if set, are what the view had when it was defined. Sources has their names in the body, or "" for each one
	// that had none of its own.
	Columns []types.Field
	Sources []string
	// Storing is set while a view or a function is checked for the catalog, where it may use nothing temporary.
	Storing bool
}

// Recursive is a recursive common table expression. Left gives the first rows, and Right makes more from the last ones,
// which it reads through Self.
type Recursive struct {
	Binary
	Self *RecursionRef
	// Columns, if set, renames those of Left.
	Columns []string
	// MaxLevel, if set, takes the place of the setting.
	MaxLevel *int
}

// RecursionRef stands for the rows of the last round of a Recursive.
type RecursionRef struct {
	Leaf
	Name string
}

// Replace is SET or, without a Value, DROP of the pipe syntax. A table's alias still reaches the old column.
type Replace struct {
	Unary
	Name  string
	Value Expr
}

// Store converts a value for a column of a table or for a variable, by the rules of store assignment.
type Store struct {
	Input Expr
	To    types.Field // as it was declared
	// ByName matches the fields of structs by their names. With AllowMissing, those that the value lacks are null.
	ByName, AllowMissing bool
}

// NamedArgument is name => value in a call.
type NamedArgument struct {
	Name  string
	Value Expr
}

func (*Store) isExpr()         {}
func (*NamedArgument) isExpr() {}
