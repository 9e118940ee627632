package dataframe_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/udf"
)

// collectUntil runs the garbage collector until a condition holds, which clean-ups make true in their own time.
func collectUntil(t *testing.T, holds func() bool) {
	t.Helper()
	for range 2000 {
		if holds() {
			return
		}
		runtime.GC()
		time.Sleep(5 * time.Millisecond)
	}
	t.Fatal("the rows were never freed")
}

func TestACheckpointHasNoHistory(t *testing.T) {
	s := frametest.Session(t)
	var calls atomic.Int64
	next := udf.Func1("next", func(n int64) int64 {
		calls.Add(1)
		return n + 1
	})
	totals := lo.Must(s.Range(0, 20, 1, 2).WithColumn("total", F.Lit(int64(0))).Checkpoint(t.Context()))
	one := s.Stats().CachedBytes
	for range 300 {
		totals = lo.Must(totals.WithColumn("total", next.Call("total")).Checkpoint(t.Context()))
	}
	collectUntil(t, func() bool { return s.Stats().CachedBytes <= one })
	frametest.Want(t, totals.Filter("id = 7").Join(totals, "id", dataframe.Inner), "7 300 300")
	plan := lo.Must(totals.Explain(t.Context(), dataframe.Extended))
	if calls.Load() != 6000 || strings.Contains(plan, "next") || lo.Must(totals.NumPartitions(t.Context())) != 2 {
		t.Errorf("%d calls, and the plan\n%s", calls.Load(), plan)
	}

	empty := lo.Must(totals.Limit(0).Checkpoint(t.Context()))
	frametest.WantTypes(t, empty, "id bigint, total bigint")
	frametest.Want(t, empty.Agg(F.Count("*")), "0")
	_, err := totals.SelectExpr("1 / id").Checkpoint(t.Context())
	_ = frametest.Failure(t, err, "DIVIDE_BY_ZERO")
}

func TestKeptRowsSpillAndAreFreed(t *testing.T) {
	root := frametest.Session(t, dataframe.WithConf(conf.MemoryLimit, "4MB"))
	large := func(s *dataframe.Session) *dataframe.DataFrame {
		return s.Range(0, 300_000).SelectExpr("id", "md5(string(id)) AS hash")
	}
	for name, keep := range map[string]func(*dataframe.Session) *dataframe.DataFrame{
		"Checkpoint": func(s *dataframe.Session) *dataframe.DataFrame { return lo.Must(large(s).Checkpoint(t.Context())) },
		"FromRecordReader": func(s *dataframe.Session) *dataframe.DataFrame {
			reader := lo.Must(large(s).Batches(t.Context()))
			defer reader.Release()
			return s.FromRecordReader(reader)
		},
	} {
		isFree := func() bool { return root.Stats() == dataframe.Stats{MemoryLimit: 4 << 20} }
		s := root.NewSession()
		kept := keep(s)
		if stats := s.Stats(); stats.SpilledBytes == 0 || stats.MemoryUsed > stats.MemoryLimit ||
			stats.CachedBytes != stats.MemoryUsed {
			t.Errorf("%s: %+v", name, stats)
		}
		frametest.Want(t, kept.Agg(F.Count("*"), F.Expr("every(hash = md5(string(id)))")), "300000 true")
		collectUntil(t, isFree)

		kept = keep(s)
		lo.Must0(s.Close())
		if !isFree() {
			t.Errorf("%s, after Close: %+v", name, root.Stats())
		}
		_ = frametest.WantError(t, large(root).Union(kept), "the session that made it is closed")
	}
}

func TestStatsCountsRunningActions(t *testing.T) {
	s := frametest.Session(t)
	running := udf.New("running", func() int64 { return s.NewSession().Stats().RunningActions })
	frametest.Want(t, s.Range(0, 1).Select(running.Call()), "1")
	if stats := s.Stats(); stats.RunningActions != 0 || stats.MemoryUsed != 0 {
		t.Errorf("%+v", stats)
	}
}

// BenchmarkRunningTotal reports how much the heap grows from round 1,000 to round 10,000.
func BenchmarkRunningTotal(b *testing.B) {
	heap := func() float64 {
		var stats runtime.MemStats
		for range 3 {
			runtime.GC()
			time.Sleep(10 * time.Millisecond)
		}
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / (1 << 20)
	}
	for b.Loop() {
		s := frametest.Session(b)
		news := s.Range(0, 20).WithColumn("total", F.Lit(int64(1)))
		totals, early := news, 0.0
		for round := range 10_000 {
			totals = lo.Must(totals.Union(news).GroupBy("id").Agg(F.Sum("total").Alias("total")).Checkpoint(b.Context()))
			if round == 1000 {
				early = heap()
			}
		}
		b.ReportMetric(heap()-early, "MB-grown")
	}
}

// BenchmarkLookUp reports the latency of finding one key among two million cached, sorted rows.
func BenchmarkLookUp(b *testing.B) {
	const rows = 2_000_000
	s := frametest.Session(b)
	table := s.Range(0, rows).SelectExpr("id * 7919 % 2000000 AS id", "concat('user ', id) AS name", "id / 3 AS score").
		WithColumn("code", F.Expr("format_string('k%08d', id)")).Sort("id").Cache()
	lo.Must0(table.CreateOrReplaceTempView("users"))
	lo.Must(table.Count(b.Context()))
	for name, find := range map[string]func(int64) *dataframe.DataFrame{
		"Filter": func(id int64) *dataframe.DataFrame { return table.Filter(F.Col("id").Eq(id)) },
		"SQL":    func(id int64) *dataframe.DataFrame { return s.SQL("SELECT * FROM users WHERE id = ?", id) },
		"text":   func(id int64) *dataframe.DataFrame { return table.Filter(F.Col("code").Eq(fmt.Sprintf("k%08d", id))) },
	} {
		b.Run(name, func(b *testing.B) {
			var latencies []time.Duration
			for id := int64(0); b.Loop(); id = (id + 104_729) % rows {
				start := time.Now()
				if found, err := find(id).Collect(b.Context()); len(found) != 1 {
					b.Fatal(found, err)
				}
				latencies = append(latencies, time.Since(start))
			}
			slices.Sort(latencies)
			b.ReportMetric(latencies[len(latencies)/2].Seconds()*1e3, "median-ms")
			b.ReportMetric(latencies[len(latencies)*99/100].Seconds()*1e3, "p99-ms")
		})
	}
}
