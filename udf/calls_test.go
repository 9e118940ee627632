package udf_test

import (
	"context"
	"errors"
	"fmt"
	"math"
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
	"github.com/gleed/gleed/groupby"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/pandasudf"
	"github.com/gleed/gleed/udf"
)

var errRefused = errors.New("refused")

func functionProfile(t *testing.T, df *dataframe.DataFrame) dataframe.FunctionProfile {
	t.Helper()
	profile, err := df.Profile(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return profile.Functions[0]
}

func TestTryCallKeepsErrorsAsData(t *testing.T) {
	s := frametest.Session(t)
	df := frametest.Column(s, "x long", 1, 2, nil, 3, 4, 5_000_000_000)
	half := udf.Try1("half", func(x int32) (int64, error) {
		switch x {
		case 2:
			return 0, errRefused
		case 3:
			panic("three")
		case 4:
			return 1000, nil
		}
		return 7, nil
	}).Returns("tinyint")
	tried := df.Select(half.TryCall("x").Alias("r"))
	frametest.WantTypes(t, tried, "r struct<value:tinyint,error:string>")
	frametest.Want(t, tried.SelectExpr("r IS NULL", "r.value", "r.error LIKE '%does not fit%'"),
		"false 7 <nil>; false <nil> false; false <nil> <nil>; false <nil> false; false <nil> true; false <nil> true")
	frametest.Want(t, tried.Select("r.error").Limit(4), "<nil>; refused; <nil>; panic: three")
	frametest.Want(t, df.Filter("x IS NULL").Select(half.TryCall("x")), "Row(value=NULL, error=NULL)")
	frametest.Want(t, df.Limit(2).Select(half.Pure().TryCall(2)),
		`Row(value=NULL, error="refused"); Row(value=NULL, error="refused")`)
}

func TestTryCallOfEachTier(t *testing.T) {
	s := frametest.Session(t)
	df := s.Range(0, 5)
	values := func(df *dataframe.DataFrame) *dataframe.DataFrame { return df.Select("r.value", "r.error") }

	batch := pandasudf.Scalar("batch", "long", func(ids []int64) ([]int64, error) {
		if ids[0] == 2 {
			return nil, errRefused
		}
		return ids, nil
	})
	frametest.Want(t, values(df.Select(batch.BatchSize(2).TryCall("id").Alias("r"))),
		"0 <nil>; 1 <nil>; <nil> refused; <nil> refused; 4 <nil>")

	short := pandasudf.Scalar("short", "long", func(ids []int64) []int64 { return ids[1:] })
	frametest.Want(t, df.Select(short.TryCall("id").GetField("error").Contains("the length must not change")).Distinct(), "true")

	total := groupby.Aggregate("total", "long", func(ids []int64) (int64, error) {
		if len(ids) == 2 {
			return 0, errRefused
		}
		return lo.Sum(ids), nil
	})
	grouped := df.GroupBy(F.Expr("id % 2").Alias("odd")).Agg(total.TryCall("id").Alias("r")).Sort("odd")
	frametest.Want(t, values(grouped), "6 <nil>; <nil> refused")

	twice := udf.Table("twice", func(id int64) []int64 { return []int64{id, id} })
	frametest.Want(t, values(s.Range(1, 2).Select(twice.TryCall("id").Alias("r"))), "[1 1] <nil>")
}

func TestBothFieldsOfTryCallComeFromOneCall(t *testing.T) {
	var calls atomic.Int64
	f := udf.Func1("f", func(int64) int64 { return calls.Add(1) })
	df := frametest.Session(t).Range(0, 10)
	tried := df.WithColumn("r", f.TryCall("id"))
	for _, query := range []*dataframe.DataFrame{
		tried.Select("r.value", "r.error"), tried.Select("r.*"), tried.Filter("r.error IS NULL").Select("r.value"),
	} {
		if got := functionProfile(t, query).Calls; got != 10 {
			t.Errorf("%d calls for 10 rows", got)
		}
	}
}

func TestPermanentErrorsAreNotRetried(t *testing.T) {
	var calls atomic.Int64
	f := udf.Try1("f", func(int64) (int64, error) {
		calls.Add(1)
		return 0, fmt.Errorf("status 400: %w", udf.Permanent(errRefused))
	})
	err := frametest.WantError(t, frametest.Session(t).Range(0, 1).Select(f.Retry(5).Call("id")), "status 400: refused")
	if !errors.Is(err, errRefused) || calls.Load() != 1 {
		t.Errorf("%d calls, and the error %v", calls.Load(), err)
	}
	if udf.Permanent(nil) != nil {
		t.Error("Permanent(nil) is an error")
	}
}

func TestTimeoutIsForEachAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var attempts [4]atomic.Int64
		// Each call takes most of its time, and that of row n hangs n times first.
		lookUp := func(ctx context.Context, id int64) (int64, error) {
			if attempts[id].Add(1) <= id {
				<-ctx.Done()
				return 0, errors.New("gave up")
			}
			time.Sleep(900 * time.Millisecond)
			return id, ctx.Err()
		}
		df := frametest.Session(t).Range(0, 4)
		f := udf.New("f", lookUp).Timeout(time.Second).Concurrency(1)
		got := functionProfile(t, df.Select(f.Retry(2).TryCall("id")))
		if got.Calls != 9 || got.Retries != 5 || got.Timeouts != 6 || got.ErrorsToNull != 1 || got.Waiting == 0 {
			t.Errorf("the profile is %+v", got)
		}

		hang := pandasudf.Scalar("hang", "long", func(ctx context.Context, _ []int64) ([]int64, error) {
			<-ctx.Done()
			return nil, errors.New("gave up")
		})
		err := frametest.WantError(t, df.Select(hang.Timeout(time.Minute).Call("id")), "`hang`", "timed out after 1m0s: gave up")
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%v is no DeadlineExceeded", err)
		}
	})
}

func TestRateLimitSpacesAttemptsOverAllActions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mutex sync.Mutex
		var starts []time.Time
		f := udf.Try1("f", func(id int64) (int64, error) {
			mutex.Lock()
			starts = append(starts, time.Now())
			fails := len(starts)%5 == 0
			mutex.Unlock()
			time.Sleep(time.Duration(id) * 30 * time.Millisecond)
			if fails {
				return 0, errRefused
			}
			return id, nil
		}).RateLimit(10).Concurrency(8)
		df := frametest.Session(t).Range(0, 12)
		var actions sync.WaitGroup
		actions.Go(func() { frametest.Want(t, df.Select(F.Sum(f.Retry(9).Call("id"))), "66") })
		actions.Go(func() { frametest.Want(t, df.Select(F.Sum(f.Retry(8).TryCall("id").GetField("value"))), "66") })
		actions.Wait()
		for i := 1; i < len(starts); i++ {
			if gap := starts[i].Sub(starts[i-1]); gap < 100*time.Millisecond {
				t.Errorf("attempt %d came %v after the last", i, gap)
			}
		}
		if took := time.Since(starts[0]); len(starts) != 29 || took > 4*time.Second {
			t.Errorf("%d attempts took %v", len(starts), took)
		}
	})
}

func TestNobodyWaitsForARateLimitInVain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		df := frametest.Session(t).Range(0, 100)
		fail := udf.Try1("fail", func(int64) (int64, error) {
			time.Sleep(time.Second)
			return 0, errRefused
		}).RateLimit(0.01).Concurrency(50)
		start := time.Now()
		_ = frametest.WantError(t, df.Select(fail.Call("id")), "refused")

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := df.Select(fail.Call("id")).Collect(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		if took := time.Since(start); took > 3*time.Second {
			t.Errorf("a failure and a deadline took %v", took)
		}
	})
}

func TestBatchSize(t *testing.T) {
	df := frametest.Session(t).Range(0, 250)
	sizes := pandasudf.Scalar("sizes", "long", func(ids []int64) []int { return slices.Repeat([]int{len(ids)}, len(ids)) })
	frametest.Want(t, df.GroupBy(sizes.BatchSize(100).Call("id").Alias("n")).Count().Sort("n"), "50 50; 100 200")

	type row struct{ ID int64 }
	count := groupby.Func("count", func(rows []row) []row { return []row{{int64(len(rows))}} }).BatchSize(100)
	frametest.Want(t, df.MapInBatches(count, ""), "100; 100; 50")
	frametest.Want(t, df.MapInBatches(count.Concurrency(4), ""), "100; 100; 50")
}

func TestOptionsThatCannotHoldAreRefused(t *testing.T) {
	df := frametest.Session(t).Range(0, 1)
	row := udf.Func1("row", func(id int64) int64 { return id })
	for phrase, f := range map[string]*udf.Function{
		"make a context.Context its first parameter": row.Timeout(time.Second),
		"Timeout must be above zero":                 row.Timeout(0),
		"RateLimit must be a number above zero":      row.RateLimit(math.NaN()),
		"BatchSize must be at least 1":               row.BatchSize(0),
		"Memoize must keep at least 1 entry":         row.Memoize(-1),
	} {
		_ = frametest.WantError(t, df.Select(f.TryCall("id")), phrase)
	}
	whole := groupby.Aggregate("whole", "long", func(ids []int64) int64 { return ids[0] })
	_ = frametest.WantError(t, df.Agg(whole.Memoize(9).Call("id")), "Memoize applies only to row and batch functions")
	_ = frametest.WantError(t, df.Agg(whole.BatchSize(9).Call("id")), "BatchSize does not apply")
}

func TestALimitSparesCalls(t *testing.T) {
	s := frametest.Session(t, dataframe.WithConf(conf.Threads, 8))
	var rows atomic.Int64
	isRound := udf.Func1("round", func(id int64) bool {
		rows.Add(1)
		return id%10 == 0
	})
	areRound := pandasudf.Scalar("round", "boolean", func(ids []int64) []bool {
		rows.Add(int64(len(ids)))
		return lo.Map(ids, func(id int64, _ int) bool { return id%10 == 0 })
	})
	df := s.Range(0, 10_000_000, 1, 64)
	names := s.Range(0, 1000).Broadcast()
	for name, query := range map[string]*dataframe.DataFrame{
		"row":        df.Filter(isRound.Call("id")),
		"concurrent": df.Filter(isRound.Concurrency(64).Call("id")),
		"batch":      df.Filter(areRound.Call("id")),
		"column":     df.WithColumn("r", isRound.TryCall("id")).Filter("r.value").Select("id"),
		"union":      df.Filter(isRound.Call("id")).Union(df),
		"join":       df.Filter(isRound.Call("id")).Join(names, "id", dataframe.Left),
	} {
		rows.Store(0)
		frametest.Want(t, query.Limit(3), "0; 10; 20")
		if rows.Load() > 2*21 {
			t.Errorf("%s: the function got %d rows, where 21 were enough", name, rows.Load())
		}
	}
	frametest.Want(t, df.Filter(isRound.Call("id")).Filter("id % 3000000 = 0").Limit(9), "0; 3000000; 6000000; 9000000")
}
