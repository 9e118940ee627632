// Package buckettest has the tests that every kind of bucket must pass.
package buckettest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"testing"

	"gocloud.dev/blob"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
	"github.com/gleed/gleed/udf"
)

// Bucket is an empty bucket, both as Gleed reaches it and directly.
type Bucket struct {
	Root, Query string
	Client      *blob.Bucket
}

// URL returns the path of a key.
func (b Bucket) URL(key string) string { return b.Root + "/" + key + b.Query }

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%+v", err)
	}
}

// Put makes an object.
func (b Bucket) Put(t testing.TB, key, content string) {
	t.Helper()
	Check(t, b.Client.WriteAll(t.Context(), key, []byte(content), nil))
}

// Keys returns those with a prefix.
func (b Bucket) Keys(t testing.TB, prefix string) (keys []string) {
	t.Helper()
	for pages := b.Client.List(&blob.ListOptions{Prefix: prefix}); ; {
		o, err := pages.Next(t.Context())
		if errors.Is(err, io.EOF) {
			return keys
		}
		Check(t, err)
		keys = append(keys, o.Key)
	}
}

// Rows returns the rows, sorted, as text.
func Rows(t testing.TB, df *dataframe.DataFrame) string {
	t.Helper()
	rows, err := df.Collect(t.Context())
	Check(t, err)
	var lines []string
	for _, row := range rows {
		lines = append(lines, fmt.Sprint(row.Values()))
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}

func want(t *testing.T, df *dataframe.DataFrame, rows string) {
	t.Helper()
	if got := Rows(t, df); got != rows {
		t.Errorf("got %s, want %s", got, rows)
	}
}

// Run runs the tests.
func (b Bucket) Run(t *testing.T) {
	for name, test := range map[string]func(*testing.T, *dataframe.Session){
		"formats": b.formats, "listing": b.listing, "pages": b.pages, "modes": b.modes, "single file": b.singleFile,
		"refusals": b.refusals, "changes": b.changes, "appends": b.appends,
	} {
		t.Run(name, func(t *testing.T) { test(t, frametest.Session(t, dataframe.WithConf(conf.Threads, 2))) })
	}
}

func (b Bucket) formats(t *testing.T, s *dataframe.Session) {
	df := s.Range(0, 150_000, 1, 2).SelectExpr("id", "concat('n', id * id) AS s")
	summary := []string{"count(*)", "sum(id)", "sum(hash(s))"}
	expected := Rows(t, df.SelectExpr(summary...))
	for key, describe := range map[string]func(string, ...dfio.Option) dfio.Dataset{
		"f.parquet": dfio.Parquet, "f.csv": dfio.CSV, "f.csv.gz": dfio.CSV, "f.json": dfio.JSON, "f.arrow": dfio.Arrow, "f.arrows": dfio.Arrow,
		"f.avro": dfio.Avro,
	} {
		Check(t, df.Write(t.Context(), describe(b.URL(key), dfio.SingleFile())))
		want(t, s.Read(describe(b.URL(key))).SelectExpr(summary...), expected)
	}
}

func (b Bucket) listing(t *testing.T, s *dataframe.Session) {
	for key, content := range map[string]string{
		"l/y=1/a b+é.csv": "n\n1\n", "l/y=2/b.csv": "n\n2\n", "l/y=2/c.csv": "n\n3\n", "l/y=2/empty.csv": "", "l/y=2_$folder$": "",
		"l/_SUCCESS": "", "l/.hidden/d.csv": "n\n4\n", "l2/e.csv": "n\n5\n",
	} {
		b.Put(t, key, content)
	}
	for key, rows := range map[string]string{
		"l": "[1 1][2 2][3 2]", "l/": "[1 1][2 2][3 2]", "l/y=2": "[2][3]", "l/*/[ab]*.csv": "[1][2]", "l/y=?": "[1][2][3]",
		"l*/e.csv": "[5]", "l/y=1/a b+é.csv": "[1]",
	} {
		want(t, s.Read(dfio.CSV(b.URL(key))), rows)
	}
	want(t, s.Read(dfio.CSV(b.URL("l/y=1"), dfio.BasePath(b.URL("l")))), "[1 1]")
	want(t, s.Read(dfio.CSV(b.URL("l2"))).SelectExpr("input_file_name()"), "["+b.Root+"/l2/e.csv]")
	for _, key := range []string{"l/y", "l/*/d.csv", "none"} {
		if err := frametest.WantError(t, s.Read(dfio.CSV(b.URL(key))), "PATH_NOT_FOUND", b.Root+"/"+key); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%v is not fs.ErrNotExist", err)
		}
	}
}

// pages has more objects than a page of a listing holds.
func (b Bucket) pages(t *testing.T, s *dataframe.Session) {
	for i := range 1001 {
		b.Put(t, fmt.Sprintf("many/_%d", i), "")
	}
	b.Put(t, "many/z.csv", "n\n1\n")
	want(t, s.Read(dfio.CSV(b.URL("many"))), "[1]")
	want(t, s.Read(dfio.CSV(b.URL("many/*"))), "[1]")
}

func (b Bucket) modes(t *testing.T, s *dataframe.Session) {
	stored := func() *dataframe.DataFrame { return s.Read(dfio.Parquet(b.URL("m"))) }
	write := func(df *dataframe.DataFrame, mode dfio.SaveMode) error {
		return df.Write(t.Context(), dfio.Parquet(b.URL("m/"), dfio.Mode(mode), dfio.PartitionBy("k")))
	}
	rows := func(values ...[]any) *dataframe.DataFrame { return s.FromRows("n int, k string", values) }
	b.Put(t, "m2", "a neighbour")
	Check(t, write(rows([]any{1, "a"}, []any{2, "../b c"}, []any{3, nil}), dfio.ErrorIfExists))
	_ = frametest.Failure(t, write(rows([]any{9, "a"}), dfio.ErrorIfExists), "PATH_ALREADY_EXISTS")
	Check(t, write(rows([]any{9, "a"}), dfio.Ignore))
	Check(t, write(rows([]any{4, "a"}), dfio.Append))
	want(t, stored(), "[1 a][2 ../b c][3 <nil>][4 a]")
	Check(t, write(rows([]any{5, "a"}, []any{6, "c"}), dfio.OverwritePartitions))
	want(t, stored(), "[2 ../b c][3 <nil>][5 a][6 c]")
	Check(t, write(stored().Filter("n > 4"), dfio.Overwrite))
	want(t, stored(), "[5 a][6 c]")
	if keys := b.Keys(t, "m/"); len(keys) != 3 || keys[0] != "m/_SUCCESS" || len(b.Keys(t, "m2")) != 1 {
		t.Errorf("the objects are %q", keys)
	}
	emptying := dfio.Parquet(b.URL("m/"), dfio.Mode(dfio.Overwrite), dfio.PartitionBy("k"), dfio.ReplaceWhere("k < 'b'"))
	Check(t, rows().Write(t.Context(), emptying))
	want(t, stored(), "[6 c]")
}

func (b Bucket) singleFile(t *testing.T, s *dataframe.Session) {
	write := func(df *dataframe.DataFrame, mode dfio.SaveMode) error {
		return df.Write(t.Context(), dfio.CSV(b.URL("one.csv"), dfio.Mode(mode), dfio.SingleFile()))
	}
	Check(t, write(s.Range(0, 2), dfio.Ignore))
	Check(t, write(s.Range(5, 6), dfio.Ignore))
	_ = frametest.Failure(t, write(s.Range(5, 6), dfio.ErrorIfExists), "PATH_ALREADY_EXISTS")
	_ = frametest.Failure(t, write(s.Range(0, 300_000).SelectExpr("1 / (id - 299999) AS id"), dfio.Overwrite), "DIVIDE_BY_ZERO")
	Check(t, write(s.Read(dfio.CSV(b.URL("one.csv"))).SelectExpr("id + 1 AS id"), dfio.Overwrite))
	want(t, s.Read(dfio.CSV(b.URL("one.csv"))), "[1][2]")
}

func (b Bucket) refusals(t *testing.T, s *dataframe.Session) {
	b.Put(t, "site/index.html", "hello")
	_ = frametest.Failure(t, s.Range(0, 1).Write(t.Context(), dfio.CSV(b.URL("site"), dfio.Mode(dfio.Overwrite))), "index.html")
	failing := s.Range(0, 300_000, 1, 3).SelectExpr("1 / (id - 299999) AS id")
	_ = frametest.Failure(t, failing.Write(t.Context(), dfio.Parquet(b.URL("site/new"))), "DIVIDE_BY_ZERO")
	if keys := b.Keys(t, "site"); len(keys) != 1 {
		t.Errorf("the objects are %q", keys)
	}
}

// changes replaces an object, with one of the same size, once some of it has been read.
func (b Bucket) changes(t *testing.T, s *dataframe.Session) {
	Check(t, s.Conf().Set(conf.Threads, 1))
	b.Put(t, "c.csv", "n\n"+strings.Repeat("1\n", 12<<20))
	replace := sync.OnceFunc(func() { b.Put(t, "c.csv", "n\n"+strings.Repeat("2\n", 12<<20)) })
	replacing := udf.Func1("replacing", func(n int64) bool {
		replace()
		return n > 2
	})
	_ = frametest.WantError(t, s.Read(dfio.CSV(b.URL("c.csv"), dfio.Schema("n long"))).Filter(replacing.Call("n")), "c.csv", "changed while")
}

func (b Bucket) appends(t *testing.T, s *dataframe.Session) {
	var writers sync.WaitGroup
	for i := range int64(4) {
		writers.Go(func() {
			if err := s.Range(i, i+1).Write(t.Context(), dfio.Arrow(b.URL("log"), dfio.Mode(dfio.Append))); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	want(t, s.Read(dfio.Arrow(b.URL("log"))), "[0][1][2][3]")
}
