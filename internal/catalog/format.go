package catalog

import (
	"maps"
	"slices"
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format"
)

// Format is how the rows of a table are stored. It is safe for concurrent use.
type Format interface {
	// Source returns the rows of a table. If it has no Columns, they are those of the data.
	Source(t *Table, missing map[string]*vector.Vector) datasource.Source
	// Discover returns the columns of the data at a table's location, and the names of those that partition it.
	Discover(env *runenv.Env, t *Table) (columns []types.Field, partitionBy []string, err error)
	// Check fails if the format cannot hold the table.
	Check(env *runenv.Env, t *Table) error
	// Sink takes rows that have the table's columns. options has the mode, and what else is particular to the write.
	Sink(t *Table, options format.Options, bind datasource.BindCondition) datasource.Sink
	// Files returns the data files, by their paths below the location.
	Files(env *runenv.Env, t *Table) ([]string, error)
}

var formats = map[string]Format{}

// RegisterFormat is called from init functions.
func RegisterFormat(name string, f Format) { formats[name] = f }

// IsFormat reports whether there is a format of that name.
func IsFormat(name string) bool { return formats[strings.ToLower(name)] != nil }

// FormatOf returns the format of a name.
func FormatOf(name string) (Format, error) {
	if f := formats[strings.ToLower(name)]; f != nil {
		return f, nil
	}
	return nil, errs.New("DATA_SOURCE_NOT_FOUND", "the format `%s` is not supported: use one of %s",
		name, strings.Join(slices.Sorted(maps.Keys(formats)), ", "))
}
