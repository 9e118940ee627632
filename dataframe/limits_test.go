package dataframe_test

import (
	"database/sql"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/dev/frametest"
)

// repeated applies step to start n times.
func repeated[T any](start T, n int, step func(T, int) T) T {
	for i := range n {
		start = step(start, i)
	}
	return start
}

// wantCheapRefusal checks that building a frame, running it and explaining it are refused, and allocate little.
func wantCheapRefusal(t *testing.T, build func() *dataframe.DataFrame, phrases ...string) {
	t.Helper()
	const mostBytes = 200 << 20
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	df := build()
	_ = frametest.WantError(t, df, phrases...)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > mostBytes {
		t.Errorf("allocated %d MB", allocated>>20)
	}
	_, err := df.Explain(t.Context(), dataframe.Extended)
	_ = frametest.Failure(t, err, phrases...)
}

func TestTextPastALimit(t *testing.T) {
	s := frametest.Session(t)
	if err := s.SQL("SELECT 1 AS a").CreateTempView("t"); err != nil {
		t.Fatal(err)
	}
	doubling := repeated("WITH t0 AS (SELECT 1 a)", 60, func(text string, i int) string {
		return text + fmt.Sprintf(", t%d AS (SELECT * FROM t%d UNION ALL SELECT * FROM t%[2]d)", i+1, i)
	})
	nested := func(n int, before, inner, after string) string {
		return strings.Repeat(before, n) + inner + strings.Repeat(after, n)
	}
	for name, c := range map[string]struct{ text, want string }{
		"bytes":          {"SELECT '" + strings.Repeat("x", 64<<20) + "'", "longer than 64 MiB"},
		"tokens":         {"SELECT 1" + strings.Repeat("+1", 3_000_000), "more than 4000000 tokens"},
		"operators":      {"SELECT (1" + strings.Repeat("+1", 1_500_000) + ")", "5000 levels"},
		"casts":          {"SELECT 1" + strings.Repeat("::int", 500_000), "5000 levels"},
		"fields":         {"SELECT a" + strings.Repeat(".a", 1_000_000), "5000 levels"},
		"nested chains":  {"SELECT 1 GROUP BY " + nested(20, "abs(", "1", strings.Repeat("+1", 1000)+")"), "5000 levels"},
		"subquery depth": {"SELECT " + nested(20, "(SELECT ", "1", strings.Repeat("+1", 1000)+")"), "5000 levels"},
		"commas":         {"SELECT 1 FROM t" + strings.Repeat(",t", 1_000_000), "PLAN_TOO_LARGE"},
		"joins":          {"SELECT 1 FROM t" + strings.Repeat(" JOIN t", 6000), "5000 joins"},
		"subqueries":     {"SELECT 1" + strings.Repeat(", (SELECT 1)", 6000), "5000 joins"},
		"unions":         {"TABLE t" + strings.Repeat(" UNION TABLE t", 250_000), "50000 steps"},
		"hints":          {"SELECT /*+ " + strings.Repeat("x ", 1_000_000) + "*/ 1", "50000 steps"},
		"shared tables":  {doubling + " TABLE t60", "2000000 steps"},
		"columns":        {nested(60, "SELECT *, * FROM (", "SELECT 1", ")"), "200000 columns"},
		"grouping sets":  {"SELECT 1 GROUP BY GROUPING SETS (" + strings.Repeat("CUBE(a,b,c,d,e,f,g,h), ", 9000) + "())", "4096"},
		"type":           {"SELECT NULL::" + nested(100_000, "array<", "int", ">"), "100 levels"},
	} {
		t.Run(name, func(t *testing.T) {
			wantCheapRefusal(t, func() *dataframe.DataFrame { return s.SQL(c.text) }, c.want)
		})
	}
}

func TestPlansPastALimit(t *testing.T) {
	type frame = *dataframe.DataFrame
	one := frametest.Session(t).SQL("SELECT 1 AS a")
	a := F.Col("a")
	steps := func(n int, step func(frame) frame) func() frame {
		return func() frame { return repeated(one, n, func(df frame, _ int) frame { return step(df) }) }
	}
	column := func(n int, step func(F.Column) F.Column) F.Column {
		return repeated(a, n, func(c F.Column, _ int) F.Column { return step(c) })
	}
	selected := func(n int, step func(F.Column) F.Column) func() frame {
		return func() frame { return one.Select(column(n, step)) }
	}
	for name, c := range map[string]struct {
		build func() frame
		want  string
	}{
		"steps":           {steps(60_000, func(df frame) frame { return df.WithColumn("a", a) }), "50000 steps"},
		"unions":          {steps(60_000, func(df frame) frame { return df.Union(one) }), "50000 steps"},
		"joins":           {steps(6000, func(df frame) frame { return one.Join(df, "a", dataframe.Inner) }), "5000 joins"},
		"filtered unions": {steps(6000, func(df frame) frame { return df.Union(one).Filter(a.Gt(0)) }), "5000 joins"},
		"subqueries":      {steps(6000, func(df frame) frame { return one.Filter(df.Exists()) }), "5000"},
		"shared frames":   {steps(60, func(df frame) frame { return df.Union(df) }), "2000000 steps"},
		"deep type":       {steps(401, func(df frame) frame { return df.WithColumn("a", F.Array(a)) }), "400 levels"},
		"large type":      {steps(60, func(df frame) frame { return df.WithColumn("a", F.Struct(a, a)) }), "200000 fields"},
		"operators":       {selected(100_000, func(c F.Column) F.Column { return c.Add(a) }), "5000 levels"},
		"aliases":         {selected(100_000, func(c F.Column) F.Column { return c.Alias("b") }), "5000 levels"},
		"shared terms":    {selected(60, func(c F.Column) F.Column { return c.Add(c) }), "10000000 terms"},
		"conditions": {func() frame {
			return one.Filter(column(60_000, func(c F.Column) F.Column { return c.And(a) }))
		}, "50000 conditions"},
		"shared conditions": {func() frame {
			return one.Filter(column(60, func(c F.Column) F.Column { return c.And(c) }))
		}, "10000000 terms"},
	} {
		t.Run(name, func(t *testing.T) { wantCheapRefusal(t, c.build, c.want, "limits_test.go") })
	}
}

func TestLongPlansWithinTheLimits(t *testing.T) {
	type frame = *dataframe.DataFrame
	s := frametest.Session(t)
	one, a := s.SQL("SELECT 1 AS a"), F.Col("a")
	for name, c := range map[string]struct {
		df   frame
		want int64
	}{
		"new columns": {repeated(one, 10_000, func(df frame, i int) frame { return df.WithColumn(fmt.Sprint("c", i), a) }), 1},
		"steps":       {repeated(one, 49_900, func(df frame, _ int) frame { return df.WithColumn("a", a.Add(1)) }), 1},
		"unions":      {repeated(one, 5500, func(df frame, _ int) frame { return df.Union(one) }), 5501},
		"joins":       {s.SQL("SELECT 1 FROM :t"+strings.Repeat(", t", 1000), sql.Named("t", one)), 1},
		"conditions":  {one.Filter(repeated(a.Gt(0), 6000, func(c F.Column, i int) F.Column { return c.And(a.Gt(-i)) })), 1},
		"operators":   {one.Filter("a" + strings.Repeat("+a", 4990) + " > 0"), 1},
	} {
		t.Run(name, func(t *testing.T) {
			if rows, err := c.df.Count(t.Context()); rows != c.want || err != nil {
				t.Errorf("got %d rows and %v, want %d", rows, err, c.want)
			}
		})
	}
}

func TestCachedStepsDoNotCountTowardsTheLimits(t *testing.T) {
	df := frametest.Session(t).SQL("SELECT 1 AS a")
	for range 40 {
		df = df.Union(df).Distinct().Cache()
		if rows, err := df.Count(t.Context()); rows != 1 || err != nil {
			t.Fatalf("got %d rows and %v, want 1", rows, err)
		}
	}
	_, err := df.Explain(t.Context(), dataframe.Extended)
	_ = frametest.Failure(t, err, "PLAN_TOO_LARGE")
}
