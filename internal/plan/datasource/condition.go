package datasource

import (
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/eval"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

// Condition is the option ReplaceWhere, bound to the columns of a table.
type Condition struct {
	Text string
	// Reads has the positions in the table of Columns, which are all that Expr reads.
	Reads   []int
	Columns []*expr.Column
	Expr    expr.Expr
	// Filters hold for every row that meets the condition.
	Filters []Filter
}

// BindCondition binds SQL text to a table's columns. The planner supplies it, since a sink lies below that.
type BindCondition func(text string, schema []types.Field) (*Condition, error)

// NewTest returns what finds, for one goroutine, the rows that meet the condition. Its batches have just the columns that are
// read.
func (c *Condition) NewTest(env *runenv.Env) (func(*vector.Batch) ([]int32, error), error) {
	program, err := eval.Compile(env, c.Columns, c.Expr)
	return program.Select, err
}

// CheckAll is for the rows of a write, and fails unless the given ones are all of b's.
func (c *Condition) CheckAll(env *runenv.Env, b *vector.Batch, meeting []int32) error {
	if len(meeting) == b.Rows {
		return nil
	}
	row := 0
	for row < len(meeting) && int(meeting[row]) == row {
		row++
	}
	names := lo.Map(c.Columns, func(column *expr.Column, _ int) string { return column.Name })
	return errs.New("REPLACE_WHERE_MISMATCH", "a new row does not meet ReplaceWhere(%q): it has %s",
		c.Text, RowText(env, names, b, row))
}

// RowText returns a row for a message: "day = 2024-01-01, id = NULL".
func RowText(env *runenv.Env, names []string, b *vector.Batch, row int) string {
	return strings.Join(lo.Map(b.Columns, func(v *vector.Vector, c int) string {
		if v.IsNull(row) {
			return names[c] + " = NULL"
		}
		return fmt.Sprintf("%s = %.80s", names[c], valuetext.AppendValue(nil, v, row, valuetext.Style{Zone: env.Zone}))
	}), ", ")
}
