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
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/gleed/gleed/internal/action"
	"github.com/gleed/gleed/internal/errs"
	"github.com/gleed/gleed/internal/format/files"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/types"
)

// Chunks are smaller than the default only where partitions are.
const minChunkBytes, defaultChunkBytes = 4 << 10, 2 << 20

// NewReader returns a reader of CSV datasets.
func NewReader(options files.Options) (files.Reader, error) {
	if err := options.Allow("reading CSV", "Schema", "Header", "Sep", "Encoding"); err != nil {
		return nil, err
	}
	r := &reader{hasHeader: files.Or(options.Header, true), chunkBytes: defaultChunkBytes}
	var err error
	if r.sep, err = separatorOf(options); err != nil {
		return nil, err
	}
	if r.charset, err = htmlindex.Get(files.Or(options.Encoding, "utf-8")); err != nil {
		return nil, errs.New("INVALID_PARAMETER_VALUE", "Encoding(%q) is unknown: use a name such as windows-1252, utf-16le or shift_jis", *options.Encoding)
	}
	if r.charset == unicode.UTF8 {
		r.charset = nil
	}
	if r.fields, err = options.Fields(); err != nil {
		return nil, err
	}
	r.declared = r.fields != nil
	return r, checkTypes(r.fields)
}

// separatorOf returns "" if the option Sep was not given.
func separatorOf(options files.Options) (string, error) {
	sep := strings.ReplaceAll(files.Or(options.Sep, ""), `\t`, "\t")
	if options.Sep != nil && (sep == "" || strings.ContainsAny(sep, "\"\r\n") || !utf8.ValidString(sep)) {
		return "", errs.New("INVALID_DELIMITER_VALUE", "Sep(%q) cannot separate fields: it must be some text without quotes or line breaks", sep)
	}
	return sep, nil
}

func checkTypes(fields []types.Field) error {
	for _, f := range fields {
		if f.Type.IsNested() || f.Type.Kind == types.KindBinary || f.Type.Kind == types.KindCalendarInterval {
			return errs.New("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "CSV cannot hold the column %q of type %s: make it a string, or use Parquet", f.Name, f.Type)
		}
	}
	return nil
}

// columns is what a source remembers.
type columns struct {
	fields    []types.Field
	spellings []spelling
}

type reader struct {
	columns
	declared   bool // by the option Schema
	hasHeader  bool
	sep        string
	charset    encoding.Encoding
	chunkBytes int64
}

func (r *reader) Schema() []types.Field { return r.fields }

func (r *reader) Open(env *action.Env, listed []files.File) (plan.Table, error) {
	t := &table{env: env, files: make([]*file, len(listed)), columns: columns{fields: r.fields}}
	err := env.Each(len(listed), func(i int) (err error) {
		f := &file{listed: listed[i]}
		if f.text, err = plainText(env, f.listed, r.charset); err != nil {
			return f.listed.Failed(err)
		}
		t.files[i] = f
		return f.readLayout(r.sep, r.hasHeader)
	})
	if err != nil {
		return nil, err
	}
	t.MaxBytes = env.MaxPartitionBytes
	for _, f := range t.files {
		f.split(min(r.chunkBytes, max(env.MaxPartitionBytes, minChunkBytes)))
		for i := range f.chunks {
			t.morsels = append(t.morsels, morsel{f, i, t.Add(f.chunks[i].to - f.chunks[i].from)})
		}
		t.EndFile()
		if f.titles > 0 && r.spellings == nil {
			env.Logger.Warn("rows above the CSV header are skipped as a title", "file", f.listed.Path, "rows", f.titles)
		}
	}
	switch {
	case r.declared:
		if err = t.matchDeclared(r.hasHeader); err == nil {
			err = t.inferSpellings()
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
	files.Packer
	env     *action.Env
	files   []*file
	morsels []morsel
}

type morsel struct {
	file             *file
	chunk, partition int
}

func (t *table) matchByName() {
	for _, f := range t.files {
		f.positions = files.Match(types.Names(t.fields), f.names)
	}
}

// matchDeclared finds a given schema's columns by name, or else by position. Each must be in some file.
func (t *table) matchDeclared(hasHeader bool) error {
	t.matchByName()
	found := make([]bool, len(t.fields))
	var example *file
	for _, f := range t.files {
		if f.names == nil {
			continue
		}
		if example = f; !hasHeader || slices.Max(f.positions) < 0 || f.isRenamed() {
			if err := f.matchByPosition(t.fields, hasHeader); err != nil {
				return err
			}
		}
		for i, position := range f.positions {
			found[i] = found[i] || position >= 0
		}
	}
	if i := slices.Index(found, false); i >= 0 && example != nil {
		return errs.New("UNRESOLVED_COLUMN", "the column %q of the Schema is not in the header of %s, which has %s",
			t.fields[i].Name, example.listed.Path, strings.Join(example.names, ", "))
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
		count := (f.text.Size - f.start + f.rowBytes - 1) / f.rowBytes
		rows += count
		for _, column := range columns {
			bytes += count * cmp.Or(int64(t.fields[column].Type.Width()), offsetBytes+f.rowBytes/int64(len(f.names)))
		}
	}
	return rows, bytes
}
