package storage_test

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/internal/dev/property"
	dfio "github.com/gleed/gleed/io"
)

func TestOverwritingTheTextThatIsRead(t *testing.T) {
	s, err := dataframe.NewSession()
	must(t, err)
	defer func() { must(t, s.Close()) }()
	for name, dataset := range map[string]func(string, ...dfio.Option) dfio.Dataset{"a.csv": dfio.CSV, "a.json.zst": dfio.JSON} {
		path := filepath.Join(t.TempDir(), name)
		must(t, longs(1<<40, 1<<40).write(dataset(path, dfio.SingleFile())))
		must(t, s.Read(dataset(path)).Distinct().Write(t.Context(), dataset(path, dfio.SingleFile(), dfio.Mode(dfio.Overwrite))))
		read(t, dataset(path)).want(t, "n:bigint", "1099511627776")
	}
}

func TestCompressedTextMakesItsLocalDir(t *testing.T) {
	path, local := filepath.Join(t.TempDir(), "a.csv.gz"), filepath.Join(t.TempDir(), "new")
	must(t, longs(1).write(dfio.CSV(path, dfio.SingleFile())))
	frametest.Want(t, frametest.Session(t, dataframe.WithConf(conf.LocalDir, local)).Read(dfio.CSV(path)), "1")
	frametest.WantTempFiles(t, local, 0)
}

func TestCompressedFilesShareTemporaryFiles(t *testing.T) {
	path, rows := filepath.Join(t.TempDir(), "out"), longs(1<<40, 2<<40, 3<<40)
	must(t, rows.write(dfio.CSV(path, dfio.Compression("gzip"), dfio.MaxRecordsPerFile(1))))
	env := newEnv(t.Context(), new(bytes.Buffer))
	defer func() { must(t, env.Close()) }()
	env.Threads, env.LocalDir = 1, t.TempDir()
	table, err := source(dfio.CSV(path)).Open(env)
	must(t, err)
	batches, err := scanAll(env, table, []int{0})
	must(t, err)
	data{fields: table.Schema(), batches: batches}.want(t, rows.lines()...)
	frametest.WantTempFiles(t, env.LocalDir, 1)
}

func TestJSONFromAReaderIntoPartitions(t *testing.T) {
	d, path := read(t, dfio.JSON("in.json", dfio.Reader(strings.NewReader(arrayJSON)))), filepath.Join(t.TempDir(), "out")
	must(t, d.write(dfio.JSON(path, dfio.PartitionBy("name"), dfio.Compression("gzip"))))
	read(t, dfio.JSON(path)).want(t, d.lines()...)
}

func drawJSON(t *rapid.T, depth int, isObject bool) string {
	items := make([]string, rapid.IntRange(0, 3).Draw(t, "items"))
	switch kind := rapid.IntRange(0, 3).Draw(t, "kind"); {
	case isObject || kind == 3 && depth > 0:
		for i := range items {
			items[i] = rapid.SampledFrom([]string{`"a":`, `"A":`, `"a1":`, `"":`, `"a longer key":`, `"a longer Key" : `}).Draw(t, "key") + drawJSON(t, depth-1, false)
		}
		return "{" + strings.Join(items, ",") + "}"
	case kind == 2 && depth > 0:
		for i := range items {
			items[i] = drawJSON(t, depth-1, false)
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	return rapid.SampledFrom([]string{"null", `""`, "1", "-0", "2.5e-3", "true", `"x\u00e9\\"`, "-99999999999999999999", "1e400", strings.Repeat("9", 38)}).Draw(t, "scalar")
}

func TestAnyJSONFitsItsInferredTypes(t *testing.T) {
	folder := t.TempDir()
	property.Check(t, func(t *rapid.T) {
		content := `{"z":1}`
		rows := rapid.IntRange(1, 4).Draw(t, "rows")
		for range rows {
			content += "\n" + drawJSON(t, 4, true)
		}
		if got := read(t, dfio.JSON(put(t, folder, "a.json", content))).lines(); len(got) != rows+2 {
			t.Fatalf("%s reads as %q", content, got)
		}
	})
}

func TestDamagedJSONIsRefusedAsTheStandardSays(t *testing.T) {
	folder := t.TempDir()
	property.Check(t, func(t *rapid.T) {
		content := []byte(drawJSON(t, 3, true))
		content[rapid.IntRange(1, len(content)-1).Draw(t, "at")] = rapid.SampledFrom([]byte("\"\\,:[]{0.e- \tu")).Draw(t, "byte")
		path := put(t, folder, "a.json", `{"z":`+string(content)+"}\n{}")
		for _, schema := range []string{"other int", "z struct<a:array<struct<a:string>>,a1:map<string,double>>"} {
			err := tryRead(dfio.JSON(path, dfio.Schema(schema)))
			if isValid := json.Valid(content); !isValid && errs.ClassOf(err) != "MALFORMED_RECORD_IN_PARSING" || isValid && err != nil && !strings.Contains(err.Error(), "cannot be read as") {
				t.Fatalf("%s gives %v", content, err)
			}
			read(t, dfio.JSON(path, dfio.Schema(schema+", _corrupt_record string"), dfio.ParseMode(dfio.Permissive))).lines()
		}
	})
}

func TestAnyCSVFitsItsInferredTypes(t *testing.T) {
	folder := t.TempDir()
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"1", "234", "0", ",", ".", "-", "(", ")", "１", "−", " ", "e", "03/04/", "2024", "24", "$", "NA", " 5:06", "NaN"}), 0, 4)
	property.Check(t, func(t *rapid.T) {
		content := "a;b"
		for i := range 2 * rapid.IntRange(1, 3).Draw(t, "rows") {
			content += "\n;"[i%2:i%2+1] + strings.Join(pieces.Draw(t, "cell"), "")
		}
		option := rapid.SampledFrom(with(nil, dfio.DecimalMark(","), dfio.DecimalMark("."), dfio.NullValue("NA"), dfio.DateFormat("d/M/yy"))).Draw(t, "option")
		read(t, dfio.CSV(put(t, folder, "a.csv", content), dfio.Sep(";"), option))
	})
}
