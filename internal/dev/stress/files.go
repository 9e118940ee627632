package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/dataframe"
	dfio "github.com/gleed/gleed/io"
)

// manyThreads is more than the memory limit has room for.
const manyThreads = 64

// fileFormat is a way to store a table.
type fileFormat struct {
	name    string
	dataset func(path string, options ...dfio.Option) dfio.Dataset
	codec   string
}

var (
	parquet, arrow = fileFormat{name: "parquet", dataset: dfio.Parquet}, fileFormat{name: "arrow", dataset: dfio.Arrow}
	csv, jsonLines = fileFormat{name: "csv", dataset: dfio.CSV}, fileFormat{name: "json", dataset: dfio.JSON}
	arrowLZ4       = fileFormat{"arrow-lz4", dfio.Arrow, "lz4"}
	csvZstd        = fileFormat{"csv-zstd", dfio.CSV, "zstd"}
)

// shape is a table of awkward proportions.
type shape struct {
	name    string
	rows    int64
	columns []string
}

var (
	wideNumbers = shape{"2000-columns", 20_000, numbered(2000, "id * 1000003 + #")}
	wideText    = shape{"2000-text-columns", 10_000, numbered(2000, "concat('value', id + #)")}
	rows10kB    = shape{"10kB", 40_000, []string{"id", "repeat(md5(string(id)), 320) s"}}
	rows1MB     = shape{"1MB", 400, []string{"id", "repeat(md5(string(id)), 32000) s"}}
	rows10MB    = shape{"10MB", 30, []string{"id", "repeat(md5(string(id)), 320000) s"}}
	rows100MB   = shape{"100MB", 3, []string{"id", "repeat(md5(string(id)), 3200000) s"}}
	narrow      = shape{"narrow", 10_000_000, []string{"id", "xxhash64(id) h", "concat('v', id) s"}}
)

// numbered returns columns of an expression in which # stands for the column's number.
func numbered(count int, expression string) []string {
	return lo.Times(count, func(i int) string { return strings.ReplaceAll(expression+" AS c#", "#", strconv.Itoa(i)) })
}

func fileCases() (cases []stressCase) {
	for _, f := range []fileFormat{parquet, arrow, csv, jsonLines} {
		for _, table := range []shape{wideNumbers, wideText, rows10kB, rows1MB, rows10MB, narrow} {
			cases = append(cases, table.cases(f)...)
		}
		cases = append(cases, stressCase{name: "scan-" + f.name + "-100MB", prepare: rows100MB.prepare(f), run: f.scan})
	}
	return slices.Concat(cases, wideNumbers.cases(arrowLZ4), rows10kB.cases(csvZstd), manyKeysCases(), fileDeadlineCases())
}

// cases scan files that were written with ample memory, and so have large pages and batches, and write and scan others.
func (table shape) cases(f fileFormat) []stressCase {
	name, rows := f.name+"-"+table.name, strconv.FormatInt(table.rows, 10)
	writeAndScan := func(ctx context.Context, s *dataframe.Session, dir string) (string, error) {
		if err := table.prepare(f)(ctx, s, dir); err != nil {
			return "", err
		}
		return f.scan(ctx, s, dir)
	}
	return []stressCase{
		{name: "scan-" + name, want: rows, threads: manyThreads, prepare: table.prepare(f), run: f.scan},
		{name: "write-" + name, want: rows, threads: manyThreads, run: writeAndScan},
	}
}

func (table shape) prepare(f fileFormat) func(context.Context, *dataframe.Session, string) error {
	return func(ctx context.Context, s *dataframe.Session, dir string) error {
		options := []dfio.Option{dfio.Mode(dfio.Overwrite)}
		if f.codec != "" {
			options = append(options, dfio.Compression(f.codec))
		}
		return s.Range(0, table.rows).SelectExpr(table.columns...).Write(ctx, f.dataset(filepath.Join(dir, "data"), options...))
	}
}

// scan streams every value to the caller, and answers with the number of rows.
func (f fileFormat) scan(ctx context.Context, s *dataframe.Session, dir string) (string, error) {
	batches, err := s.Read(f.dataset(filepath.Join(dir, "data"))).Batches(ctx)
	if err != nil {
		return "", err
	}
	defer batches.Release()
	var rows int64
	for batches.Next() {
		rows += batches.RecordBatch().NumRows()
	}
	return strconv.FormatInt(rows, 10), batches.Err()
}

func manyKeysCases() []stressCase {
	const keys = 30_000
	pairs := lo.Times(keys, func(i int) string { return fmt.Sprintf(`"k%d":%d`, i, i) })
	text := func(content string, copies int) func(context.Context, *dataframe.Session, string) error {
		return func(_ context.Context, _ *dataframe.Session, dir string) error {
			return os.WriteFile(filepath.Join(dir, "data"), []byte(strings.Repeat(content, copies)), 0o600)
		}
	}
	oneInEach, allInEach := "{"+strings.Join(pairs, "}\n{")+"}\n", "{"+strings.Join(pairs, ",")+"}\n"
	sumOfOne := func(ctx context.Context, s *dataframe.Session, dir string) (string, error) {
		return answerOf(ctx, s.Read(dfio.JSON(filepath.Join(dir, "data"))).SelectExpr("sum(k7)"))
	}
	return []stressCase{
		{name: "json-keys-sparse", refusal: "EXCEED_LIMIT_LENGTH", prepare: text(oneInEach, 1), run: jsonLines.scan},
		{name: "json-keys-sparse-one-read", want: "350", threads: manyThreads, prepare: text(oneInEach, 50), run: sumOfOne},
		{name: "json-keys-dense", want: "50", threads: manyThreads, prepare: text(allInEach, 50), run: jsonLines.scan},
	}
}

func fileDeadlineCases() (cases []stressCase) {
	for _, c := range []struct {
		fileFormat
		table shape
	}{{parquet, wideNumbers}, {arrowLZ4, wideNumbers}, {csv, narrow}, {csv, rows10MB}, {csvZstd, narrow}, {jsonLines, narrow}} {
		name, prepare := c.name+"-"+c.table.name, c.table.prepare(c.fileFormat)
		write := func(ctx context.Context, s *dataframe.Session, dir string) (string, error) {
			return "", prepare(ctx, s, dir)
		}
		cases = append(cases,
			stressCase{name: "deadline-scan-" + name, hasDeadline: true, prepare: prepare, run: c.scan},
			stressCase{name: "deadline-write-" + name, hasDeadline: true, run: write},
		)
	}
	return cases
}
