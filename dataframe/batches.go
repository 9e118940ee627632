package dataframe

import (
	"context"
	"runtime"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/arrowconv"
	"github.com/gleed/gleed/internal/plan"
)

// Batches streams the rows as Arrow record batches, in bounded memory. A batch stays valid after the next is read.
// Release the reader to stop the action early.
func (df *DataFrame) Batches(ctx context.Context) (array.RecordReader, error) {
	s, err := startAhead(ctx, "Batches", df, func(env *runenv.Env, q backend.Query) (converter[arrow.RecordBatch], error) {
		schema := arrowconv.Schema(plan.Fields(q.Describe()), env.Zone)
		return func(b *vector.Batch) (arrow.RecordBatch, error) { return arrowconv.RecordOf(schema, b) }, nil
	})
	if err != nil {
		return nil, err
	}
	reader := &batchReader{stream: s}
	runtime.AddCleanup(reader, func(cancel context.CancelFunc) { cancel() }, s.cancel)
	return reader, nil
}

type batchReader struct {
	stream   *runAhead[arrow.RecordBatch]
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
