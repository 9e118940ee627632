package dataframe_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	dfio "github.com/gleed/gleed/io"
	"github.com/gleed/gleed/udf"
)

func TestPlanErrorNamesItsCall(t *testing.T) {
	df := students(newSession(t))
	_, _, line, _ := runtime.Caller(0)
	bad := df.Filter(F.Col("id").Gt(1)).
		Select("nmaa").
		Limit(1)
	expectError(t, failure(t, bad), "UNRESOLVED_COLUMN", "`nmaa`", "one of `nama`", fmt.Sprintf("errors_test.go:%d", line+2))
}

func TestBadInputLeavesTheSessionUsable(t *testing.T) {
	s := newSession(t)
	df, dir := students(s), t.TempDir()
	corrupt := filepath.Join(dir, "corrupt.parquet")
	check(t, os.WriteFile(corrupt, []byte("PAR1 not really PAR1"), 0o600))
	var missing *dataframe.DataFrame
	for _, c := range []struct {
		df      *dataframe.DataFrame
		mention string
	}{
		{df.Select(F.Col("nama").And(F.Col("id"))), "DATATYPE_MISMATCH"},
		{df.Filter(F.Col("nilai")), "not BOOLEAN"},
		{df.Select(F.Col("nama").Cast("int")), "'Ali'"},
		{df.Select(F.Col("id").Cast("intt")), "intt"},
		{df.Select(F.Col("id").Div(0)), "DIVIDE_BY_ZERO"},
		{df.Select(F.Column{}), "zero Column"},
		{df.Select(make(chan int)), "chan int"},
		{df.Select("id", F.Sum("nilai")), "MISSING_GROUP_BY"},
		{df.Select(F.Col("id").Desc()), "sort direction"},
		{df.Join(df, "id", "sideways"), "sideways"},
		{df.Join(missing, "id", dataframe.Inner), "nil"},
		{missing.Select("id"), "nil"},
		{df.Union(df.Select("id")), "NUM_COLUMNS_MISMATCH"},
		{df.ToDF("a"), "1 names"},
		{df.Limit(-1), "negative"},
		{s.Range(0, 5, 0), "step"},
		{s.FromRows("id int", [][]any{{"x"}}), "id"},
		{s.FromRows("id int,", nil), "column name"},
		{s.FromTable(nil), "nil"},
		{s.Table("nowhere"), "nowhere"},
		{s.Read(dfio.Parquet(filepath.Join(dir, "absent"))), "absent"},
		{s.Read(dfio.Parquet(corrupt)), "corrupt.parquet"},
		{df.Select(udf.Func1("boom", func(int64) int64 { panic("no luck") }).Call("id")), "no luck"},
		{df.Select(udf.Func1("quit", func(int64) int64 { runtime.Goexit(); return 0 }).Call("id")), "Goexit"},
	} {
		err := failure(t, c.df)
		if e, ok := errors.AsType[*dataframe.Error](err); !ok || e.Class == "INTERNAL_ERROR" {
			t.Fatalf("wanted an error with %q, got %+v", c.mention, err)
		}
		expectMentions(t, err.Error(), c.mention)
		expectRows(t, df.Agg(F.Sum("nilai")), "345")
	}
}

func TestCancellation(t *testing.T) {
	s := newSession(t)
	endless := s.Range(0, 1<<60)
	for name, build := range map[string]func(stop F.Column) *dataframe.DataFrame{
		"filter":    func(stop F.Column) *dataframe.DataFrame { return endless.Filter(stop.Lt(0)) },
		"aggregate": func(stop F.Column) *dataframe.DataFrame { return endless.GroupBy(stop.Mod(7)).Count() },
		"top":       func(stop F.Column) *dataframe.DataFrame { return endless.OrderBy(stop).Limit(1) },
		"cache":     func(stop F.Column) *dataframe.DataFrame { return endless.Filter(stop.Lt(0)).Cache() },
		"nested loop": func(stop F.Column) *dataframe.DataFrame {
			return endless.Select(stop.Alias("n")).Join(s.Range(0, 1e6), F.Col("n").Add(F.Col("id")).Lt(0), dataframe.Inner)
		},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			stop := udf.Func1("stop", func(id int64) int64 { cancel(); return id })
			if _, err := build(stop.Call("id")).Collect(ctx); !errors.Is(err, context.Canceled) {
				t.Errorf("got %v", err)
			}
			expectRows(t, endless.Limit(2), "0", "1")
		})
	}
}

func TestCloseStopsActions(t *testing.T) {
	s := newSession(t)
	child := s.NewSession()
	closing := udf.Try1("closing", func(id int64) (bool, error) { return id < 0, s.Close() })
	expectError(t, failure(t, child.Range(0, 1<<60).Filter(closing.Call("id"))), "", "closed")
	expectError(t, failure(t, s.Range(0, 1)), "", "closed")
}

func TestMemoryLimit(t *testing.T) {
	s := newSession(t, dataframe.WithConf(conf.MemoryLimit, "2MB"))
	many := s.Range(0, 2e6)
	expectError(t, failure(t, many), "UNABLE_TO_ACQUIRE_MEMORY", conf.MemoryLimit, "Rows or Batches")
	_, err := many.ToTable(t.Context())
	expectError(t, err, "UNABLE_TO_ACQUIRE_MEMORY", "Rows or Batches")
	// What failed has given its memory back.
	if rows := lines(t, s.Range(0, 20_000)); len(rows) != 20_000 {
		t.Errorf("got %d rows", len(rows))
	}
}

func TestSettings(t *testing.T) {
	_, err := dataframe.NewSession(dataframe.WithConf("spark.sql.shufle.partitions", 4))
	expectError(t, err, "SQL_CONF_NOT_FOUND", "one of `"+conf.ShufflePartitions)
	s := newSession(t, dataframe.WithConf("spark.executor.memory", "4g"))
	for key, value := range map[string]any{conf.Threads: 0, conf.MemoryLimit: "lots", conf.ANSIEnabled: "yes", conf.SessionTimeZone: "Mars/Olympus"} {
		expectError(t, s.Conf().Set(key, value), "INVALID_CONF_VALUE", key)
	}
	child := s.NewSession()
	check(t, child.Conf().Set(conf.ANSIEnabled, false))
	expectRows(t, child.SQL("SELECT 1 / 0"), "null")
	expectError(t, failure(t, s.SQL("SELECT 1 / 0")), "DIVIDE_BY_ZERO")
	if got, err := s.Conf().Get(conf.AutoBroadcastJoinThreshold); got != "10MB" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestASubqueryInExprNamesItsCaller(t *testing.T) {
	df := newSession(t).Range(0, 1).Select(F.Expr("(SELECT nope FROM range(1))"))
	expectError(t, failure(t, df), "UNRESOLVED_COLUMN", "(at errors_test.go:")
}

func TestNilArgumentsOfActions(t *testing.T) {
	df := newSession(t).Range(0, 1)
	expectError(t, df.Foreach(t.Context(), nil), "", "nil function")
	expectError(t, df.Show(t.Context(), dataframe.Output(nil)), "", "nil writer")
}
