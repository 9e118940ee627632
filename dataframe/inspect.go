package dataframe

import (
	"context"
	"os"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/api/render"
	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/convert/arrowconv"
	"github.com/gleed/gleed/internal/plan"
)

// Field is a column's name and its type, as Spark's simpleString: "bigint", "array<string>".
type Field struct{ Name, Type string }

// ExplainMode says how much Explain shows.
type ExplainMode string

const (
	// Simple shows the physical plan.
	Simple ExplainMode = "simple"
	// Extended shows the parsed, analyzed and optimized logical plans too.
	Extended ExplainMode = "extended"
	// Formatted shows the physical plan as a numbered tree, and then each operator's details.
	Formatted ExplainMode = "formatted"
	// Cost shows the physical plan with the number of rows that the planner expects of each operator.
	Cost ExplainMode = "cost"
)

func (df *DataFrame) fields(ctx context.Context) (schema []types.Field, err error) {
	err = df.prepared(ctx, func(_ *runenv.Env, q backend.Query) error {
		schema = plan.Fields(q.Describe())
		return nil
	})
	return schema, err
}

// Schema returns the columns as an Arrow schema. A field is nullable unless the plan shows that it cannot be null.
func (df *DataFrame) Schema(ctx context.Context) (schema *arrow.Schema, err error) {
	err = df.prepared(ctx, func(env *runenv.Env, q backend.Query) error {
		schema = arrowconv.Schema(plan.Fields(q.Describe()), env.Zone)
		return nil
	})
	return schema, err
}

// Dtypes returns the names and types of the columns.
func (df *DataFrame) Dtypes(ctx context.Context) ([]Field, error) {
	schema, err := df.fields(ctx)
	return lo.Map(schema, func(f types.Field, _ int) Field { return Field{f.Name, f.Type.String()} }), err
}

// Columns returns the names of the columns.
func (df *DataFrame) Columns(ctx context.Context) ([]string, error) {
	schema, err := df.fields(ctx)
	return types.Names(schema), err
}

// PrintSchema prints the schema to os.Stdout as a tree, down to a level if one is given.
func (df *DataFrame) PrintSchema(ctx context.Context, level ...int) error {
	schema, err := df.fields(ctx)
	if err != nil {
		return err
	}
	levels := -1
	if len(level) > 0 && level[0] > 0 {
		levels = level[0]
	}
	_, err = os.Stdout.WriteString(render.Schema(schema, levels))
	return errs.Public(err)
}

// Explain returns the plan that an action would run.
func (df *DataFrame) Explain(ctx context.Context, mode ExplainMode) (text string, err error) {
	err = df.prepared(ctx, func(_ *runenv.Env, q backend.Query) error {
		text, err = q.Explain(strings.ToLower(string(lo.CoalesceOrEmpty(mode, Simple))))
		return err
	})
	return text, err
}
