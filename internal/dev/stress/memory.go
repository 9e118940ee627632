package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/pandasudf"
	"github.com/gleed/gleed/udf"
)

func memoryCases() []stressCase {
	return slices.Concat(
		largeValueCases(), longRowCases("10kB", 10_000, 40_000), longRowCases("1MB", 1_000_000, 400),
		windowCases(), resultCases(), concurrentCases(),
	)
}

func largeValueCases() []stressCase {
	long := func(id int64) string { return strings.Repeat(string(rune('a'+id%26)), 100_000) }
	longLater := udf.Func1("f", func(id int64) string { return strings.Repeat("x", 100_000*int(id/10_000)) })
	longBatch := pandasudf.Scalar("f", "string", func(ids []int64) []string {
		return lo.Map(ids, func(id int64, _ int) string { return long(id) })
	})
	manyRows := udf.Table("f", func(int64) []int64 { return make([]int64, 10_000) })
	const lengths = "SELECT sum(length(f(id))) FROM range(20000)"
	return []stressCase{
		{name: "lambda-captures", want: "200000", run: query(
			"SELECT sum(size(transform(a, x -> x / size(a)))) FROM (SELECT sequence(id, id + 1999) a FROM range(100))")},
		{name: "lambda-captures-long", want: "2000000", run: query(
			"SELECT sum(size(filter(a, x -> x >= a[0]))) FROM (SELECT sequence(id, id + 199999) a FROM range(10))")},
		{name: "lambda-nested", want: "199900", run: query("SELECT sum(size(filter(a, x -> exists(a, y -> y > x)))) " +
			"FROM (SELECT sequence(id, id + 1999) a FROM range(100))")},
		{name: "builtin-100kB", want: "2000000000", run: query(
			"SELECT sum(length(upper(repeat(char(97 + id % 26), 100000)))) FROM range(20000)")},
		{name: "builtin-100kB-later", want: "1000000000", run: query(
			"SELECT sum(length(repeat('x', int(id div 10000) * 100000))) FROM range(20000)")},
		{name: "builtin-100kB-filter", want: "20000", run: query(
			"SELECT count(*) FROM range(20000) WHERE repeat(string(id % 10), 100000) > ''")},
		{name: "builtin-1GB", run: query("SELECT length(repeat(string(id), 1000000000)) FROM range(2)")},
		{name: "row-function-100kB", want: "2000000000", run: query(lengths, udf.Func1("f", long))},
		{name: "row-function-100kB-later", want: "1000000000", run: query(lengths, longLater)},
		{name: "batch-function-100kB", want: "2000000000", run: query(lengths, longBatch)},
		{name: "table-function", want: "100000000",
			run: query("SELECT count(*) FROM (SELECT f(id) FROM range(10000))", manyRows)},
		{name: "grouped-function", want: "100000000", run: manyRowsForEachGroup},
		{name: "explode", want: "20480000", run: query(
			"SELECT count(*) FROM (SELECT explode(sequence(id, id + 4999)) FROM range(4096))")},
		{name: "explode-beside-1MB", want: "2000000000", run: query("SELECT sum(length(s)) FROM " +
			"(SELECT s, explode(sequence(1, n)) " +
			"FROM (SELECT repeat('x', if(id = 7, 1000000, 0)) s, 2000 + id % 1 n FROM range(4096)))")},
		{name: "constant-1MB", want: "2000000000", run: query(
			"SELECT sum(length(s)) FROM (SELECT lag(s, 0) OVER (ORDER BY id) s " +
				"FROM (SELECT id, repeat('x', 1000000) s FROM range(2000)))")},
		{name: "join-one-large-row", want: "1000000000", run: query("SELECT sum(size(a)) FROM range(10000) l JOIN " +
			"(SELECT id, array_repeat(id, if(id = 0, 100000, 1)) a FROM range(50000)) r ON l.id % 1 = r.id")},
		{name: "pivot", want: "2000", run: widePivot},
	}
}

func manyRowsForEachGroup(ctx context.Context, s *dataframe.Session, _ string) (string, error) {
	type row struct{ ID int64 }
	grown := s.Range(0, 10_000).GroupBy("id").ApplyInBatches(func([]row) []row { return make([]row, 10_000) }, "id long")
	return answerOf(ctx, grown.SelectExpr("count(id)"))
}

func widePivot(ctx context.Context, s *dataframe.Session, _ string) (string, error) {
	wide := s.Range(0, 40_000).SelectExpr("id div 20 AS k", "id % 5000 AS p", "id").GroupBy("k").Pivot("p").Sum("id")
	return countRecords(ctx, wide)
}

// countRecords computes all of a frame's columns, which Count would prune.
func countRecords(ctx context.Context, df *dataframe.DataFrame) (string, error) {
	reader, err := df.Batches(ctx)
	if err != nil {
		return "", err
	}
	defer reader.Release()
	var rows int64
	for reader.Next() {
		rows += reader.RecordBatch().NumRows()
	}
	return fmt.Sprint(rows), reader.Err()
}

// longRowCases runs the blocking operators over a table t(id, s), in which s has the given bytes and each value twice.
func longRowCases(label string, bytes, rows int) []stressCase {
	table := fmt.Sprintf("WITH t AS (SELECT id, repeat(md5(string(id div 2)), %d) s FROM range(%d)) ", bytes/32, rows)
	stream := func(sql string) action {
		return func(ctx context.Context, s *dataframe.Session, _ string) (string, error) {
			return countRecords(ctx, s.SQL(table+sql))
		}
	}
	cached := func(ctx context.Context, s *dataframe.Session, _ string) (string, error) {
		df := s.SQL(table + "SELECT * FROM t").Cache()
		if _, err := df.Count(ctx); err != nil {
			return "", err
		}
		return countRecords(ctx, df)
	}
	all, half := fmt.Sprint(rows), fmt.Sprint(rows/2)
	return []stressCase{
		{name: "sort-" + label, want: all, run: stream("SELECT * FROM t ORDER BY s")},
		{name: "top-" + label, want: "10", run: stream("SELECT * FROM t ORDER BY id DESC LIMIT 10")},
		{name: "top-half-" + label, want: half, run: stream("SELECT * FROM t ORDER BY s LIMIT " + half)},
		{name: "distinct-" + label, want: half, run: stream("SELECT DISTINCT s FROM t")},
		{name: "max-" + label, want: half, run: stream("SELECT max(s) FROM t GROUP BY id div 2")},
		{name: "join-" + label, want: all, run: stream("SELECT * FROM t a JOIN t b ON a.id = b.id")},
		{name: "join-on-" + label, want: fmt.Sprint(2 * rows), run: stream("SELECT a.id, b.id FROM t a JOIN t b ON a.s = b.s")},
		{name: "window-" + label, want: all, run: stream("SELECT s, lag(s) OVER (PARTITION BY id % 3 ORDER BY id) FROM t")},
		{name: "cache-" + label, want: all, run: cached},
	}
}

func windowCases() []stressCase {
	over := func(summary, window string, rows int) action {
		return query(fmt.Sprintf("SELECT %s FROM (SELECT %s AS w FROM range(%d))", summary, window, rows))
	}
	const sizes = "sum(size(w))"
	return []stressCase{
		{name: "window-lists", want: "200000000", run: over(sizes, "collect_list(id) OVER (PARTITION BY id % 2)", 20_000)},
		{name: "window-running-lists", want: "200010000", run: over(sizes, "collect_list(id) OVER (ORDER BY id)", 20_000)},
		{name: "window-wide-frame", want: "71999994000000",
			run: over("sum(w)", "max(id) OVER (ORDER BY id ROWS 3000000 PRECEDING)", 12_000_000)},
		{name: "window-ties", want: "99999990000000 199999990000000",
			run: over("min(w), max(w)", "sum(id) OVER (ORDER BY id % 2)", 20_000_000)},
		{name: "window-ranks", want: "10000001", run: over("max(w)", "rank() OVER (ORDER BY id % 2)", 20_000_000)},
		{name: "window-far-lag", want: "10999999", run: over("max(w)", "lag(id, 1000000) OVER (ORDER BY id)", 12_000_000)},
		{name: "window-repeated-value", want: "2000000000", run: over("sum(length(w))",
			"nth_value(repeat('x', if(id = 0, 100000, 1)), 1) OVER (ORDER BY id)", 20_000)},
		{name: "window-running-text", want: "2000000000", run: over("sum(length(w))",
			"max(repeat('x', if(id = 0, 100000, 1))) OVER (ORDER BY id)", 20_000)},
		{name: "window-whole", run: over("max(w)", "sum(id) OVER (ORDER BY id RANGE 5 PRECEDING)", 12_000_000)},
		{name: "median", want: "1.4999995e+06", run: query("SELECT median(id) FROM range(3000000)")},
		{name: "median-too-large", run: query("SELECT median(id) FROM range(20000000)")},
	}
}

func resultCases() []stressCase {
	collect := func(rows int64) action {
		return func(ctx context.Context, s *dataframe.Session, _ string) (string, error) {
			all, err := s.Range(0, rows).Collect(ctx)
			return fmt.Sprint(len(all)), err
		}
	}
	collectMaps := func(rows int64) action {
		return func(ctx context.Context, s *dataframe.Session, _ string) (string, error) {
			var all []map[string]int64
			err := s.Range(0, rows).SelectExpr("map('a', id)").CollectInto(ctx, &all)
			return fmt.Sprint(len(all)), err
		}
	}
	return []stressCase{
		{name: "collect", run: collect(10_000_000)},
		{name: "collect-that-fits", want: "1500000", run: collect(1_500_000)},
		{name: "collect-maps", run: collectMaps(5_000_000)},
		{name: "collect-maps-that-fit", want: "450000", run: collectMaps(450_000)},
	}
}

func concurrentCases() []stressCase {
	sort := func(rows int64) action {
		return func(ctx context.Context, s *dataframe.Session, _ string) (string, error) {
			return countRecords(ctx, s.Range(0, rows).SelectExpr("id", "hash(id) AS h", "string(id) AS s").OrderBy("h"))
		}
	}
	group := func(rows int) action {
		return query(fmt.Sprintf("SELECT sum(n) FROM (SELECT count(*) n FROM range(%d) GROUP BY string(id))", rows))
	}
	return []stressCase{
		{name: "32-sorts", want: "2000000", run: atOnce(32, sort(2_000_000))},
		{name: "32-groupings", want: "2000000", run: atOnce(32, group(2_000_000))},
		{name: "64-threads-sort", want: "20000000", threads: 64, run: sort(20_000_000)},
		{name: "64-threads-grouping", want: "20000000", threads: 64, run: group(20_000_000)},
		{name: "64-threads-join", want: "10000000", threads: 64, run: query(
			"SELECT count(*) FROM range(10000000) a JOIN range(10000000) b ON string(a.id) = string(b.id)")},
	}
}

// atOnce runs an action so many times in one session, and returns the answers that differ.
func atOnce(times int, run action) action {
	return func(ctx context.Context, s *dataframe.Session, dir string) (string, error) {
		answers := make([]string, times)
		var group errgroup.Group
		for i := range answers {
			group.Go(func() (err error) {
				answers[i], err = run(ctx, s, dir)
				return err
			})
		}
		err := group.Wait()
		return strings.Join(lo.Uniq(answers), ", "), err
	}
}
