// Package csv reads and writes delimited text.
//
// A read finds each file's layout from its head, and cuts the rest into chunks that workers tokenize apart. Without
// a schema, a first pass over all the chunks finds the types.
package csv

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/fileschema"
	"github.com/gleed/gleed/internal/storage/format/textfile"
	"github.com/gleed/gleed/internal/storage/store"
)

// NewReader returns a reader of CSV datasets.
func NewReader(options format.Options) (_ format.Reader, err error) {
	if err := options.Allow("reading CSV", "Schema", "Header", "Sep", "Encoding", "Quote", "Escape", "Comment", "NullValue",
		"NullValues", "DecimalMark", "DateFormat", "TimestampFormat", "SkipRows", "ParseMode"); err != nil {
		return nil, err
	}
	r := &reader{headOptions: headOptions{format.Or(options.Header, true), options.SkipRows}}
	if format.Or(options.SkipRows, 0) < 0 {
		return nil, errs.New("INVALID_PARAMETER_VALUE", "SkipRows(%d) cannot be negative", *options.SkipRows)
	}
	if r.dialect, err = dialectOf(options); err != nil {
		return nil, err
	}
	if r.Reading, err = textfile.NewReading(options); err != nil {
		return nil, err
	}
	r.fields, r.lenient = r.Declared, r.Mode != textfile.FailFast
	r.mayLackColumns = options.MayLackColumns
	return r, checkTypes(r.fields)
}

// columns is what a source remembers.
type columns struct {
	fields    []types.Field
	spellings []spelling
	// mayLackColumns is as in format.Options.
	mayLackColumns bool
}

type reader struct {
	columns
	textfile.Reading
	dialect
	headOptions
	chunkBytes int64 // 0 for the usual
}

func (r *reader) Schema() []types.Field { return r.fields }

func (r *reader) Open(env *runenv.Env, listed []store.File) (datasource.Table, error) {
	t := &table{Reading: r.Reading, decimalMark: r.decimalMark, env: env, files: make([]*file, len(listed)), columns: columns{fields: r.fields}}
	t.mayLackColumns = r.mayLackColumns
	err := r.OpenAll(env, listed, func(i int, text *textfile.File, head *textfile.Window) error {
		t.files[i] = &file{File: text, dialect: r.dialect}
		return t.files[i].readLayout(head, r.headOptions)
	})
	if err != nil {
		return nil, err
	}
	t.MaxBytes = env.MaxPartitionBytes
	for _, f := range t.files {
		f.split(cmp.Or(r.chunkBytes, textfile.ChunkBytes(env)))
		f.firstMorsel = len(t.morsels)
		for i := range f.chunks {
			t.morsels = append(t.morsels, morsel{f, i, t.Add(f.chunks[i].to - f.chunks[i].from)})
		}
		t.EndFile()
		if r.spellings == nil {
			f.warnOfTitle(env.Logger)
		}
	}
	switch {
	case r.Declared != nil:
		if err = t.matchDeclared(r.hasHeader); err == nil {
			err = t.inferSpellings(r.spellings == nil)
		}
	case r.fields == nil:
		err = t.infer()
	default:
		t.spellings = r.spellings
		t.matchByName()
	}
	if err != nil {
		return nil, err
	}
	r.columns = t.columns
	return t, nil
}

type table struct {
	columns
	textfile.Reading
	format.Packer
	decimalMark byte
	env         *runenv.Env
	files       []*file
	morsels     []morsel
}

type morsel struct {
	file             *file
	chunk, partition int
}

func (t *table) matchByName() {
	for _, f := range t.files {
		f.positions = fileschema.Match(types.Names(t.fields), f.names)
	}
}

// matchDeclared finds a given schema's columns by name, or else by position. Each must be in some file.
func (t *table) matchDeclared(hasHeader bool) error {
	t.matchByName()
	found := make([]bool, len(t.fields))
	if corrupt := textfile.CorruptPosition(t.fields); corrupt >= 0 {
		found[corrupt] = true
	}
	var example *file
	for _, f := range t.files {
		if f.names == nil {
			continue
		}
		fields := t.fields
		if t.mayLackColumns && !hasHeader && !f.lenient {
			fields = fields[:min(len(fields), len(f.names))]
		}
		if err := f.matchByPositionIfNeeded(fields, hasHeader); err != nil {
			return err
		}
		example = f
		for i, position := range f.positions {
			found[i] = found[i] || position >= 0
		}
	}
	if i := slices.Index(found, false); i >= 0 && example != nil && !t.mayLackColumns {
		return errs.New("UNRESOLVED_COLUMN", "the column %q of the Schema is not in the header of %s, which has %s",
			t.fields[i].Name, example.Listed.Path, strings.Join(example.names, ", "))
	}
	return nil
}

// matchByPositionIfNeeded leaves out the column for malformed rows, unless the file has one.
func (f *file) matchByPositionIfNeeded(fields []types.Field, hasHeader bool) error {
	if corrupt := textfile.CorruptPosition(fields); corrupt >= 0 && f.positions[corrupt] < 0 && len(fields) > 1 {
		fields, f.positions = slices.Concat(fields[:corrupt], fields[corrupt+1:]), slices.Delete(f.positions, corrupt, corrupt+1)
		defer func() { f.positions = slices.Insert(f.positions, corrupt, -1) }()
	}
	if !hasHeader && f.lenient {
		f.names, f.named = types.Names(fields), slices.Repeat([]bool{true}, len(fields)) // The first row may be a malformed one.
	}
	if !hasHeader || slices.Max(f.positions) < 0 || f.isRenamed() {
		return f.matchByPosition(fields, hasHeader)
	}
	return nil
}

// isRenamed reports whether the schema has a column for each of the file's, and those with its names are in their places.
func (f *file) isRenamed() bool {
	for i, position := range f.positions {
		if position >= 0 && position != i {
			return false
		}
	}
	return len(f.positions) == len(f.names)
}

func (f *file) matchByPosition(fields []types.Field, hasHeader bool) error {
	if len(fields) != len(f.names) {
		return f.malformed(0, -1, fmt.Errorf("the file has %d columns and the Schema %d, and no header matches them by name", len(f.names), len(fields)))
	}
	for i, field := range fields {
		if hasHeader && slices.Max(f.positions[i:]) < 0 && field.Type.IsNumeric() && isNumber([]byte(f.names[i])) {
			return f.malformed(0, i, errors.New("the header looks like data: if the file has none, give the option Header(false)"))
		}
		f.positions[i] = i
	}
	return nil
}

func (t *table) Schema() []types.Field { return t.fields }

func (t *table) Estimate(columns []int) (rows, bytes int64) {
	const offsetBytes = 4
	for _, f := range t.files {
		if f.names == nil {
			continue
		}
		count := (f.Size() - f.start + f.rowBytes - 1) / f.rowBytes
		rows += count
		for _, column := range columns {
			bytes += count * cmp.Or(int64(t.fields[column].Type.Width()), offsetBytes+f.rowBytes/int64(len(f.names)))
		}
	}
	return rows, bytes
}
