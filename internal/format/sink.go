package format

import (
	"github.com/gleed/gleed/internal/action"
	"github.com/gleed/gleed/internal/errs"
	"github.com/gleed/gleed/internal/format/csv"
	"github.com/gleed/gleed/internal/format/files"
	"github.com/gleed/gleed/internal/format/hive"
	"github.com/gleed/gleed/internal/format/ipc"
	"github.com/gleed/gleed/internal/format/json"
	"github.com/gleed/gleed/internal/format/parquet"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/types"
)

var writers = map[Kind]func(*action.Env, string, files.Options, []types.Field) (files.Writer, error){
	Parquet: parquet.NewWriter,
	CSV:     csv.NewWriter,
	Arrow:   ipc.NewWriter,
	JSON:    json.NewWriter,
}

// NewSink returns a sink that stages a write and then commits it.
func NewSink(d Dataset) plan.Sink { return sink{d} }

type sink struct{ Dataset }

func (s sink) Begin(env *action.Env, schema []types.Field) (plan.Write, error) {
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

func (s sink) begin(env *action.Env, split hive.Split, writer files.Writer) (plan.Write, error) {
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
