package storage

import (
	"cmp"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/database"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/avro"
	"github.com/gleed/gleed/internal/storage/format/csv"
	"github.com/gleed/gleed/internal/storage/format/fileschema"
	"github.com/gleed/gleed/internal/storage/format/ipc"
	"github.com/gleed/gleed/internal/storage/format/json"
	"github.com/gleed/gleed/internal/storage/format/lines"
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
	Text:    lines.NewWriter,
	Avro:    avro.NewWriter,
}

// NewSink returns a sink that stages a write and then commits it. bind is for the option ReplaceWhere.
func NewSink(d Dataset, bind datasource.BindCondition) datasource.Sink {
	switch {
	case d.table != nil:
		return database.NewSink(*d.table, d.options, bind)
	case d.kind == Kafka:
		return topicSink{d}
	case d.options.Writer != nil:
		d.options.SingleFile = true
		return struct{ datasource.Sink }{sink{d, bind}} // It is not Described, since no cluster can reach it.
	}
	return sink{d, bind}
}

type sink struct {
	Dataset
	bind datasource.BindCondition
}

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
	s.options.Warn(env)
	return s.begin(env, schema, split, writer)
}

func (s sink) begin(env *runenv.Env, schema []types.Field, split hive.Split, writer format.Writer) (datasource.Write, error) {
	save, err := format.NewSave(env, cmp.Or(store.Redact(s.path), "to the writer"), s.options)
	if err != nil {
		return nil, err
	}
	var found hive.Folder
	if found.Replacement, err = s.replacement(env, schema, split); err != nil {
		return nil, err
	}
	target, err := s.newTarget(env, save)
	if err != nil {
		return nil, err
	}
	w, err := format.Begin(env, save, target, writer, func() (err error) {
		found.Existing, err = store.Consistently(func() ([]store.File, error) { return s.checkFit(env, split) })
		if err == nil {
			found.Stale, err = found.Replacement.Stale(found.Existing)
		}
		return err
	})
	switch {
	case w == nil:
		return nil, err
	case split.Keys != nil:
		return split.Over(env, w, found), nil
	}
	return w, nil
}

func (s sink) replacement(env *runenv.Env, schema []types.Field, split hive.Split) (*hive.Replacement, error) {
	if s.options.ReplaceWhere == nil {
		return nil, nil
	}
	condition, err := s.bind(*s.options.ReplaceWhere, schema)
	if err != nil {
		return nil, err
	}
	return split.Replacing(env, condition)
}

func (s sink) newTarget(env *runenv.Env, save store.Save) (store.Target, error) {
	if out := s.options.Writer; out != nil {
		if *out == nil {
			return nil, errs.New("INVALID_OPTIONS", "the option Writer got a nil writer")
		}
		return store.ToWriter(env, *out), nil
	}
	place, name, err := store.Locate(env, nil, s.path)
	if err != nil {
		return nil, err
	}
	if bucket, ok := place.(store.Bucket); ok {
		return bucket.Target(name, save), nil
	}
	return staging.New(env, s.path, save)
}
