package dataframe_test

import (
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/groupby"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/udf"
)

// The rows in this file are those of Spark 4.1.2, for what SQL text cannot say.

func TestColumnsWithEqualValuesStayApart(t *testing.T) {
	one, id := frametest.Session(t).Range(1, 2), F.Col("id")
	twins := one.WithColumn("b", id)
	const rolledUp = "<nil> <nil> 1; 1 <nil> 1; 1 1 1"
	frametest.Want(t, twins.Rollup("id", "b").Count().Sort("id", "b"), rolledUp)
	frametest.Want(t, twins.Rollup(one.Col("id"), twins.Col("b")).Count().Sort("id", "b"), rolledUp)
	frametest.Want(t, one.Rollup(id, id.Alias("b")).Count().Sort("id", "b"), rolledUp)
	frametest.Want(t, one.Rollup(id, id).Agg(F.GroupingID()).ToDF("a", "b", "g").Sort("g"), "1 1 0; 1 1 0; <nil> <nil> 1")
	frametest.Want(t, twins.WithColumn("c", id).Unpivot("id", nil, "k", "v").Sort("k"), "1 b 1; 1 c 1")
}

func TestUnionByNameAlignsStructsInArrays(t *testing.T) {
	s := frametest.Session(t)
	const ab, ba, ca = "named_struct('a', 1, 'b', 2)", "named_struct('b', 3, 'a', 4)", "named_struct('c', 5, 'A', 6L)"
	union := func(left, right string, allowMissing bool) *dataframe.DataFrame {
		both := s.SQL("SELECT "+left+" AS v").UnionByName(s.SQL("SELECT "+right+" AS v"), allowMissing)
		return both.SelectExpr("string(v)")
	}
	frametest.Want(t, union("array("+ab+", NULL)", "array("+ba+")", false), "[{1, 2}, null]; [{4, 3}]")
	frametest.Want(t, union("array(array("+ab+"))", "array(array("+ba+"), NULL)", false), "[[{1, 2}]]; [[{4, 3}], null]")
	frametest.Want(t, union("struct(array("+ab+") l)", "struct(array("+ba+") l)", false), "{[{1, 2}]}; {[{4, 3}]}")
	frametest.Want(t, union("array("+ab+")", "array("+ca+")", true), "[{1, 2, null}]; [{6, null, 5}]")
	_ = frametest.WantError(t, union("array("+ab+")", "array("+ca+")", false), "FIELD_NOT_FOUND")
}

func TestWidePivotIsCheap(t *testing.T) {
	const values = 5000
	cells := frametest.Session(t).Range(0, values).SelectExpr("id % 2 AS k", "id", "string(id) AS s")
	for aggregate, want := range map[string]string{
		"sum(id)":               "0 0 <nil> 4998; 1 <nil> 1 <nil>",
		"coalesce(max(s), '-')": "0 0 - 4998; 1 - 1 -",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		wide := cells.GroupBy("k").Pivot("id").Agg(F.Expr(aggregate))
		frametest.Want(t, wide.Select("k", "0", "1", "4998").Sort("k"), want)
		runtime.ReadMemStats(&after)
		if perValue := (after.TotalAlloc - before.TotalAlloc) / values; perValue > 30_000 {
			t.Errorf("%s allocated %d bytes for each value", aggregate, perValue)
		}
	}
}

func TestPivotDoesNotCallAUsersAggregateOnNoRows(t *testing.T) {
	head := groupby.Aggregate("head", "string", func(values []string) string { return values[0] })
	cells := frametest.Session(t).Range(0, 2).SelectExpr("id AS k", "id", "string(id) AS s")
	wide := cells.GroupBy("k").Pivot("id").Agg(F.Coalesce(head.Call("s"), F.Lit("-")))
	frametest.Want(t, wide.Sort("k"), "0 0 -; 1 - 1")
}

func TestLikeAnyComputesItsOperandOnce(t *testing.T) {
	s := frametest.Session(t)
	var calls atomic.Int64
	counted := udf.Func1("f", func(n int64) int64 {
		calls.Add(1)
		return n
	})
	if err := s.Register(counted); err != nil {
		t.Fatal(err)
	}
	for query, want := range map[string]string{
		"SELECT string(f(id)) LIKE ANY ('a%', '1%', '2') FROM range(3)":              "false; true; true",
		"SELECT id FROM range(3) WHERE string(f(id)) NOT ILIKE ALL ('a%', '1%')":     "0; 2",
		"SELECT id FROM range(3) WHERE id >= 0 AND f(id) LIKE ALL ('%', string(id))": "0; 1; 2",
	} {
		calls.Store(0)
		frametest.Want(t, s.SQL(query), want)
		if calls.Load() != 3 {
			t.Errorf("%s: %d calls for 3 rows", query, calls.Load())
		}
	}
}

func TestWallClockReachesAFunctionAsItsCast(t *testing.T) {
	inUTC := udf.Func1("in_utc", func(at time.Time) string { return at.UTC().Format(time.DateTime) })
	for _, c := range []struct{ zone, value, want string }{
		{"Europe/Berlin", "TIMESTAMP_NTZ '2023-10-29 02:30:00'", "2023-10-29 00:30:00"},
		{"Europe/Berlin", "TIMESTAMP_NTZ '2023-03-26 02:30:00'", "2023-03-26 01:30:00"},
		{"America/New_York", "TIMESTAMP_NTZ '2023-03-12 02:30:00'", "2023-03-12 07:30:00"},
		{"America/Sao_Paulo", "DATE '2018-11-04'", "2018-11-04 03:00:00"},
	} {
		df := frametest.Session(t, dataframe.WithConf(conf.SessionTimeZone, c.zone)).SQL("SELECT " + c.value + " AS v")
		frametest.Want(t, df.Select(inUTC.Call("v"), inUTC.Call(F.Col("v").Cast("timestamp"))), fmt.Sprint(c.want, " ", c.want))
	}
}
