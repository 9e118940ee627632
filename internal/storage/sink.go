package storage

import (
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/csv"
	"github.com/gleed/gleed/internal/storage/format/fileschema"
	"github.com/gleed/gleed/internal/storage/format/ipc"
	"github.com/gleed/gleed/internal/storage/format/json"
	"github.com/gleed/gleed/internal/storage/format/parquet"
	"github.com/gleed/gleed/internal/storage/store"
	"github.com/gleed/gleed/internal/storage/store/staging"
	"github.com/gleed/gleed/internal/storage/table/hive"
)

var writers = map[Kind]func(*runenv.Env, string, format.Options, []types.Field) (format.Writer, error){
	Parquet: parquet.NewWriter,
	CSV:     csv.NewWriter,
	Arrow:   ipc.NewWriter,
	JSON:    json.NewWriter,
}

// NewSink returns a sink that stages a write and then commits it.
func NewSink(d Dataset) datasource.Sink { return sink{d} }

type sink struct{ Dataset }

func (s sink) Begin(env *runenv.Env, schema []types.Field) (datasource.Write, error) {
	newWriter, known := writers[s.kind]
	if !known {
		return nil, errNoFormat
	}
	if s.options.Origin != nil {
		return nil, errs.New("INVALID_OPTIONS", "the options FS and Reader do not apply to writing")
	}
	if len(schema) == 0 {
		return nil, errs.New("EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE", "%s cannot hold rows without columns", s)
	}
	if err := fileschema.CheckDistinct(schema); err != nil {
		return nil, err
	}
	split, err := hive.NewSplit(schema, s.options.PartitionBy)
	if err != nil {
		return nil, err
	}
	writer, err := newWriter(env, store.Redact(s.path), s.options, split.Data)
	if err != nil {
		return nil, err
	}
	return s.begin(env, split, writer)
}

func (s sink) begin(env *runenv.Env, split hive.Split, writer format.Writer) (datasource.Write, error) {
	save, err := format.NewSave(env, store.Redact(s.path), s.options)
	if err != nil {
		return nil, err
	}
	target, err := newTarget(env, s.path, save)
	if err != nil {
		return nil, err
	}
	var existing []store.File
	w, err := format.Begin(env, save, target, writer, func() (err error) {
		existing, err = store.Consistently(func() ([]store.File, error) { return s.checkFit(env, split) })
		return err
	})
	switch {
	case w == nil:
		return nil, err
	case split.Keys != nil:
		return split.Over(env, w, existing), nil
	}
	return w, nil
}

func newTarget(env *runenv.Env, path string, save store.Save) (store.Target, error) {
	place, name, err := store.Locate(env, nil, path)
	if err != nil {
		return nil, err
	}
	if bucket, ok := place.(store.Bucket); ok {
		return bucket.Target(name, save), nil
	}
	return staging.New(env, path, save)
}
