package dataframe

import (
	"context"
	"iter"
	"runtime"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/arrowconv"
	"github.com/gleed/gleed/internal/convert/govalue"
)

// stream is an action that runs beside its caller, and only a little ahead of it.
type stream[T any] struct {
	schema *arrow.Schema
	items  chan T
	cancel context.CancelFunc
	err    error // set before items is closed
}

// startStream returns once the plan has been analyzed, or has failed to be.
func startStream[T any](ctx context.Context, df *DataFrame, convert func(*runenv.Env, []types.Field, *vector.Batch) (T, error)) (*stream[T], error) {
	if ctx == nil {
		return nil, errs.Public(errNilContext)
	}
	ctx, cancel := context.WithCancel(ctx)
	s, planned := &stream[T]{items: make(chan T), cancel: cancel}, make(chan *arrow.Schema, 1)
	go func() {
		defer close(s.items)
		defer close(planned)
		defer cancel()
		defer errs.Recover(&s.err)
		s.err = df.run(ctx, func(env *runenv.Env, q backend.Query) error {
			planned <- arrowconv.Schema(q.Schema(), env.Zone)
			return q.Run(func(b *vector.Batch) error {
				item, err := convert(env, q.Schema(), b)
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
func (s *stream[T]) stop() {
	s.cancel()
	for range s.items {
		continue
	}
}

// Rows streams the rows, in bounded memory. An error ends the sequence. Leaving the loop early stops the action.
func (df *DataFrame) Rows(ctx context.Context) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		s, err := startStream(ctx, df, func(env *runenv.Env, schema []types.Field, b *vector.Batch) ([]Row, error) {
			return govalue.Rows[Row](schema, b, env.Zone)
		})
		if err != nil {
			yield(Row{}, err)
			return
		}
		defer s.stop()
		for rows := range s.items {
			for _, r := range rows {
				if !yield(r, nil) {
					return
				}
			}
		}
		if s.err != nil {
			yield(Row{}, s.err)
		}
	}
}

// Foreach calls fn for each row, in order and one call at a time, until it returns an error. It streams as Rows does.
func (df *DataFrame) Foreach(ctx context.Context, fn func(Row) error) error {
	if fn == nil {
		return errs.Public(errs.New("", "Foreach got a nil function"))
	}
	for r, err := range df.Rows(ctx) {
		if err == nil {
			err = fn(r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Batches streams the rows as Arrow record batches, in bounded memory. A batch stays valid after the next is read.
// Release the reader to stop the action early.
func (df *DataFrame) Batches(ctx context.Context) (array.RecordReader, error) {
	s, err := startStream(ctx, df, arrowconv.ToRecord)
	if err != nil {
		return nil, err
	}
	reader := &batchReader{stream: s}
	runtime.AddCleanup(reader, func(cancel context.CancelFunc) { cancel() }, s.cancel)
	return reader, nil
}

type batchReader struct {
	stream   *stream[arrow.RecordBatch]
	retained atomic.Int64 // beyond the first reference
	current  arrow.RecordBatch
	err      error
}

func (r *batchReader) Retain() { r.retained.Add(1) }

func (r *batchReader) Release() {
	if r.retained.Add(-1) == -1 {
		r.stream.stop()
	}
}

func (r *batchReader) Schema() *arrow.Schema { return r.stream.schema }

func (r *batchReader) Next() bool {
	var more bool
	if r.current, more = <-r.stream.items; !more {
		r.err = r.stream.err
	}
	return more
}

func (r *batchReader) RecordBatch() arrow.RecordBatch { return r.current }

func (r *batchReader) Record() arrow.RecordBatch { return r.current }

func (r *batchReader) Err() error { return r.err }
