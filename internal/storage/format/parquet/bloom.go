package parquet

import (
	"encoding/binary"
	"io"

	"github.com/cespare/xxhash/v2"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format/parquet/meta"
	"github.com/gleed/gleed/internal/storage/store"
)

const (
	bloomBlockBytes = 32
	// bloomHeaderBytes is more than a header takes.
	bloomHeaderBytes = 32
	// maxBloomValues bounds the blocks that are read for one chunk.
	maxBloomValues = 32
)

// bloomSalts are the format's. Each picks one bit of its word in a block.
var bloomSalts = [...]uint32{0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31}

// bloomFilterExcludes reports whether a chunk's Bloom filter has none of the values that a filter asks for.
func (f *file) bloomFilterExcludes(in io.ReaderAt, filter datasource.Filter, leaf *node, chunk *meta.Chunk) bool {
	asksForValues := filter.Relation == expr.Equal || filter.Relation == expr.NullSafeEqual || filter.Relation == expr.In
	if chunk.BloomFilterAt == 0 || !asksForValues || !hashesAsStored(leaf, filter.Values.Type) {
		return false
	}
	if filter.Values.Len > maxBloomValues || f.Remote && filter.Values.Len > 1 {
		return false
	}
	var header meta.BloomFilterHeader
	size, ok := readMessage(f, in, store.Span{Offset: chunk.BloomFilterAt, Size: bloomHeaderBytes}, &header)
	start, blocks := chunk.BloomFilterAt+int64(size), int64(header.Bytes/bloomBlockBytes)
	isKnown := header.Algorithm.Chosen != nil && header.Hash.Chosen != nil && header.Compression.Chosen != nil
	if !ok || !isKnown || blocks <= 0 || start+int64(header.Bytes) > f.dataEnd {
		return false
	}
	for i := range filter.Values.Len {
		hash := xxhash.Sum64(plainBytes(filter.Values, i))
		at := start + int64((hash>>32)*uint64(blocks)>>32)*bloomBlockBytes
		block, err := readSpan(in, store.Span{Offset: at, Size: bloomBlockBytes})
		if err != nil || blockHas(block, uint32(hash)) {
			return false
		}
	}
	return true
}

// hashesAsStored reports whether a value of the type has the bytes that the leaf stores, and equal values the same.
func hashesAsStored(leaf *node, t types.Type) bool {
	return leaf.convert == nil && leaf.Type.Equal(t) && !t.IsFloating() && t.Kind != types.KindBoolean
}

func plainBytes(v *vector.Vector, i int) []byte {
	if width := v.Type.Width(); width > 0 {
		return v.Data[i*width : (i+1)*width]
	}
	return v.Bytes(i)
}

func blockHas(block []byte, hash uint32) bool {
	for i, salt := range bloomSalts {
		if binary.LittleEndian.Uint32(block[4*i:])>>(hash*salt>>27)&1 == 0 {
			return false
		}
	}
	return true
}
