package dataframe_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	dfio "github.com/gleed/gleed/io"
	"github.com/gleed/gleed/udf"
)

func TestShow(t *testing.T) {
	df := newSession(t).SQL(`SELECT * FROM VALUES ('東京😀', array(1, NULL), X'01AB'), ('a\tb and much more text here', NULL, NULL) AS t(s, a, b)`)
	for want, opts := range map[string][]dataframe.ShowOption{`
+--------------------+---------+-------+
|                   s|        a|      b|
+--------------------+---------+-------+
|              東京😀|[1, NULL]|[01 AB]|
|a\tb and much mor...|     NULL|   NULL|
+--------------------+---------+-------+

`: nil, `
+------+---------+-------+
|s     |a        |b      |
+------+---------+-------+
|東京😀|[1, NULL]|[01 AB]|
+------+---------+-------+
only showing top 1 row
`: {dataframe.NumRows(1), dataframe.Truncate(0)}, `
-RECORD 0---
 s   | 東京 
 a   | [1   
 b   | [0   
only showing top 1 row
`: {dataframe.NumRows(1), dataframe.Truncate(2), dataframe.Vertical()}} {
		var got strings.Builder
		if check(t, df.Show(t.Context(), append(opts, dataframe.Output(&got))...)); got.String() != want[1:] {
			t.Errorf("got\n%swant%s", &got, want)
		}
	}
}

func parquetOf(t *testing.T, s *dataframe.Session, df *dataframe.DataFrame) *dataframe.DataFrame {
	path := filepath.Join(t.TempDir(), "data")
	check(t, df.Write(t.Context(), dfio.Parquet(path)))
	return s.Read(dfio.Parquet(path))
}

func TestExplainShowsWhatTheOptimizerDid(t *testing.T) {
	s := newSession(t)
	unused := udf.Func1("unused", func(id int64) int64 { return id })
	df := parquetOf(t, s, students(s)).
		WithColumn("u", unused.Call("id")).
		Join(s.Range(0, 3).Broadcast(), "id", dataframe.Inner).
		Filter(F.Col("nilai").Gt(F.Lit(40).Mul(2))).
		Select(F.Sqrt("id").Add(1), F.Sqrt("id").Sub(1))
	simple := explain(t, df, dataframe.Simple)
	expectMentions(t, simple, "== Physical Plan ==", "BroadcastHashJoin", "BroadcastExchange", "PushedFilters: [GreaterThan(nilai,80)]", "ReadSchema: struct<id:bigint,nilai:int>")
	if strings.Contains(simple, "unused") || strings.Count(simple, "sqrt(") != 1 || strings.Count(simple, "Project") != 1 {
		t.Errorf("got\n%s", simple)
	}
	expectMentions(t, explain(t, df, dataframe.Extended), "== Parsed Logical Plan ==", "== Analyzed Logical Plan ==", "unused(", "== Optimized Logical Plan ==", "== Physical Plan ==")
	expectMentions(t, explain(t, df, dataframe.Formatted), "FileScan parquet (1)", "\n(1) FileScan parquet\nOutput [2]: [id#", "\nPushedFilters: [")
	_, err := df.Explain(t.Context(), "verbose")
	expectError(t, err, "INVALID_PARAMETER_VALUE", "verbose")
}

func TestFiltersSkipRowGroups(t *testing.T) {
	s := newSession(t)
	p, err := parquetOf(t, s, s.Range(0, 3e6)).Filter(F.Col("id").Between(10, 19)).Profile(t.Context())
	check(t, err)
	if filter := p.Plan; filter.RowsOut != 10 || filter.RowsIn >= 1.5e6 {
		t.Errorf("got\n%s", p)
	}
}

func TestProfileAndProgress(t *testing.T) {
	var profiles []*dataframe.Profile
	var last dataframe.Progress
	s := newSession(t, dataframe.WithProfiles(func(_ context.Context, p *dataframe.Profile) { profiles = append(profiles, p) }),
		dataframe.WithProgress(func(_ context.Context, p dataframe.Progress) { last = p }))
	even := udf.Func1("<even>", func(id int64) bool { return id%2 == 0 })
	expectRows(t, parquetOf(t, s, s.Range(0, 1000)).Filter(even.Call("id")).Distinct().Agg(F.Count("*")), "500")
	if len(profiles) != 2 || !last.Finished || last.Rows != 1000 || last.Done != last.Total {
		t.Fatalf("got %d profiles and %+v", len(profiles), last)
	}
	p := profiles[1]
	if distinct := p.Plan.Inputs[0].Inputs[0]; distinct.RowsIn != 500 || distinct.PeakMemory == 0 || distinct.Time == 0 || p.Functions[0].Calls != 1000 {
		t.Errorf("got\n%s", p)
	}
	expectMentions(t, p.String(), "HashAggregate", "row  <even>", "was not pushed to the scan")
	if html := p.HTML(); strings.Contains(html, "<even>") || !strings.Contains(html, "&lt;even&gt;") {
		t.Errorf("got\n%s", html)
	}
}
