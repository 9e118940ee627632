package storage_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"pgregory.net/rapid"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/internal/dev/property"
	"github.com/gleed/gleed/internal/storage"
	dfio "github.com/gleed/gleed/io"
)

const avroMarker = "0123456789abcdef"

var avroCodecs = []string{"snappy", "uncompressed", "deflate", "zstandard"}

func avroLong(x int64) string { return string(binary.AppendVarint(nil, x)) }

func avroText(s string) string { return avroLong(int64(len(s))) + s }

func avroRecord(fields string) string {
	return `{"type": "record", "name": "r", "fields": [` + fields + `]}`
}

func avroOf(fieldType string) string { return avroRecord(`{"name": "x", "type": ` + fieldType + `}`) }

// avroHeader takes more metadata as names and values in turn.
func avroHeader(schema string, more ...string) string {
	entries := lo.Map(append(more, "avro.schema", schema), func(s string, _ int) string { return avroText(s) })
	return "Obj\x01" + avroLong(int64(len(entries)/2)) + strings.Join(entries, "") + "\x00" + avroMarker
}

func avroBlock(rows int64, data string) string { return avroLong(rows) + avroText(data) + avroMarker }

// readAvroInPieces reads some columns in the smallest morsels.
func readAvroInPieces(path string, columns ...int) (d data, err error) {
	env := newEnv(context.Background(), new(bytes.Buffer))
	defer func() { _ = env.Close() }()
	env.MaxPartitionBytes = 1
	table, err := source(dfio.Avro(path)).Open(env)
	if err != nil {
		return d, err
	}
	d.fields = lo.Map(columns, func(column, _ int) types.Field { return table.Schema()[column] })
	d.batches, err = scanAll(env, table, columns)
	return d, err
}

func TestAvroRoundTrip(t *testing.T) {
	path := t.TempDir()
	property.Check(t, func(t *rapid.T) {
		d := drawData(t, func() types.Type { return drawType(t, 3) })
		codec := rapid.SampledFrom(avroCodecs).Draw(t, "codec")
		must(t, d.write(dfio.Avro(path, dfio.Compression(codec), dfio.Mode(dfio.Overwrite))))
		// Only a Schema tells tinyint and smallint from int.
		got, err := readSource(source(dfio.Avro(path, dfio.Schema(types.Struct(d.fields...).DDL()))),
			rapid.IntRange(1, 200).Draw(t, "batch"))
		must(t, err)
		got.want(t, d.lines()...)

		kept := rapid.IntRange(0, len(d.fields)-1).Draw(t, "kept")
		got, err = readAvroInPieces(path, kept)
		must(t, err)
		got.want(t, data{fields: got.fields, batches: lo.Map(d.batches, func(b *vector.Batch, _ int) *vector.Batch {
			return b.Pick([]int{kept})
		})}.lines()...)
	})
}

func TestAvroMorselsHaveEachBlockOnce(t *testing.T) {
	folder := t.TempDir()
	property.Check(t, func(t *rapid.T) {
		content, want := avroHeader(avroOf(`"string"`)), []string{"x:string"}
		for i, size := range rapid.SliceOfN(rapid.IntRange(0, 2500), 0, 30).Draw(t, "sizes") {
			text, rows := fmt.Sprint(i, strings.Repeat("x", size)), size%3
			content += avroBlock(int64(rows), strings.Repeat(avroText(text), rows))
			want = append(want, slices.Repeat([]string{text}, rows)...)
		}
		got, err := readAvroInPieces(put(t, folder, "a.avro", content), 0)
		must(t, err)
		got.want(t, want...)

		if markers := strings.Count(content, avroMarker); markers > 1 {
			parts, damaged := strings.SplitAfter(content, avroMarker), rapid.IntRange(0, markers-1).Draw(t, "damaged")
			parts[damaged] = strings.TrimSuffix(parts[damaged], "f") + "?"
			_, err = readAvroInPieces(put(t, folder, "a.avro", strings.Join(parts, "")), 0)
			wantError(t, err, "FAILED_READ_FILE", "a.avro", "sync marker")
		}
	})
}

func TestAvroMarkersInTheData(t *testing.T) {
	text := strings.Repeat("x", 1500) + avroMarker + avroBlock(1, avroText("extra"))
	content := avroHeader(avroOf(`"string"`)) + avroBlock(1, avroText(text[:len(text)-len(avroMarker)]))
	_, err := readAvroInPieces(put(t, t.TempDir(), "a.avro", content), 0)
	wantError(t, err, "FAILED_READ_FILE", "contains the sync marker")

	content = avroHeader(avroOf(`"int"`)) + avroBlock(3000, strings.Repeat("\x00", 3000))
	content = strings.ReplaceAll(content, avroMarker, strings.Repeat("\x00", len(avroMarker)))
	got, err := readAvroInPieces(put(t, t.TempDir(), "zeros.avro", content), 0)
	must(t, err)
	got.want(t, append([]string{"x:int"}, slices.Repeat([]string{"0"}, 3000)...)...)
}

func TestDamagedAvro(t *testing.T) {
	one := func(fieldType, value string) string { return avroHeader(avroOf(fieldType)) + avroBlock(1, value) }
	packed := func(codec, data string) string {
		return avroHeader(avroOf(`"int"`), "avro.codec", codec) + avroBlock(1, data)
	}
	header, huge := avroHeader(avroOf(`"int"`)), avroLong(1<<60)
	doubling := `{"name": "f0", "type": {"type": "fixed", "name": "t0", "size": 1}}`
	for i := range 40 {
		doubling += fmt.Sprintf(`, {"name": "f%d", "type": {"type": "record", "name": "t%[1]d", "fields": [
			{"name": "a", "type": "t%d"}, {"name": "b", "type": "t%[2]d"}]}}`, i+1, i)
	}
	for _, c := range [][3]string{
		{"PAR1", "", "not an Avro file"},
		{header[:30], "", "header is damaged"},
		{"Obj\x01\x02" + avroText("avro.schema") + huge, "", "header is damaged"},
		{header + "\x02" + huge, "", "the file ends"},
		{header + huge + avroText("\x00") + avroMarker, "", "claims 1152921504606846976 rows"},
		{header + avroBlock(math.MaxInt32, "\x00"), "", "row 2 of 2147483647"},
		{header + avroBlock(1, "\x00\x00"), "", "1 bytes after its 1 rows"},
		{one(`"int"`, huge), "", "too large for an int"},
		{one(`"long"`, strings.Repeat("\xff", 11)), "", "more than 64 bits"},
		{one(`"string"`, huge), "", "ends within a value"},
		{one(`"bytes"`, "\x01"), "", "a length is -1"},
		{one(`"boolean"`, "\x02"), "", "a boolean is 2"},
		{one(`["int", "null"]`, "\x04"), "", "a union has no choice number 2"},
		{one(`{"type": "enum", "name": "e", "symbols": ["A"]}`, "\x01"), "", "an enum has no choice number -1"},
		{one(`{"type": "array", "items": "int"}`, huge), "", "ends within a value"},
		{one(`{"type": "array", "items": "null"}`, huge), "", "items that take no bytes"},
		{one(`{"type": "map", "values": "null"}`, avroLong(math.MinInt64)+"\x00"), "", "items that take no bytes"},
		{one(`{"type": "long", "logicalType": "timestamp-millis"}`, huge), "", "too many for a timestamp"},
		{one(`{"type": "bytes", "logicalType": "decimal", "precision": 2}`, avroText("\x64")), "", "too many digits"},
		{one(`{"type": "bytes", "logicalType": "decimal", "precision": 38}`, avroText("\x01"+strings.Repeat("\x00", 16))),
			"", "too many digits"},
		{packed("snappy", "\xff\xff\xff\x0f\x00crc."), "", "damaged"},
		{packed("snappy", "\x01\x00\x00crc."), "", "CRC"},
		{packed("zstandard", "\x28\xb5\x2f\xfd\xa0\x00\x00\x00\x20\x01\x00\x00"), "", "cannot hold"},
		{packed("deflate", "\x07"), "", "damaged"},
		{packed("bzip2", "BZ"), "", "damaged"},
		{packed("xz", ""), "CODEC_NOT_AVAILABLE", `"xz"`},
		{avroHeader("{"), "INVALID_SCHEMA", "not valid"},
		{avroHeader(`"int"`), "AVRO_INCOMPATIBLE_SCHEMA", "must be a record"},
		{one(`["null", "r"]`, "\x00"), "AVRO_INCOMPATIBLE_SCHEMA", "r is recursive"},
		{one(`{"type": "bytes", "logicalType": "decimal", "precision": 39}`, ""), "AVRO_INCOMPATIBLE_SCHEMA", "39 digits"},
		{one(strings.Repeat(`{"type": "array", "items": `, 101)+`"int"`+strings.Repeat("}", 101), ""),
			"AVRO_INCOMPATIBLE_SCHEMA", "levels"},
		{avroHeader(avroRecord(doubling)), "AVRO_INCOMPATIBLE_SCHEMA", "more than 524288 types"},
	} {
		t.Run(c[2], func(t *testing.T) {
			path := put(t, t.TempDir(), "bad.avro", c[0])
			wantError(t, tryRead(dfio.Avro(path)), lo.CoalesceOrEmpty(c[1], "FAILED_READ_FILE"), path, c[2])
		})
	}
}

func TestAvroSurvivesAnyDamage(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.avro")
	property.Check(t, func(t *rapid.T) {
		d := drawData(t, func() types.Type { return drawType(t, 2) })
		codec := rapid.SampledFrom(avroCodecs).Draw(t, "codec")
		must(t, d.write(dfio.Avro(path, dfio.Compression(codec), dfio.SingleFile(), dfio.Mode(dfio.Overwrite))))
		content, err := os.ReadFile(path)
		must(t, err)
		at := len(content) - 1 - rapid.IntRange(0, len(content)-2).Draw(t, "at")
		isCut := rapid.Bool().Draw(t, "cut") && !bytes.HasSuffix(content[:at], content[len(content)-len(avroMarker):])
		if isCut {
			content = content[:at]
		} else {
			content[at] = rapid.Byte().Draw(t, "byte")
		}
		must(t, os.WriteFile(path, content, 0o666))
		err = tryRead(dfio.Avro(path))
		if err == nil && isCut || err != nil && (errs.ClassOf(err) == "INTERNAL_ERROR" || !strings.Contains(err.Error(), path)) {
			t.Fatalf("got %+v", err)
		}
	})
}

func FuzzAvro(f *testing.F) {
	f.Add(everyAvroType, "null", int64(1),
		"\x02\x02\x01\x00\x02\x04\x00ab\x02\x01"+strings.Repeat("\x00", 23)+"\x02\x00")
	f.Add(avroOf(`{"type": "array", "items": ["string", "int"]}`), "snappy", int64(1), "\x01\x00\x00\xd2\x02\xef\x8d")
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, schema, codec string, rows int64, block string) {
		path := put(t, folder, fmt.Sprint(os.Getpid()), avroHeader(schema, "avro.codec", codec)+avroBlock(rows%1000, block))
		if err := tryRead(dfio.Avro(path)); errs.ClassOf(err) == "INTERNAL_ERROR" {
			t.Fatalf("%+v", err)
		}
	})
}

func TestAvroStopsWithinABlockWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	env := newEnv(ctx, new(bytes.Buffer))
	defer func() { _ = env.Close() }()
	path := put(t, t.TempDir(), "a.avro", avroHeader(avroOf(`"null"`))+avroBlock(math.MaxInt32, ""))
	table, err := source(dfio.Avro(path)).Open(env)
	must(t, err)
	scan, err := table.Scan([]int{0}, nil)
	must(t, err)
	batches := 0
	err = scan.NewReader()(0, func(*vector.Batch) error {
		batches++
		cancel()
		return nil
	})
	if !errors.Is(err, context.Canceled) || batches != 1 {
		t.Errorf("got %v after %d batches", err, batches)
	}
}

func TestAvroFromLaxWriters(t *testing.T) {
	content := avroHeader(avroRecord(`{"name": "a-b", "type": "string", "default": null},
		{"name": "list", "type": {"type": "array", "items": "int"}}`)) +
		avroBlock(1, avroText("x")+"\x03\x04\x02\x04\x02\x06\x00")
	read(t, dfio.Avro(put(t, t.TempDir(), "a.avro", content))).want(t, "a-b:string,list:array<int>", "x|[1, 2, 3]")

	const julianYearOne = -719164
	content = avroHeader(avroOf(`{"type": "int", "logicalType": "date"}`), "org.apache.spark.version", "2.4.8") +
		avroBlock(1, avroLong(julianYearOne))
	read(t, dfio.Avro(put(t, t.TempDir(), "a.avro", content))).want(t, "x:date", "0001-01-01")
}

func TestAvroFilesWithDifferentSchemas(t *testing.T) {
	folder := t.TempDir()
	put(t, folder, "a.avro", avroHeader(avroOf(`"int"`))+avroBlock(1, avroLong(300)))
	put(t, folder, "b.avro", avroHeader(avroRecord(`{"name": "y", "type": "string"}, {"name": "x", "type": "long"}`))+
		avroBlock(1, avroText("b")+avroLong(2)))
	read(t, dfio.Avro(folder)).want(t, "x:bigint,y:string", "300|NULL", "2|b")
	evolved := avroRecord(`{"name": "y", "type": "string", "default": "a"}, {"name": "z", "aliases": ["x"], "type": "double"}`)
	read(t, dfio.Avro(folder, dfio.AvroSchema(evolved))).want(t, "y:string,z:double", "a|300.0", "b|2.0")
	read(t, dfio.Avro(folder, dfio.AvroSchema(evolved), dfio.Schema("Y string"))).want(t, "Y:string", "a", "b")
	wantError(t, tryRead(dfio.Avro(folder, dfio.AvroSchema(avroOf(`"int"`)))),
		"AVRO_INCOMPATIBLE_READ_TYPE", "b.avro", "`x`", "long cannot be read as int")
	wantError(t, tryRead(dfio.Avro(folder, dfio.Schema("x string"))), "AVRO_INCOMPATIBLE_READ_TYPE", "a.avro")
	wantError(t, tryRead(dfio.Avro(filepath.Join(folder, "a.avro"), dfio.Schema("x tinyint"))), "FAILED_READ_FILE", "300")
}

func TestAvroRefusals(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	one := vector.Of(types.Long, int64(1))
	for _, name := range []string{"a b", "1st", "é", "sum(x)", ""} {
		wantError(t, column(name, one).write(dfio.Avro(path)), "INVALID_COLUMN_NAME_AS_PATH", "`"+name+"`")
	}
	for _, unsupported := range []types.Type{types.Variant, types.CalendarInterval, types.Map(types.Int, types.Int)} {
		err := column("c", vector.Null(unsupported, 1)).write(dfio.Avro(path))
		wantError(t, err, "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "`c`")
	}
	wantError(t, longs(1).write(dfio.Avro(path, dfio.Compression("xz"))), "CODEC_NOT_AVAILABLE", "xz")
	wantError(t, longs(1).write(dfio.Avro(path, dfio.RecordNamespace("a..b"))), "INVALID_OPTIONS", "a..b")
	wantError(t, longs(1).write(dfio.Avro(path, dfio.Header(true))), "INVALID_OPTIONS", "Header")
	wantError(t, longs(1).write(dfio.Parquet(path, dfio.AvroSchema("{}"))), "INVALID_OPTIONS", "AvroSchema")
	wantError(t, tryRead(dfio.Avro(path, dfio.RecordName("r"))), "INVALID_OPTIONS", "RecordName")
	strict := dfio.Avro(path, dfio.AvroSchema(avroOf(`"long"`)))
	wantError(t, longs(1).write(strict), "AVRO_INCOMPATIBLE_SCHEMA", "`n`")
	wantError(t, column("x", vector.Null(types.Long, 1)).write(strict), "AVRO_CANNOT_WRITE_NULL_FIELD", "`x`")
	if _, err := os.Stat(path); err == nil {
		t.Error("a failed write left its folder")
	}
}

func TestAvroUnderAMemoryLimit(t *testing.T) {
	s := frametest.Session(t, dataframe.WithConf(conf.MemoryLimit, "64MB"))
	folder, large := t.TempDir(), column("s", vector.OfStrings(strings.Repeat("x", 33<<20)))
	for _, codec := range []string{"snappy", "deflate", "zstandard"} {
		path := filepath.Join(folder, codec)
		must(t, large.write(dfio.Avro(path, dfio.Compression(codec))))
		_ = frametest.WantError(t, s.Read(dfio.Avro(path)), path, "once decompressed", conf.MemoryLimit)
	}
	// A byte of the file becomes a long symbol.
	symbols := `{"type": "array", "items": {"type": "enum", "name": "e", "symbols": ["` + strings.Repeat("s", 1<<20) + `"]}}`
	path := put(t, folder, "symbols", avroHeader(avroOf(symbols))+avroBlock(1, avroText(strings.Repeat("\x00", 1<<20))+"\x00"))
	_ = frametest.WantError(t, s.Read(dfio.Avro(path)), path, "an Avro value needs more", conf.MemoryLimit)
}

func TestAvroInSQL(t *testing.T) {
	s := frametest.Session(t, dataframe.WithConf(conf.WarehouseDir, t.TempDir()))
	folder := filepath.ToSlash(filepath.Join(t.TempDir(), "t"))
	must(t, s.SQL(partitionedQuery).Write(t.Context(), dfio.Avro(folder, dfio.PartitionBy("day", "k"))))
	wantSameRows(t, s.SQL("SELECT * FROM avro.`"+folder+"`"), s.SQL(partitionedQuery))
	for _, statement := range []string{
		"CREATE TABLE t (a tinyint, b string, p int) USING avro PARTITIONED BY (p) " +
			"OPTIONS (compression 'deflate', recordName 'Row') LOCATION '" + folder + "2'",
		"INSERT INTO t VALUES (1, 'x', 7)", "ALTER TABLE t ADD COLUMN c date", "INSERT INTO t (a, p) VALUES (-2, 8)",
	} {
		_, err := s.Exec(t.Context(), statement)
		must(t, err)
	}
	wantSameRows(t, s.SQL("SELECT a AS id, b, p FROM t"), s.SQL("VALUES (1Y, 'x', 7), (-2Y, NULL, 8) AS v(id, b, p)"))
	if files := glob(t, folder+"2", "*", "*.deflate.avro"); len(files) != 2 {
		t.Errorf("got the files %q", files)
	}
	_, err := s.Exec(t.Context(), "CREATE TABLE u USING avro OPTIONS (positionalFieldMatching 'true') LOCATION '"+folder+"'")
	_ = frametest.Failure(t, err, "positionalFieldMatching")
}

func TestAvroForACluster(t *testing.T) {
	d := dfio.Avro("/out", dfio.AvroSchema(avroOf(`"int"`)), dfio.Compression("zstd"), dfio.RecordName("n"))
	got, err := storage.Dataset(d).ForSpark(runenv.Default(), true)
	must(t, err)
	want := map[string]string{"avroSchema": avroOf(`"int"`), "compression": "zstandard", "recordName": "n"}
	if got.Format != "avro" || fmt.Sprint(got.Options) != fmt.Sprint(want) {
		t.Errorf("got %+v", got)
	}
}
