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
func (s *Session) FromRows(schema string, rows [][]any) *DataFrame {
	return s.local(func(env *runenv.Env) ([]types.Field, []*vector.Batch, error) {
		fields, err := types.ParseSchema(schema)
		if err != nil {
			return nil, nil, err
		}
		batches, err := govalue.FromRows(fields, rows, env.Zone)
		return fields, batches, err
	})
}

// FromStructs returns a frame of a copy of a slice of structs. Each exported field is a column, named by its
// `gleed:"name"` tag if it has one.
func (s *Session) FromStructs(slice any) *DataFrame {
	return s.local(func(env *runenv.Env) ([]types.Field, []*vector.Batch, error) {
		return govalue.FromStructs(slice, env.Zone)
	})
}

// FromTable returns a frame of an Arrow table, which the caller may release afterwards.
func (s *Session) FromTable(t arrow.Table) *DataFrame {
	if t == nil {
		return s.failed(errs.New("", "FromTable got a nil table"))
	}
	return s.local(func(env *runenv.Env) ([]types.Field, []*vector.Batch, error) { return arrowconv.FromTable(env, t) })
}

// FromRecordReader returns a frame of a stream of Arrow batches, such as one from ADBC or Flight. As a stream can be
// read only once, it reads all of it now, within conf.MemoryLimit. The caller still releases the reader.
func (s *Session) FromRecordReader(reader array.RecordReader) *DataFrame {
	if reader == nil {
		return s.failed(errs.New("", "FromRecordReader got a nil reader"))
	}
	return s.local(func(env *runenv.Env) ([]types.Field, []*vector.Batch, error) {
		schema, err := arrowconv.Fields(env, reader.Schema())
		var batches []*vector.Batch
		for memory := env.Reserve("FromRecordReader"); err == nil && reader.Next(); {
			var b *vector.Batch
			if b, err = arrowconv.FromRecord(env, reader.RecordBatch()); err == nil {
				batches, err = append(batches, b), cmp.Or(env.Err(), memory.Grow(b.Size()))
			}
		}
		return schema, batches, cmp.Or(err, reader.Err())
	})
}

// local converts data now, as the caller may change or free it before any action.
func (s *Session) local(convert func(env *runenv.Env) ([]types.Field, []*vector.Batch, error)) *DataFrame {
	var rows *memtable.Rows
	err := s.within(s.lifetime, func(env *runenv.Env) error {
		schema, batches, err := convert(env)
		if err == nil {
			rows = memtable.New(schema, batches)
			_, rows.Advice = env.Gathered()
		}
		return err
	})
	if err != nil {
		return s.failed(err)
	}
	return s.frame(&unresolved.Read{Leaf: leaf(), Source: rows})
}

// Range returns a frame of the bigint column "id", from start up to but not including end. A step (1) and a number
// of partitions (1) may follow.
func (s *Session) Range(start, end int64, stepAndPartitions ...int64) *DataFrame {
	return s.frame(&unresolved.Range{Leaf: leaf(), Args: argument.Values(start, end, stepAndPartitions)})
}
