package parquet

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/storage/format/parquet/encoding"
	"github.com/gleed/gleed/internal/storage/format/parquet/meta"
	"github.com/gleed/gleed/internal/storage/store"
)

// A page ends with the stripe that takes it to one of these sizes, so that it fits in a core's cache.
const pageBytes, pageEntries = 256 << 10, 64 << 10

// chunkEncoder appends column chunks to out.
type chunkEncoder struct {
	compressor
	out []byte

	leaf               *node
	chunk              *meta.Chunk
	dictionary         *vector.Vector
	bounds, pageBounds bounds
	index              pageIndex

	builder                  dictionaryBuilder
	arena                    vector.Arena
	page, compressed, levels []byte
	codes                    []int32
	used                     []bool
}

func (e *chunkEncoder) encode(leaf *node, stripes []stripe) (*meta.Chunk, error) {
	start := int64(len(e.out))
	e.leaf, e.bounds, e.dictionary = leaf, bounds{}, e.builder.build(leaf.Type, stripes)
	e.index = pageIndex{}
	e.chunk = &meta.Chunk{Physical: leaf.Physical, Path: leaf.path, Codec: e.codec, Encodings: []meta.Encoding{meta.Plain, meta.RLE}}
	if e.dictionary != nil {
		e.chunk.Encodings, e.chunk.DictionaryOffset = append(e.chunk.Encodings, meta.RLEDictionary), start
		e.page = appendPlain(e.page[:0], leaf, e.dictionary)
		if err := e.endPage(meta.PageHeader{Type: meta.DictionaryPage, Dictionary: &meta.DictionaryHeader{Entries: int32(e.dictionary.Len)}}); err != nil {
			return nil, err
		}
	}
	e.chunk.DataOffset = int64(len(e.out))
	var nulls, size int64
	first, entries := 0, 0
	for i, part := range stripes {
		nulls += int64(part.entries - part.values.Len)
		entries, size = entries+part.entries, size+part.values.Size()*int64(vector.Bit(e.dictionary == nil))
		if entries >= pageEntries || size >= pageBytes || i == len(stripes)-1 {
			if err := e.dataPage(stripes[first:i+1], entries); err != nil {
				return nil, err
			}
			first, entries, size = i+1, 0, 0
		}
	}
	e.chunk.CompressedSize = int64(len(e.out)) - start
	e.chunk.Statistics = e.bounds.statistics(leaf, nulls)
	if e.dictionary != nil {
		e.chunk.Statistics.Distinct = int64(e.dictionary.Len)
	}
	return e.chunk, nil
}

func (e *chunkEncoder) dataPage(stripes []stripe, entries int) error {
	e.page, e.pageBounds = e.page[:0], bounds{}
	e.addLevels(stripes, e.leaf.rep, func(part stripe) []uint8 { return part.reps })
	e.addLevels(stripes, e.leaf.defined, func(part stripe) []uint8 { return part.defs })
	header := &meta.DataHeader{Entries: int32(entries), DefEncoding: meta.RLE, RepEncoding: meta.RLE}
	if e.dictionary != nil {
		header.Encoding = meta.RLEDictionary
		e.addCodes(stripes)
	} else {
		e.addPlain(stripes)
	}
	e.chunk.Entries += int64(entries)
	start := len(e.out)
	err := e.endPage(meta.PageHeader{Type: meta.DataPage, Data: header})
	nulls := entries - lo.SumBy(stripes, func(part stripe) int { return part.values.Len })
	e.index.add(store.Span{Offset: int64(start), Size: int64(len(e.out) - start)}, lo.SumBy(stripes, stripe.rows), int64(entries),
		e.pageBounds.statistics(e.leaf, int64(nulls)))
	e.bounds.merge(e.pageBounds)
	return err
}

// addLevels encodes the levels that pick returns, or the highest level where it returns nil.
func (e *chunkEncoder) addLevels(stripes []stripe, highest uint8, pick func(stripe) []uint8) {
	if highest == 0 {
		return
	}
	e.levels = e.levels[:0]
	run := 0 // of the highest level, after e.levels
	for _, part := range stripes {
		levels := pick(part)
		if levels == nil {
			run += part.entries
			continue
		}
		e.levels, run = append(appendRepeated(e.levels, highest, run), levels...), 0
	}
	start := len(e.page) + 4
	e.page = append(e.page, 0, 0, 0, 0)
	if len(e.levels) == 0 {
		e.page = encoding.AppendRun(e.page, highest, run, bits.Len8(highest))
	} else {
		e.levels = appendRepeated(e.levels, highest, run)
		e.page = encoding.AppendHybrid(e.page, e.levels, bits.Len8(highest))
	}
	binary.LittleEndian.PutUint32(e.page[start-4:], uint32(len(e.page)-start))
}

func appendRepeated(levels []uint8, level uint8, n int) []uint8 {
	levels = append(levels, make([]uint8, n)...)
	encoding.Fill(levels[len(levels)-n:], level)
	return levels
}

func (e *chunkEncoder) addCodes(stripes []stripe) {
	e.codes = e.codes[:0]
	for _, part := range stripes {
		e.codes = append(e.codes, part.codes...)
	}
	if len(e.codes) > 0 {
		e.used = resize(e.used, e.dictionary.Len)
		clear(e.used)
		for _, code := range e.codes {
			e.used[code] = true
		}
		e.arena.Reset()
		e.pageBounds.add(e.arena.Take(e.dictionary, e.arena.Where(e.used, true)))
	}
	width := max(bits.Len(uint(e.dictionary.Len-1)), 1)
	e.page = encoding.AppendHybrid(append(e.page, byte(width)), e.codes, width)
}

func (e *chunkEncoder) addPlain(stripes []stripe) {
	start := len(e.page)
	for _, part := range stripes {
		if part.values.Len > 0 {
			e.arena.Reset()
			values := e.arena.Flatten(part.values)
			e.pageBounds.add(values)
			e.page = appendPlain(e.page, e.leaf, values)
		}
	}
	if e.leaf.Physical == meta.Boolean {
		e.levels = append(e.levels[:0], e.page[start:]...)
		e.page = encoding.AppendBits(e.page[:start], e.levels, 1)
	}
}

// appendPlain encodes a flat vector, leaving each boolean a byte.
func appendPlain(out []byte, leaf *node, v *vector.Vector) []byte {
	switch storage := v.Type.Storage(); {
	case storage == types.StoreBytes:
		return encoding.AppendPrefixed(out, v.Data, v.Offsets)
	case storage == types.StoreInt8:
		return appendInt32s(out, vector.Values[int8](v))
	case storage == types.StoreInt16:
		return appendInt32s(out, vector.Values[int16](v))
	case storage == types.StoreInt64 && leaf.Physical == meta.Int32:
		return appendInt32s(out, vector.Values[int64](v))
	case storage == types.StoreInt128:
		for _, x := range vector.Values[int128.Int](v) {
			out = appendBigEndian(out, x)
		}
		return out
	}
	return append(out, v.Data...)
}

func appendInt32s[T integer](out []byte, values []T) []byte {
	for _, x := range values {
		out = binary.LittleEndian.AppendUint32(out, uint32(x))
	}
	return out
}

func (e *chunkEncoder) endPage(header meta.PageHeader) (err error) {
	if len(e.page) > encoding.MaxPageBytes {
		return encoding.ErrPageSize
	}
	if e.compressed, err = e.compress(e.compressed, e.page); err != nil {
		return err
	}
	header.Size, header.CompressedSize, header.CRC = int32(len(e.page)), int32(len(e.compressed)), new(int32(crc32.ChecksumIEEE(e.compressed)))
	start := len(e.out)
	e.out = meta.Append(e.out, &header)
	e.chunk.Size += int64(len(e.out) - start + len(e.page))
	e.out = append(e.out, e.compressed...)
	return nil
}
