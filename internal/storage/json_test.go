package storage_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/dev/property"
	dfio "github.com/gleed/gleed/io"
)

const (
	firstObject  = `{"name":"Ali","n":1,"at":{"x":1.5,"tags":["a","]}\""]}}`
	secondObject = `{"at":null,"name":"Budi é"}`
	cleanJSON    = firstObject + "\n" + secondObject + "\n"
	arrayJSON    = "[" + firstObject + "," + secondObject + "]"
)

func indented(text string) string {
	var out bytes.Buffer
	if err := json.Indent(&out, []byte(text), "", "\t"); err != nil {
		panic(err)
	}
	return out.String()
}

var everydayJSON = map[string]string{
	"lines":            cleanJSON,
	"CRLF":             strings.ReplaceAll(cleanJSON, "\n", "\r\n"),
	"CR":               strings.ReplaceAll(cleanJSON, "\n", "\r"),
	"no last ending":   strings.TrimSpace(cleanJSON),
	"blank lines":      "\n" + strings.ReplaceAll(cleanJSON, "\n", " \n\t\n"),
	"mark":             "\ufeff" + cleanJSON,
	"joined files":     "\ufeff" + firstObject + "\n\ufeff" + secondObject,
	"UTF-16":           "\xff\xfe" + strings.Join(strings.Split(strings.ReplaceAll(cleanJSON, "é", `\u00e9`), ""), "\x00") + "\x00",
	"commas":           strings.ReplaceAll(cleanJSON, "\n", ",\n"),
	"one line":         firstObject + secondObject,
	"spaces":           strings.NewReplacer(":", " : ", ",", " , ").Replace(cleanJSON),
	"single quotes":    strings.ReplaceAll(cleanJSON, `"name"`, `'name'`),
	"escaped key":      strings.Replace(cleanJSON, `"name"`, `"n\u0061me"`, 1),
	"other case":       strings.Replace(cleanJSON, `"name"`, `"Name"`, 1),
	"array":            arrayJSON,
	"arrays":           "[" + firstObject + "]\n[]\n[" + secondObject + "]\n",
	"element per line": "[" + firstObject + ",\n" + secondObject + "]\n",
	"pretty array":     "\ufeff" + strings.ReplaceAll(indented(arrayJSON), "\n", "\r\n"),
	"pretty objects":   indented(firstObject) + "\n" + indented(secondObject),
	"pretty later":     firstObject + "\n" + indented(secondObject),
}

func TestEverydayJSON(t *testing.T) {
	const schema = "at:struct<tags:array<string>,x:double>,n:bigint,name:string"
	for name, content := range everydayJSON {
		t.Run(name, func(t *testing.T) {
			path := put(t, t.TempDir(), "a.json", content)
			for _, option := range []dfio.Option{nil, dfio.Schema("struct<" + schema + ">"), dfio.ParseMode(dfio.Permissive)} {
				got := read(t, dfio.JSON(path, option))
				if got.want(t, schema, `{[a, ]}"], 1.5}|1|Ali`, "NULL|NULL|Budi é"); got.warnings != "" {
					t.Error(got.warnings)
				}
			}
		})
	}
}

// textCase is a file with what it reads as: its schema and rows, with spaces between them.
type textCase struct {
	content, want, warning string
	options                []dfio.Option
}

func with(options ...dfio.Option) []dfio.Option { return options }

func checkCases(t *testing.T, dataset func(string, ...dfio.Option) dfio.Dataset, cases []textCase) {
	t.Helper()
	for _, c := range cases {
		got, err := readSource(source(dataset(put(t, t.TempDir(), "a", c.content), c.options...)), 0)
		if text := strings.Join(got.lines(), " "); text != c.want || err != nil {
			t.Errorf("%q reads as %q with error %v, want %q", c.content, text, err, c.want)
		}
		if !strings.Contains(got.warnings, c.warning) || c.warning == "" && got.warnings != "" {
			t.Errorf("%q warns %q, want %q", c.content, got.warnings, c.warning)
		}
	}
}

func TestJSONValues(t *testing.T) {
	checkCases(t, dfio.JSON, []textCase{
		{`{"a":1}{"a":2.5}{"a":NaN}{"a":-Infinity}`, "a:double 1.0 2.5 NaN -Infinity", "", nil},
		{`{"a":1.10}{"a":"x"}{"a":{"b": [1, 2e3]}}{"a":true}`, `a:string 1.10 x {"b": [1, 2e3]} true`, "several types", nil},
		{`{"zip":"00501","country":"NA","s":""}{"s":null}`, "country:string,s:string,zip:string NA||00501 NULL|NULL|NULL", "", nil},
		{`{"a":1}{"a":""}`, "a:bigint 1 NULL", "", nil},
		{`{"a":-9223372036854775808}{"a":9223372036854775807}`, "a:bigint -9223372036854775808 9223372036854775807", "", nil},
		{`{"a":12345678901234567890}{"a":1}`, "a:decimal(20,0) 12345678901234567890 1", "", nil},
		{`{"a":9007199254740993}{"a":0.5}`, "a:double 9.007199254740992E15 0.5", "rounds", nil},
		{`{"a":{},"b":[],"c":null,"":1}`, "_c0:bigint,b:array<string>,c:string 1|[]|NULL", "", nil},
		{`{"a":[{"x":1}],"a":[{"y":"z"},null]}`, "a:array<struct<x:bigint,y:string>> [{NULL, z}, NULL]", "twice", nil},
		{`{"e":"trade","E":12}{"E":13}`, "E0:bigint,e1:string 12|trade 13|NULL", "differ only in case", nil},
		{`{"e":"trade","E":12}{"E":13,"e":"x"}`, "e:string trade x", "", with(dfio.Schema("e string"))},
		{`{"e":1,"E":{}}`, "E0:string,e1:bigint {}|1", "differ only in case", nil},
		{`{"s":"\ud83d\ude00\ud800\n\/"}`, "s:string 😀\ufffd\n/", "", nil},
		{`{"d":"03/04/2024","t":"03/04/2024 05:06","s":"x"}`, "d:date,s:string,t:timestamp 2024-04-03|x|2024-04-03 05:06:00", "",
			with(dfio.DateFormat("dd/MM/yyyy"), dfio.TimestampFormat("dd/MM/yyyy HH:mm"))},
		{`{"m":{"k":1,"l":null},"d":"2024-03-25","p":"1.5","other":[{}]}`, "m:map<string,int>,d:date,p:decimal(5,2),gone:int {k -> 1, l -> NULL}|2024-03-25|1.50|NULL", "",
			with(dfio.Schema("m map<string,int>, d date, p decimal(5,2), gone int"))},
		{"[ ]", "a:int", "", with(dfio.Schema("a int"))},
		{"{\"a\":\"caf\xe9\"}", "a:string café", "", with(dfio.Encoding("windows-1252"))},
	})
}

func TestJSONParseModes(t *testing.T) {
	const content = "{\"a\":1,\"b\":[1]}\n{\"a\":2,\"c\":[1,\n5\n{\"a\":3,\"b\":[1,\"x\"]}\n{\"a\":4}"
	permissive, drop := dfio.ParseMode(dfio.Permissive), dfio.ParseMode(dfio.DropMalformed)
	checkCases(t, dfio.JSON, []textCase{
		{content, `_corrupt_record:string,a:bigint,b:array<string> NULL|1|[1] {"a":2,"c":[1,|NULL|NULL 5|NULL|NULL NULL|3|[1, x] NULL|4|NULL`, "rows=2", with(permissive)},
		{content, "a:bigint,b:array<string> 1|[1] 3|[1, x] 4|NULL", "line 2, column 15", with(drop)},
		{content, `a:int,b:array<int>,_corrupt_record:string 1|[1]|NULL NULL|NULL|{"a":2,"c":[1, NULL|NULL|5 3|NULL|{"a":3,"b":[1,"x"]} 4|NULL|NULL`, "rows=3",
			with(permissive, dfio.Schema("a int, b array<int>, _corrupt_record string"))},
		{content, "a:int,b:array<int> 1|[1] 4|NULL", "rows=3", with(drop, dfio.Schema("a int, b array<int>"))},
		{"{\"a\":1}\n\x00\x00{\"a\":\n{\"a\":2}", "a:bigint 1 2", "rows=1", with(drop)},
		{"[\n{\"a\":1},\nnull,\n{\"a\":2}]", "a:bigint 1 2", "line 3, column 1: a row must be an object", with(drop)},
	})
}

func TestDroppedRowsDoNotDependOnTheColumnsRead(t *testing.T) {
	folder, options := t.TempDir(), with(dfio.Schema("a int, b int"), dfio.ParseMode(dfio.DropMalformed))
	for _, d := range []dfio.Dataset{
		dfio.JSON(put(t, folder, "a.json", `{"a":1,"b":"x"}{"a":2,"b":3}`), options...),
		dfio.CSV(put(t, folder, "a.csv", "a,b\n1,x\n2,3\n"), options...),
	} {
		env := newEnv(context.Background(), new(bytes.Buffer))
		table, err := source(d).Open(env)
		must(t, err)
		batches, err := scanAll(env, table, []int{0})
		must(t, err)
		data{fields: table.Schema()[:1], batches: batches}.want(t, "a:int", "2")
		if _, advice := env.Gathered(); len(advice) != 1 || !strings.HasPrefix(advice[0], "1 malformed") {
			t.Errorf("the profile says %q", advice)
		}
		must(t, env.Close())
	}
}

func TestLateJSONKeyAndValue(t *testing.T) {
	const row = `{"x":1,"pad":"so that there are several chunks"}`
	for _, content := range []string{
		strings.Repeat(row+"\n", 100_000) + `{"x":2.5,"z":true}`,
		"[" + strings.Repeat(row+",", 100_000) + `{"x":2.5,"z":true}]`,
	} {
		lines := read(t, dfio.JSON(put(t, t.TempDir(), "a.json", content))).lines()
		if len(lines) != 100_002 || lines[0] != "pad:string,x:double,z:boolean" || lines[100_001] != "NULL|2.5|true" {
			t.Errorf("got %d lines, from %q to %q", len(lines), lines[0], lines[len(lines)-1])
		}
	}
}

func manyKeys(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestMalformedJSON(t *testing.T) {
	permissive := dfio.ParseMode(dfio.Permissive)
	for _, c := range []struct {
		content, want string
		option        dfio.Option
	}{
		{"{\"a\":1}\r\n{\"é\":1,}\r\n", "line 2, column 8: expected a key in double quotes, not '}': JSON allows no comma", nil},
		{"{\"a\":1}\n{\"a\":\n{\"a\":2}\n", "line 2, column 6: the line ends within a value", nil},
		{"{\"a\":1}\n{\"a\":\"x", "line 2, column 8: the file ends within a value", nil},
		{"[{\"a\":1},\n{\"a\":2},\n{\"a\":3}", "line 3, column 8: the file ends within a value", nil},
		{"[\n {\"a\":1}\n {\"a\":2}\n]", "line 3, column 2: expected a comma or ]", permissive},
		{"{\"a\":1,\n\"b\":2}", "MultiLine(true)", dfio.MultiLine(false)},
		{`{"a":007}`, "column 6: a number is malformed", nil},
		{`{"a":"C:\dir\x"}`, "column 9: a backslash", nil},
		{`{"a":True}`, "column 6: expected a value, not 'T'", nil},
		{`[1,2]`, "column 2: a row must be an object", nil},
		{"{\"a\":1}\n{\"a\":\"caf\xe9\"}", "line 2: the text is not UTF-8", permissive},
		{"{\x00}\x00", "Encoding", permissive},
		{"{}\n{\"a\":{\"b\":300}}", "line 2, column 11: 300 cannot be read as tinyint for a.b", dfio.Schema("a struct<b:tinyint>")},
		{`{"a":` + strings.Repeat("[", 1<<20), "limit of 300 levels", permissive},
		{manyKeys(70_000, "{\"%d\":1}\n"), "limit of 65536 different keys", nil},
		{`{"a":[` + manyKeys(4200, `{"%d":true},`) + "{}]}", "limit of 16777216 nulls", nil},
	} {
		path := put(t, t.TempDir(), "a.json", c.content)
		wantError(t, tryRead(dfio.JSON(path, c.option)), "MALFORMED_RECORD_IN_PARSING", path, c.want)
	}
	path := put(t, t.TempDir(), "a.json", "[]")
	wantError(t, tryRead(dfio.JSON(path)), "UNABLE_TO_INFER_SCHEMA", path)
	wantError(t, tryRead(dfio.JSON(path, dfio.Schema("m map<int,int>"))), "INVALID_JSON_SCHEMA_MAP_TYPE")
	wantError(t, tryRead(dfio.JSON(path, dfio.Sep(","))), "INVALID_OPTIONS", "Sep", "reading JSON")
}

func TestSparseJSONMakesSmallBatches(t *testing.T) {
	for _, b := range read(t, dfio.JSON(put(t, t.TempDir(), "a.json", manyKeys(2500, "{\"%d\":1}\n")))).batches {
		if b.Size() > vector.MaxBatchBytes*9/8 {
			t.Fatalf("a batch has %d bytes", b.Size())
		}
	}
}

func TestDamagedCompressedText(t *testing.T) {
	for _, name := range []string{"a.json.gz", "a.json.zst"} {
		path := filepath.Join(t.TempDir(), name)
		must(t, longs(1, 2, 3).write(dfio.JSON(path, dfio.SingleFile())))
		content, err := os.ReadFile(path)
		must(t, err)
		must(t, os.WriteFile(path, content[:len(content)-5], 0o666))
		wantError(t, tryRead(dfio.JSON(path)), "FAILED_READ_FILE", path)
	}
	wantError(t, tryRead(dfio.CSV(put(t, t.TempDir(), "a.csv.bz2", "BZh"))), "FAILED_READ_FILE", "unpack")
}

// written returns the text of a single file.
func (d data) written(t *testing.T, dataset func(string, ...dfio.Option) dfio.Dataset, options ...dfio.Option) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "out")
	must(t, d.write(dataset(path, append(options, dfio.SingleFile())...)))
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func TestJSONText(t *testing.T) {
	const row = `{"s":"a\"b\\c","t":"2024-01-02T03:04:05.123456Z","d":"NaN","e":1E-7,"b":"AQ==","day":"2024-03-25"}` + "\n"
	d := read(t, dfio.JSON(put(t, t.TempDir(), "a.json", row+"{}"), dfio.Schema("s string, t timestamp, d double, e decimal(7,7), b binary, day date")))
	if got := d.written(t, dfio.JSON); got != row+"{}\n" {
		t.Errorf("got %s", got)
	}
	got := d.written(t, dfio.JSON, dfio.IgnoreNullFields(false), dfio.DateFormat("d.M.yy"), dfio.TimestampFormat("HH:mm"))
	if !strings.Contains(got, `"t":"03:04"`) || !strings.Contains(got, `"day":"25.3.24"}`+"\n"+`{"s":null,`) {
		t.Errorf("got %s", got)
	}
}

func TestJSONRoundTrip(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	property.Check(t, func(t *rapid.T) {
		d := drawData(t, func() types.Type { return drawType(t, 3) })
		codec := rapid.SampledFrom([]string{"none", "gzip", "zstd"}).Draw(t, "codec")
		must(t, d.write(dfio.JSON(path, dfio.Compression(codec), dfio.IgnoreNullFields(rapid.Bool().Draw(t, "ignore")), dfio.Mode(dfio.Overwrite))))
		got, err := readSource(source(dfio.JSON(path, dfio.Schema(types.Struct(d.fields...).String()))), rapid.IntRange(1, 200).Draw(t, "batch"))
		must(t, err)
		got.want(t, d.lines()...)
	})
}

// FuzzJSON checks that values fit the types that were inferred, and that no object of standard JSON is refused.
func FuzzJSON(f *testing.F) {
	for _, content := range everydayJSON {
		f.Add([]byte(content))
	}
	f.Add([]byte(`{"a":[1,{"b":-1e5}],"A":"\ud83d\ude00","a":[123456789012345678901]}`))
	folder := f.TempDir()
	permissive := func(path string, _ ...dfio.Option) dfio.Dataset {
		return dfio.JSON(path, dfio.ParseMode(dfio.Permissive), dfio.Schema("a array<map<string,int>>, at struct<x:int,tags:array<date>>, _corrupt_record string"))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		_ = checkSurvives(t, permissive, folder, content)
		isStandard := json.Valid(content) && utf8.Valid(content) && content[0] == '{' && len(content) < 300
		if err := checkSurvives(t, dfio.JSON, folder, content); err != nil &&
			(strings.Contains(err.Error(), "cannot be read as") || isStandard && !strings.Contains(err.Error(), "UNABLE_TO_INFER_SCHEMA")) {
			t.Fatal(err)
		}
	})
}
