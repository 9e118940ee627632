package storage

import (
	"github.com/samber/lo"
	"golang.org/x/sync/semaphore"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/database"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/avro"
	"github.com/gleed/gleed/internal/storage/format/csv"
	"github.com/gleed/gleed/internal/storage/format/ipc"
	"github.com/gleed/gleed/internal/storage/format/json"
	"github.com/gleed/gleed/internal/storage/format/lines"
	"github.com/gleed/gleed/internal/storage/format/parquet"
	"github.com/gleed/gleed/internal/storage/store"
	"github.com/gleed/gleed/internal/storage/table/hive"
)

var readers = map[Kind]func(format.Options) (format.Reader, error){
	Parquet: parquet.NewReader,
	CSV:     csv.NewReader,
	Arrow:   ipc.NewReader,
	JSON:    json.NewReader,
	Text:    lines.NewReader,
	Avro:    avro.NewReader,
}

// NewSource returns a source that remembers the first schema it finds, and lists the files again for each action.
func NewSource(d Dataset) datasource.Source {
	if d.table != nil {
		return database.NewSource(*d.table, d.options)
	}
	switch {
	case d.kind.IsVersioned():
		return tableSource{d}
	case d.kind == Kafka:
		return topicSource{d}
	}
	return newFileSource(d)
}

func newFileSource(d Dataset) *source { return &source{Dataset: d, turn: semaphore.NewWeighted(1)} }

type source struct {
	Dataset
	turn   *semaphore.Weighted // guards reader; unlike a mutex, it lets a cancelled action stop waiting
	reader format.Reader
}

func (s *source) Open(env *runenv.Env) (datasource.Table, error) {
	return s.open(env, func() ([]store.File, error) { return format.ListAll(env, s.path, s.options) })
}

func (s *source) open(env *runenv.Env, list func() ([]store.File, error)) (datasource.Table, error) {
	if s.turn.Acquire(env.Ctx, 1) != nil {
		return nil, env.Err()
	}
	defer s.turn.Release(1)
	if s.reader == nil {
		newReader, known := readers[s.kind]
		if !known {
			return nil, errNoFormat
		}
		reader, err := hive.NewReader(s.options, newReader)
		if err != nil {
			return nil, err
		}
		s.reader = reader
		s.options.Warn(env)
	}
	listed, err := list()
	if err != nil {
		return nil, err
	}
	if len(listed) == 0 && s.reader.Schema() == nil {
		return nil, errs.New("UNABLE_TO_INFER_SCHEMA", "%s has no files to take the columns from: give the option Schema", store.Redact(s.path))
	}
	// Without a schema, a format can best say what is wrong with nothing but empty files.
	if filled := withoutEmpty(listed); len(filled) > 0 || s.reader.Schema() != nil {
		listed = filled
	}
	return s.reader.Open(env, listed)
}

// withoutEmpty leaves out the files of no bytes, as Spark does. Tools leave them behind, and they have no rows to lose.
func withoutEmpty(listed []store.File) []store.File {
	return lo.Filter(listed, func(f store.File, _ int) bool { return f.Size > 0 })
}

var errNoFormat = errs.New("DATA_SOURCE_NOT_FOUND", "the dataset has no format: make it with a function such as io.Parquet")
