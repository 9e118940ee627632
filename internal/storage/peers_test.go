package storage_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

// In n, every seventh row is null.
const typesQuery = `SELECT id, n % 2 = 0 AS flag, tinyint(n % 256 - 128) AS tiny, smallint(-n) AS small, int(n * n) AS whole,
	IF(n IS NULL, NULL, xxhash64(n)) AS noise, float(n / 8) AS single, n / -4 AS x,
	element_at(array(double('NaN'), double('-0.0'), double('Infinity')), int(n % 3 + 1)) AS odd,
	CAST(n / 4 - 99 AS decimal(7,2)) AS narrow, CAST(-n * 1000003 AS decimal(18,3)) AS middle, CAST((n - 1500) * 99999999999999999999BD AS decimal(38,10)) AS wide,
	concat(IF(n % 2 = 0, 'é', ''), n) AS s, repeat('a', int(n % 3)) AS repeated, unhex(hex(n * 255)) AS bytes,
	date_add(date'0001-01-01', int(n * n % 3000000)) AS day, timestamp_micros((n - 1500) * 10000000000001) AS instant,
	CAST(timestamp_micros(n * 1001) AS timestamp_ntz) AS wall, make_dt_interval(0, 0, int(n)) AS span, make_ym_interval(0, int(n)) AS months,
	slice(array(n, NULL, id), 1, int(n % 4)) AS list, IF(id % 5 = 0, NULL, map('a', array(n), string(id), NULL)) AS entries,
	IF(id % 3 = 0, NULL, named_struct('n', n, 'inner', array(named_struct('t', string(n)), NULL))) AS record
	FROM (SELECT id, IF(id % 7 = 3, NULL, id) AS n FROM range(0, 3000, 1, 2))`

const partitionedQuery = `SELECT id, IF(id = 1, NULL, date_add(date'2024-02-28', int(id % 2))) AS day,
	element_at(array('a b', '..', 'a/b', '100%', 'a=b:c', NULL, 'é+日', 'A', 'q"?#*[]', 'a\tb', '007'), int(id + 1)) AS k FROM range(11)`

func wantSameRows(t *testing.T, got, want *dataframe.DataFrame) {
	t.Helper()
	lines := func(df *dataframe.DataFrame) []string {
		fields, err := df.Dtypes(t.Context())
		must(t, err)
		rows, err := df.OrderBy("id").SelectExpr("string(struct(*))").Collect(t.Context())
		must(t, err)
		return append([]string{fmt.Sprint(fields)}, lo.Map(rows, func(r dataframe.Row, _ int) string { return fmt.Sprint(r.Values()) })...)
	}
	if extra, missing := lo.Difference(lines(got), lines(want)); len(extra)+len(missing) > 0 || len(lines(got)) != len(lines(want)) {
		t.Errorf("got  %.1000s\nwant %.1000s", strings.Join(extra, "\n"), strings.Join(missing, "\n"))
	}
}

func TestPeers(t *testing.T) {
	python := os.Getenv("GLEED_PYTHON")
	if python == "" || testing.Short() {
		t.Skip("this needs GLEED_PYTHON to name a Python with pyspark, pyarrow and duckdb, and no -short")
	}
	s, root := frametest.Session(t), t.TempDir()
	put(t, root, "types.sql", typesQuery)
	put(t, root, "partitioned.sql", partitionedQuery)
	for _, codec := range []string{"snappy", "zstd", "gzip", "lz4_raw", "brotli", "none"} {
		must(t, s.SQL(typesQuery).Write(t.Context(), dfio.Parquet(filepath.Join(root, "gleed", "types", codec), dfio.Compression(codec))))
	}
	must(t, s.SQL(partitionedQuery).Write(t.Context(), dfio.Parquet(filepath.Join(root, "gleed", "partitioned"), dfio.PartitionBy("day", "k"))))
	var outside []string
	t.Run("find other writers' files", func(t *testing.T) { outside = outsideFiles(t, "parquet") })
	if out, err := exec.CommandContext(t.Context(), python, append([]string{"testdata/format_peers.py", root}, outside...)...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for name, query := range map[string]string{
		"spark/int96": typesQuery, "spark/micros": typesQuery, "spark/legacy": typesQuery, "spark/partitioned": partitionedQuery, "pyarrow": partitionedQuery,
	} {
		t.Run(name, func(t *testing.T) { wantSameRows(t, s.Read(dfio.Parquet(filepath.Join(root, name))), s.SQL(query)) })
	}
	for _, path := range outside {
		t.Run(filepath.Base(path), func(t *testing.T) {
			got, want := read(t, dfio.Parquet(path)), read(t, dfio.Parquet(filepath.Join(root, "plain", filepath.Base(path))))
			want.fields = got.fields // Unlike Spark, pyarrow gives INT96 no time zone.
			got.want(t, want.lines()...)
		})
	}
}
