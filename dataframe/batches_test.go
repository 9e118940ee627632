package dataframe_test

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/groupby"
	"github.com/gleed/gleed/pandasudf"
	"github.com/gleed/gleed/udf"
)

func TestBatchesAreRegroupedInOrder(t *testing.T) {
	const rows = 4_000_000
	// A small memory limit makes workers wait for their turn.
	s := newSession(t, dataframe.WithConf(conf.Threads, 4), dataframe.WithConf(conf.MemoryLimit, "256k"))
	for name, keep := range map[string]func(id int64) bool{
		"sparse":               func(id int64) bool { return id%1000 == 0 },
		"sparse, dense, empty": func(id int64) bool { return id%1000 == 0 && id < 3e6 || id/1e5%7 == 3 },
	} {
		var calls atomic.Int64
		same := pandasudf.Scalar("same", "long", func(ids []int64) []int64 { calls.Add(1); return ids })
		var got, want []int64
		check(t, s.Range(0, rows).Filter(udf.Func1("keep", keep).Call("id")).Select(same.Call("id")).Foreach(t.Context(), func(r dataframe.Row) error {
			got = append(got, r.Values()[0].(int64))
			return nil
		}))
		for id := range int64(rows) {
			if keep(id) {
				want = append(want, id)
			}
		}
		if !slices.Equal(got, want) || int64(len(got))/calls.Load() < 1000 {
			t.Errorf("%s: got %d rows in %d calls, want %d", name, len(got), calls.Load(), len(want))
		}
	}
}

func TestErrorBehindHeldRowsIsReported(t *testing.T) {
	rare := udf.Try1("rare", func(id int64) (bool, error) {
		if id == 900_000 {
			return false, errors.New("bad row")
		}
		return id%100_000 == 0, nil
	})
	all := pandasudf.Scalar("all", "boolean", func(ids []int64) []bool { return slices.Repeat([]bool{true}, len(ids)) })
	df := newSession(t).Range(0, 1e6).Filter(rare.Call("id")).WithColumn("ok", all.Call("id")).Filter(F.Col("ok")).Limit(100)
	expectMentions(t, failure(t, df).Error(), "bad row")
}

func TestFromRecordReader(t *testing.T) {
	s := newSession(t)
	for _, c := range []struct{ value, want string }{{"id", "4999950000"}, {"1 div (id - 70000)", ""}} {
		reader, err := s.Range(0, 100_000).SelectExpr(c.value + " AS n").Batches(t.Context())
		check(t, err)
		total := s.FromRecordReader(reader).Agg(F.Sum("n"))
		if reader.Release(); c.want == "" {
			expectError(t, failure(t, total), "DIVIDE_BY_ZERO")
			continue
		}
		expectRows(t, total, c.want)
		expectRows(t, total, c.want)
	}
}

func TestAdviceOnSkewOnlyWhereTrue(t *testing.T) {
	size := groupby.Aggregate("size", "long", func(ids []int64) int { return len(ids) })
	for key, advice := range map[string]int{"id % 10": 0, "if(id < 9000, -1, id)": 1} {
		groups := newSession(t).Range(0, 10_000).GroupBy(F.Expr(key))
		for _, df := range []*dataframe.DataFrame{groups.Agg(size.Call("id")), groups.ApplyInBatches(func(g pandasudf.Frame) pandasudf.Frame { return g }, "id long")} {
			p, err := df.Profile(t.Context())
			if check(t, err); len(p.Advice) != advice {
				t.Errorf("by %s: %q", key, p.Advice)
			}
		}
	}
}
