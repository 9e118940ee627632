package storage_test

import (
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/dev/property"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	dfio "github.com/gleed/gleed/io"
)

// evens has the even numbers in order, and each as text. Every tenth of the texts is null.
func evens(rows int) data {
	const batchRows = 4096
	numbers, texts := vector.New(types.Long, 0), vector.New(types.String, 0)
	for i := range rows {
		vector.Append(numbers, int64(2*i))
		if i%10 == 0 {
			texts.AppendNull()
		} else {
			texts.AppendString(fmt.Sprintf("%07d", 2*i))
		}
	}
	fields := []types.Field{{Name: "n", Type: types.Long}, {Name: "s", Type: types.String}}
	d, all := data{fields: fields}, &vector.Batch{Columns: []*vector.Vector{numbers, texts}, Rows: rows}
	for from := 0; from < rows; from += batchRows {
		d.batches = append(d.batches, all.Slice(from, min(from+batchRows, rows)))
	}
	return d
}

func isNumber(n int64) datasource.Filter {
	return datasource.Filter{Column: 0, Relation: expr.Equal, Values: vector.Of(types.Long, n)}
}

func isText(n int64) datasource.Filter {
	return datasource.Filter{Column: 1, Relation: expr.Equal, Values: vector.OfStrings(fmt.Sprintf("%07d", n))}
}

func TestPagesAreSkipped(t *testing.T) {
	const rows = 120_000
	d, ours := evens(rows), t.TempDir()
	must(t, d.write(dfio.Parquet(ours, dfio.Mode(dfio.Overwrite))))
	paths := []string{ours}
	for _, properties := range layouts {
		indexed := append([]parquet.WriterProperty{parquet.WithPageIndexEnabled(true), parquet.WithDataPageSize(50)},
			properties...)
		paths = append(paths, put(t, t.TempDir(), "a.parquet", encodeWithArrow(t, d, rows, indexed...)))
	}
	all := d.lines()[1:]
	for _, path := range paths {
		for _, row := range []int{1, 32_768, 65_535, rows - 1} {
			for _, filter := range []datasource.Filter{isNumber(int64(2 * row)), isText(int64(2 * row))} {
				got := read(t, dfio.Parquet(path), filter).lines()[1:]
				first := row - slices.Index(got, all[row])
				if first > row || len(got) > rows/3 || !slices.Equal(got, all[first:first+len(got)]) {
					t.Errorf("%s: read %d rows for row %d, or the wrong ones", path, len(got), row)
				}
			}
		}
	}
}

func TestArrowReadsThePageIndex(t *testing.T) {
	const rows = 120_000
	path := filepath.Join(t.TempDir(), "a.parquet")
	must(t, evens(rows).write(dfio.Parquet(path, dfio.SingleFile())))
	reader, err := file.OpenParquetFile(path, false)
	must(t, err)
	defer func() { must(t, reader.Close()) }()
	group, err := reader.GetPageIndexReader().RowGroup(0)
	must(t, err)
	bounds, err := group.GetColumnIndex(0)
	must(t, err)
	offsets, err := group.GetOffsetIndex(0)
	must(t, err)
	chunk, err := reader.MetaData().RowGroup(0).ColumnChunk(0)
	must(t, err)
	pages, at := offsets.GetPageLocations(), chunk.DataPageOffset()
	if len(pages) < 2 {
		t.Fatalf("there are %d pages", len(pages))
	}
	for p, page := range pages {
		end := chunk.NumValues()
		if p+1 < len(pages) {
			end = pages[p+1].FirstRowIndex
		}
		low, high := binary.LittleEndian.Uint64(bounds.GetMinValues()[p]), binary.LittleEndian.Uint64(bounds.GetMaxValues()[p])
		if page.Offset != at || int64(low) != 2*page.FirstRowIndex || int64(high) != 2*(end-1) {
			t.Errorf("page %d is %+v, from %d to %d", p, page, low, high)
		}
		at += int64(page.CompressedPageSize)
	}
}

func TestBloomFiltersSkipRowGroups(t *testing.T) {
	const rows, tries = 2000, 100
	content := encodeWithArrow(t, evens(rows), rows, parquet.WithBloomFilterEnabled(true), parquet.WithBloomFilterNDV(rows))
	dataset := dfio.Parquet(put(t, t.TempDir(), "a.parquet", content))
	for _, filterFor := range []func(int64) datasource.Filter{isNumber, isText} {
		falseMatches := 0
		for i := range int64(tries) {
			present := 20*i + 2
			if len(read(t, dataset, filterFor(present)).batches) == 0 {
				t.Errorf("%d was not found", present)
			}
			falseMatches += min(len(read(t, dataset, filterFor(present+1)).batches), 1)
		}
		if falseMatches > tries/10 {
			t.Errorf("%d of %d absent values were looked for", falseMatches, tries)
		}
	}
}

// A sifting scan decodes some columns only for some rows, in every encoding.
func TestSelectedRowsAreDecoded(t *testing.T) {
	const rows = 9000
	d, random := mixed(t, rows), property.Rand(t)
	for name, properties := range layouts {
		env := runenv.Default()
		table, err := source(dfio.Parquet(put(t, t.TempDir(), "a.parquet", encodeWithArrow(t, d, rows, properties...)))).Open(env)
		must(t, err)
		scan, err := table.Scan([]int{0, 1, 2, 3, 4}, nil)
		must(t, err)
		env.BatchRows = 300
		first := 0
		must(t, datasource.Selectively(scan)(0, func(b *vector.Batch, decode datasource.Decode) error {
			for column, want := range d.batches[0].Columns {
				oneIn := 1 << random.IntN(11)
				selected := lo.Filter(lo.RangeFrom(int32(0), b.Rows), func(int32, int) bool { return random.IntN(oneIn) == 0 })
				if len(selected) == 0 {
					continue
				}
				got, err := decode(column, selected)
				must(t, err)
				for i, row := range selected {
					at := first + int(row)
					if got.IsNull(i) != want.IsNull(at) || !got.IsNull(i) && vector.Compare(got, i, want, at) != 0 {
						t.Fatalf("%s: row %d of column %d differs", name, at, column)
					}
				}
			}
			first += b.Rows
			return nil
		}))
		if first != rows {
			t.Errorf("%s: got %d rows", name, first)
		}
	}
}
