package storage

import (
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/storage/files"
	"github.com/gleed/gleed/internal/storage/format/csv"
	"github.com/gleed/gleed/internal/storage/format/ipc"
	"github.com/gleed/gleed/internal/storage/format/json"
	"github.com/gleed/gleed/internal/storage/format/parquet"
	"github.com/gleed/gleed/internal/storage/table/hive"
)

var writers = map[Kind]func(*runenv.Env, string, files.Options, []types.Field) (files.Writer, error){
	Parquet: parquet.NewWriter,
	CSV:     csv.NewWriter,
	Arrow:   ipc.NewWriter,
	JSON:    json.NewWriter,
}

// NewSink returns a sink that stages a write and then commits it.
func NewSink(d Dataset) unresolved.Sink { return sink{d} }

type sink struct{ Dataset }

func (s sink) Begin(env *runenv.Env, schema []types.Field) (unresolved.Write, error) {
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
	if err := files.CheckDistinct(schema); err != nil {
		return nil, err
	}
	split, err := hive.NewSplit(schema, s.options.PartitionBy)
	if err != nil {
		return nil, err
	}
	writer, err := newWriter(env, files.Redact(s.path), s.options, split.Data)
	if err != nil {
		return nil, err
	}
	return s.begin(env, split, writer)
}

func (s sink) begin(env *runenv.Env, split hive.Split, writer files.Writer) (unresolved.Write, error) {
	save, err := files.NewSave(env, files.Redact(s.path), s.options)
	if err != nil {
		return nil, err
	}
	target, err := files.NewTarget(env, s.path, save)
	if err != nil {
		return nil, err
	}
	var existing []files.File
	w, err := files.Begin(env, save, target, writer, func() (err error) {
		existing, err = s.checkFit(env, split)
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
