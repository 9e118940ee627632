package storage_test

import (
	"bytes"
	"context"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/arrowconv"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	dfio "github.com/gleed/gleed/io"
)

// mixed has nulls, repeats and nesting.
func mixed(t failer, rows int) data {
	fields, err := types.ParseSchema("n long, s string, x double, b boolean, l array<struct<i:int,t:string>>")
	must(t, err)
	all := vector.New(types.Struct(fields...), 0)
	for i := range rows {
		if c := all.Children; i%7 == 3 {
			all.AppendNull()
		} else {
			vector.Append(c[0], int64(i*i*(1-i%3))<<20)
			c[1].AppendString(strings.Repeat("x", i%40) + strconv.Itoa(i/3))
			vector.Append(c[2], float64(i%50)/8)
			vector.Append(c[3], i%100 < 60)
			for j := range i % 4 {
				vector.Append(c[4].Children[0].Children[0], int32(j))
				c[4].Children[0].Children[1].AppendString(strconv.Itoa(i % 9))
				c[4].Children[0].EndRow()
			}
			c[4].EndList()
			all.EndRow()
		}
	}
	return data{fields: fields, batches: []*vector.Batch{{Columns: all.Freeze().Children, Rows: rows}}}
}

func encodeWithArrow(t failer, d data, groupRows int64, properties ...parquet.WriterProperty) string {
	table, err := arrowconv.ToTable(runenv.Default(), d.fields, d.batches)
	must(t, err)
	var out bytes.Buffer
	must(t, pqarrow.WriteTable(table, &out, groupRows, parquet.NewWriterProperties(properties...), pqarrow.DefaultWriterProps()))
	return out.String()
}

func readWithArrow(path string) (data, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return data{}, err
	}
	table, err := pqarrow.ReadTable(context.Background(), bytes.NewReader(content), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
	if err != nil {
		return data{}, err
	}
	fields, batches, err := arrowconv.FromTable(runenv.Default(), table)
	return data{fields: fields, batches: batches}, err
}

var layouts = map[string][]parquet.WriterProperty{
	"dictionary":       {parquet.WithCompression(compress.Codecs.Snappy)},
	"dictionary fails": {parquet.WithDictionaryPageSizeLimit(2000), parquet.WithDataPageSize(300), parquet.WithBatchSize(50)},
	"version 2":        {parquet.WithDataPageVersion(parquet.DataPageV2), parquet.WithCompression(compress.Codecs.Zstd), parquet.WithDataPageSize(500)},
	"delta": {
		parquet.WithDictionaryDefault(false), parquet.WithEncodingFor("n", parquet.Encodings.DeltaBinaryPacked),
		parquet.WithEncodingFor("s", parquet.Encodings.DeltaByteArray), parquet.WithEncodingFor("x", parquet.Encodings.ByteStreamSplit),
		parquet.WithEncodingFor("b", parquet.Encodings.RLE), parquet.WithEncodingFor("l.list.element.t", parquet.Encodings.DeltaLengthByteArray),
	},
}

func TestReadsWhatArrowWrites(t *testing.T) {
	d := mixed(t, 3000)
	for name, properties := range layouts {
		t.Run(name, func(t *testing.T) {
			path := put(t, t.TempDir(), "a.parquet", encodeWithArrow(t, d, 2000, properties...))
			for _, batchRows := range []int{1, 333, 4096} {
				got, err := readSource(source(dfio.Parquet(path)), batchRows)
				must(t, err)
				got.want(t, d.lines()...)
			}
		})
	}
}

func TestArrowReadsWhatIsWritten(t *testing.T) {
	d, path := mixed(t, 20000), filepath.Join(t.TempDir(), "a.parquet")
	whole := d.batches[0]
	d.batches = []*vector.Batch{whole.Slice(0, 11000), whole.Slice(11000, 20000)}
	must(t, d.write(dfio.Parquet(path, dfio.SingleFile())))
	got, err := readWithArrow(path)
	must(t, err)
	got.want(t, d.lines()...)
}

func TestOtherWritersParquet(t *testing.T) {
	// arrow-go cannot read these, or misreads them.
	expected := map[string][]string{
		"old_list_structure.parquet": {"a:array<array<int>>", "[[1, 2], [3, 4]]"},
		"hadoop_lz4_compressed.parquet": {
			"c0:bigint,c1:binary,v11:double", "1593604800|[61 62 63]|42.0", "1593604800|[64 65 66]|7.7", "1593604801|[61 62 63]|42.125", "1593604801|[64 65 66]|7.7",
		},
	}
	for _, path := range outsideFiles(t, "parquet") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			got := read(t, dfio.Parquet(path))
			if lines, known := expected[filepath.Base(path)]; known {
				got.want(t, lines...)
				return
			}
			want, err := readWithArrow(path)
			must(t, err)
			got.want(t, want.lines()...)
		})
	}
}

func TestTextStaysInOneDictionary(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	must(t, column("s", vector.OfStrings(slices.Repeat([]string{"a", "b", "c"}, 3000)...)).write(dfio.Parquet(path)))
	batches := read(t, dfio.Parquet(path)).batches
	for _, b := range batches {
		if dict := b.Columns[0].Dict; dict == nil || dict != batches[0].Columns[0].Dict || dict.Len != 3 {
			t.Fatalf("a batch has the dictionary %v", dict)
		}
	}
}

func TestLargeRowGroupIsSplit(t *testing.T) {
	values := make([]int64, 600_001)
	for i := range values {
		values[i] = int64(i)
	}
	env := runenv.Default()
	table, err := source(dfio.Parquet(put(t, t.TempDir(), "a.parquet", encodeWithArrow(t, longs(values...), 1<<20)))).Open(env)
	must(t, err)
	if scan, _ := table.Scan([]int{0}, nil); scan.Morsels() != 2 {
		t.Errorf("got %d morsels, want 2", scan.Morsels())
	}
	batches, err := scanAll(env, table, []int{0})
	must(t, err)
	var got []int64
	for _, b := range batches {
		got = append(got, vector.Values[int64](b.Columns[0])...)
	}
	if !slices.Equal(got, values) {
		t.Error("the parts do not add up to the row group")
	}
	batches, err = scanAll(env, table, nil)
	must(t, err)
	if rows := (*vector.Arena)(nil).ConcatBatches(nil, batches).Rows; rows != len(values) {
		t.Errorf("without columns there are %d rows", rows)
	}
}

func TestPruning(t *testing.T) {
	numbers := vector.Of[int64](types.Long, 1, 2, 5, 5, 8, 9, 0, 0)
	numbers.Nulls = []bool{6: true, 7: true}
	doubles, texts := vector.Of(types.Double, 3, math.NaN(), 10, 11), vector.OfStrings("a", "b", "z", "é")
	long, double := func(x ...int64) *vector.Vector { return vector.Of(types.Long, x...) }, func(x float64) *vector.Vector { return vector.Of(types.Double, x) }
	for i, c := range []struct {
		column   *vector.Vector // in row groups of two
		relation expr.Relation
		values   *vector.Vector
		want     string
	}{
		{numbers, expr.Equal, long(5), "5 5"}, {numbers, expr.NotEqual, long(5), "1 2 8 9"}, {numbers, expr.In, long(2, 7, 9), "1 2 8 9"},
		{numbers, expr.Less, long(5), "1 2"}, {numbers, expr.LessOrEqual, long(5), "1 2 5 5"},
		{numbers, expr.Greater, long(5), "8 9"}, {numbers, expr.GreaterOrEqual, long(5), "5 5 8 9"},
		{numbers, expr.IsNull, nil, "NULL NULL"}, {numbers, expr.IsNotNull, nil, "1 2 5 5 8 9"},
		{doubles, expr.Greater, double(20), "3.0 NaN 10.0 11.0"}, {doubles, expr.Equal, double(math.NaN()), "3.0 NaN 10.0 11.0"},
		{doubles, expr.Less, double(4), "3.0 NaN"}, {texts, expr.Greater, vector.OfStrings("zz"), "z é"},
	} {
		d, ours := column("c", c.column), t.TempDir()
		theirs := put(t, t.TempDir(), "a.parquet", encodeWithArrow(t, d, 2))
		whole := d.batches[0]
		d.batches = nil
		for from := 0; from < whole.Rows; from += 2 {
			d.batches = append(d.batches, whole.Slice(from, from+2))
			d.batches[from/2].Partition = from
		}
		must(t, d.write(dfio.Parquet(ours, dfio.Mode(dfio.Overwrite))))
		for _, path := range []string{ours, theirs} {
			if got := strings.Join(read(t, dfio.Parquet(path), datasource.Filter{Relation: c.relation, Values: c.values}).lines()[1:], " "); got != c.want {
				t.Errorf("case %d: read %q, want %q", i, got, c.want)
			}
		}
	}
}

// Each value of other writers' files, whose bounds may be truncated or NaN, must be found by a filter on it.
func TestPruningLosesNoValueOfOtherWriters(t *testing.T) {
	for _, path := range outsideFiles(t, "parquet") {
		env := runenv.Default()
		table, err := source(dfio.Parquet(path)).Open(env)
		must(t, err)
		whole := read(t, dfio.Parquet(path))
		for _, b := range whole.batches {
			for column, v := range b.Columns {
				for row := range min(b.Rows, 50) * vector.Bit(!v.Type.IsNested()) {
					f := datasource.Filter{Column: column, Relation: expr.IsNull}
					if !v.IsNull(row) {
						f.Relation, f.Values = expr.Equal, (*vector.Arena)(nil).Flatten(v.Slice(row, row+1))
					}
					if scan, err := table.Scan(nil, []datasource.Filter{f}); err != nil || scan.Morsels() == 0 {
						t.Errorf("%s: row %d of %s is pruned (%v)", path, row, whole.fields[column].Name, err)
					}
				}
			}
		}
	}
}

// checkSurvives reads any bytes as a file, and allows no error but one that names it.
func checkSurvives(t *testing.T, d func(string, ...dfio.Option) dfio.Dataset, folder string, content []byte) error {
	path := put(t, folder, "damaged", string(content))
	got, err := readSource(source(d(path)), 0)
	if err == nil {
		got.lines()
	} else if errs.ClassOf(err) == "INTERNAL_ERROR" || !strings.Contains(err.Error(), path) {
		t.Fatalf("%+v", err)
	}
	return err
}

func TestDamagedParquet(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"dictionary", "delta"} {
		content := []byte(encodeWithArrow(t, mixed(t, 12), 100, layouts[name]...))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for i := range content {
			damaged := slices.Clone(content)
			damaged[i] ^= 0xff >> (i % 8)
			_ = checkSurvives(t, dfio.Parquet, folder, damaged)
			if i%50 == 0 && checkSurvives(t, dfio.Parquet, folder, content[:i]) == nil {
				t.Fatalf("the first %d bytes read without an error", i)
			}
		}
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 256<<20 {
			t.Errorf("%s: the damaged files took %d bytes", name, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

func TestChecksum(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.parquet")
	must(t, column("s", vector.OfStrings("a", "needle", "z")).write(dfio.Parquet(path, dfio.SingleFile(), dfio.Compression("none"))))
	content, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, bytes.Replace(content, []byte("needle"), []byte("noodle"), 1), 0o666))
	wantError(t, tryRead(dfio.Parquet(path)), "FAILED_READ_FILE", path, `column "s"`, "checksum")
}

func FuzzParquet(f *testing.F) {
	for _, properties := range layouts {
		f.Add([]byte(encodeWithArrow(f, mixed(f, 12), 100, properties...)))
	}
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, content []byte) { _ = checkSurvives(t, dfio.Parquet, folder, content) })
}
