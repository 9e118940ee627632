package dataframe

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/convert/govalue"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/storage"
	"github.com/gleed/gleed/internal/storage/table/memtable"
	"github.com/gleed/gleed/internal/streaming"
	"github.com/gleed/gleed/io"
)

// ReadStream returns a stream of a folder of files, a Delta table or its change feed, or a Kafka topic. It has the usual
// transformations, and WriteStream or ForeachBatch runs it. Files must appear whole, and a folder that has none yet needs a
// Schema.
func (s *Session) ReadStream(src io.Dataset) *DataFrame {
	source, err := storage.NewStream(storage.Dataset(src))
	if err != nil {
		return s.failed(err)
	}
	return s.frame(&unresolved.Read{Leaf: leaf(), Source: source})
}

// FromChannel returns a stream of a channel of structs, or of pointers to them, which ends when the channel closes. Its columns
// are those of [Session.FromStructs]. What a row points to must not change once it is sent. A channel cannot be replayed: the
// rows that a stream has taken but not finished when it stops or fails are lost, even with a checkpoint.
func (s *Session) FromChannel(ch any) *DataFrame {
	return s.source(func(env *runenv.Env) (datasource.Source, error) {
		return memtable.Channel(ch, govalue.InferenceIn(env))
	})
}

// WithWatermark names the timestamp column that has the event time of a stream, and says how late a row may come. The watermark
// is the latest event time so far, less the delay. Windows that end by it are closed, and their later rows are dropped and
// counted. It does nothing to a frame that is no stream.
func (df *DataFrame) WithWatermark(col string, delay time.Duration) *DataFrame {
	return df.derive(&unresolved.Watermark{Unary: df.input(), Column: col, Delay: delay})
}

// StreamOption configures WriteStream or ForeachBatch.
type StreamOption func(*streamOptions)

type streamOptions streaming.Options

// CheckpointLocation keeps the stream's offsets and state in a folder, on disk or in an object store, so that the next run goes
// on where this one has ended. Each stream needs its own.
func CheckpointLocation(path string) StreamOption {
	return func(o *streamOptions) { o.Checkpoint = path }
}

// OutputMode says which rows a batch gives: "append", the default, gives each row once it is final, "update" gives the groups
// that have changed, and "complete" gives the whole result of an aggregation.
func OutputMode(mode string) StreamOption {
	return func(o *streamOptions) { o.Mode = streaming.Mode(strings.ToLower(mode)) }
}

// ProcessingTime starts a batch at each multiple of an interval. By default one starts as soon as there are rows.
func ProcessingTime(interval time.Duration) StreamOption {
	return func(o *streamOptions) { o.Interval = interval }
}

// AvailableNow makes the stream take what is there when it starts, in as many batches as that needs, and end.
func AvailableNow() StreamOption { return func(o *streamOptions) { o.AvailableNow = true } }

func streamOptionsOf(opts []StreamOption) (streaming.Options, error) {
	o := streamOptions{Mode: streaming.Append}
	for _, option := range opts {
		if option != nil {
			option(&o)
		}
	}
	return streaming.Options(o), streaming.Options(o).Check()
}

// WriteStream starts a stream that writes each batch to a Delta or Iceberg table, a folder, a database or Kafka. It runs until
// ctx ends, Stop is called, it fails or its source ends. In update mode a table needs Mode(Upsert) and a Key.
//
// With a checkpoint and a source that can be replayed, each row reaches a table, a folder or an upsert exactly once, and Kafka
// or an append to a database at least once.
func (df *DataFrame) WriteStream(ctx context.Context, dst io.Dataset, opts ...StreamOption) (*Stream, error) {
	q, err := df.newStream(ctx, "WriteStream", opts)
	if err != nil {
		return nil, err
	}
	sink, err := storage.NewStreamSink(storage.Dataset(dst), string(q.options.Mode))
	if err != nil {
		return nil, errs.Public(err)
	}
	return q.start(ctx, &sink, func(env *runenv.Env, output streaming.Output) error {
		batch := storage.Batch{Query: output.Query, Number: output.Batch, HasRows: output.Rows > 0, IsReplay: output.IsReplay}
		target, isWanted, err := sink.Prepare(env, batch)
		if !isWanted || err != nil {
			return err
		}
		return q.frameOf(output).Write(countingWrites(env), io.Dataset(target))
	})
}

// sinkProfile is the key, in a context, of what takes the profile of an action in the place of WithProfiles.
type sinkProfile struct{}

// countingWrites returns the context of a write that is a part of a batch.
func countingWrites(batch *runenv.Env) context.Context {
	return context.WithValue(batch.Ctx, sinkProfile{}, func(_ context.Context, p *Profile) {
		batch.RowsWritten.Add(p.RowsWritten)
		batch.FilesWritten.Add(p.FilesWritten)
		batch.BytesWritten.Add(p.BytesWritten)
	})
}

// ForeachBatch is WriteStream that calls fn with the rows of each batch, one call at a time, and also if there are none. They
// have been computed, and last until fn returns. Its error ends the stream.
//
// The ids count from 0, and go on from a checkpoint. After a restart the last batch may come again, with the same id and rows.
func (df *DataFrame) ForeachBatch(
	ctx context.Context, fn func(ctx context.Context, batch *DataFrame, id int64) error, opts ...StreamOption,
) (*Stream, error) {
	if fn == nil {
		return nil, errs.Public(errs.New("", "ForeachBatch got a nil function"))
	}
	q, err := df.newStream(ctx, "ForeachBatch", opts)
	if err != nil {
		return nil, err
	}
	return q.start(ctx, nil, func(env *runenv.Env, output streaming.Output) (err error) {
		panicked := q.callBack("ForeachBatch", func() { err = fn(env.Ctx, q.frameOf(output), output.Batch) })
		if err != nil {
			return fmt.Errorf("ForeachBatch failed on batch %d: %w", output.Batch, err)
		}
		return panicked
	})
}
