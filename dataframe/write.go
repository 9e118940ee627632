package dataframe

import (
	"context"
	"slices"

	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/backend/statement"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/planner/command"
	"github.com/gleed/gleed/internal/planner/sql"
	"github.com/gleed/gleed/internal/storage"
	"github.com/gleed/gleed/io"
)

// Write writes the rows to files, to a table or to a database. A write that fails changes nothing.
func (df *DataFrame) Write(ctx context.Context, dst io.Dataset) error {
	if kind, _ := storage.Dataset(dst).Place(); kind.IsVersioned() {
		return df.execute(ctx, "Write", &command.WriteTable{Dataset: storage.Dataset(dst), Query: df.plan()})
	}
	return df.run(ctx, "Write", func(env *runenv.Env, q backend.Query) error {
		bind := func(text string, schema []types.Field) (*datasource.Condition, error) {
			return statement.BindCondition(env, df.session.names.Snapshot(), text, df.parse(text), schema)
		}
		return q.Write(storage.NewSink(storage.Dataset(dst), bind))
	})
}

// SaveAsTable writes the rows to a table of the catalog, which it creates if there is none. It takes Format, Mode, PartitionBy,
// ReplaceWhere and the options of the format's files. Append matches columns by name. Overwrite replaces a table of plain files
// with its definition, but only the rows of a Delta or Iceberg table. A write that fails changes nothing.
func (df *DataFrame) SaveAsTable(ctx context.Context, name string, opts ...io.Option) error {
	options := storage.Dataset(io.Parquet("", opts...)).Options()
	return df.writeTable(ctx, "SaveAsTable", name, func(name []string) command.Command {
		return &command.SaveAsTable{Name: name, Options: options, Query: df.plan()}
	})
}

// InsertInto adds the rows to a table of the catalog or, with overwrite, puts them in the place of its rows. As in SQL, columns
// are matched by position, and a value that does not fit its column is an error.
func (df *DataFrame) InsertInto(ctx context.Context, name string, overwrite ...bool) error {
	return df.writeTable(ctx, "InsertInto", name, func(name []string) command.Command {
		insert := &command.Insert{Name: name, Query: df.plan()}
		if slices.Contains(overwrite, true) {
			insert.Options.Mode = new(string(io.Overwrite))
		}
		return insert
	})
}

func (df *DataFrame) writeTable(ctx context.Context, action, name string, write func(name []string) command.Command) error {
	parts, err := sql.SplitName(name)
	if err != nil {
		return errs.Public(err)
	}
	return df.execute(ctx, action, write(parts))
}

func (df *DataFrame) execute(ctx context.Context, action string, c command.Command) error {
	if df == nil || df.session == nil {
		return errs.Public(errNilFrame)
	}
	_, err := df.session.execute(ctx, action, command.Statement{Command: c})
	return err
}
