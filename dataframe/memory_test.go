package dataframe_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/udf"
)

func limitedSession(t *testing.T, limit string) *dataframe.Session {
	return newSession(t,
		dataframe.WithConf(conf.MemoryLimit, limit), dataframe.WithConf(conf.LocalDir, t.TempDir()),
		dataframe.WithConf(conf.Threads, 2))
}

// largestBatch returns the most bytes that a frame's first column has in a batch, and the number of all rows.
func largestBatch(t *testing.T, df *dataframe.DataFrame) (bytes, rows int64) {
	t.Helper()
	reader, err := df.Batches(t.Context())
	check(t, err)
	defer reader.Release()
	for reader.Next() {
		record := reader.RecordBatch()
		bytes = max(bytes, int64(record.Column(0).Data().SizeInBytes()))
		rows += record.NumRows()
	}
	check(t, reader.Err())
	return bytes, rows
}

func TestBatchesOfLargeValuesAreSmall(t *testing.T) {
	s := limitedSession(t, "8MB")
	check(t, s.Register(udf.Func1("long", func(int64) string { return strings.Repeat("x", 5000) })))
	const oneLarge = "(SELECT id, array_repeat(id, if(id = 0, 1000, 1)) a FROM range(3000))"
	for _, query := range []string{
		"SELECT repeat(string(id), 2000) FROM range(3000)",
		"SELECT repeat('x', if(id < 1500, 1, 5000)) FROM range(3000)",
		"SELECT repeat('x', 5000) FROM range(3000)",
		"SELECT long(id) FROM range(3000)",
		"SELECT a FROM range(3000) l JOIN " + oneLarge + " r ON l.id % 1 = r.id",
		"SELECT a, explode(sequence(1, if(id = 0, 3000, 1))) FROM " + oneLarge + " LIMIT 3000",
		"SELECT collect_list(id) OVER (PARTITION BY id % 2) FROM range(3000)",
		"SELECT collect_set(id) OVER (ORDER BY id) FROM range(3000)",
		"SELECT nth_value(a, 1) OVER (ORDER BY id) FROM " + oneLarge,
		"SELECT first(a) OVER (ORDER BY id) FROM " + oneLarge,
		"SELECT max_by(a, -id) OVER (ORDER BY id ROWS 2000 PRECEDING) FROM " + oneLarge,
	} {
		if bytes, rows := largestBatch(t, s.SQL(query)); bytes > 2<<20 || rows != 3000 {
			t.Errorf("%s: %d rows, and a batch of %d bytes", query, rows, bytes)
		}
	}
}

func TestSmallerStepsDoNotRepeatACall(t *testing.T) {
	s := limitedSession(t, "8MB")
	var calls atomic.Int64
	check(t, s.Register(udf.Func1("same", func(id int64) int64 {
		calls.Add(1)
		return id
	})))
	const size = "if(%s < 2000, 1, 100000)"
	for _, length := range []string{
		"length(repeat('x', " + fmt.Sprintf(size, "same(id)") + "))",
		"length(repeat('x', " + fmt.Sprintf(size, "id") + ")) + same(id) - id",
	} {
		calls.Store(0)
		expectRows(t, s.SQL("SELECT sum("+length+") FROM range(2100)"), "10002000")
		if calls.Load() != 2100 {
			t.Errorf("%s made %d calls for 2100 rows", length, calls.Load())
		}
	}
}

func TestOneValueOverTheLimitIsRefused(t *testing.T) {
	s := limitedSession(t, "8MB")
	for _, value := range []string{
		"repeat(string(id), 1000000000)", "space(int(id) + 1000000000)", "lpad(string(id), 1000000000)",
		"replace(repeat(string(id), 30000), '0', space(30000))", "repeat('x', 1000000000)",
		"regexp_replace(repeat(string(id), 30000), '[0]', space(30000))", "format_string('%1000000000d', id)",
		"array_join(array_repeat(string(id), 30000), space(30000))", "concat_ws(space(30000), array_repeat(string(id), 30000))",
	} {
		expectError(t, failure(t, s.Range(0, 2).SelectExpr("length("+value+")")),
			"UNABLE_TO_ACQUIRE_MEMORY", "result of a function")
	}
}

func TestLambdasThatCaptureLargeValues(t *testing.T) {
	// Short and long arrays alternate, and some rows are null or outside the branch.
	df := limitedSession(t, "8MB").SQL("SELECT id, if(id = 5, NULL, sequence(1, if(id % 3 = 0, 700, id))) a FROM range(1, 30)")
	var got []struct{ ID, Scaled, Later, Folded int64 }
	check(t, df.SelectExpr("id",
		"coalesce(if(id = 7, 0, aggregate(transform(a, x -> x * size(a) + id), 0L, (n, x) -> n + x)), 0) AS scaled",
		"coalesce(size(filter(a, x -> exists(a, y -> y = x + id))), 0) AS later",
		"coalesce(aggregate(a, 0L, (n, x) -> n + a[size(a) - x]), 0) AS folded",
	).CollectInto(t.Context(), &got))
	for _, row := range got {
		n := row.ID
		if n%3 == 0 {
			n = 700
		} else if n == 5 {
			n = 0
		}
		scaled := n*n*(n+1)/2 + n*row.ID
		if row.ID == 7 {
			scaled = 0
		}
		if row.Scaled != scaled || row.Later != max(n-row.ID, 0) || row.Folded != n*(n+1)/2 {
			t.Errorf("got %+v for an array of %d", row, n)
		}
	}
	if len(got) != 29 {
		t.Errorf("got %d rows", len(got))
	}
}

func TestLongRowsStream(t *testing.T) {
	s := limitedSession(t, "2MB")
	check(t, s.SQL("SELECT id, repeat(md5(string(id div 2)), 3000) s FROM range(100)").CreateTempView("t"))
	for query, want := range map[string]string{
		"SELECT collect_list(id), max(length(s)) FROM (TABLE t ORDER BY id DESC LIMIT 3 OFFSET 2)": "[97 96 95] 96000",
		"SELECT sum(id), sum(length(s)) FROM (TABLE t ORDER BY id DESC LIMIT 60)":                  "4170 5760000",
		"SELECT count(*), sum(length(s)) FROM (SELECT DISTINCT s FROM t)":                          "50 4800000",
		"SELECT count(*) FROM t a JOIN t b ON a.s = b.s":                                           "200",
		"SELECT count_if(s = before) FROM (SELECT s, lag(s) OVER (ORDER BY s) before FROM t)":      "50",
	} {
		expectRows(t, s.SQL(query), want)
	}
}

func TestResultsCountAsGoValues(t *testing.T) {
	s := limitedSession(t, "4MB")
	ids := s.Range(0, 100_000)
	var numbers []int64
	check(t, ids.CollectInto(t.Context(), &numbers))
	err := failure(t, ids)
	expectError(t, err, "UNABLE_TO_ACQUIRE_MEMORY", "Rows or Batches")
	if strings.Count(err.Error(), "UNABLE_TO_ACQUIRE_MEMORY") != 1 {
		t.Errorf("the class is repeated in: %v", err)
	}
	var maps []map[string]int64
	expectError(t, ids.SelectExpr("map('a', id)").CollectInto(t.Context(), &maps), "UNABLE_TO_ACQUIRE_MEMORY")
	_, err = ids.Tail(t.Context(), 90_000)
	expectError(t, err, "UNABLE_TO_ACQUIRE_MEMORY")
	_, err = ids.SelectExpr("repeat('x', 100)").ToTable(t.Context())
	expectError(t, err, "UNABLE_TO_ACQUIRE_MEMORY")
}

func TestLargeActionWithinAnotherDoesNotWaitForEver(t *testing.T) {
	s := limitedSession(t, "8MB")
	sorted := s.Range(0, 300_000).OrderBy(F.Hash("id"))
	inner := func(ctx context.Context) (int64, error) {
		return sorted.Offset(1).SelectExpr("max(id)").Offset(0).Count(ctx)
	}
	nested := udf.New("nested", func(ctx context.Context, id int64) (int64, error) {
		switch id {
		case 1:
			return inner(ctx)
		case 2:
			return inner(context.WithoutCancel(t.Context()))
		}
		return 0, nil
	})
	expectRows(t, sorted.Offset(0).Select(nested.Call("id").Alias("n")).Agg(F.Sum("n")), "2")
	for _, err := range sorted.Rows(t.Context()) {
		check(t, err)
		_, err = inner(t.Context())
		check(t, err)
		break
	}
}

func TestFrameTooLargeForMemoryOnlyCallsOnceARow(t *testing.T) {
	const rows = 400_000
	var calls atomic.Int64
	counted := udf.Func1("counted", func(id int64) int64 {
		calls.Add(1)
		return id
	})
	df := limitedSession(t, "1MB").Range(0, rows).Select(counted.Call("id").Alias("id")).Persist(dataframe.MemoryOnly)
	for action := range int64(2) {
		expectRows(t, df.Agg(F.Max("id")), "399999")
		if calls.Load() != (action+1)*rows {
			t.Errorf("%d calls after %d actions", calls.Load(), action+1)
		}
	}
}
