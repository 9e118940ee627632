package dataframe

import (
	"context"
	"fmt"

	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/planner/analyze"
	"github.com/gleed/gleed/internal/planner/optimize"
	"github.com/gleed/gleed/internal/storage"
	"github.com/gleed/gleed/io"
)

// Write writes the rows to files or to a database. A write that fails changes nothing.
func (df *DataFrame) Write(ctx context.Context, dst io.Dataset) error {
	return df.run(ctx, "Write", func(env *runenv.Env, q backend.Query) error {
		bind := func(text string, schema []types.Field) (*datasource.Condition, error) {
			condition, err := df.bindCondition(env, text, schema)
			if err != nil {
				return nil, fmt.Errorf("ReplaceWhere(%q): %w", text, err)
			}
			return condition, nil
		}
		return q.Write(storage.NewSink(storage.Dataset(dst), bind))
	})
}

func (df *DataFrame) bindCondition(env *runenv.Env, text string, schema []types.Field) (*datasource.Condition, error) {
	bound, columns, err := analyze.Condition(env, df.session.catalog.Snapshot().Functions, schema, df.parse(text))
	if err != nil {
		return nil, err
	}
	c := &datasource.Condition{Text: text, Expr: bound}
	isRead := logical.Set{}
	isRead.AddUses(bound)
	for position, column := range columns {
		if isRead[column] {
			c.Reads, c.Columns = append(c.Reads, position), append(c.Columns, column)
		}
	}
	c.Filters, err = optimize.FiltersOf(env, bound, columns)
	return c, err
}
