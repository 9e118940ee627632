// Package ipc reads and writes Arrow IPC files and streams.
//
// arrow-go's readers load every column of a batch, and trust the sizes that a file states. So this package finds and
// loads the buffers itself, and leaves it to arrow-go to decode schemas, validate arrays and encode batches.
package ipc

import (
	"slices"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/convert/arrowconv"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/fileschema"
	"github.com/gleed/gleed/internal/storage/store"
)

// Small batches share a morsel up to morselBytes. One of splitBytes or more is split into morsels of splitRows,
// if its layout allows.
const morselBytes, splitBytes, splitRows = 1 << 20, 16 << 20, 128 << 10

// NewReader returns a reader of Arrow datasets.
func NewReader(options format.Options) (format.Reader, error) {
	if err := options.Allow("reading Arrow", "Schema"); err != nil {
		return nil, err
	}
	fields, err := options.Fields()
	return &reader{fields}, err
}

type reader struct{ fields []types.Field }

func (r *reader) Schema() []types.Field { return r.fields }

func (r *reader) Open(env *runenv.Env, listed []store.File) (datasource.Table, error) {
	t := &table{env: env, files: make([]*file, len(listed))}
	stored := make([][]types.Field, len(listed))
	err := env.Each(len(listed), func(i int) error {
		f, err := index(env, listed[i])
		if err == nil {
			f.columns, err = arrowconv.Fields(env, f.schema)
			t.files[i], stored[i] = f, f.columns
		}
		return listed[i].Failed(err)
	})
	if err != nil {
		return nil, err
	}
	if t.fields, err = fileschema.Unify(r.fields, listed, stored, "COLUMN_DATA_TYPE_MISMATCH"); err != nil {
		return nil, err
	}
	for _, f := range t.files {
		f.positions = fileschema.Match(types.Names(t.fields), types.Names(f.columns))
	}
	r.fields = t.fields
	return t, nil
}

type table struct {
	env    *runenv.Env
	files  []*file
	fields []types.Field
}

func (t *table) Schema() []types.Field { return t.fields }

func (t *table) Estimate(columns []int) (rows, bytes int64) {
	const offsetBytes = 4
	for _, f := range t.files {
		rows += f.rows
		for _, column := range columns {
			if width := t.fields[column].Type.Width(); width > 0 {
				bytes += f.rows * int64(width)
			} else {
				bytes += f.rows*offsetBytes + f.Size/int64(max(len(f.columns), 1))
			}
		}
	}
	return rows, bytes
}

func (t *table) Scan(columns []int, _ []datasource.Filter) (datasource.Scan, error) {
	s := &scan{table: t, Packer: format.Packer{MaxBytes: t.env.MaxPartitionBytes}, columns: columns}
	s.gate = format.NewGate(t.env, "an Arrow record batch")
	for _, f := range t.files {
		canSplit := !slices.ContainsFunc(columns, func(c int) bool { return f.positions[c] >= 0 && !f.fields[f.positions[c]].canSplit() })
		for left := f.batches; len(left) > 0; {
			count, size := 1, left[0].metadataSize+left[0].bodySize
			for ; count < len(left) && size+left[count].bodySize < min(morselBytes, s.MaxBytes); count++ {
				size += left[count].metadataSize + left[count].bodySize
			}
			m := morsel{file: f, partition: s.Add(size), blocks: left[:count], canSplit: canSplit}
			if rows := left[0].plainRows; canSplit && size >= splitBytes && rows > splitRows {
				for ; m.to < rows; m.from = m.to {
					m.to = min(m.from+splitRows, rows)
					s.morsels = append(s.morsels, m)
				}
			} else {
				s.morsels = append(s.morsels, m)
			}
			left = left[count:]
		}
		s.EndFile()
	}
	return s, nil
}
