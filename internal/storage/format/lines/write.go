package lines

import (
	"cmp"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/textfile"
)

// NewWriter returns a writer of text files. As in Spark, a null is an empty line, and a value's own line breaks stay.
func NewWriter(_ *runenv.Env, path string, options format.Options, fields []types.Field) (format.Writer, error) {
	if err := cmp.Or(options.Allow("writing text", "Mode", "Compression", "SingleFile"), checkColumns(fields)); err != nil {
		return nil, err
	}
	codec, err := textfile.CodecOf(path, options)
	return &writer{codec: codec}, err
}

type writer struct{ codec string }

const unitRows = 1 << 16

func (w *writer) Extension() string     { return ".txt" + w.codec }
func (*writer) UnitRows() int           { return unitRows }
func (*writer) Footer() ([]byte, error) { return nil, nil }

// Header makes a compressed file of no lines a valid one.
func (w *writer) Header() ([]byte, error) {
	return (&textfile.Compressor{Codec: w.codec}).Compress(nil)
}

func (w *writer) NewEncoder() format.Encoder {
	return &encoder{compressor: textfile.Compressor{Codec: w.codec}}
}

type encoder struct {
	compressor   textfile.Compressor
	text, stored []byte
}

func (e *encoder) Encode(batches []*vector.Batch) (err error) {
	e.text = e.text[:0]
	for _, b := range batches {
		for row := range b.Rows {
			if !b.Columns[0].IsNull(row) {
				values, i := b.Columns[0].Resolve(row)
				e.text = append(e.text, values.Bytes(i)...)
			}
			e.text = append(e.text, '\n')
		}
	}
	e.stored, err = e.compressor.Compress(e.text)
	return err
}

func (e *encoder) Bytes() []byte { return e.stored }
