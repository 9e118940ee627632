package udf_test

import (
	"context"
	"errors"
	"log/slog"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/udf"
)

// meeting returns a function whose calls wait until n are in flight, and fail if more are.
func meeting(n int64) func(int64) (int64, error) {
	var inFlight atomic.Int64
	met := make(chan struct{})
	meet := sync.OnceFunc(func() { close(met) })
	return func(x int64) (int64, error) {
		defer inFlight.Add(-1)
		switch now := inFlight.Add(1); {
		case now > n:
			return 0, errors.New("too many calls in flight")
		case now == n:
			meet()
		}
		runtime.Gosched()
		select {
		case <-met:
			return x, nil
		case <-time.After(time.Minute):
			return 0, errors.New("too few calls in flight")
		}
	}
}

func TestOneSmallBatchIsShared(t *testing.T) {
	ids := frametest.Session(t, dataframe.WithConf(conf.Threads, 3)).Range(0, 200, 1, 1)
	frametest.Want(t, ids.Agg(F.Sum(udf.Try1("workers", meeting(3)).Call("id"))), "19900")
	frametest.Want(t, ids.Agg(F.Sum(udf.Try1("requests", meeting(50)).Concurrency(50).Call("id"))), "19900")
}

func TestConcurrencyHoldsOverAllActions(t *testing.T) {
	alone := meeting(1)
	interpreted := reflect.MakeFunc(reflect.TypeOf(alone), reflect.ValueOf(meeting(1)).Call).Interface()
	for _, f := range []*udf.Function{udf.Try1("alone", alone).Concurrency(1), udf.New("interpreted", interpreted)} {
		var actions sync.WaitGroup
		for range 3 {
			ids := frametest.Session(t).Range(0, 2000)
			actions.Go(func() { frametest.Want(t, ids.Agg(F.Max(f.Retry(0).Call(f.Call("id")))), "1999") })
		}
		actions.Wait()
	}
}

func TestRetry(t *testing.T) {
	ids := frametest.Session(t).Range(0, 2)
	var calls [2]atomic.Int64
	flaky := udf.Try1("flaky", func(id int) (int64, error) {
		if n := calls[id].Add(1); id == 0 || n%3 == 0 {
			return n, nil
		}
		return 0, errors.New("busy")
	})
	frametest.Want(t, ids.Select(flaky.Retry(2).Call("id")), "1; 3")
	_ = frametest.WantError(t, ids.Select(flaky.Retry(1).Call("id")), "busy")
	wantCalls(t, &calls[1], 5)
}

func TestNullOnError(t *testing.T) {
	var log strings.Builder
	df := frametest.Column(frametest.Session(t, dataframe.WithLogger(slog.New(slog.NewTextHandler(&log, nil)))), "s string", "1", "x", "", "4")
	frametest.Want(t, df.Select(udf.Try1("atoi", strconv.Atoi).NullOnError().Call("s")), "1; <nil>; <nil>; 4")
	if strings.Count(log.String(), "function=atoi") != 1 {
		t.Error(log.String())
	}
	frametest.Want(t, df.Select(udf.Func1("first", func(s string) string { return s[:1] }).NullOnError().Call("s")), "1; x; <nil>; 4")
}

func TestCancelStopsSlowCalls(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	wait := udf.New("wait", func(ctx context.Context, x int) (int, error) {
		cancel()
		<-ctx.Done()
		return x, ctx.Err()
	}).Concurrency(4).Retry(1000).NullOnError()
	if _, err := frametest.Session(t).Range(0, 1000).Select(wait.Call("id")).Collect(ctx); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

func TestGoexitIsAnError(t *testing.T) {
	exit := udf.Func1("exit", func(x int) int { runtime.Goexit(); return x }).Concurrency(1)
	for range 2 {
		_ = frametest.WantError(t, frametest.Session(t).Range(0, 10).Select(exit.Call("id")), "Goexit")
	}
}

func TestPureCallsOnceForEachValueInUse(t *testing.T) {
	s := frametest.Session(t, dataframe.WithConf(conf.Threads, 1))
	var calls atomic.Int64
	parse := udf.Try1("parse", func(s string) (int, error) { calls.Add(1); return strconv.Atoi(s) }).Pure()
	digit := F.Col("id").Mod(4)
	df := s.Range(0, 10_000).Select(F.When(digit.Eq(0), "bad").When(digit.Lt(3), digit.Cast("string")).Alias("s")).Cache()
	frametest.Want(t, df.Agg(F.Count("s")), "7500")
	frametest.Want(t, df.Filter(F.Col("s").Ne("bad")).Agg(F.Sum(parse.Call("s"))), "7500")
	wantCalls(t, &calls, 2)
	frametest.Want(t, s.Range(0, 3).Select(parse.Call(F.Lit("7"))), "7; 7; 7")
	wantCalls(t, &calls, 1)
}

func TestFactoryAndReturns(t *testing.T) {
	share := udf.Factory("share", func(parts float64) *udf.Function {
		return udf.Func1("inner", func(x float64) decimal.Decimal { return decimal.NewFromFloat(x / parts) }).Returns("decimal(5,2)")
	})
	df := frametest.Session(t).Range(2, 3).Select(share.Bind(3).Call("id"), share.Returns("decimal(2,1)").Bind(8.0).Call("id"))
	frametest.Want(t, df, "0.67 0.3")
	frametest.WantTypes(t, df, "share(id) decimal(5,2), share(id) decimal(2,1)")
}
