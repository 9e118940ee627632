package dataframe_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

func fileOf(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	lo.Must0(os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestTextHasARowForEachLine(t *testing.T) {
	s := frametest.Session(t, dataframe.WithConf("spark.sql.files.maxPartitionBytes", "4k"))
	frametest.Want(t, s.Read(dfio.Text(fileOf(t, "a.txt", "\ufeffa,b\r\n\n \"c\"\rd"))), `a,b; ;  "c"; d`)
	frametest.Want(t,
		s.Read(dfio.Text(fileOf(t, "a.txt", "caf\xe9\n"), dfio.Encoding("windows-1252"), dfio.Schema("line string"))).
			Select("line"), "café")
	frametest.WantTypes(t, s.Read(dfio.Text(fileOf(t, "empty.txt", ""))), "value string")
	_ = frametest.WantError(t, s.Read(dfio.Text(fileOf(t, "a.txt", "a\ncaf\xe9\n"))), "line 2", "not UTF-8")

	// Lines and their ends fall on every kind of border between chunks.
	random := rand.New(rand.NewPCG(1, 2))
	for _, longest := range []int{3, 300, 100_000} {
		var lines []string
		var text strings.Builder
		for text.Len() < 400_000 {
			lines = append(lines, strings.Repeat("é", 1+random.IntN(longest)))
			text.WriteString(lines[len(lines)-1] + []string{"\n", "\r\n", "\r"}[random.IntN(3)])
		}
		got, err := dataframe.Collect[string](t.Context(), s.Read(dfio.Text(fileOf(t, "a.txt", text.String()))))
		if err != nil || !slices.Equal(got, lines) {
			t.Errorf("got %d lines of %d: %v", len(got), len(lines), err)
		}
	}
}

func TestTextIsWritten(t *testing.T) {
	s := frametest.Session(t)
	folder := filepath.Join(t.TempDir(), "out")
	df := s.FromRows("line string, k int", [][]any{{"a", 1}, {nil, 1}, {"b", 2}})
	lo.Must0(df.Write(t.Context(), dfio.Text(folder, dfio.PartitionBy("k"), dfio.Compression("gzip"))))
	frametest.Want(t, s.Read(dfio.Text(folder)), "a 1;  1; b 2")
	_ = frametest.Failure(t, df.Write(t.Context(), dfio.Text(folder+"2")), "one string column")
}

// failingWriter takes so many writes.
type failingWriter int

func (w *failingWriter) Write(data []byte) (int, error) {
	if *w == 0 {
		return 0, io.ErrClosedPipe
	}
	*w--
	return len(data), nil
}

func TestWriterGetsOneFile(t *testing.T) {
	s := frametest.Session(t)
	df := s.Range(0, 200_000, 1, 4)
	for name, format := range map[string]func(string, ...dfio.Option) dfio.Dataset{
		"a.csv": dfio.CSV, "a.json.zst": dfio.JSON, "a.parquet": dfio.Parquet, "a.arrows": dfio.Arrow, "a.avro": dfio.Avro,
	} {
		var out bytes.Buffer
		lo.Must0(df.Write(t.Context(), format(name, dfio.Writer(&out))))
		frametest.Want(t, s.Read(format(name, dfio.Reader(&out))).SelectExpr("count(*)", "sum(id)"), "200000 19999900000")
		if _, err := os.Stat(name); err == nil {
			t.Errorf("the file %s was made", name)
		}
	}
	var packed bytes.Buffer
	lo.Must0(s.Range(0, 2).Write(t.Context(), dfio.CSV("a.csv.gz", dfio.Writer(&packed))))
	if text := lo.Must(io.ReadAll(lo.Must(gzip.NewReader(&packed)))); string(text) != "id\n0\n1\n" {
		t.Errorf("got %q", text)
	}

	err := s.Range(0, 1<<40).Write(t.Context(), dfio.CSV("a.csv", dfio.Writer(new(failingWriter(2)))))
	if !errors.Is(frametest.Failure(t, err, "cannot write a.csv"), io.ErrClosedPipe) {
		t.Errorf("%v lost its cause", err)
	}
	_ = frametest.Failure(t, df.Write(t.Context(), dfio.CSV("", dfio.Writer(nil))), "a nil writer")
	_ = frametest.Failure(t, df.Write(t.Context(), dfio.CSV("", dfio.Writer((*bytes.Buffer)(nil)))), "the writer panicked")
	_ = frametest.WantError(t, s.Read(dfio.CSV("a.csv", dfio.Writer(&packed))), "Writer does not apply to reading CSV")
}

func TestMarksForMissingValues(t *testing.T) {
	var logged bytes.Buffer
	s := frametest.Session(t, dataframe.WithLogger(slog.New(slog.NewTextHandler(&logged, nil))))
	wantWarning := func(df *dataframe.DataFrame, rows, warning string) {
		t.Helper()
		logged.Reset()
		frametest.Want(t, df, rows)
		if !strings.Contains(logged.String(), warning) || warning == "" && logged.Len() > 0 {
			t.Errorf("want %q in the log %q", warning, &logged)
		}
	}
	path := fileOf(t, "a.csv", "k,n\na,n/a\nb,#DIV/0!\nc,1.5\n")
	wantWarning(s.Read(dfio.CSV(path)), "a n/a; b #DIV/0!; c 1.5", `holds numbers but also \"n/a\"`)
	wantWarning(s.Read(dfio.CSV(path, dfio.NullValues("n/a", "#DIV/0!"))), "a <nil>; b <nil>; c 1.5", "")
	wantWarning(s.Read(dfio.CSV(path, dfio.NullValue("n/a"), dfio.NullValues("#DIV/0!"))), "a <nil>; b <nil>; c 1.5", "")
	wantWarning(s.Read(dfio.CSV(path, dfio.NullValue("n/a"), dfio.NullValue("#DIV/0!"))), "a n/a; b <nil>; c 1.5",
		"ignored=[n/a]")
	wantWarning(s.Read(dfio.JSON(fileOf(t, "a.json", `[{"n": 1}, {"n": "n/a"}]`))), "1; n/a", "holds numbers but also text")

	var out bytes.Buffer
	nulls := dfio.NullValues("NA", "-")
	lo.Must0(frametest.Column(s, "x string", nil, "-", "NA").Write(t.Context(), dfio.CSV("", dfio.Writer(&out), nulls)))
	frametest.Want(t, s.Read(dfio.CSV("a.csv", dfio.Reader(&out), nulls)), "<nil>; -; NA")
}

func TestReplaceWhereInAFolder(t *testing.T) {
	s := frametest.Session(t)
	folder := filepath.Join(t.TempDir(), "sales")
	rows := func(values ...[]any) *dataframe.DataFrame { return s.FromRows("n int, day date, shop string", values) }
	replace := func(df *dataframe.DataFrame, condition string, more ...dfio.Option) error {
		options := []dfio.Option{dfio.Mode(dfio.Overwrite), dfio.PartitionBy("day", "shop"), dfio.ReplaceWhere(condition)}
		return df.Write(t.Context(), dfio.Parquet(folder, append(options, more...)...))
	}
	wantStored := func(want string) {
		t.Helper()
		frametest.Want(t, s.Read(dfio.Parquet(folder)).Select("n").Sort("n"), want)
	}
	const first, second = "2024-01-01", "2024-01-02"
	lo.Must0(replace(rows([]any{1, first, "a"}, []any{2, first, "b/c"}, []any{3, second, "a"}, []any{4, nil, nil}), "true"))
	for range 2 {
		lo.Must0(replace(rows([]any{5, first, "a"}), "day = '2024-01-01'"))
		wantStored("3; 4; 5")
	}

	one := rows([]any{6, first, "a"}, []any{7, second, "a"})
	for phrase, err := range map[string]error{
		"does not meet ReplaceWhere":         replace(one, "day < '2024-01-02'"),
		"it has day = NULL":                  replace(rows([]any{6, nil, "a"}), "day > '2024-01-01'"),
		"not `n`":                            replace(one, "n > 0"),
		"no column":                          replace(one, "dya IS NULL"),
		"PARSE_SYNTAX_ERROR":                 replace(one, "day ="),
		"subquer":                            replace(one, "day IN (SELECT current_date())"),
		"needs Mode(Overwrite)":              replace(one, "true", dfio.Mode(dfio.Append)),
		"needs PartitionBy":                  replace(one, "true", dfio.PartitionBy()),
		"is partitioned by":                  replace(one, "true", dfio.PartitionBy("day")),
		"is for Delta, Iceberg and Database": one.Write(t.Context(), dfio.Parquet(folder, dfio.Mode(dfio.Upsert))),
	} {
		_ = frametest.Failure(t, err, phrase)
	}
	wantStored("3; 4; 5")

	notes := filepath.Join(folder, "day="+first, "shop=a", "notes.doc")
	lo.Must0(os.WriteFile(notes, nil, 0o600))
	_ = frametest.Failure(t, replace(rows(), "dayofmonth(day) = 1"), "notes.doc")
	lo.Must0(os.Remove(notes))
	lo.Must0(replace(rows(), "dayofmonth(day) = 1 OR shop IS NULL"))
	wantStored("3")
}
