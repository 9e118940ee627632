package translate

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/storage/table/memtable"
)

// These sizes are of rows as they travel, with dictionaries and constants written out.
const (
	// Rows in memory go inside the plan up to inlineBytes for a frame, and maxInlinedBytes in all, since the server
	// limits a message.
	inlineBytes     = 1 << 20
	maxInlinedBytes = 16 << 20
	// Others are uploaded, once, in pieces of about pieceBytes.
	pieceBytes = 8 << 20
	// maxLocalBytes is the server's default limit.
	maxLocalBytes = 3 << 30
)

func (s *step) local(rows *memtable.Rows) *wire.Relation {
	schema, runs := rows.Contents()
	fields := wire.Numbered(lo.Map(schema, func(f types.Field, _ int) types.Type { return f.Type }))
	return Project(s.send(fields, slices.Concat(runs...)), lo.Map(schema, func(f types.Field, c int) *wire.Expression {
		// Arrow does not say which fields an interval has.
		if f.Type.Contains(types.KindDayTime) || f.Type.Contains(types.KindYearMonth) {
			return alias(cast(numberedColumn(c), f.Type), f.Name)
		}
		return alias(numberedColumn(c), f.Name)
	})...)
}

func (s *step) send(fields []types.Field, batches []*vector.Batch) *wire.Relation {
	pieces, size := cutIntoPieces(batches)
	if size > maxLocalBytes {
		refuse("rows in memory cannot go to a cluster past 3 GiB: write them to storage that it reads")
	}
	if size <= min(inlineBytes, maxInlinedBytes-s.inlined) {
		s.inlined += size
		return &wire.Relation{LocalRelation: &wire.LocalRelation{Data: must(wire.Encode(s.env, fields, batches...))}}
	}
	uploaded := new(wire.UploadedRelation)
	for _, piece := range pieces {
		data := must(wire.Encode(s.env, fields, piece...))
		hash := fmt.Sprintf("%x", sha256.Sum256(data))
		check(s.server.Upload("cache/"+hash, data))
		uploaded.DataHashes = append(uploaded.DataHashes, hash)
	}
	return &wire.Relation{ChunkedCachedLocalRelation: uploaded}
}

// cutIntoPieces measures each row, since an average would miss a large value that many rows share. It stops past
// maxLocalBytes.
func cutIntoPieces(batches []*vector.Batch) (pieces [][]*vector.Batch, size int64) {
	var piece []*vector.Batch
	var pieceStart int64
	for _, b := range batches {
		from := 0
		for row := 0; row < b.Rows && size <= maxLocalBytes; row++ {
			for _, v := range b.Columns {
				size += valueSize(v, row)
			}
			if size-pieceStart >= pieceBytes {
				pieces = append(pieces, append(piece, b.Slice(from, row+1)))
				piece, pieceStart, from = nil, size, row+1
			}
		}
		if from < b.Rows {
			piece = append(piece, b.Slice(from, b.Rows))
		}
	}
	if piece != nil {
		pieces = append(pieces, piece)
	}
	return pieces, size
}

func valueSize(v *vector.Vector, row int) int64 {
	if v.IsConstant() {
		return spanSize(v, 0, 1, 1)
	}
	if v.Dict != nil {
		code := int(v.Codes()[row])
		return spanSize(v.Dict, code, code+1, v.Dict.Len)
	}
	return spanSize(v, row, row+1, v.Len)
}

// spanSize returns the bytes of some of the rows that a vector without a dictionary stores.
func spanSize(v *vector.Vector, from, to, stored int) (size int64) {
	const offsetBytes = 4
	if from == to {
		return 0
	}
	if v.Offsets == nil {
		size = int64(to-from) * int64(len(v.Data)/stored)
	} else {
		size = int64(to-from) * offsetBytes
		from, to = int(v.Offsets[from]), int(v.Offsets[to])
		if v.Children == nil {
			size += int64(to - from)
		}
	}
	for _, child := range v.Children {
		size += spanSize(child, from, to, child.Len)
	}
	return size
}
