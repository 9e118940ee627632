package parquet

import (
	"io"
	"slices"

	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format/parquet/meta"
	"github.com/gleed/gleed/internal/storage/store"
)

// maxIndexBytes bounds a part of a page index. A larger one is ignored, as is one that cannot be read: it only saves time.
const maxIndexBytes = 16 << 20

// rowRange is rows from to to of a row group.
type rowRange struct{ from, to int64 }

// wantedRows returns the rows of a morsel that neither a Bloom filter nor the page index rules out.
func (s *scanner) wantedRows(in io.ReaderAt, m morsel) []rowRange {
	wanted := []rowRange{{m.from, m.to}}
	// A nested column cannot pass over rows, and a remote chunk is fetched whole.
	skipsPages := !s.file.Remote && !slices.ContainsFunc(s.distinct, func(c int) bool { return isGroup(s.fields[c].Type) })
	for _, filter := range s.filters {
		position := s.file.positions[filter.Column]
		if position < 0 || !s.Accepts(filter) {
			continue
		}
		leaf := s.file.columns[position]
		column := &s.group.Columns[leaf.leaf]
		if s.file.bloomFilterExcludes(in, filter, leaf, column.Chunk) {
			return nil
		}
		if skipsPages {
			wanted = without(wanted, s.excludedPages(in, filter, leaf, column))
		}
	}
	return wanted
}

func readMessage[T meta.Message](f *file, in io.ReaderAt, span store.Span, into *T) (size int, ok bool) {
	if span.Offset <= 0 || span.Size <= 0 || span.Size > maxIndexBytes || span.Offset > f.dataEnd-span.Size {
		return 0, false
	}
	data, err := readSpan(in, span)
	if err == nil {
		size, err = meta.Decode(data, into)
	}
	return size, err == nil
}

// excludedPages returns the rows of the pages that a filter rules out, in order.
func (s *scanner) excludedPages(in io.ReaderAt, filter datasource.Filter, leaf *node, column *meta.Column) (excluded []rowRange) {
	var offsets meta.OffsetIndex
	var index meta.ColumnIndex
	_, ok := readMessage(s.file, in, store.Span{Offset: column.OffsetIndexAt, Size: int64(column.OffsetIndexSize)}, &offsets)
	pages := len(offsets.Pages)
	if !ok || pages < 2 {
		return nil
	}
	_, ok = readMessage(s.file, in, store.Span{Offset: column.ColumnIndexAt, Size: int64(column.ColumnIndexSize)}, &index)
	isWhole := ok && len(index.NullPages) == pages && len(index.Min) == pages && len(index.Max) == pages
	if !isWhole || offsets.Pages[0].FirstRow != 0 {
		return nil
	}
	for p, page := range offsets.Pages {
		rows := rowRange{page.FirstRow, s.group.Rows}
		if p+1 < pages {
			rows.to = offsets.Pages[p+1].FirstRow
		}
		if rows.from >= rows.to {
			return nil
		}
		statistics := meta.Statistics{Min: index.Min[p], Max: index.Max[p]}
		if len(index.Nulls) == pages {
			statistics.Nulls = &index.Nulls[p]
		}
		if index.NullPages[p] {
			statistics.Min, statistics.Max = nil, nil // Some writers flag pages without bounds so, and only the count is sure.
		}
		if s.file.excludes(filter, leaf, &statistics, rows.to-rows.from) {
			excluded = append(excluded, rows)
		}
	}
	return excluded
}

// without returns the ranges less the excluded ones. Both are in order.
func without(ranges, excluded []rowRange) (left []rowRange) {
	for _, r := range ranges {
		for _, gap := range excluded {
			if gap.to <= r.from || gap.from >= r.to {
				continue
			}
			if gap.from > r.from {
				left = append(left, rowRange{r.from, gap.from})
			}
			r.from = gap.to
		}
		if r.from < r.to {
			left = append(left, r)
		}
	}
	return left
}

// pageIndex gathers the index of a chunk that is being written.
type pageIndex struct {
	offsets meta.OffsetIndex
	bounds  meta.ColumnIndex
	// lacksBounds is set if a page has values but no bounds. The format then allows no ColumnIndex.
	lacksBounds bool
	rows        int64
}

func (x *pageIndex) add(page store.Span, rows, entries int64, statistics meta.Statistics) {
	x.offsets.Pages = append(x.offsets.Pages, meta.PageLocation{Offset: page.Offset, Size: int32(page.Size), FirstRow: x.rows})
	x.rows += rows
	isNull := *statistics.Nulls == entries
	x.lacksBounds = x.lacksBounds || !isNull && statistics.Min == nil
	b := &x.bounds
	b.NullPages, b.Nulls = append(b.NullPages, isNull), append(b.Nulls, *statistics.Nulls)
	b.Min, b.Max = append(b.Min, statistics.Min), append(b.Max, statistics.Max)
}

// appendIndexes appends the page indexes of a row group, which out has, and which starts at the given offset of its file.
func appendIndexes(out []byte, offset int64, columns []meta.Column, indexes []pageIndex) []byte {
	for c, x := range indexes {
		if start := len(out); !x.lacksBounds {
			out = meta.Append(out, &x.bounds)
			columns[c].ColumnIndexAt, columns[c].ColumnIndexSize = offset+int64(start), int32(len(out)-start)
		}
	}
	for c, x := range indexes {
		for p := range x.offsets.Pages {
			x.offsets.Pages[p].Offset += offset
		}
		start := len(out)
		out = meta.Append(out, &x.offsets)
		columns[c].OffsetIndexAt, columns[c].OffsetIndexSize = offset+int64(start), int32(len(out)-start)
	}
	return out
}
