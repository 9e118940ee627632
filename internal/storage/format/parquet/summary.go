package parquet

import (
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/parquet/meta"
)

// Summary is what a table format records of a file.
type Summary struct {
	Rows, Size int64
	// Leaves has the primitive fields that are in no array, map or variant.
	Leaves []LeafSummary
}

// LeafSummary describes the values of a primitive field.
type LeafSummary struct {
	// Path has the stored names from the top, and ID the field id.
	Path []string
	ID   int32
	// Nulls counts the rows in which it, or a struct that it is in, is null.
	Nulls, Bytes int64
	// Low and High are the least and the greatest value, as one row. They are nil if all are null, or if there is a NaN or a
	// bound of more than 1,024 bytes.
	Low, High *vector.Vector
}

// NewSummarizingWriter is NewWriter that reports each file as it ends, in order.
func NewSummarizingWriter(
	env *runenv.Env, compression *string, fields []types.Field, report func(Summary),
) (format.Writer, error) {
	w, err := NewWriter(env, "", format.Options{Compression: compression}, fields)
	if err != nil {
		return nil, err
	}
	return summarizingWriter{w.(*writer), report}, nil
}

type summarizingWriter struct {
	*writer
	report func(Summary)
}

func (w summarizingWriter) Footer() ([]byte, error) {
	footer, err := w.writer.Footer()
	if err != nil {
		return nil, err
	}
	groups := make([]meta.RowGroup, len(w.footer.RowGroups))
	for i, encoded := range w.footer.RowGroups {
		if _, err := meta.Decode(encoded.Bytes, &groups[i]); err != nil {
			return nil, err
		}
	}
	w.report(Summary{Rows: w.footer.Rows, Size: w.offset + int64(len(footer)), Leaves: summarize(w.columns, groups)})
	return footer, nil
}

func summarize(nodes []*node, groups []meta.RowGroup) (leaves []LeafSummary) {
	for _, n := range nodes {
		switch {
		case n.children == nil:
			leaves = append(leaves, summarizeLeaf(n, groups))
		case n.Type.Kind == types.KindStruct:
			leaves = append(leaves, summarize(n.children, groups)...)
		}
	}
	return leaves
}

func summarizeLeaf(leaf *node, groups []meta.RowGroup) LeafSummary {
	s := LeafSummary{Path: leaf.path, ID: leaf.id}
	isBounded := true
	for _, group := range groups {
		chunk := group.Columns[leaf.leaf].Chunk
		nulls := lo.FromPtr(chunk.Statistics.Nulls)
		s.Nulls, s.Bytes = s.Nulls+nulls, s.Bytes+chunk.CompressedSize
		low, high := leaf.bound(chunk.Statistics.Min), leaf.bound(chunk.Statistics.Max)
		if low == nil || high == nil {
			isBounded = isBounded && nulls == group.Rows
			continue
		}
		if s.Low == nil || vector.Compare(low, 0, s.Low, 0) < 0 {
			s.Low = low
		}
		if s.High == nil || vector.Compare(high, 0, s.High, 0) > 0 {
			s.High = high
		}
	}
	if !isBounded {
		s.Low, s.High = nil, nil
	}
	return s
}
