package storage_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"pgregory.net/rapid"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/arrowconv"
	"github.com/gleed/gleed/internal/dev/property"
	dfio "github.com/gleed/gleed/io"
)

func TestArrowRoundTrip(t *testing.T) {
	folder := t.TempDir()
	property.Check(t, func(t *rapid.T) {
		d := drawData(t, func() types.Type { return drawType(t, 3) })
		name := rapid.SampledFrom([]string{"parts", "one.arrow", "one.arrows"}).Draw(t, "name")
		options := []dfio.Option{dfio.Mode(dfio.Overwrite), dfio.Compression(rapid.SampledFrom([]string{"none", "lz4", "zstd"}).Draw(t, "codec"))}
		if name != "parts" {
			options = append(options, dfio.SingleFile())
		}
		path := filepath.Join(folder, name)
		must(t, d.write(dfio.Arrow(path, options...)))
		got, err := readSource(source(dfio.Arrow(path)), rapid.IntRange(1, 200).Draw(t, "batch"))
		must(t, err)
		got.want(t, d.lines()...)
	})
}

// encodeIPC has arrow-go write a file or a stream.
func encodeIPC(t failer, asFile bool, records []arrow.RecordBatch, options ...ipc.Option) []byte {
	var out bytes.Buffer
	options = append(options, ipc.WithSchema(records[0].Schema()))
	var w interface {
		io.Closer
		Write(arrow.RecordBatch) error
	} = ipc.NewWriter(&out, options...)
	if asFile {
		var err error
		w, err = ipc.NewFileWriter(&out, options...)
		must(t, err)
	}
	for _, record := range records {
		must(t, w.Write(record))
	}
	must(t, w.Close())
	return out.Bytes()
}

func recordOf(t failer, rows string, columns ...arrow.DataType) arrow.RecordBatch {
	fields := make([]arrow.Field, len(columns))
	for i, dt := range columns {
		fields[i] = arrow.Field{Name: string(rune('a' + i)), Type: dt, Nullable: true}
	}
	record, _, err := array.RecordFromJSON(memory.NewGoAllocator(), arrow.NewSchema(fields, nil), strings.NewReader(rows))
	must(t, err)
	return record
}

var textCodes = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Uint8, ValueType: arrow.BinaryTypes.String}

// everyLayout has an array of each of Arrow's physical layouts.
func everyLayout(t failer) arrow.RecordBatch {
	short, text := arrow.PrimitiveTypes.Int16, arrow.BinaryTypes.String
	members := []arrow.Field{{Name: "i", Type: short, Nullable: true}, {Name: "s", Type: text, Nullable: true}}
	return recordOf(t, `[
		{"b": true, "c": "x", "d": "longer than twelve bytes", "e": [1, null], "f": [2], "g": [3, 4], "h": [{"key": "k", "value": 5}],
		 "i": {"i": 6, "s": "y"}, "j": ["p", "q", "p"], "k": "r", "l": [0, 7], "m": [1, "z"], "n": 8},
		{"k": "r", "l": [1, "w"], "m": [0, null], "n": 9}]`,
		arrow.Null, arrow.FixedWidthTypes.Boolean, arrow.BinaryTypes.LargeString, arrow.BinaryTypes.StringView, arrow.LargeListOf(short),
		arrow.ListViewOf(short), arrow.FixedSizeListOf(2, short), arrow.MapOf(text, short), arrow.StructOf(members...), arrow.ListOf(textCodes),
		arrow.RunEndEncodedOf(short, text), arrow.DenseUnionOf(members, []int8{0, 1}), arrow.SparseUnionOf(members, []int8{0, 1}), short)
}

// arrowSamples returns everyLayout as files and streams, with each codec.
func arrowSamples(t failer) (samples [][]byte) {
	for _, asFile := range []bool{true, false} {
		for _, options := range [][]ipc.Option{nil, {ipc.WithLZ4()}, {ipc.WithZstd()}} {
			samples = append(samples, encodeIPC(t, asFile, []arrow.RecordBatch{everyLayout(t)}, options...))
		}
	}
	return samples
}

func inMemory(content []byte, options ...dfio.Option) dfio.Dataset {
	return dfio.Arrow("in.arrow", append(options, dfio.FS(fstest.MapFS{"in.arrow": {Data: content}}))...)
}

func TestArrowLayouts(t *testing.T) {
	for _, sample := range arrowSamples(t) {
		got := read(t, inMemory(sample)).lines()[1:]
		if want := []string{
			`NULL|true|x|longer than twelve bytes|[1, NULL]|[2]|[3, 4]|{k -> 5}|{6, y}|[p, q, p]|r|7|"z"|8`,
			`NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|r|"w"|NULL|9`,
		}; !slices.Equal(got, want) {
			t.Errorf("got  %q\nwant %q", got, want)
		}
		read(t, inMemory(sample, dfio.Schema("N long, z date, c string"))).want(t, "N:bigint,z:date,c:string", "8|NULL|x", "9|NULL|NULL")
		wantError(t, tryRead(inMemory(sample, dfio.Schema("c int"))), "COLUMN_DATA_TYPE_MISMATCH", "in.arrow", `"c"`)
	}
}

func TestArrowDictionariesChangeWithinAStream(t *testing.T) {
	var records []arrow.RecordBatch
	for _, rows := range []string{`[{"a": "x"}, {}]`, `[{"a": "x"}, {"a": "y"}]`, `[{"a": "z"}]`, `[]`, `[{"a": "z"}, {"a": "x"}]`} {
		records = append(records, recordOf(t, rows, textCodes))
	}
	for _, deltas := range []bool{false, true} {
		got := read(t, inMemory(encodeIPC(t, false, records, ipc.WithDictionaryDeltas(deltas))))
		if got.want(t, "a:string", "x", "NULL", "x", "y", "z", "z", "x"); got.batches[0].Columns[0].Dict == nil {
			t.Error("the dictionary was flattened")
		}
	}
}

func TestArrowFilesAreMatchedByName(t *testing.T) {
	folder := t.TempDir()
	must(t, column("N", vector.Of[int16](types.Short, -1)).write(dfio.Arrow(filepath.Join(folder, "1.arrows"), dfio.SingleFile())))
	must(t, mixed(t, 1).write(dfio.Arrow(filepath.Join(folder, "2.arrow"), dfio.SingleFile())))
	read(t, dfio.Arrow(folder)).want(t, "N:bigint,s:string,x:double,b:boolean,l:array<struct<i:int,t:string>>", "-1|NULL|NULL|NULL|NULL", "0|0|0.0|true|[]")
	wantError(t, longs(1).write(dfio.Arrow(filepath.Join(folder, "3"), dfio.Compression("snappy"))), "CODEC_NOT_AVAILABLE", "lz4")
}

// countingFS counts the bytes that are read.
type countingFS struct {
	fstest.MapFS
	read *atomic.Int64
}

func (c countingFS) Open(name string) (fs.File, error) {
	file, err := c.MapFS.Open(name)
	return countingFile{file, c.read}, err
}

type countingFile struct {
	fs.File
	read *atomic.Int64
}

func (c countingFile) ReadAt(p []byte, offset int64) (int, error) {
	c.read.Add(int64(len(p)))
	return c.File.(io.ReaderAt).ReadAt(p, offset)
}

func TestLargeArrowBatchIsSplitAndPruned(t *testing.T) {
	const rows = 500_003
	d := mixed(t, rows)
	record, err := arrowconv.ToRecord(runenv.Default(), d.fields, d.batches[0])
	must(t, err)
	fsys := countingFS{fstest.MapFS{"in": {Data: encodeIPC(t, true, []arrow.RecordBatch{record})}}, new(atomic.Int64)}
	env := newEnv(context.Background(), new(bytes.Buffer))
	defer func() { must(t, env.Close()) }()
	table, err := source(dfio.Arrow("in", dfio.FS(fsys))).Open(env)
	must(t, err)
	for _, columns := range [][]int{{2}, {3, 1, 0}, {4}} {
		batches, err := scanAll(env, table, columns)
		must(t, err)
		row := 0
		for _, b := range batches {
			for i := range b.Rows {
				for c, column := range columns {
					got, want := b.Columns[c], d.batches[0].Columns[column]
					if got.IsNull(i) != want.IsNull(row) || !got.IsNull(i) && vector.Compare(got, i, want, row) != 0 {
						t.Fatalf("row %d of column %d differs", row, column)
					}
				}
				row++
			}
		}
		scan, _ := table.Scan(columns, nil)
		if isFlat := columns[0] != 4; row != rows || isFlat != (scan.Morsels() > 1) {
			t.Errorf("columns %v gave %d rows in %d morsels", columns, row, scan.Morsels())
		}
		if bytes := fsys.read.Load(); columns[0] == 2 && bytes > 9*rows {
			t.Errorf("one column of doubles took %d bytes", bytes)
		}
	}
}

func checkArrowSurvives(t *testing.T, content []byte) (data, error) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got, err := readSource(source(inMemory(content)), 0)
	runtime.ReadMemStats(&after)
	if err != nil && (errs.ClassOf(err) == "INTERNAL_ERROR" || !strings.Contains(err.Error(), "in.arrow")) {
		t.Fatalf("%+v", err)
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; err != nil && allocated > 300<<20 {
		t.Fatalf("%d bytes took %d to refuse: %v", len(content), allocated, err)
	}
	if err == nil {
		got.lines()
	}
	return got, err
}

func TestDamagedArrow(t *testing.T) {
	step := 19
	if testing.Short() {
		step = 101
	}
	for s, sample := range arrowSamples(t) {
		for at := s; at < len(sample); at += step {
			if _, err := checkArrowSurvives(t, sample[:at&^7]); err == nil {
				t.Fatalf("sample %d reads when cut at byte %d", s, at&^7)
			}
			changed := slices.Clone(sample)
			changed[at] ^= 0x41 << (at % 2)
			if got, err := checkArrowSurvives(t, changed); err == nil && len(got.lines()) != 3 {
				t.Errorf("sample %d has other rows when byte %d of %d changes", s, at, len(sample))
			}
		}
	}
}

func TestArrowErrorsSayWhy(t *testing.T) {
	texts := []arrow.RecordBatch{recordOf(t, `[{"a": "`+strings.Repeat("x", 777)+`"}, {"a": "y"}]`, arrow.BinaryTypes.String)}
	stream, compressed := encodeIPC(t, false, texts), encodeIPC(t, false, texts, ipc.WithZstd())
	word := func(n uint32) []byte { return binary.LittleEndian.AppendUint32(nil, n) }
	sizeOfFrame := func(n uint32) []byte { return append(word(n), "\x00\x00\x00\x00\x28\xb5"...) }
	uncounted := encodeIPC(t, true, slices.Repeat(texts, 77))
	uncounted[bytes.LastIndex(uncounted, word(77))]--
	deep := arrow.ListOf(arrow.Null)
	for range 69 {
		deep = arrow.ListOf(deep)
	}
	var deepStream bytes.Buffer
	must(t, ipc.NewWriter(&deepStream, ipc.WithSchema(arrow.NewSchema([]arrow.Field{{Name: "a", Type: deep}}, nil))).Close())
	for why, content := range map[string][]byte{
		"neither an Arrow file":     []byte("a,b\n1,2\n3,4\n"),
		"Feather version 1":         []byte("FEA1 and so on"),
		"writer was not closed":     stream[:len(stream)-8],
		"more data follows":         slices.Concat(stream, stream),
		"does not end in ARROW1":    encodeIPC(t, true, texts)[:500],
		"offset":                    bytes.Replace(stream, word(777), word(900), 1),
		"does not give its 2000000": bytes.Replace(compressed, sizeOfFrame(778), sizeOfFrame(2_000_000_000), 1),
		"leaves out the batch":      uncounted,
		"nested deeper":             deepStream.Bytes(),
	} {
		_, err := checkArrowSurvives(t, content)
		wantError(t, err, "FAILED_READ_FILE", why)
	}
}

func FuzzArrow(f *testing.F) {
	for _, sample := range arrowSamples(f) {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, content []byte) { _, _ = checkArrowSurvives(t, content) })
}

// TestArrowWithPeers has pyarrow and Polars read what Gleed wrote, and write it again in their own ways.
func TestArrowWithPeers(t *testing.T) {
	python := os.Getenv("GLEED_PYTHON")
	if python == "" {
		t.Skip("GLEED_PYTHON names no Python with pyarrow and polars")
	}
	folder, d := t.TempDir(), mixed(t, 70_000)
	for _, codec := range []string{"none", "lz4", "zstd"} {
		for _, extension := range []string{".arrow", ".arrows"} {
			must(t, d.write(dfio.Arrow(filepath.Join(folder, "gleed-"+codec+extension), dfio.SingleFile(), dfio.Compression(codec))))
		}
	}
	must(t, d.write(dfio.Parquet(filepath.Join(folder, "expected"), dfio.SingleFile())))
	if output, err := exec.CommandContext(t.Context(), python, "testdata/arrow_peers.py", folder).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	written, want := glob(t, folder, "peer-*"), d.lines()
	for _, path := range written {
		t.Run(filepath.Base(path), func(t *testing.T) { read(t, dfio.Arrow(path)).want(t, want...) })
	}
	if len(written) != 8 {
		t.Errorf("the peers wrote %d files", len(written))
	}
}
