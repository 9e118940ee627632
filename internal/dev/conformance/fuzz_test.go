package conformance_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/conformance"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

// fuzzDeadline ends a query that is merely large. The fuzzer itself reports one that goes on long after it.
const fuzzDeadline = 250 * time.Millisecond

var syntaxSeeds = []string{
	"WITH x(a) AS (SELECT i FROM t) SELECT /*+ BROADCAST(x) */ a, count(*) FILTER (WHERE id > 0) FROM x LEFT JOIN t ON a = id " +
		"GROUP BY CUBE (a) ORDER BY 2 DESC LIMIT 3",
	"SELECT sum(i) OVER w, ai[0], st.*, transform(ai, (x, k) -> x + k) FROM t WINDOW w AS (ORDER BY id RANGE 1 PRECEDING)",
	`SELECT CASE i WHEN 1 THEN INTERVAL '1-2' YEAR TO MONTH END, 1.5BD::array<int>, 'a\u0041' FROM t`,
	"SELECT * FROM VALUES (1, 2) v(a, b) PIVOT (max(a) FOR b IN (2)) LATERAL VIEW explode(array(1)) e AS c UNION TABLE t",
	"SELECT /*+ REPARTITION(2, i) */ * EXCEPT (s) FROM t TABLESAMPLE (50 PERCENT), LATERAL explode(ai) e(x) CLUSTER BY i",
}

// FuzzSQL checks that any text gives rows or an error of the user's making. It parses, analyzes, optimizes, explains
// and runs the text, under a deadline and a memory limit.
func FuzzSQL(f *testing.F) {
	for _, seed := range append(recordedQueries(f), syntaxSeeds...) {
		f.Add(seed)
	}
	s := frametest.Session(f, dataframe.WithLogger(slog.New(slog.DiscardHandler)),
		dataframe.WithConf(conf.MemoryLimit, "128MB"), dataframe.WithConf(conf.Threads, 1))
	for _, name := range tableNames {
		table, err := s.Read(dfio.Parquet(filepath.Join("testdata", "tables", name+".parquet"))).ToTable(f.Context())
		check(f, err)
		check(f, s.FromTable(table).CreateTempView(name))
	}
	f.Fuzz(func(t *testing.T, text string) {
		ctx, cancel := context.WithTimeout(t.Context(), fuzzDeadline)
		defer cancel()
		df := s.SQL(text)
		_, err := df.Explain(ctx, dataframe.Extended)
		if err == nil {
			_, err = df.Limit(100).Collect(ctx)
		}
		if e, ok := errors.AsType[*dataframe.Error](err); err != nil && (!ok || e.Class == "INTERNAL_ERROR") {
			t.Fatalf("%s\n%+v", text, err)
		}
	})
}

func recordedQueries(f *testing.F) []string {
	files, err := filepath.Glob(filepath.Join("testdata", "cases", "*.jsonl"))
	check(f, err)
	var queries []string
	for _, path := range files {
		text, err := os.ReadFile(path)
		check(f, err)
		cases, err := conformance.Read(strings.NewReader(string(text)))
		check(f, err)
		for _, c := range cases {
			queries = append(queries, c.SQL)
		}
	}
	return queries
}
