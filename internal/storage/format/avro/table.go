// Package avro reads and writes Avro object container files.
//
// The library's reader takes a file from its start, one value at a time. So this package finds the blocks itself, to
// read them in parallel, and has only their decompression from the library.
package avro

import (
	"sync"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/semantics/avrovalue"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/fileschema"
	"github.com/gleed/gleed/internal/storage/store"
)

// NewReader returns a reader of Avro datasets.
func NewReader(options format.Options) (format.Reader, error) {
	if err := options.Allow("reading Avro", "Schema", "AvroSchema"); err != nil {
		return nil, err
	}
	fields, err := options.Fields()
	if err != nil || options.AvroSchema == nil {
		return &reader{fields: fields}, err
	}
	given, err := recordOf(avrovalue.Parse(*options.AvroSchema))
	if err != nil {
		return nil, err
	}
	if fields == nil {
		fields = given.Type.Fields
	}
	return &reader{fields: fields, given: given}, nil
}

// recordOf passes on a schema that rows can have.
func recordOf(s *avrovalue.Schema, err error) (*avrovalue.Schema, error) {
	if err != nil {
		return nil, err
	}
	if !s.IsRecord() {
		return nil, errs.New("AVRO_INCOMPATIBLE_SCHEMA", "the Avro schema of rows must be a record, but is %s", s)
	}
	return s, fileschema.CheckDistinct(s.Type.Fields)
}

type reader struct {
	fields []types.Field
	given  *avrovalue.Schema // the option AvroSchema, or nil
}

func (r *reader) Schema() []types.Field { return r.fields }

// layout is what the files with one schema share.
type layout struct {
	writer, reader *avrovalue.Schema
}

func (r *reader) newLayout(text string) (*layout, error) {
	writer, err := recordOf(avrovalue.ParseStored(text))
	if err != nil {
		return nil, err
	}
	l := &layout{writer: writer, reader: writer}
	if r.given != nil {
		l.reader = r.given
	}
	l.reader = l.reader.Narrowed(types.Struct(r.fields...))
	return l, nil
}

func (r *reader) Open(env *runenv.Env, listed []store.File) (datasource.Table, error) {
	var mutex sync.Mutex
	layouts := map[string]*layout{}
	layoutOf := func(text string) (_ *layout, err error) {
		mutex.Lock()
		defer mutex.Unlock()
		if layouts[text] == nil {
			layouts[text], err = r.newLayout(text)
		}
		return layouts[text], err
	}
	t := &table{env: env, files: make([]*file, len(listed))}
	stored := make([][]types.Field, len(listed))
	err := env.Each(len(listed), func(i int) error {
		f, err := openFile(env, listed[i], layoutOf)
		if err == nil {
			t.files[i], stored[i] = f, f.layout.reader.Type.Fields
		}
		return listed[i].Failed(err)
	})
	if err != nil {
		return nil, err
	}
	if t.fields, err = fileschema.Unify(r.fields, listed, stored, "AVRO_INCOMPATIBLE_READ_TYPE"); err != nil {
		return nil, err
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
	const offsetBytes, usualCompression = 4, 3
	var size int64
	for _, f := range t.files {
		rows += f.estimatedRows
		size += f.Size
	}
	for _, column := range columns {
		if width := t.fields[column].Type.Width(); width > 0 {
			bytes += rows * int64(width)
		} else {
			bytes += rows*offsetBytes + usualCompression*size/int64(len(t.fields))
		}
	}
	return rows, bytes
}

// projection reads some of a table's columns from the files of one layout.
type projection struct {
	*avrovalue.Decoder
	children []int // for each column, its field in what is decoded, or -1
}

func (t *table) project(l *layout, columns []int) (_ *projection, err error) {
	stored := fileschema.Match(types.Names(t.fields), types.Names(l.reader.Type.Fields))
	p := &projection{children: make([]int, len(columns))}
	var positions []int
	childAt := map[int]int{-1: -1}
	for i, column := range columns {
		if _, isKnown := childAt[stored[column]]; !isKnown {
			childAt[stored[column]] = len(positions)
			positions = append(positions, stored[column])
		}
		p.children[i] = childAt[stored[column]]
	}
	p.Decoder, err = avrovalue.NewFieldsDecoder(l.writer, l.reader, positions)
	return p, err
}

func (t *table) Scan(columns []int, _ []datasource.Filter) (_ datasource.Scan, err error) {
	s := &scan{table: t, Packer: format.Packer{MaxBytes: t.env.MaxPartitionBytes}, columns: columns}
	s.gate = format.NewGate(t.env, "an Avro block")
	projections := map[*layout]*projection{}
	for _, f := range t.files {
		if projections[f.layout] == nil {
			if projections[f.layout], err = t.project(f.layout, columns); err != nil {
				return nil, f.Failed(err)
			}
		}
		for from, step := f.firstMarker, f.morselBytes(s.MaxBytes); from < f.Size; from += step {
			m := morsel{file: f, projection: projections[f.layout], from: from, to: min(from+step, f.Size)}
			m.partition = s.Add(m.to - m.from)
			s.morsels = append(s.morsels, m)
		}
		s.EndFile()
	}
	return s, nil
}
