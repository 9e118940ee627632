package dataframe

import (
	"context"
	"io"
	"math"
	"os"

	"github.com/gleed/gleed/internal/api/argument"
	"github.com/gleed/gleed/internal/api/render"
	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// ShowOption changes what Show prints.
type ShowOption func(*showOptions)

type showOptions struct {
	render.Table
	out io.Writer
}

// NumRows shows n rows instead of 20.
func NumRows(n int) ShowOption {
	return func(o *showOptions) { o.Rows = min(max(n, 0), math.MaxInt32-1) }
}

// Truncate cuts cells at width characters instead of 20. With 0 they are whole, and aligned left.
func Truncate(width int) ShowOption { return func(o *showOptions) { o.Truncate = width } }

// Vertical shows each value on a line of its own.
func Vertical() ShowOption { return func(o *showOptions) { o.Vertical = true } }

// Output prints to w instead of os.Stdout.
func Output(w io.Writer) ShowOption { return func(o *showOptions) { o.out = w } }

// Show prints the first rows as Spark does. It computes no more of the plan than those need.
func (df *DataFrame) Show(ctx context.Context, opts ...ShowOption) error {
	o := showOptions{render.Table{Rows: 20, Truncate: 20}, os.Stdout}
	for _, option := range opts {
		if option != nil {
			option(&o)
		}
	}
	if o.out == nil {
		return errs.Public(errs.New("", "Output got a nil writer"))
	}
	var text string
	err := df.firstRows(ctx, o.Table, func(t render.Table, schema []types.Field, batches []*vector.Batch) { text = t.Text(schema, batches) })
	if err == nil {
		_, err = io.WriteString(o.out, text)
	}
	return err
}

// firstRows gives show one row more than the table has, if there is one.
func (df *DataFrame) firstRows(ctx context.Context, t render.Table, show func(render.Table, []types.Field, []*vector.Batch)) error {
	// The limit has no site, since a notebook's kernel may be the caller, and an error must not name its files.
	limit := &unresolved.Limit{Unary: unresolved.Unary{Input: df.plan()}, Count: argument.Value(t.Rows + 1)}
	return df.derive(limit).run(ctx, "Show", func(env *runenv.Env, q backend.Query) error {
		batches, err := gather(env, q)
		t.Zone = env.Zone
		show(t, q.Schema(), batches)
		return err
	})
}
