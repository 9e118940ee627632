package groupby_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"go.uber.org/goleak"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/functions/window"
	"github.com/gleed/gleed/groupby"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/pandasudf"
)

type (
	Series = pandasudf.Series
	Frame  = pandasudf.Frame
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type sale struct {
	K *string
	N int32
}

const saleSchema = "k string, n int"

func sales(t *testing.T) *dataframe.DataFrame {
	return frametest.Session(t).FromRows(saleSchema, [][]any{{"a", 3}, {"b", 5}, {"a", 1}, {nil, 7}, {"a", 2}})
}

func zscore(g Frame) Frame {
	n := g.Col("n")
	return g.With("z", n.Sub(n.Mean()).Div(n.Std()))
}

func TestBuiltInAggregates(t *testing.T) {
	g := sales(t).Filter(F.Col("k").Eq("a")).GroupBy([]string{"k"})
	for want, df := range map[string]*dataframe.DataFrame{
		"count bigint": g.Count(), "sum(n) bigint": g.Sum(), "avg(n) double": g.Mean("n"), "min(n) int": g.Min(), "max(n) int": g.Max("n"),
		"count(1) bigint, avg(n) double": g.Agg(map[string]string{"n": "mean", "*": "count"}),
	} {
		frametest.WantTypes(t, df, "k string, "+want)
	}
	frametest.Want(t, g.Agg(F.Sum("n"), F.Max("n")), "a 6 3")
	frametest.Want(t, g.Pivot("n", 1, 9).Sum("n"), "a 1 <nil>")
	_ = frametest.WantError(t, g.Agg(), "at least one")
	_ = frametest.WantError(t, g.Pivot("n").Pivot("n").Count(), "only once")
	_ = frametest.WantError(t, g.Pivot("n").ApplyInBatches(zscore, saleSchema), "not after Pivot")
}

func TestEveryFormOfApply(t *testing.T) {
	g := sales(t).GroupBy("k")
	for _, fn := range []any{
		func(f Frame) Frame { return f.Head(1) },
		func(key []any, f Frame) Frame { return f.Head(1).Select("n").With("k", key[0]) },
		func(_ context.Context, r arrow.RecordBatch) (arrow.RecordBatch, error) { return r.NewSlice(0, 1), nil },
		func(rows []sale) []sale { return rows[:1] },
		func(_ context.Context, _ []any, rows []*sale) ([]*sale, error) { return rows[:1], nil },
		groupby.Func("named", func(r arrow.RecordBatch) Frame { return pandasudf.NewFrame(r).Head(1) }).Concurrency(8),
		func(key []any, in iter.Seq[Frame], emit func(Frame) error) error {
			for f := range in {
				return emit(f.Head(1).With("k", key[0]))
			}
			return nil
		},
	} {
		frametest.Want(t, g.ApplyInBatches(fn, saleSchema).OrderBy("k"), "<nil> 7; a 3; b 5")
		frametest.Want(t, g.OrderBy("n").ApplyInBatches(fn, saleSchema).OrderBy("k"), "<nil> 7; a 1; b 5")
	}
	frametest.WantTypes(t, g.ApplyInBatches(func(rows []sale) []sale { return rows }, ""), "K string, N int")
}

func TestResultsMatchByName(t *testing.T) {
	all := sales(t).GroupBy(F.Lit("all"))
	bounds := func(Frame) Frame { return Frame{}.With("hi", 9).With("lo", 1) }
	frametest.Want(t, all.ApplyInBatches(bounds, "lo int, hi int"), "1 9")
	_ = frametest.WantError(t, all.ApplyInBatches(bounds, "lo int, top int"), "declared to return struct<lo:int,top:int>", "`top`")
	_ = frametest.WantError(t, all.ApplyInBatches(bounds, "lo int"), "`hi` is not among")
	_ = frametest.WantError(t, all.ApplyInBatches(bounds, "lo int, hi string"), "bigint does not convert to string")
	_ = frametest.WantError(t, all.ApplyInBatches(bounds, ""), "needs a schema")
	_ = frametest.WantError(t, all.ApplyInBatches(math.Abs, "x int"), "math.Abs", "groupby_test.go:")
}

func TestNoRows(t *testing.T) {
	none := sales(t).Filter(F.Col("n").Gt(9)).GroupBy("k").ApplyInBatches(func(Frame) Frame { panic("called") }, "z double")
	frametest.Want(t, none, "")
	frametest.WantTypes(t, none, "z double")
	for _, fn := range []any{func(Frame) Frame { return Frame{} }, func(Frame) arrow.RecordBatch { return nil }, func(Frame) []sale { return nil }} {
		frametest.Want(t, sales(t).GroupBy("k").ApplyInBatches(fn, saleSchema), "")
	}
}

func TestFloatKeys(t *testing.T) {
	df := frametest.Column(frametest.Session(t), "x double", 0.0, math.Copysign(0, -1), math.NaN(), math.Float64frombits(0xFFF8000000000123))
	frametest.Want(t, df.GroupBy("x").ApplyInBatches(func(f Frame) Frame { return Frame{}.With("n", f.Len()) }, "n int"), "2; 2")
}

func TestZScoreOfOneRowIsNull(t *testing.T) {
	scored := sales(t).GroupBy("k").ApplyInBatches(zscore, saleSchema+", z double")
	frametest.Want(t, scored.OrderBy("n").Select("z"), "-1; 0; 1; <nil>; <nil>")
	frametest.Want(t, scored.Filter(F.Col("z").Gt(3)), "")
	frametest.Want(t, scored.Filter(F.Col("n").Eq(3)), "a 3 1")
}

func TestErrorsCarryTheKey(t *testing.T) {
	g, cause := sales(t).GroupBy("k"), errors.New("too many")
	check := func(n int) error { return map[int]error{3: cause}[n] }
	apply := groupby.Func("f", func(f Frame) (Frame, error) { return f, check(f.Len()) })
	for _, df := range []*dataframe.DataFrame{
		g.ApplyInBatches(apply, saleSchema),
		g.ApplyInBatches(groupby.Func("f", func(in iter.Seq[Frame], _ func(Frame) error) error {
			rows := 0
			for f := range in {
				rows += f.Len()
			}
			return check(rows)
		}), saleSchema),
		g.Agg(groupby.Aggregate("f", "", func(n []int) (int, error) { return 0, check(len(n)) }).Call("n")),
	} {
		if err := frametest.WantError(t, df, "`f`"); !errors.Is(err, cause) || fmt.Sprint(err.Input) != "[a]" {
			t.Errorf("%+v", err)
		}
	}
}

func TestRowsKeepInputOrder(t *testing.T) {
	df := frametest.Session(t, dataframe.WithConf(conf.Threads, 4)).Range(0, 300_000).WithColumn("k", F.Col("id").Mod(7))
	sorted := groupby.Aggregate("sorted", "", slices.IsSorted[[]int64])
	frametest.Want(t, df.GroupBy("k").Agg(sorted.Call("id").Alias("ok")).GroupBy("ok").Count(), "true 7")
	applied := df.GroupBy("k").ApplyInBatches(func(f Frame) Frame { return f.With("step", f.Col("id").Diff(1)) }, "id long, k long, step long")
	frametest.Want(t, applied.GroupBy("step").Count().OrderBy("step"), "<nil> 7; 7 299993")
}

func TestCoGroup(t *testing.T) {
	s := frametest.Session(t)
	left, right := frametest.Column(s, "k int", 1, 1, 2).GroupBy("k"), frametest.Column(s, "id int", 2, 3).GroupBy("id")
	sizes := func(key []any, l Frame, r []struct{ ID int }) Frame {
		return Frame{}.With("k", key[0]).With("l", l.Len()).With("r", len(r))
	}
	frametest.Want(t, left.CoGroup(right, sizes, "k int, l int, r int").OrderBy("k"), "1 2 0; 2 1 1; 3 0 1")
	_ = frametest.WantError(t, left.CoGroup(right, zscore, "k int"), "two sides")
	_ = frametest.WantError(t, left.CoGroup(nil, sizes, "k int"), "must come from GroupBy")
}

func TestAggregate(t *testing.T) {
	std, list := groupby.Aggregate("std", "double", Series.Std), groupby.Aggregate("list", "", func(n []int) string { return fmt.Sprint(n) })
	g, odd := sales(t).GroupBy("k"), F.When(F.Col("n").Lt(7), F.Col("n"))
	frametest.Want(t, g.Agg(std.Call("n"), F.Sum("n"), list.Call(odd)).OrderBy("k"), "<nil> <nil> 7 <nil>; a 1 6 [3 1 2]; b <nil> 5 [5]")
	frametest.Want(t, g.OrderBy(F.Col("n").Desc()).Agg(list.Call("n")).OrderBy("k"), "<nil> [7]; a [3 2 1]; b [5]")
	frametest.Want(t, sales(t).Filter(F.Col("n").Gt(9)).Agg(list.Call("n")), "<nil>")
}

// distinct has a state that add and merge change in place.
var distinct = groupby.Fold("distinct", "long",
	func(seen map[int]bool, values []int) map[int]bool {
		if seen == nil {
			seen = map[int]bool{}
		}
		for _, x := range values {
			seen[x] = true
		}
		return seen
	},
	func(a, b map[int]bool) map[int]bool { maps.Copy(b, a); return b },
	func(seen map[int]bool) int { return len(seen) })

func TestFold(t *testing.T) {
	ids, id := frametest.Session(t, dataframe.WithConf(conf.Threads, 4)).Range(0, 300_000), F.Col("id")
	frametest.Want(t, ids.GroupBy(id.Mod(2).Alias("k")).Agg(distinct.Call(F.When(id.Gt(1), id))).OrderBy("k"), "0 149999; 1 149999")
	frametest.Want(t, ids.Filter(id.Lt(0)).Agg(distinct.Call(id)), "0")
	_ = frametest.WantError(t, ids.Agg(distinct.Retry(1).Call(id)), "do not apply to Fold")
	_ = frametest.WantError(t, ids.Agg(groupby.Fold("f", "", math.Abs, math.Max, math.Abs).Call(id)), "add to be func(S, ...slices) S")
}

func TestOverAWindow(t *testing.T) {
	recent := window.OrderBy("id").RowsBetween(-2, window.CurrentRow)
	sum := groupby.Aggregate("sum", "double", func(x []float64) float64 { defer clear(x); return pandasudf.NewSeries(x).Sum() })
	df := frametest.Session(t).Range(0, 5).Select(sum.Call(F.Col("id").Cast("double")).Over(recent), distinct.Call("id").Over(recent))
	frametest.Want(t, df, "0 1; 1 2; 3 3; 6 3; 9 3")
}

func BenchmarkGroups(b *testing.B) {
	const rows = 1_000_000
	geomean := groupby.Aggregate("geomean", "double", func(n Series) float64 { return math.Exp(n.Log().Mean()) })
	for _, groups := range []int{rows / 100, rows} {
		id := F.Col("id")
		g := frametest.Session(b).Range(0, rows).Select(id.Mod(groups).Alias("k"), id.Add(1.0).Alias("n")).Cache().GroupBy("k")
		type record struct{ N float64 }
		for name, df := range map[string]*dataframe.DataFrame{
			"zscore":  g.ApplyInBatches(zscore, "k long, n double, z double"),
			"structs": g.ApplyInBatches(func(rows []record) []record { return rows }, ""),
			"geomean": g.Agg(geomean.Call("n")),
		} {
			b.Run(fmt.Sprint(name, "/", groups), func(b *testing.B) {
				for b.Loop() {
					if _, err := df.Profile(b.Context()); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*groups), "ns/group")
			})
		}
	}
}

func ExampleGrouped_ApplyInBatches() {
	s, err := dataframe.NewSession()
	if err != nil {
		panic(err)
	}
	defer func() { _ = s.Close() }()

	center := func(g pandasudf.Frame) pandasudf.Frame {
		amount := g.Col("amount")
		return g.With("amount", amount.Sub(amount.Mean()))
	}
	rows, err := s.FromRows("id long, amount double", [][]any{{1, 10}, {1, 20}, {2, 7}}).
		GroupBy("id").ApplyInBatches(center, "id long, amount double").
		OrderBy("id", "amount").Collect(context.Background())
	fmt.Println(rows, err)
	// Output: [Row(id=1, amount=-5) Row(id=1, amount=5) Row(id=2, amount=0)] <nil>
}

func TestStreaming(t *testing.T) {
	ids := frametest.Session(t, dataframe.WithConf(conf.Threads, 4)).Range(0, 300_000)
	pass := groupby.Func("pass", func(in iter.Seq[Frame], emit func(Frame) error) error {
		for f := range in {
			_ = emit(f) // What emit refuses must fail the action even so.
		}
		return nil
	}).Concurrency(1)
	twice := ids.GroupBy(F.Col("id").Mod(2)).ApplyInBatches(pass, "id long").MapInBatches(pass, "id long").MapInBatches(pass, "id long")
	frametest.Want(t, twice.Agg(F.Count("id"), F.Max("id")), "300000 299999")
	frametest.Want(t, ids.MapInBatches(pass, "id long").Limit(2), "0; 1")
	_ = frametest.WantError(t, ids.MapInBatches(pass, "id string"), "`pass`", "bigint does not convert to string")
	_ = frametest.WantError(t, ids.MapInBatches(pass.Retry(1), "id long"), "do not apply")
	_ = frametest.WantError(t, ids.MapInBatches(func(in iter.Seq[Frame], _ func(Frame) error) {
		for range in {
			panic("midway")
		}
	}, "id long"), "panic: midway")
	_ = frametest.WantError(t, ids.MapInBatches(func(in iter.Seq[Frame], _ func(Frame) error) { _, _ = slices.Collect(in), slices.Collect(in) }, "id long"), "only once")
}

func TestNullOnErrorDropsTheGroup(t *testing.T) {
	g := frametest.Session(t, dataframe.WithLogger(slog.New(slog.DiscardHandler))).FromRows(saleSchema, [][]any{{"a", 1}, {"a", 2}, {"b", 3}}).GroupBy("k")
	frametest.Want(t, g.ApplyInBatches(groupby.Func("second", func(rows []sale) []sale { return []sale{rows[1]} }).NullOnError(), ""), "a 2")
	frametest.Want(t, g.Agg(groupby.Aggregate("second", "", func(n []int) int { return n[1] }).NullOnError().Call("n")).OrderBy("k"), "a 2; b <nil>")
}
