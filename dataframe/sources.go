package dataframe

import (
	"cmp"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gleed/gleed/internal/api/argument"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/arrowconv"
	"github.com/gleed/gleed/internal/convert/govalue"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/storage"
	"github.com/gleed/gleed/internal/storage/table/memtable"
	"github.com/gleed/gleed/io"
)

func leaf() unresolved.Leaf { return unresolved.Leaf{Site: unresolved.Caller()} }

func (s *Session) frame(n unresolved.Node) *DataFrame { return &DataFrame{s, n} }

func (s *Session) failed(err error) *DataFrame {
	return s.frame(&unresolved.Failed{Leaf: leaf(), Err: err})
}

// Read returns a frame of files. It remembers the schema that its first action finds; each action lists the files again.
func (s *Session) Read(src io.Dataset) *DataFrame {
	return s.frame(&unresolved.Read{Leaf: leaf(), Source: storage.NewSource(storage.Dataset(src))})
}

// FromRows returns a frame of a copy of rows, whose columns the DDL schema gives: "id long, name string". Nil is null.
// A value may also be written as in a fixture, if that does not change it: 1, 1.5 or "1.50" for a decimal, 1.5 for a float,
// "2024-01-01" for a date, and "2024-01-01 12:00:00" for a timestamp.
func (s *Session) FromRows(schema string, rows [][]any) *DataFrame {
	return s.local(func(env *runenv.Env) ([]types.Field, []*vector.Batch, error) {
		fields, err := types.ParseDeclaredSchema(schema)
		if err != nil {
			return nil, nil, err
		}
		batches, err := govalue.FromRows(types.PlainFields(fields), rows, env.Zone)
		return fields, batches, err
	})
}

// FromStructs returns a frame of a copy of a slice of structs. Each exported field is a column, named by its
// `gleed:"name"` tag if it has one.
func (s *Session) FromStructs(slice any) *DataFrame {
	return s.local(func(env *runenv.Env) ([]types.Field, []*vector.Batch, error) {
		return govalue.FromStructs(slice, govalue.InferenceIn(env))
	})
}

// FromTable returns a frame of an Arrow table, which the caller may release afterwards.
func (s *Session) FromTable(t arrow.Table) *DataFrame {
	if t == nil {
		return s.failed(errs.New("", "FromTable got a nil table"))
	}
	return s.local(func(env *runenv.Env) ([]types.Field, []*vector.Batch, error) {
		fields, batches, err := arrowconv.FromTable(env, t)
		return arrowconv.Declared(fields, t.Schema().Fields()), batches, err
	})
}

// FromRecordReader returns a frame of a stream of Arrow batches, such as one from ADBC or Flight. As a stream can be
// read only once, it reads all of it now, and keeps the rows as [DataFrame.Checkpoint] does: on disk, if memory is short.
// The caller still releases the reader.
func (s *Session) FromRecordReader(reader array.RecordReader) *DataFrame {
	if reader == nil {
		return s.failed(errs.New("", "FromRecordReader got a nil reader"))
	}
	return s.source(func(env *runenv.Env) (datasource.Source, error) {
		schema, err := arrowconv.Fields(env, reader.Schema())
		if err != nil {
			return nil, err
		}
		return s.keeper.Keep(env, "RecordReader", schema, func(emit expr.Emit) error {
			for reader.Next() {
				b, err := arrowconv.FromRecord(env, reader.RecordBatch())
				if err = cmp.Or(err, env.Err()); err == nil {
					err = datasource.EmitInPieces(env, b, emit)
				}
				if err != nil {
					return err
				}
			}
			return reader.Err()
		})
	})
}

// FromSeq returns a frame of an iter.Seq[T] or an iter.Seq2[T, error], where T is a struct or a pointer to one. Its columns are
// those of [Session.FromStructs]. Each action ranges over it anew, on one goroutine, for as long as the plan asks for rows. An
// error that it yields fails the action. A cancelled action stops it at its next row, so one that may block needs a context too.
func (s *Session) FromSeq(seq any) *DataFrame {
	return s.source(func(env *runenv.Env) (datasource.Source, error) {
		return memtable.Sequence(seq, govalue.InferenceIn(env))
	})
}

// local converts data now, as the caller may change or free it before any action.
func (s *Session) local(convert func(env *runenv.Env) ([]types.Field, []*vector.Batch, error)) *DataFrame {
	return s.source(func(env *runenv.Env) (datasource.Source, error) {
		schema, batches, err := convert(env)
		if err != nil {
			return nil, err
		}
		rows := memtable.New(schema, batches)
		_, rows.Advice = env.Gathered()
		return rows, nil
	})
}

// source returns a frame of what an action of its own makes now.
func (s *Session) source(build func(env *runenv.Env) (datasource.Source, error)) *DataFrame {
	read := &unresolved.Read{Leaf: leaf()}
	err := s.within(s.lifetime, func(env *runenv.Env) (err error) {
		read.Source, err = build(env)
		return err
	})
	if err != nil {
		return s.failed(err)
	}
	return s.frame(read)
}

// Range returns a frame of the bigint column "id", from start up to but not including end. A step (1) and a number
// of partitions (1) may follow.
func (s *Session) Range(start, end int64, stepAndPartitions ...int64) *DataFrame {
	return s.frame(&unresolved.Range{Leaf: leaf(), Args: argument.Values(start, end, stepAndPartitions)})
}
