package udf_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/pandasudf"
	"github.com/gleed/gleed/udf"
)

func TestMemoizeCallsOnceForEqualArguments(t *testing.T) {
	s := frametest.Session(t, dataframe.WithConf(conf.Threads, 4))
	var rows atomic.Int64
	square := udf.Func1("square", func(x int64) int64 {
		rows.Add(1)
		return x * x
	})
	squares := pandasudf.Scalar("squares", "long", func(xs []int64) []int64 {
		rows.Add(int64(len(xs)))
		return lo.Map(xs, func(x int64, _ int) int64 { return x * x })
	})
	df := s.Range(0, 200_000, 1, 8).SelectExpr("id % 10 AS x")
	for _, f := range []*udf.Function{square.Memoize(10), squares.Memoize(10).BatchSize(3)} {
		rows.Store(0)
		if got := functionProfile(t, df.Select(f.Call("x"))); got.Rows != 10 || got.MemoHits != 199_990 {
			t.Errorf("the profile is %+v", got)
		}
		frametest.Want(t, df.Select(F.Sum(f.Call("x")), F.Sum(f.Retry(1).TryCall("x").GetField("value"))), "5700000 5700000")
		if rows.Load() != 10 {
			t.Errorf("the function got %d rows", rows.Load())
		}
	}
}

func TestMemoizeTellsApartWhatAFunctionCan(t *testing.T) {
	s := frametest.Session(t)
	show := udf.New("show", func(values ...any) string { return fmt.Sprintf("%#v", values) })
	df := s.SQL(`SELECT * FROM VALUES (0D, 'a', 'bc', array(1, NULL), named_struct('f', 1)), (-0D, 'a', 'bc', array(1), NULL),
		(0D, 'ab', 'c', array(NULL, 1), named_struct('f', NULL)), (NULL, '', NULL, array(), named_struct('f', 1)),
		(0D, NULL, '', NULL, named_struct('f', 2)) AS v(d, s, t, a, r)`)
	kept := show.Memoize(1000)
	for _, args := range [][]any{{"d"}, {"s", "t"}, {"a"}, {"r"}, {}, {int32(0)}, {float32(0)}} {
		frametest.Want(t, df.Filter(kept.Call(args...).Ne(show.Call(args...))).Agg(F.Count("*")), "0")
	}

	times := udf.Factory("times", func(k int64) *udf.Function {
		return udf.Func1("", func(x int64) int64 { return k * x })
	}).Memoize(9)
	frametest.Want(t, s.Range(1, 2).Select(times.Bind(2).Call("id"), times.Bind(3).Call("id")), "2 3")
}

func TestMemoizeForgetsErrorsAndTheLeastRecent(t *testing.T) {
	s := frametest.Session(t)
	var called []int64
	f := udf.Try1("f", func(x int64) (int64, error) {
		called = append(called, x)
		if len(called) <= 2 {
			return 0, errRefused
		}
		return x, nil
	}).Memoize(2).Concurrency(1)
	one := func(x int) *dataframe.DataFrame { return frametest.Column(s, "x long", x, x) }
	_ = frametest.WantError(t, one(1).Select(f.Call("x")), "refused")
	frametest.Want(t, one(1).Select(f.TryCall("x").GetField("error")), "refused; refused")
	for _, x := range []int{1, 2, 1, 3, 1, 2} {
		frametest.Want(t, one(x).Select(f.Call("x")), fmt.Sprintf("%d; %[1]d", x))
	}
	if want := []int64{1, 1, 1, 2, 3, 2}; !slices.Equal(called, want) {
		t.Errorf("it was called for %v, want %v", called, want)
	}
	frametest.Want(t, s.Range(0, 5000).Select(F.Sum(f.Call(F.Expr("id % 100")))), "247500")
}

func TestMemoizeJoinsCallsInFlight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int64
		slow := udf.New("slow", func(ctx context.Context, x int64) (int64, error) {
			calls.Add(1)
			select {
			case <-time.After(time.Second):
				return x, nil
			case <-ctx.Done():
				return 0, ctx.Err()
			}
		}).Memoize(10)
		query := frametest.Session(t).Range(7, 8).Select(slow.Call("id"))

		// The action that makes the call is cancelled, so one of those that wait has to take over.
		ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
		defer cancel()
		var actions sync.WaitGroup
		actions.Go(func() {
			if _, err := query.Collect(ctx); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("got %v", err)
			}
		})
		synctest.Wait()
		for range 8 {
			actions.Go(func() { frametest.Want(t, query, "7") })
		}
		actions.Wait()
		if calls.Load() != 2 {
			t.Errorf("%d calls, want 2", calls.Load())
		}
	})
}
