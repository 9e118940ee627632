package dataframe_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/groupby"
	"github.com/gleed/gleed/internal/columnar/spill"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/pandasudf"
)

const spilledRows = 40_000

func smallSession(t *testing.T) (s *dataframe.Session, dir string) {
	dir = t.TempDir()
	return newSession(t, dataframe.WithConf(conf.MemoryLimit, "512k"), dataframe.WithConf(conf.LocalDir, dir), dataframe.WithConf(conf.Threads, 3)), dir
}

// spilling returns a frame for each operator that spills. Each gives one row: the number of rows and the sum of the ids.
func spilling(s *dataframe.Session) map[string]*dataframe.DataFrame {
	df := s.Range(0, spilledRows, 1, 4).SelectExpr("id", "id % 1000 AS k", "named_struct('a', array(string(id), NULL), 'm', nullif(id, 5)) AS nested")
	frames := map[string]*dataframe.DataFrame{
		"aggregate": df.Distinct(),
		"collect":   df.GroupBy("k").Agg(F.CollectList(F.Struct("id", "nested")).Alias("all")).SelectExpr("inline(all)"),
		"join":      df.Join(df.Select("id", F.Col("nested").Alias("other")), "id", dataframe.Inner).Filter("nested = other"),
		"sort":      df.OrderBy("k", "nested"),
		"window":    df.SelectExpr("id", "last(nested) OVER (PARTITION BY k ORDER BY id) AS nested"),
		"exchange":  df.Repartition(5, "k"),
		"limit":     df.Offset(0),
		"apply": df.GroupBy("k").ApplyInBatches(func(g pandasudf.Frame) pandasudf.Frame { return g },
			"id long, k long, nested struct<a: array<string>, m: long>"),
	}
	for name, frame := range frames {
		frames[name] = frame.SelectExpr("count(*)", "sum(if(id = nested.a[0] AND nested.a[1] IS NULL AND nested.m <=> nullif(id, 5), id, -1))")
	}
	return frames
}

var spilledAnswer = fmt.Sprint(spilledRows, spilledRows*(spilledRows-1)/2)

func expectNoFiles(t *testing.T, dir string) {
	t.Helper()
	frametest.WantTempFiles(t, dir, 0)
}

func TestFullDiskAndCancellationLeaveNothing(t *testing.T) {
	s, dir := smallSession(t)
	for name, df := range spilling(s) {
		t.Run(name, func(t *testing.T) {
			onSecondWrite := func(ctx context.Context, fault func() error) error {
				var writes atomic.Int64
				_, err := df.Collect(spill.WithFault(ctx, func() error {
					if writes.Add(1) < 2 {
						return nil
					}
					return fault()
				}))
				return err
			}
			err := onSecondWrite(t.Context(), func() error { return syscall.ENOSPC })
			expectNoFiles(t, dir)
			if expectError(t, err, "", dir, conf.LocalDir); !errors.Is(err, syscall.ENOSPC) {
				t.Errorf("got %v", err)
			}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if err := onSecondWrite(ctx, func() error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
				t.Errorf("got %v", err)
			}
			expectRows(t, df, spilledAnswer)
			expectNoFiles(t, dir)
		})
	}
}

func TestConcurrentActionsShareOneBudget(t *testing.T) {
	s, dir := smallSession(t)
	var actions sync.WaitGroup
	for range 4 {
		for _, df := range spilling(s) {
			actions.Go(func() { expectRows(t, df, spilledAnswer) })
		}
	}
	actions.Wait()
	expectNoFiles(t, dir)
}

func TestGroupTooLargeForMemory(t *testing.T) {
	s, _ := smallSession(t)
	groups := s.Range(0, 200_000).GroupBy(F.Expr("if(id < 100, id, -1) AS k"))
	whole := groups.ApplyInBatches(func(g pandasudf.Frame) pandasudf.Frame { return g }, "id long")
	expectError(t, failure(t, whole), "UNABLE_TO_ACQUIRE_MEMORY", "a group of 199900 rows", conf.MemoryLimit, "streaming form of ApplyInBatches", "Fold")
	size := groupby.Aggregate("size", "long", func(ids []int64) int { return len(ids) })
	expectError(t, failure(t, groups.Agg(size.Call("id"))), "UNABLE_TO_ACQUIRE_MEMORY", "Fold")
	count := groupby.Fold("count", "long", func(n int64, ids []int64) int64 { return n + int64(len(ids)) }, func(a, b int64) int64 { return a + b }, func(n int64) int64 { return n })
	expectRows(t, groups.Agg(count.Call("id").Alias("n")).Agg(F.Max("n")), "199900")
	expectError(t, failure(t, s.Range(0, 200_000).SelectExpr("median(id) OVER ()")), "UNABLE_TO_ACQUIRE_MEMORY", "window partition of 200000 rows")
}

func TestWindowOfOnePartitionLargerThanMemory(t *testing.T) {
	const query = `SELECT bit_xor(xxhash64(*)) FROM (SELECT id, rank() OVER w, dense_rank() OVER w, percent_rank() OVER w, cume_dist() OVER w,
		count(*) OVER w, ntile(7) OVER r, lead(id, 3) OVER r, first(id) OVER r, avg(id) OVER (), sum(id) OVER (ORDER BY id DESC ROWS BETWEEN 9 PRECEDING AND 2 FOLLOWING)
		FROM range(100000) WINDOW w AS (ORDER BY id % 997), r AS (ORDER BY id DESC))`
	s, _ := smallSession(t)
	expectRows(t, s.SQL(query), lines(t, newSession(t).SQL(query))...)
}
