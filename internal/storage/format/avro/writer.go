package avro

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"strings"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/avrovalue"
	"github.com/gleed/gleed/internal/storage/format"
)

// blockBytes is the size, before compression, at which a block ends.
const blockBytes = 256 << 10

// NewWriter returns a writer of Avro files.
func NewWriter(_ *runenv.Env, _ string, options format.Options, fields []types.Field) (format.Writer, error) {
	err := options.Allow("writing Avro", "Mode", "Compression", "SingleFile", "AvroSchema", "RecordName", "RecordNamespace")
	if err != nil {
		return nil, err
	}
	codec := strings.ToLower(format.Or(options.Compression, "snappy"))
	w := &writer{codec: cmp.Or(CodecAliases[codec], codec), row: types.Struct(fields...).Plain()}
	if compressors[w.codec] == nil {
		return nil, unknownCodec(codec, "writes snappy, deflate, zstandard and uncompressed")
	}
	text, err := schemaText(options, w.row)
	if err != nil {
		return nil, err
	}
	record, err := recordOf(avrovalue.Parse(text))
	if err != nil {
		return nil, err
	}
	if w.encode, err = avrovalue.NewEncoder(w.row, record); err != nil {
		return nil, err
	}
	_, _ = rand.Read(w.marker[:]) // It never fails.
	w.schema, err = avro.Parse(text)
	return w, err
}

func schemaText(options format.Options, row types.Type) (string, error) {
	if options.AvroSchema != nil {
		return *options.AvroSchema, nil
	}
	record := types.Field{Name: format.Or(options.RecordName, avrovalue.DefaultRecordName), Type: row, NotNull: true}
	return avrovalue.Derive(record, format.Or(options.RecordNamespace, ""))
}

type writer struct {
	row    types.Type
	schema *avro.Schema
	encode avrovalue.Encoder
	codec  string
	marker [markerBytes]byte
	header []byte
}

func (w *writer) Extension() string {
	if w.codec == "uncompressed" {
		return ".avro"
	}
	return "." + w.codec + ".avro"
}

func (*writer) UnitRows() int { return 64 << 10 }

func (w *writer) NewEncoder() format.Encoder { return &encoder{writer: w} }

// start writes a header to out.
func (w *writer) start(out *bytes.Buffer) (*ocf.Writer, error) {
	return ocf.NewWriter(out, w.schema,
		ocf.WithCodec(compressors[w.codec]()), ocf.WithSyncMarker(w.marker), ocf.WithBlockBytes(blockBytes))
}

func (w *writer) Header() ([]byte, error) {
	if w.header == nil {
		var out bytes.Buffer
		if _, err := w.start(&out); err != nil {
			return nil, err
		}
		w.header = out.Bytes()
	}
	return w.header, nil
}

func (*writer) Footer() ([]byte, error) { return nil, nil }

// encoder makes blocks of each unit. They fit any file of the write, as all have one sync marker.
type encoder struct {
	*writer
	blocks *ocf.Writer
	out    bytes.Buffer
	value  []byte
	arena  vector.Arena
}

func (e *encoder) Encode(batches []*vector.Batch) (err error) {
	if e.blocks == nil {
		if e.blocks, err = e.start(&e.out); err != nil {
			return err
		}
	}
	e.out.Reset()
	for _, b := range batches {
		e.arena.Reset()
		rows := &vector.Vector{Type: e.row, Len: b.Rows, Children: e.arena.FlattenAll(b.Columns)}
		for row := range b.Rows {
			if e.value, err = e.encode(e.value[:0], rows, row); err != nil {
				return err
			}
			if _, err := e.blocks.Write(e.value); err != nil {
				return err
			}
		}
	}
	return e.blocks.Flush()
}

func (e *encoder) Bytes() []byte { return e.out.Bytes() }
