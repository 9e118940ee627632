package dataframe_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/samber/lo"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
	"github.com/gleed/gleed/udf"
)

func observed(t *testing.T, o *dataframe.Observation) string {
	t.Helper()
	row, err := o.Get()
	if err != nil {
		t.Fatal(err)
	}
	return row.String()
}

func TestObserveNeedsNoSecondPass(t *testing.T) {
	s := frametest.Session(t, dataframe.WithConf(conf.Threads, 4))
	var calls atomic.Int64
	counted := udf.Func1("counted", func(id int64) int64 {
		calls.Add(1)
		return id
	})
	o := dataframe.NewObservation("quality")
	input := s.Range(0, 200_000, 1, 8).Select(counted.Call("id").Alias("x"), F.Expr("nullif(id % 4, 0) AS y"))
	metrics := []any{
		F.Count("*").Alias("rows"), F.Expr("1 - count(y) / count(*) AS missing"), F.Expr("sum(x) FILTER (WHERE y = 1) AS ones"),
		F.Expr("last(x) AS last"), F.Expr("median(x) AS median"), F.Expr("slice(collect_list(x), 99999, 2) AS middle"),
		F.Lit("a").Alias("k"),
	}
	df := input.Observe(o, metrics...).Filter(input.Col("y").Eq(2))

	lo.Must(df.Explain(t.Context(), dataframe.Extended))
	_, err := o.Get()
	_ = frametest.Failure(t, err, "`quality` has no result")

	if n, err := df.Count(t.Context()); n != 50_000 || err != nil || calls.Load() != 200_000 {
		t.Errorf("%d rows, %d calls, %v", n, calls.Load(), err)
	}
	want := lo.Must(input.Agg(metrics...).First(t.Context())).String()
	if got := observed(t, o); got != want || !strings.HasPrefix(got, "Row(rows=200000, missing=0.25,") {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	frametest.Want(t, df.Limit(1), "2 2")
	if got := observed(t, o); got != want {
		t.Errorf("a later action changed it to %s", got)
	}
}

func TestObserveCountsEachRowOnce(t *testing.T) {
	s := frametest.Session(t)
	type frame = *dataframe.DataFrame
	for name, use := range map[string]func(frame) frame{
		"self-join": func(df frame) frame { return df.Join(df.Filter("id < 3"), "id", dataframe.Inner) },
		"union":     func(df frame) frame { return df.Union(df) },
		"semi join": func(df frame) frame { return df.Join(s.Range(0, 2), "id", dataframe.LeftSemi) },
		"pivot":     func(df frame) frame { return df.Select(F.Expr("id % 2 AS k")).GroupBy().Pivot("k").Count() },
		"distinct":  func(df frame) frame { return df.Agg(F.CountDistinct("id"), F.CountDistinct(F.Expr("id % 2"))) },
		"rollup":    func(df frame) frame { return df.Rollup(F.Expr("id % 2")).Count() },
		"cached":    func(df frame) frame { return df.Cache().Union(df) },
		"sorted":    func(df frame) frame { return df.Sort(F.Desc("id")).Limit(1) },
	} {
		o := dataframe.NewObservation(name)
		lo.Must(use(s.Range(0, 300_000).Observe(o, F.Count("*").Alias("n"))).Profile(t.Context()))
		if got := observed(t, o); got != "Row(n=300000)" {
			t.Errorf("%s: %s", name, got)
		}
	}

	o := dataframe.NewObservation("none")
	frametest.Want(t, s.Range(0, 9).Filter("false").Observe(o, F.Count("*"), F.Max("id"), F.CollectList("id")), "")
	if got := observed(t, o); got != "Row(count(1)=0, max(id)=NULL, collect_list(id)=[])" {
		t.Error(got)
	}
}

func TestAFailedActionObservesNothing(t *testing.T) {
	s := frametest.Session(t)
	o := dataframe.NewObservation("rows")
	df := s.Range(0, 5).Observe(o, F.Count("*").Alias("n"))
	_ = frametest.WantError(t, df.SelectExpr("1 / id"), "DIVIDE_BY_ZERO")
	lo.Must0(df.Write(t.Context(), dfio.CSV(t.TempDir(), dfio.Mode(dfio.Ignore))))
	if _, err := o.Get(); err == nil {
		t.Error("there is a result")
	}
	lo.Must0(df.Write(t.Context(), dfio.CSV(t.TempDir(), dfio.Mode(dfio.Append))))
	if got := observed(t, o); got != "Row(n=5)" {
		t.Error(got)
	}

	_ = frametest.WantError(t, df.Observe(o, F.Count("*")), "REUSE_OBSERVATION")
	for phrase, metric := range map[string]string{
		"no DISTINCT": "count(DISTINCT id)", "without windows": "sum(1) OVER ()", "MISSING_": "id",
		"DIVIDE_BY_ZERO": "1 / min(id)",
	} {
		_ = frametest.WantError(t, s.Range(0, 5).Observe(dataframe.NewObservation(""), F.Expr(metric)), phrase)
	}
}

func TestProfilesSayWhatAnActionDid(t *testing.T) {
	var last dataframe.Profile
	s := frametest.Session(t, dataframe.WithLogger(slog.New(slog.DiscardHandler)),
		dataframe.WithProfiles(func(_ context.Context, p *dataframe.Profile) { last = *p }))
	const text = "id,k\n1,a\nx,a\n3,b\n"
	folder := t.TempDir()
	lo.Must0(os.WriteFile(filepath.Join(folder, "in.csv"), []byte(text), 0o600))
	df := s.Read(dfio.CSV(filepath.Join(folder, "in.csv"), dfio.Schema("id int, k string"), dfio.ParseMode(dfio.DropMalformed)))

	out := dfio.JSON(filepath.Join(folder, "out"), dfio.PartitionBy("k"))
	lo.Must0(df.Write(t.Context(), out))
	got := fmt.Sprintln(last.Action, last.Err, last.MalformedRows, last.RowsWritten, last.FilesWritten, last.BytesWritten)
	if got != "Write <nil> 1 2 2 18\n" || last.BytesRead < int64(len(text)) ||
		!strings.Contains(last.String(), "Written: 2 rows, 2 files") {
		t.Errorf("got %s and %d bytes read", got, last.BytesRead)
	}

	for range s.Range(0, 1<<40).Rows(t.Context()) {
		break
	}
	if last.Action != "Rows" || last.Err != nil {
		t.Errorf("after a loop was left, the profile has %s and %v", last.Action, last.Err)
	}

	for action, run := range map[string]func() error{
		"Write": func() error { return df.Write(t.Context(), out) },
		"Count": func() error { return lo.T2(df.Select("absent").Count(t.Context())).B },
		"First": func() error { return lo.T2(df.SelectExpr("id / 0").First(t.Context())).B },
	} {
		if err := run(); err == nil || !errors.Is(last.Err, err) || last.Action != action || last.RowsWritten != 0 {
			t.Errorf("%s gave %v, and the profile %+v", action, err, last)
		}
	}
}
