package dataframe

import (
	"context"
	"database/sql"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/arrowconv"
	"github.com/gleed/gleed/internal/convert/govalue"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// Count returns the number of rows.
func (df *DataFrame) Count(ctx context.Context) (int64, error) { return df.count(ctx, "Count") }

func (df *DataFrame) count(ctx context.Context, action string) (count int64, err error) {
	counted := df.derive(&unresolved.Aggregate{Unary: df.input(), Exprs: []unresolved.Expr{unresolved.NewCall("count", &unresolved.Star{})}})
	err = counted.run(ctx, action, func(_ *runenv.Env, q backend.Query) error {
		return q.Run(func(b *vector.Batch) error {
			count = b.Columns[0].Integer(0)
			return nil
		})
	})
	return count, err
}

// IsEmpty reports whether there are no rows.
func (df *DataFrame) IsEmpty(ctx context.Context) (bool, error) {
	count, err := df.Limit(1).count(ctx, "IsEmpty")
	return err == nil && count == 0, err
}

// Collect returns all the rows. It is an error if, as Go values, they are over conf.MemoryLimit.
func (df *DataFrame) Collect(ctx context.Context) ([]Row, error) { return Collect[Row](ctx, df) }

// Collect returns all the rows as values of T, which is any of the elements that [DataFrame.CollectInto] takes.
func Collect[T any](ctx context.Context, df *DataFrame) ([]T, error) {
	return collect[T](ctx, "Collect", df)
}

func collect[T any](ctx context.Context, action string, df *DataFrame) ([]T, error) {
	var all []T
	if err := df.collectInto(ctx, action, &all); err != nil {
		return nil, err
	}
	return all, nil
}

// CollectInto replaces the slice that slicePtr points to by the rows. Its elements are structs, whose fields match
// columns by tag or by name; or a map[string]any for each row; or plain values if there is one column. After an error the
// slice is as it was.
func (df *DataFrame) CollectInto(ctx context.Context, slicePtr any) error {
	return df.collectInto(ctx, "CollectInto", slicePtr)
}

func (df *DataFrame) collectInto(ctx context.Context, action string, slicePtr any) error {
	return df.run(ctx, action, func(env *runenv.Env, q backend.Query) error {
		collector, err := govalue.NewCollector(slicePtr, q.Schema(), env.Zone)
		if err != nil {
			return err
		}
		all := newGoResult(env, collector)
		if err := q.Run(all.add); err != nil {
			return err
		}
		return all.moveTo(collector)
	})
}

// Take returns the first n rows.
func (df *DataFrame) Take(ctx context.Context, n int) ([]Row, error) {
	return collect[Row](ctx, "Take", df.Limit(n))
}

// Head is Take, of one row unless n is given.
func (df *DataFrame) Head(ctx context.Context, n ...int) ([]Row, error) {
	return collect[Row](ctx, "Head", df.Limit(append(slices.Clip(n), 1)[0]))
}

// First returns the first row. If there is none, the error wraps database/sql's ErrNoRows.
func (df *DataFrame) First(ctx context.Context) (Row, error) {
	rows, err := collect[Row](ctx, "First", df.Limit(1))
	if err != nil {
		return Row{}, err
	}
	if len(rows) == 0 {
		return Row{}, errs.Public(errs.New("", "First of an empty frame: %w", sql.ErrNoRows))
	}
	return rows[0], nil
}

// Tail returns the last n rows. It runs the whole plan, but holds only those.
func (df *DataFrame) Tail(ctx context.Context, n int) ([]Row, error) {
	if n < 0 {
		return nil, errs.Public(errs.New("INVALID_LIMIT_LIKE_EXPRESSION", "Tail cannot return %d rows", n))
	}
	var last []Row
	err := df.run(ctx, "Tail", func(env *runenv.Env, q backend.Query) error {
		collector, err := govalue.NewCollector(&last, q.Schema(), env.Zone)
		if err != nil {
			return err
		}
		kept := newGoResult(env, collector)
		err = q.Run(func(b *vector.Batch) error {
			defer kept.keepLast(n)
			return kept.add(b)
		})
		if err != nil {
			return err
		}
		return kept.moveTo(collector)
	})
	if err != nil {
		return nil, err
	}
	return last[max(0, len(last)-n):], nil
}

// ToTable returns all the rows as an Arrow table. Releasing it is optional. A result over conf.MemoryLimit is an error.
func (df *DataFrame) ToTable(ctx context.Context) (table arrow.Table, err error) {
	err = df.run(ctx, "ToTable", func(env *runenv.Env, q backend.Query) error {
		batches, err := gather(env, q)
		if err == nil {
			table, err = arrowconv.ToTable(env, plan.Fields(q.Describe()), batches)
		}
		return err
	})
	return table, err
}

// Profile runs the plan, discards its rows, and returns what was measured.
func (df *DataFrame) Profile(ctx context.Context) (*Profile, error) {
	return df.measure(ctx, "Profile", true, discardRows)
}
