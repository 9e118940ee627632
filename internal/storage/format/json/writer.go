package json

import (
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/datepattern"
	"github.com/gleed/gleed/internal/semantics/jsonvalue"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/textfile"
)

const usualUnitRows = 16 << 10

// NewWriter returns a writer of JSON Lines with the given columns.
func NewWriter(env *runenv.Env, path string, options format.Options, fields []types.Field) (_ format.Writer, err error) {
	if err := options.Allow("writing JSON", "Mode", "Compression", "SingleFile", "DateFormat", "TimestampFormat", "IgnoreNullFields"); err != nil {
		return nil, err
	}
	w := &writer{env: env, row: types.Struct(fields...), keepsNulls: !format.Or(options.IgnoreNullFields, true)}
	w.unitRows = textfile.UnitRows(env, usualUnitRows, fields, true)
	if w.codec, err = textfile.CodecOf(path, options); err != nil {
		return nil, err
	}
	w.patterns, err = textfile.PatternsOf(options, datepattern.Formatting)
	return w, err
}

type writer struct {
	env        *runenv.Env
	row        types.Type
	keepsNulls bool
	patterns   textfile.Patterns
	codec      string
	unitRows   int
}

func (w *writer) Extension() string { return ".json" + w.codec }

func (w *writer) UnitRows() int { return w.unitRows }

// Header is empty, but compressed: without that, a file of no rows would not be valid gzip.
func (w *writer) Header() ([]byte, error) {
	return (&textfile.Compressor{Codec: w.codec}).Compress(nil)
}

func (w *writer) Footer() ([]byte, error) { return nil, nil }

func (w *writer) NewEncoder() format.Encoder {
	return &encoder{
		row: w.row, compressor: textfile.Compressor{Codec: w.codec},
		values: jsonvalue.Encoder{Times: w.patterns.NewTimes(w.env), KeepNullFields: w.keepsNulls},
	}
}

type encoder struct {
	row          types.Type
	values       jsonvalue.Encoder
	compressor   textfile.Compressor
	text, stored []byte
}

func (e *encoder) Bytes() []byte { return e.stored }

func (e *encoder) Encode(batches []*vector.Batch) (err error) {
	e.text = e.text[:0]
	for _, b := range batches {
		rows := &vector.Vector{Type: e.row, Len: b.Rows, Children: b.Columns}
		for row := range b.Rows {
			e.text = append(e.values.Append(e.text, rows, row), '\n')
		}
	}
	e.stored, err = e.compressor.Compress(e.text)
	return err
}
