package storage_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

// everyAvroType is the schema of the rows that testdata/avro_fastavro.py makes, and everyAvroQuery gives the same rows.
const everyAvroType = `{"type": "record", "name": "Row", "namespace": "test", "fields": [
	{"name": "id", "type": "long"},
	{"name": "flag", "type": ["null", "boolean"]},
	{"name": "whole", "type": ["int", "long"]},
	{"name": "real", "type": ["float", "double", "null"]},
	{"name": "suit", "type": {"type": "enum", "name": "Suit", "symbols": ["A", "B", "C"]}},
	{"name": "pair", "type": {"type": "fixed", "name": "other.Pair", "size": 2}},
	{"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}},
	{"name": "wide", "type": {"type": "fixed", "name": "Wide", "size": 20, "logicalType": "decimal", "precision": 38}},
	{"name": "day", "type": {"type": "int", "logicalType": "date"}},
	{"name": "millis", "type": {"type": "long", "logicalType": "timestamp-millis"}},
	{"name": "wall", "type": {"type": "long", "logicalType": "local-timestamp-micros"}},
	{"name": "either", "type": ["string", "null", {"type": "record", "name": "Card", "fields": [
		{"name": "suit", "type": "Suit"}]}]},
	{"name": "lists", "type": {"type": "map", "values": {"type": "array", "items": ["null", "other.Pair"]}}}]}`

const everyAvroQuery = `SELECT id, IF(id % 3 = 0, NULL, id % 2 = 0) AS flag, id * id * id * -99 AS whole, double(id / 4) AS real,
	char(65 + id % 3) AS suit, unhex(lpad(hex(id), 4, '0')) AS pair, CAST((id - 999) / 4 AS decimal(9,2)) AS price,
	CAST((id - 999) * 99999999999999999BD AS decimal(38,0)) AS wide, date_from_unix_date(int(id - 999)) AS day,
	timestamp_millis((id - 999) * 1001) AS millis, CAST(timestamp_micros(id - 999) AS timestamp_ntz) AS wall,
	IF(id % 3 = 0, NULL, named_struct('member0', IF(id % 3 = 1, 'é' || id, NULL),
		'member1', IF(id % 3 = 2, named_struct('suit', 'B'), NULL))) AS either,
	map(string(id), slice(array(x'0102', NULL), 1, int(id % 3))) AS lists FROM range(0, 3000, 1, 1)`

// peerIn returns what runs a script with the Python that a variable names, or skips the test.
func peerIn(t *testing.T, variable string) func(args ...string) {
	python := os.Getenv(variable)
	if python == "" || testing.Short() {
		t.Skip("this needs " + variable + " to name a Python with the peer, and no -short")
	}
	return func(args ...string) {
		if out, err := exec.CommandContext(t.Context(), python, args...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
}

func TestAvroWithFastavro(t *testing.T) {
	run := peerIn(t, "GLEED_ICEBERG_PYTHON")
	s, root := frametest.Session(t), t.TempDir()
	put(t, root, "schema.json", everyAvroType)
	rows := s.SQL(everyAvroQuery)
	// fastavro needs more packages for the other codecs, which the test with Spark covers.
	for _, codec := range []string{"uncompressed", "deflate"} {
		path := filepath.Join(root, "gleed-"+codec)
		file := dfio.Avro(path, dfio.SingleFile(), dfio.Compression(codec), dfio.AvroSchema(everyAvroType))
		must(t, rows.Write(t.Context(), file))
	}
	values := rows.Select(F.ToAvro(F.Struct("*"), everyAvroType).Alias("value"))
	holder := dfio.Avro(filepath.Join(root, "values-of-gleed"), dfio.SingleFile(), dfio.Compression("none"))
	must(t, values.Write(t.Context(), holder))
	run("testdata/avro_fastavro.py", root)
	for _, codec := range []string{"null", "deflate", "bzip2"} {
		t.Run(codec, func(t *testing.T) {
			peers := s.Read(dfio.Avro(filepath.Join(root, "peer-"+codec)))
			wantSameRows(t, peers, rows)
			wantSameRows(t, peers.Select("day", "id"), rows.Select("day", "id"))
		})
	}
	values = s.Read(dfio.Avro(filepath.Join(root, "values-of-peer")))
	wantSameRows(t, values.Select(F.FromAvro("value", everyAvroType).Alias("v")).Select("v.*"), rows)
}

func TestAvroWithSpark(t *testing.T) {
	run := peerIn(t, "GLEED_PYTHON")
	s, root := frametest.Session(t), t.TempDir()
	put(t, root, "types.sql", typesQuery)
	put(t, root, "schema.json", everyAvroType)
	put(t, root, "every.sql", everyAvroQuery)
	for _, codec := range avroCodecs {
		must(t, s.SQL(typesQuery).Write(t.Context(), dfio.Avro(filepath.Join(root, "gleed-"+codec),
			dfio.Compression(codec), dfio.RecordName("Row"), dfio.RecordNamespace("a.b"))))
	}
	must(t, s.SQL(everyAvroQuery).Write(t.Context(), dfio.Avro(filepath.Join(root, "every"), dfio.AvroSchema(everyAvroType))))
	run("testdata/avro_spark.py", root)
	// Spark writes the entries of a map in the order of their hashes.
	sorted := F.Expr("map_from_entries(array_sort(map_entries(entries)))")
	want := s.SQL(typesQuery).WithColumn("tiny", F.Col("tiny").Cast("int")).WithColumn("small", F.Col("small").Cast("int"))
	for _, name := range []string{"snappy", "zstandard", "legacy"} {
		got := s.Read(dfio.Avro(filepath.Join(root, "spark-"+name)))
		if name == "legacy" {
			inHybridCalendar := F.Expr("id != 278") // That row has one of the ten days that October 1582 skipped.
			got, want = got.Filter(inHybridCalendar), want.Filter(inHybridCalendar)
		}
		t.Run(name, func(t *testing.T) {
			wantSameRows(t, got.WithColumn("entries", sorted), want.WithColumn("entries", sorted))
		})
	}
	wantSameRows(t, s.Read(dfio.Avro(filepath.Join(root, "spark-every"))), s.SQL(everyAvroQuery))
}
