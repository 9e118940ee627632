// Package versioned has what Delta Lake and Iceberg share: the contract of a table whose versions are sets of Parquet files, and
// the reading and writing of those files. A format supplies only the metadata and the commit.
package versioned

import (
	"fmt"
	"time"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
)

// Format returns the table at a place, which need not exist.
type Format func(env *runenv.Env, place Place) (Table, error)

// Place is where a table is.
type Place struct {
	// Path is a local path or a URL, as the user gave it.
	Path string
	// Home, if set, is where the folder will be moved as soon as the table is created. Paths in the metadata must hold there.
	Home string
}

var formats = map[string]Format{}

// Register is called from init functions.
func Register(name string, f Format) { formats[name] = f }

// Open returns the table of a format at a place.
func Open(env *runenv.Env, format string, place Place) (Table, error) {
	open := formats[format]
	if open == nil {
		return nil, errs.New("UNSUPPORTED_FEATURE",
			`%s tables need one more import: _ "github.com/gleed/gleed/io/%[1]s"`, format)
	}
	return open(env, place)
}

// Table is a table as one action sees it. Each call looks at the metadata again.
type Table interface {
	// Snapshot returns a version. If there is no table, it returns nil and no error.
	Snapshot(at At) (Snapshot, error)
	// Begin starts a change of the latest snapshot or, if base is nil, the creation of the table. It refuses a table that it
	// could damage, by the name of the feature.
	Begin(base Snapshot) (Transaction, error)
	// History returns the versions that are still known, the latest first.
	History() ([]Commit, error)
	// Restore commits a version that has the rows of an earlier one.
	Restore(to At) error
	// Vacuum deletes the files that no version within the retention needs, and returns their paths.
	Vacuum(v Vacuum) ([]string, error)
}

// ChangeFeed is a Table that can list its changed rows.
type ChangeFeed interface {
	// Changes returns the table's columns with _change_type, _commit_version and _commit_timestamp. Both ends are included.
	Changes(from, to At) (*Listing, error)
}

// At names a version. With neither field set, it is the latest.
type At struct {
	// Version is a number in Delta Lake, and a snapshot's id in Iceberg.
	Version *int64
	Time    *time.Time
}

// Snapshot is one version of a table.
type Snapshot interface {
	Version() int64
	Definition() *Definition
	// Listing returns the files, and refuses a table that it could misread. An append never calls it.
	Listing() (*Listing, error)
	// LastTxn returns the highest version that an application has committed, if it has.
	LastTxn(app string) (version int64, ok bool)
}

// Definition is all of a table but its rows. It is read-only.
type Definition struct {
	// Columns are as declared, with NOT NULL and comments.
	Columns []types.Field
	// PartitionBy has the names of columns and, in Iceberg, transforms.
	PartitionBy []Transform
	Comment     string
	Properties  map[string]string
	// Checks has SQL conditions by their names. Each row must meet them all.
	Checks map[string]string
	// Defaults and Generated have SQL expressions by the names of columns.
	Defaults, Generated map[string]string
}

// Transform is an item of PARTITIONED BY.
type Transform struct {
	Column string
	// Function is empty for the column itself, or is years, months, days, hours, bucket, truncate or void.
	Function string
	// Width is the argument of bucket and truncate.
	Width int
}

// String returns the item as SQL.
func (t Transform) String() string {
	switch column := types.QuoteIfNeeded(t.Column); {
	case t.Function == "":
		return column
	case t.Width > 0:
		return fmt.Sprintf("%s(%d, %s)", t.Function, t.Width, column)
	default:
		return t.Function + "(" + column + ")"
	}
}

// Commit is an entry of a table's history.
type Commit struct {
	Version             int64
	Time                time.Time
	Operation           string
	Parameters, Metrics map[string]string
}

// Vacuum says which old files go.
type Vacuum struct {
	// Retain is how long old versions stay readable. Nil is the table's own retention. A shorter one is refused with the class
	// VACUUM_RETENTION_TOO_SHORT, unless Unguarded is set. Younger files stay too, as a write may be about to commit them.
	Retain    *time.Duration
	Unguarded bool
	DryRun    bool
}
