package dataframe

import (
	"context"
	"errors"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/arrowconv"
	"github.com/gleed/gleed/internal/convert/govalue"
	"github.com/gleed/gleed/internal/plan"
)

// runAhead is an action that runs beside its caller, and only a little ahead of it.
type runAhead[T any] struct {
	schema *arrow.Schema
	items  chan T
	cancel context.CancelFunc
	err    error // set before items is closed
}

// errNotWanted ends an action whose reader has had enough, which is no failure.
var errNotWanted = errors.New("no more rows are wanted")

// converter makes an item from a frozen batch.
type converter[T any] func(*vector.Batch) (T, error)

// startAhead returns once the plan has been analyzed, or has failed to be.
func startAhead[T any](
	ctx context.Context, action string, df *DataFrame, newConverter func(*runenv.Env, backend.Query) (converter[T], error),
) (*runAhead[T], error) {
	if ctx == nil {
		return nil, errs.Public(errNilContext)
	}
	ctx, cancelWith := context.WithCancelCause(ctx)
	cancel := func() { cancelWith(errNotWanted) }
	s, planned := &runAhead[T]{items: make(chan T), cancel: cancel}, make(chan *arrow.Schema, 1)
	go func() {
		defer close(s.items)
		defer close(planned)
		defer cancel()
		defer errs.Recover(&s.err)
		s.err = df.run(ctx, action, func(env *runenv.Env, q backend.Query) error {
			convert, err := newConverter(env, q)
			if err != nil {
				return err
			}
			planned <- arrowconv.Schema(plan.Fields(q.Describe()), env.Zone)
			return q.Run(func(b *vector.Batch) error {
				item, err := convert(b)
				if err != nil {
					return err
				}
				select {
				case s.items <- item:
					return nil
				case <-env.Ctx.Done():
					return env.Err()
				}
			})
		})
	}()
	if s.schema = <-planned; s.schema == nil {
		s.stop()
		return nil, s.err
	}
	return s, nil
}

// stop ends the action, and waits for it.
func (s *runAhead[T]) stop() {
	s.cancel()
	for range s.items {
		continue
	}
}

// Rows streams the rows, in bounded memory. An error ends the sequence. Leaving the loop early stops the action.
func (df *DataFrame) Rows(ctx context.Context) iter.Seq2[Row, error] {
	return iterate[Row](ctx, "Rows", df)
}

// Iter is [DataFrame.Rows] that gives values of T, which is any of the elements that [DataFrame.CollectInto] takes.
func Iter[T any](ctx context.Context, df *DataFrame) iter.Seq2[T, error] {
	return iterate[T](ctx, "Iter", df)
}

func iterate[T any](ctx context.Context, action string, df *DataFrame) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		s, err := startAhead(ctx, action, df, toValues[T])
		if err != nil {
			yield(none, err)
			return
		}
		defer s.stop()
		for values := range s.items {
			for _, value := range values {
				if !yield(value, nil) {
					return
				}
			}
		}
		if s.err != nil {
			yield(none, s.err)
		}
	}
}

func toValues[T any](env *runenv.Env, q backend.Query) (converter[[]T], error) {
	var values []T
	collector, err := govalue.NewCollector(&values, q.Schema(), env.Zone)
	return func(b *vector.Batch) ([]T, error) {
		collector.Restart()
		err := collector.Add(b)
		collector.Finish()
		return values, err
	}, err
}

// Foreach calls fn for each row, in order and one call at a time, until it returns an error. It streams as Rows does.
func (df *DataFrame) Foreach(ctx context.Context, fn func(Row) error) error {
	if fn == nil {
		return errs.Public(errs.New("", "Foreach got a nil function"))
	}
	for r, err := range iterate[Row](ctx, "Foreach", df) {
		if err == nil {
			err = fn(r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
