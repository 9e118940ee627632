package catalog

import (
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// Committer is a Catalog that itself commits the versions of its tables, as Iceberg's do. Its tables are created and changed
// through OpenTable, so StageTable is not called, and AlterTable only to rename. A table's Revision differs after each commit.
type Committer interface {
	// OpenTable returns a table that need not exist. The location is for a creation, and is empty for the usual place.
	OpenTable(env *runenv.Env, name Name, location string) (versioned.Table, error)
}

func init() {
	for _, kind := range []storage.Kind{storage.Delta, storage.Iceberg} {
		RegisterFormat(string(kind), tableFormat(kind))
	}
}

// IsVersioned reports whether the table has a format that keeps its definition itself. The catalog then knows only where it is.
func (t *Table) IsVersioned() bool { return storage.Kind(strings.ToLower(t.Format)).IsVersioned() }

// OpenVersioned returns a versioned table of a catalog or, if it has no name, the one at its location.
func (s *Snapshot) OpenVersioned(env *runenv.Env, t *Table) (versioned.Table, error) {
	if t.Name.Catalog != "" {
		in, err := s.Open(t.Name.Catalog)
		if err != nil {
			return nil, err
		}
		if committer, ok := in.(Committer); ok {
			return committer.OpenTable(env, t.Name, t.Location)
		}
	}
	return versioned.Open(env, strings.ToLower(t.Format), versioned.Place{Path: t.Location})
}

// As returns the table with the columns, the partitions and the properties of a definition.
func (t *Table) As(d *versioned.Definition) *Table {
	defined := *t
	defined.Comment, defined.Properties = d.Comment, d.Properties
	defined.Columns = lo.Map(d.Columns, func(f types.Field, _ int) Column {
		return Column{Name: f.Name, Type: f.Type, NotNull: f.NotNull, Comment: f.Comment, Default: d.Defaults[f.Name]}
	})
	defined.SetPartitioning(d.PartitionBy)
	// Another engine may have partitioned an Iceberg table by a field of a struct.
	columns := lo.Intersect(lo.Map(d.Columns, func(f types.Field, _ int) string { return f.Name }), defined.PartitionBy)
	if len(columns) < len(defined.PartitionBy) {
		defined.PartitionBy, defined.Transforms = columns, d.PartitionBy
	}
	return &defined
}

// SetPartitioning sets PartitionBy and, if there is a function among them, Transforms.
func (t *Table) SetPartitioning(transforms []versioned.Transform) {
	t.PartitionBy, t.Transforms = nil, nil
	for _, transform := range transforms {
		if transform.Function == "" {
			t.PartitionBy = append(t.PartitionBy, transform.Column)
		} else {
			t.Transforms = transforms
		}
	}
}

// Partitioning is the inverse of SetPartitioning.
func (t *Table) Partitioning() []versioned.Transform {
	if t.Transforms != nil {
		return t.Transforms
	}
	return lo.Map(t.PartitionBy, func(name string, _ int) versioned.Transform { return versioned.Transform{Column: name} })
}

// tableFormat is the Format of versioned tables. It serves for reading at a path, since statements write them.
type tableFormat storage.Kind

func (f tableFormat) Source(t *Table, _ map[string]*vector.Vector) datasource.Source {
	return storage.NewSource(storage.New(storage.Kind(f), t.Location, format.Options{}))
}

func (f tableFormat) Discover(env *runenv.Env, t *Table) ([]types.Field, []string, error) {
	table, err := f.Source(t, nil).Open(env)
	if err != nil {
		return nil, nil, err
	}
	return table.Schema(), nil, nil
}

func (f tableFormat) Check(*runenv.Env, *Table) error {
	return errs.New("UNSUPPORTED_FEATURE", "%s is a format of tables, not of plain files: insert into %[1]s.`path`", string(f))
}

func (tableFormat) Sink(*Table, format.Options, datasource.BindCondition) datasource.Sink { return nil }

func (f tableFormat) Files(env *runenv.Env, t *Table) ([]string, error) { return nil, f.Check(env, t) }
