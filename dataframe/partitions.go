package dataframe

import (
	"context"

	"github.com/gleed/gleed/internal/api/argument"
	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// Repartition moves the rows to n partitions: evenly, or by Spark's hash of the columns. A write makes a file of each.
// With n = 0 their number is conf.ShufflePartitions, which adaptive execution may reduce.
func (df *DataFrame) Repartition(n int, cols ...any) *DataFrame {
	return df.derive(&unresolved.Repartition{Unary: df.input(), Count: n, Keys: argument.Columns(cols...)})
}

// RepartitionByRange is Repartition in which each partition has a range of the columns' values, found by a sample.
func (df *DataFrame) RepartitionByRange(n int, cols ...any) *DataFrame {
	if order := orderOf(cols); len(order) > 0 {
		return df.derive(&unresolved.Repartition{Unary: df.input(), Count: n, Order: order})
	}
	return df.fail("CANNOT_BE_EMPTY", "RepartitionByRange needs at least one column")
}

// Coalesce merges neighbouring partitions until there are at most n. It moves no rows, and the plan before it still
// runs on all workers.
func (df *DataFrame) Coalesce(n int) *DataFrame {
	return df.derive(&unresolved.Repartition{Unary: df.input(), Count: n, Coalesce: true})
}

// SortWithinPartitions sorts each partition alone.
func (df *DataFrame) SortWithinPartitions(cols ...any) *DataFrame {
	return df.derive(&unresolved.Sort{Unary: df.input(), Order: orderOf(cols), WithinPartitions: true})
}

// NumPartitions returns the number of partitions. Where that depends on the data, it runs the plan up to its last shuffle.
func (df *DataFrame) NumPartitions(ctx context.Context) (n int, err error) {
	err = df.prepared(ctx, func(_ *runenv.Env, q backend.Query) error {
		n, err = q.Partitions()
		return err
	})
	return n, err
}
