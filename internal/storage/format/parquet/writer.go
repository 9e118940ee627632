package parquet

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/parquet/meta"
	"github.com/gleed/gleed/internal/storage/format/sparkschema"
)

const (
	rowGroupRows = 256 << 10
	footerHolder = "the footer of a single Parquet file"
	// createdBy has the form that Spark's reader must be able to parse before it trusts the statistics of text.
	createdBy = "gleed version 1.0.0 (build go)"
	// sparkVersionKey tells Spark that dates follow the proleptic Gregorian calendar, as they have since its version 3.
	sparkVersionKey, sparkVersion = "org.apache.spark.version", "4.1.0"
)

type codecName struct {
	codec     meta.Codec
	extension string
}

var codecNames = map[string]codecName{
	"snappy": {meta.Snappy, ".snappy"}, "zstd": {meta.Zstd, ".zstd"}, "gzip": {meta.Gzip, ".gz"}, "brotli": {meta.Brotli, ".br"},
	"lz4_raw": {meta.LZ4Raw, ".lz4raw"}, "lz4": {meta.LZ4Raw, ".lz4raw"}, "none": {}, "uncompressed": {},
}

// NewWriter returns a writer of Parquet files with the given columns.
func NewWriter(env *runenv.Env, _ string, options format.Options, fields []types.Field) (format.Writer, error) {
	if err := options.Allow("writing Parquet", "Mode", "Compression", "SingleFile"); err != nil {
		return nil, err
	}
	name := format.Or(options.Compression, "snappy")
	codec, known := codecNames[strings.ToLower(name)]
	if !known {
		return nil, errs.New("CODEC_NOT_AVAILABLE", "Parquet has no codec %q: use snappy, zstd, gzip, lz4_raw, brotli or none", name)
	}
	elements, err := elementsOf(fields)
	if err != nil {
		return nil, err
	}
	w := &writer{env: env, codecName: codec, footer: meta.Footer{Version: 1, Schema: elements, CreatedBy: createdBy}}
	w.memory = env.Reserve(footerHolder)
	if w.schema, err = parseSchema(elements); err != nil {
		return nil, errs.New("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "Parquet cannot hold this data: %w", err)
	}
	sparkSchema, err := json.Marshal(sparkschema.Of(types.Struct(fields...)))
	w.footer.Properties = []meta.Property{{Key: sparkVersionKey, Value: sparkVersion}, {Key: sparkSchemaKey, Value: string(sparkSchema)}}
	w.footer.ColumnOrders = slices.Repeat([]meta.ColumnOrder{{TypeDefined: &meta.Flag{}}}, len(w.leaves))
	return w, err
}

type writer struct {
	env *runenv.Env
	codecName
	schema

	// These describe the file being written.
	footer meta.Footer
	offset int64
	// footerBytes is the size of its row groups' entries, which memory counts.
	footerBytes atomic.Int64
	memory      *memory.Reservation
}

func (w *writer) Extension() string { return w.extension + ".parquet" }

func (w *writer) UnitRows() int { return rowGroupRows }

// LeastUnitBytes implements format.Indexed.
func (w *writer) LeastUnitBytes() int64 {
	const leastChunkBytes = 8 << 10
	return leastChunkBytes * int64(len(w.leaves))
}

// MaxUnits implements format.Indexed.
func (w *writer) MaxUnits() int {
	const entryBytes = 144 // of a chunk whose bounds are not long
	return int(1 + min(format.Share(w.env), maxFooterBytes)/2/(entryBytes*int64(len(w.leaves)+1)))
}

func (w *writer) Header() ([]byte, error) {
	w.footer.Rows, w.footer.RowGroups, w.offset = 0, nil, int64(len(magic))
	w.memory.Shrink(w.footerBytes.Swap(0))
	return []byte(magic), nil
}

func (w *writer) Footer() ([]byte, error) {
	out := meta.Append(nil, &w.footer)
	if len(out) > maxFooterBytes {
		return nil, errFooterSize
	}
	return append(binary.LittleEndian.AppendUint32(out, uint32(len(out))), magic...), nil
}

func (w *writer) NewEncoder() format.Encoder {
	return &groupEncoder{writer: w, chunks: chunkEncoder{compressor: compressor{codec: w.codec}}}
}

// groupEncoder encodes a row group. Until it is placed in a file, its offsets count from its own start.
type groupEncoder struct {
	*writer
	arena   vector.Arena
	chunks  chunkEncoder
	group   meta.RowGroup
	indexes []pageIndex // of its chunks
}

func (e *groupEncoder) Encode(batches []*vector.Batch) error {
	const footerCopies = 3 // when it is written
	if need := footerCopies * e.footerBytes.Load(); need > format.Room(e.env) {
		return memory.TooLarge(footerHolder, need, e.env.MemoryLimit)
	}
	e.group, e.indexes, e.chunks.out = meta.RowGroup{}, nil, e.chunks.out[:0]
	var size int64
	for _, b := range batches {
		e.group.Rows, size = e.group.Rows+int64(b.Rows), size+b.Size()
	}
	if int64(cap(e.chunks.out)) < size {
		e.chunks.out = make([]byte, 0, size+size/4) // Growing by steps would touch several times the memory.
	}
	for i, column := range e.columns {
		if err := e.env.Err(); err != nil {
			return err
		}
		e.arena.Reset()
		s := shredder{arena: &e.arena, stripes: map[int][]stripe{}}
		for _, b := range batches {
			s.addColumn(column, b.Columns[i])
		}
		for leaf := column.leaf; s.stripes[leaf] != nil; leaf++ {
			chunk, err := e.chunks.encode(e.leaves[leaf], s.stripes[leaf])
			if err != nil {
				return fmt.Errorf("column %q: %w", column.Name, err)
			}
			e.group.Columns = append(e.group.Columns, meta.Column{Chunk: chunk})
			e.group.Bytes += chunk.Size
			e.indexes = append(e.indexes, e.chunks.index)
		}
	}
	return nil
}

func (e *groupEncoder) Bytes() []byte {
	for _, column := range e.group.Columns {
		column.Chunk.DataOffset += e.offset
		if slices.Contains(column.Chunk.Encodings, meta.RLEDictionary) {
			column.Chunk.DictionaryOffset += e.offset
		}
	}
	e.chunks.out = appendIndexes(e.chunks.out, e.offset, e.group.Columns, e.indexes)
	e.footer.Rows += e.group.Rows
	entry := slices.Clone(meta.Append(nil, &e.group))
	e.footer.RowGroups = append(e.footer.RowGroups, meta.Encoded{Bytes: entry})
	e.footerBytes.Add(int64(len(entry)))
	e.memory.Force(int64(len(entry)))
	e.offset += int64(len(e.chunks.out))
	return e.chunks.out
}
