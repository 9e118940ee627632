package catalog

import (
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// Committer is a Catalog that itself commits the versions of its tables, as Iceberg's do. Its tables are created and changed
// through OpenTable, so StageTable is not called, and AlterTable only to rename. A table's Revision differs after each commit.
type Committer interface {
	// OpenTable returns a table that need not exist. The location is for a creation, and is empty for the usual place.
	OpenTable(env *runenv.Env, name Name, location string) (versioned.Table, error)
}
