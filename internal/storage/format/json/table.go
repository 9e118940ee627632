// Package json reads and writes JSON Lines, and reads arrays of objects and pretty-printed ones.
//
// A read cuts each file into chunks that workers parse apart, straight into vectors. Without a schema, a first pass
// over all the chunks finds the types. What a value means is package jsonvalue's to say.
package json

import (
	"cmp"
	"slices"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/semantics/jsonvalue"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/textfile"
	"github.com/gleed/gleed/internal/storage/store"
)

// NewReader returns a reader of JSON datasets.
func NewReader(options format.Options) (format.Reader, error) {
	if err := options.Allow("reading JSON", "Schema", "Encoding", "ParseMode", "DateFormat", "TimestampFormat", "MultiLine"); err != nil {
		return nil, err
	}
	reading, err := textfile.NewReading(options)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(reading.Declared, func(f types.Field) bool { return !jsonvalue.HasOnlyStringKeys(f.Type) }); i >= 0 {
		return nil, errs.New("INVALID_JSON_SCHEMA_MAP_TYPE", "JSON's keys are strings, so the column %q cannot be %s", reading.Declared[i].Name, reading.Declared[i].Type)
	}
	return &reader{Reading: reading, columns: columns{reading.Declared, types.Struct(reading.Declared...)}, multiline: options.MultiLine}, nil
}

// columns is what a source remembers.
type columns struct {
	fields []types.Field
	keyed  types.Type // a struct of the same, in which each field is named as its key is
}

type reader struct {
	textfile.Reading
	columns
	multiline  *bool
	chunkBytes int64 // 0 for the usual
}

func (r *reader) Schema() []types.Field { return r.fields }

func (r *reader) Open(env *runenv.Env, listed []store.File) (datasource.Table, error) {
	t := &table{Reading: r.Reading, columns: r.columns, env: env, files: make([]*file, len(listed))}
	err := r.OpenAll(env, listed, func(i int, text *textfile.File, head *textfile.Window) error {
		t.files[i] = &file{File: text}
		return t.files[i].readLayout(head, r.multiline)
	})
	if err != nil {
		return nil, err
	}
	t.MaxBytes = env.MaxPartitionBytes
	for _, f := range t.files {
		f.split(cmp.Or(r.chunkBytes, textfile.ChunkBytes(env)))
		for i := range f.chunks {
			t.morsels = append(t.morsels, morsel{f, i, t.Add(f.chunks[i].to - f.chunks[i].from)})
		}
		t.EndFile()
	}
	if r.fields == nil {
		if err := t.infer(); err != nil {
			return nil, err
		}
		r.columns = t.columns
	}
	return t, nil
}

type table struct {
	textfile.Reading
	columns
	format.Packer
	env     *runenv.Env
	files   []*file
	morsels []morsel
}

type morsel struct {
	file             *file
	chunk, partition int
}

func (t *table) Schema() []types.Field { return t.fields }

func (t *table) Estimate(columns []int) (rows, bytes int64) {
	for _, f := range t.files {
		count := (f.Size() + f.rowBytes - 1) / f.rowBytes
		rows += count
		for _, column := range columns {
			bytes += count * cmp.Or(int64(t.fields[column].Type.Width()), 1+f.rowBytes/int64(len(t.fields)))
		}
	}
	return rows, bytes
}
