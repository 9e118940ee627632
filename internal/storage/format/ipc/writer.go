package ipc

import (
	"bytes"
	"encoding/binary"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/arrowconv"
	"github.com/gleed/gleed/internal/storage/format"
)

const endOfStream = "\xff\xff\xff\xff\x00\x00\x00\x00"

var codecs = map[string][]ipc.Option{"none": nil, "uncompressed": nil, "lz4": {ipc.WithLZ4()}, "zstd": {ipc.WithZstd()}}

// NewWriter returns a writer of Arrow files or, for a single file named .arrows, of a stream.
func NewWriter(env *runenv.Env, path string, options format.Options, fields []types.Field) (format.Writer, error) {
	if err := options.Allow("writing Arrow", "Mode", "Compression", "SingleFile"); err != nil {
		return nil, err
	}
	codec, known := codecs[strings.ToLower(format.Or(options.Compression, "none"))]
	if !known {
		return nil, errs.New("CODEC_NOT_AVAILABLE", "Arrow has no codec %q: use none, lz4 or zstd", *options.Compression)
	}
	w := &writer{
		schema: arrowconv.Schema(fields, env.Zone), codec: codec,
		isStream: options.SingleFile && strings.EqualFold(filepath.Ext(path), ".arrows"),
	}
	payload := ipc.GetSchemaPayload(w.schema, arrowmemory.NewGoAllocator())
	var encoded bytes.Buffer
	if _, err := payload.WritePayload(&encoded); err != nil {
		return nil, err
	}
	w.schemaMessage = encoded.Bytes()
	if _, _, err := readSchema(w.schemaTable()); err != nil {
		return nil, errs.New("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "%s could not be read back: %w", path, err)
	}
	return w, nil
}

type writer struct {
	schema        *arrow.Schema
	schemaMessage []byte
	codec         []ipc.Option
	isStream      bool

	// These describe the file being written.
	size    int64
	batches []block
}

func (*writer) Extension() string { return ".arrow" }

func (*writer) UnitRows() int { return 64 << 10 }

func (w *writer) NewEncoder() format.Encoder { return &encoder{writer: w} }

func (w *writer) schemaTable() flat {
	return rootOf(w.schemaMessage[prefixBytes:]).table(messageHeader)
}

func (w *writer) Header() ([]byte, error) {
	header := w.schemaMessage
	if !w.isStream {
		header = slices.Concat([]byte(paddedMagic), header)
	}
	w.size, w.batches = int64(len(header)), nil
	return header, nil
}

// Footer is made here because arrow-go's file writer cannot take batches that were encoded in parallel.
func (w *writer) Footer() ([]byte, error) {
	if w.isStream {
		return []byte(endOfStream), nil
	}
	b := flatbuffers.NewBuilder(len(w.schemaMessage))
	schema, dictionaries, batches := w.schemaTable().copyInto(b), addBlocks(b, nil), addBlocks(b, w.batches)
	b.StartObject(footerBatches + 1)
	b.PrependInt16Slot(footerVersion, int16(ipc.MetadataV5), 0)
	b.PrependUOffsetTSlot(footerSchema, schema, 0)
	b.PrependUOffsetTSlot(footerDictionaries, dictionaries, 0)
	b.PrependUOffsetTSlot(footerBatches, batches, 0)
	b.Finish(b.EndObject())
	footer := b.FinishedBytes()
	return slices.Concat([]byte(endOfStream), footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte(magic)), nil
}

func addBlocks(b *flatbuffers.Builder, blocks []block) flatbuffers.UOffsetT {
	b.StartVector(blockBytes, len(blocks), flatbuffers.SizeInt64)
	for _, entry := range slices.Backward(blocks) {
		b.PrependInt64(entry.bodySize)
		b.PrependInt64(entry.metadataSize) // 32 bits, and as many of padding
		b.PrependInt64(entry.offset)
	}
	return b.EndVector(len(blocks))
}

// encoder makes a record batch of each unit.
type encoder struct {
	*writer
	out          bytes.Buffer
	metadataSize int
}

func (e *encoder) Encode(batches []*vector.Batch) error {
	record, err := arrowconv.RecordOf(e.schema, (*vector.Arena)(nil).ConcatBatches(vector.Types(batches[0].Columns), batches))
	if err != nil {
		return err
	}
	payload, err := ipc.GetRecordBatchPayload(record, e.codec...)
	if err != nil {
		return err
	}
	defer payload.Release()
	e.out.Reset()
	e.metadataSize, err = payload.WritePayload(&e.out)
	return err
}

func (e *encoder) Bytes() []byte {
	b := block{offset: e.size, metadataSize: int64(e.metadataSize), bodySize: int64(e.out.Len() - e.metadataSize)}
	e.size, e.batches = b.end(), append(e.batches, b)
	return e.out.Bytes()
}
