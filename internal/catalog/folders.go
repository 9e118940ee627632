package catalog

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/store"
	"github.com/gleed/gleed/internal/storage/table/memtable"
)

func init() {
	for _, kind := range []storage.Kind{storage.Parquet, storage.CSV, storage.JSON, storage.Text, storage.Arrow, storage.Avro} {
		RegisterFormat(string(kind), folders(kind))
	}
}

// folders is the Format of plain files, in key=value folders if the table is partitioned.
type folders storage.Kind

func (f folders) Source(t *Table, missing map[string]*vector.Vector) datasource.Source {
	options, err := storage.OptionsFromSpark(storage.Kind(f), t.Options, false)
	if t.Columns != nil {
		options.Schema = new(types.Struct(Fields(t.Columns)...).DDL())
	}
	options.Missing, options.MayLackColumns = missing, true
	return &folderSource{Dataset: storage.New(storage.Kind(f), t.Location, options), format: f, table: t, err: err}
}

type folderSource struct {
	storage.Dataset
	format folders
	table  *Table
	err    error
}

func (s *folderSource) Open(env *runenv.Env) (datasource.Table, error) {
	if s.err != nil {
		return nil, s.err
	}
	table, err := storage.NewSource(s.Dataset).Open(env)
	switch t := s.table; {
	case errs.ClassOf(err) == "PATH_NOT_FOUND" && t.External && t.Columns != nil:
		env.Logger.Warn("gleed: the table has no rows, as nothing is at its location", "table", t.Name.String())
		return memtable.New(types.PlainFields(Fields(t.Columns)), nil).In(env), nil
	case err == nil && t.Columns == nil && s.format == folders(storage.CSV) && !storage.InfersSchema(t.Options):
		return s.asText(table).Open(env)
	}
	return table, err
}

// asText returns the source with strings for the columns in its files, as Spark reads CSV unless it is asked to infer types.
func (s *folderSource) asText(inferred datasource.Table) datasource.Source {
	t := *s.table
	t.Columns = ColumnsOf(inferred.Schema())
	for i := range t.Columns {
		if !slices.Contains(keysOf(inferred), i) {
			t.Columns[i].Type = types.String
		}
	}
	return s.format.Source(&t, nil)
}

func keysOf(table datasource.Table) (columns []int) {
	if keyed, ok := table.(datasource.Keyed); ok {
		columns, _ = keyed.Keys()
	}
	return columns
}

func (f folders) Discover(env *runenv.Env, t *Table) ([]types.Field, []string, error) {
	table, err := f.Source(t, nil).Open(env)
	if err != nil {
		return nil, nil, err
	}
	return table.Schema(), lo.Map(keysOf(table), func(column, _ int) string { return table.Schema()[column].Name }), nil
}

func (f folders) Check(env *runenv.Env, t *Table) error {
	if unknown := storage.UnknownOptions(t.Options); len(unknown) > 0 {
		env.Logger.Warn("gleed: the embedded engine keeps these options, but ignores them", "options", unknown)
	}
	if f != folders(storage.Parquet) && slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Missing != "" }) {
		return errs.New("UNSUPPORTED_FEATURE", "a column with a DEFAULT can be added only to a Parquet table, or to an empty one")
	}
	return storage.CheckTable(env, storage.Kind(f), t.Options, types.PlainFields(Fields(t.Columns)), t.PartitionBy)
}

func (f folders) Sink(t *Table, write format.Options, bind datasource.BindCondition) datasource.Sink {
	options, _ := storage.OptionsFromSpark(storage.Kind(f), t.Options, true) // Check has seen them.
	options.PartitionBy, options.Mode, options.ReplaceWhere = t.PartitionBy, write.Mode, write.ReplaceWhere
	options.Compression = cmp.Or(write.Compression, options.Compression)
	options.MaxRecordsPerFile = cmp.Or(write.MaxRecordsPerFile, options.MaxRecordsPerFile)
	return storage.NewSink(storage.New(storage.Kind(f), t.Location, options), bind)
}

func (folders) Files(env *runenv.Env, t *Table) ([]string, error) {
	listed, err := store.List(env, nil, t.Location)
	if errs.ClassOf(err) == "PATH_NOT_FOUND" {
		return nil, nil
	}
	return lo.Map(listed, func(f store.File, _ int) string { return f.Rel }), err
}
