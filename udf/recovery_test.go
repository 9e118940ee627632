package udf_test

import (
	"context"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/groupby"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/pandasudf"
	"github.com/gleed/gleed/udf"
)

func TestNullOnErrorCoversArgumentsThatDoNotFit(t *testing.T) {
	s := frametest.Session(t, dataframe.WithLogger(slog.New(slog.DiscardHandler)), dataframe.WithConf(conf.Threads, 1))
	df := s.SQL(`SELECT * FROM VALUES (1, array(1L, 2L), 1L, map('k', 1L)), (2, array(3L, NULL), 2L, map('k', 2L)),
		(3, array(4L), 5000000000L, map('k', NULL)), (4, array(5L), NULL, map('k', 4L)) AS v(id, a, n, m)`)

	var calls atomic.Int64
	size := udf.Func2("size", func(a []int64, n int32) int {
		calls.Add(1)
		return len(a) + int(n)
	})
	_ = frametest.WantError(t, df.Select(size.Call("a", "n")), "argument 1", "null")
	frametest.Want(t, df.Select(size.Retry(3).NullOnError().Call("a", "n")), "3; <nil>; <nil>; <nil>")
	if calls.Load() != 1 {
		t.Errorf("%d calls, want 1", calls.Load())
	}
	frametest.Want(t, df.Filter("id = 2").Select(size.NullOnError().Call("a", "n")), "<nil>")

	narrow := udf.Func1("narrow", func(n int32) int32 { return n })
	if err := frametest.WantError(t, df.Select(narrow.Call("n")), "does not fit in int32"); err.Input[0] != int64(5000000000) {
		t.Errorf("the input is %v", err.Input)
	}

	value := udf.Func1("value", func(m map[string]int64) int64 { return m["k"] }).NullOnError()
	frametest.Want(t, df.Select(value.Call("m")), "1; 2; <nil>; 4")

	elements := udf.Table("elements", func(a []int64) []int64 { return a }).NullOnError()
	frametest.Want(t, df.Select(elements.Call("a")), "1; 2; 4; 5")

	batch := pandasudf.Scalar("batch", "long", func(a [][]int64) []int64 { return make([]int64, len(a)) }).NullOnError()
	frametest.Want(t, df.Filter("id < 3").Select(batch.Call("a")), "<nil>; <nil>")

	first := groupby.Aggregate("head", "long", func(a [][]int64) int64 { return a[0][0] }).NullOnError()
	frametest.Want(t, df.GroupBy("id").Agg(first.Call("a")).Sort("id"), "1 1; 2 <nil>; 3 4; 4 5")

	type list struct{ A []int64 }
	same := groupby.Func("same", func(rows []list) []list { return rows }).NullOnError()
	frametest.Want(t, df.GroupBy("id").ApplyInBatches(same, "").SelectExpr("A[0] AS v").Sort("v"), "1; 4; 5")
}

func TestMapInBatchesMakesConcurrentCalls(t *testing.T) {
	const concurrency, batchRows, rows = 8, 10, 640
	for _, morsels := range []int{1, rows / batchRows} {
		s := frametest.Session(t, dataframe.WithConf(conf.Threads, 1), dataframe.WithConf(conf.MaxRecordsPerBatch, batchRows))
		// The first calls return only once all of them are in flight.
		var started, inFlight, most atomic.Int64
		allStarted := make(chan struct{})
		meet := groupby.Func("meet", func(ctx context.Context, f pandasudf.Frame) pandasudf.Frame {
			if n := inFlight.Add(1); n > concurrency || f.Len() > batchRows {
				most.Store(n)
			}
			defer inFlight.Add(-1)
			if started.Add(1) == concurrency {
				close(allStarted)
			}
			select {
			case <-allStarted:
			case <-ctx.Done():
			}
			return f
		}).Concurrency(concurrency)

		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second) // It only ends a test that has failed.
		input := s.SQL("SELECT * FROM range(0, ?, 1, ?)", rows, morsels).Coalesce(1)
		got, err := input.MapInBatches(meet, "id long").Collect(ctx)
		cancel()
		if err != nil || len(got) != rows || most.Load() != 0 {
			t.Fatalf("got %d rows and %v; a call was too large, or one of %d at once", len(got), err, most.Load())
		}
		for i, row := range got {
			if row.Values()[0] != int64(i) {
				t.Fatalf("row %d is %v", i, row.Values())
			}
		}
	}
}
