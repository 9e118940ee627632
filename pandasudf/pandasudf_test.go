package pandasudf_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"go.uber.org/goleak"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/pandasudf"
	"github.com/gleed/gleed/udf"
)

type (
	Series = pandasudf.Series
	Frame  = pandasudf.Frame
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestThreeTiersAgree(t *testing.T) {
	df := frametest.Column(frametest.Session(t), "account string", " ab1 ", nil, "é")
	row := udf.Func1("row", func(s string) string { return "VN-" + strings.ToUpper(strings.Trim(s, " ")) })
	batch := pandasudf.Scalar("batch", "string", func(s Series) Series { return s.Trim().Upper().Prepend("VN-") })
	for _, column := range []F.Column{F.Concat(F.Lit("VN-"), F.Upper(F.Trim("account"))), row.Call("account"), batch.Call("account")} {
		frametest.Want(t, df.Select(column), "VN-AB1; <nil>; VN-É")
	}
}

func TestGuardedRowsArriveCompacted(t *testing.T) {
	var seen []int64
	double := pandasudf.Scalar("double", "long", func(x Series) Series { seen = append(seen, x.Int64s()...); return x.Mul(2) }).Concurrency(1)
	df := frametest.Column(frametest.Session(t), "x long", 4, 5, 6)
	frametest.Want(t, df.Select(F.When(F.Col("x").Eq(5), double.Call("x")).Otherwise(0)), "0; 10; 0")
	if !slices.Equal(seen, []int64{5}) {
		t.Fatal(seen)
	}
}

func TestEveryFormKeepsIntegersAndNulls(t *testing.T) {
	df := frametest.Column(frametest.Session(t), "x long", int64(9007199254740993), nil)
	for _, fn := range []any{
		func(x Series) Series { return x },
		func(_ context.Context, x ...Series) (Series, error) { return x[0].Add(0), nil },
		func(x arrow.Array) arrow.Array { return x },
		func(x *array.Int64) Series { return pandasudf.NewSeries(x) },
		func(x Series) arrow.Array { return x.Arrow() },
		func(x []int64) []int64 { return x[:1] },
		func(x []*int) []*int { return x[:2] },
	} {
		result := df.Select(pandasudf.Scalar("same", "long", fn).Call("x").Alias("x"))
		frametest.Want(t, result, "9007199254740993; <nil>")
		frametest.WantTypes(t, result, "x bigint")
	}
}

func TestASliceIsTheFunctionsOwn(t *testing.T) {
	df := frametest.Column(frametest.Session(t), "x double", 1, 2).Cache()
	zero := pandasudf.Scalar("zero", "", func(x []float64) []float64 { clear(x); return x })
	for range 2 {
		frametest.Want(t, df.Select(zero.Call("x"), "x"), "0 1; 0 2")
	}
}

func TestNaNBecomesNullOnlyInSeries(t *testing.T) {
	df := frametest.Column(frametest.Session(t), "x double", 0, 1)
	frametest.Want(t, df.Select(
		pandasudf.Scalar("series", "double", func(x Series) Series { return x.Div(0) }).Call("x"),
		pandasudf.Scalar("frame", "y double", func(x Series) Frame { return Frame{}.With("y", x.Div(0)) }).Call("x"),
		pandasudf.Scalar("slice", "double", func(x Series) []float64 { return x.Div(0).Float64s() }).Call("x"),
	), "<nil> Row(y=NULL) NaN; +Inf Row(y=+Inf) +Inf")
}

func TestStructs(t *testing.T) {
	type span struct{ Lo, Hi int }
	df := frametest.Column(frametest.Session(t), "s struct<lo:int,hi:int>", span{1, 9}, nil)
	swap := pandasudf.Scalar("swap", "lo long, hi int", func(f Frame) Frame { return Frame{}.With("hi", f.Col("lo")).With("lo", f.Col("hi")) })
	same := pandasudf.Scalar("same", "lo int, hi int", func(s []span) []span { return s })
	frametest.Want(t, df.Select(swap.Call("s"), same.Call("s")), "Row(lo=9, hi=1) Row(lo=1, hi=9); Row(lo=NULL, hi=NULL) <nil>")
}

func TestSessionZone(t *testing.T) {
	df := frametest.Column(frametest.Session(t, dataframe.WithConf(conf.SessionTimeZone, "Asia/Jakarta")), "at timestamp", time.Unix(0, 0))
	frametest.Want(t, df.Select(pandasudf.Scalar("hour", "int", Series.Hour).Call("at")), "7")
}

func TestFailures(t *testing.T) {
	df := frametest.Column(frametest.Session(t), "x int", 1, 2)
	for want, fn := range map[string]any{
		"declared to return int, but returns double":    func(x Series) Series { return x.Div(2) },
		"declared to return int, but returns []float64": func(x []float64) []float64 { return x },
		"given 2 rows, but returned 1":                  func(x []int) []int { return x[:1] },
		"given 2 rows, but returned 0":                  func(arrow.Array) arrow.Array { return nil },
		"does not fit in int":                           func(x Series) Series { return x.Mul(1 << 40) },
		"arrives as *array.Int32":                       func(x *array.Int64) arrow.Array { return x },
		"a Frame takes a struct":                        func(f Frame) Series { return f.Col("x") },
		"arguments are each a Series":                   func(x int) []int { return []int{x} },
	} {
		_ = frametest.WantError(t, df.Select(pandasudf.Scalar("f", "int", fn).NullOnError().Call("x")), "`f`", want)
	}
	for want, fn := range map[string]any{
		"Series.Upper takes strings": Series.Upper,
		"Series.Lower takes strings": func(x Series) Series { return x.Add(x.Lower().Mean()) },
		"int does not convert to Go": func(x Series) []int { return make([]int, len(x.Strings())) },
		"index out of range":         func(x []int) []int { return []int{x[2]} },
	} {
		_ = frametest.WantError(t, df.Select(pandasudf.Scalar("f", "int", fn).Call("x")), "`f` failed", want)
	}
}

func TestBatchSizes(t *testing.T) {
	size := pandasudf.Scalar("size", "long", func(x []int64) []int { return slices.Repeat([]int{len(x)}, len(x)) })
	s := frametest.Session(t, dataframe.WithConf(conf.MaxRecordsPerBatch, 3))
	frametest.Want(t, s.Range(0, 7, 1, 1).Select(size.Call("id")), "3; 3; 3; 3; 3; 3; 1")
	sparse := frametest.Session(t).Range(0, 50_000, 1, 1).Filter(F.Col("id").Mod(5000).Eq(0))
	frametest.Want(t, sparse.Agg(F.Max(size.Call("id")).Gt(1)), "true")
}

func TestIterator(t *testing.T) {
	const threads = 3
	ids := frametest.Session(t, dataframe.WithConf(conf.Threads, threads)).Range(0, 200_000)
	var opened, closed atomic.Int64
	model := pandasudf.Iterator("model", "long", func(context.Context) (func([]int64) ([]int64, error), func() error, error) {
		opened.Add(1)
		var busy atomic.Bool
		return func(x []int64) ([]int64, error) {
			defer busy.Store(false)
			if busy.Swap(true) || x[0] < 0 {
				return nil, errors.New("refused")
			}
			return x, nil
		}, func() error { closed.Add(1); return nil }, nil
	})
	frametest.Want(t, ids.Agg(F.Max(model.Call(model.Call("id")))), "199999")
	if opened.Load() > threads || closed.Load() != opened.Load() {
		t.Errorf("opened %d, closed %d", opened.Load(), closed.Load())
	}
	_ = frametest.WantError(t, ids.Select(model.Call(-1)), "refused")
	if closed.Load() != opened.Load() {
		t.Errorf("after a failure: opened %d, closed %d", opened.Load(), closed.Load())
	}
}

func TestIteratorFailures(t *testing.T) {
	ids, cause := frametest.Session(t).Range(0, 2), errors.New("no model")
	for _, openErr := range []error{cause, nil} {
		f := pandasudf.Iterator("f", "long", func(context.Context) (func(Series) Series, func() error, error) {
			return Series.Abs, func() error { return cause }, openErr
		})
		if err := frametest.WantError(t, ids.Select(f.NullOnError().Call("id")), "`f`"); !errors.Is(err, cause) {
			t.Error(err)
		}
	}
}

func TestMapInBatches(t *testing.T) {
	ids := frametest.Session(t, dataframe.WithConf(conf.MaxRecordsPerBatch, 2)).Range(0, 5, 1, 1)
	total := func(f Frame) Frame { return Frame{}.With("id", int(f.Col("id").Sum())) }
	frametest.Want(t, ids.MapInBatches(total, "id long").Filter(F.Col("id").Gt(1)), "5; 4")
	frametest.Want(t, ids.MapInBatches(func(in iter.Seq[Frame], emit func(Frame) error) error {
		for f := range in {
			if err := emit(total(f)); err != nil {
				return err
			}
		}
		return nil
	}, "id long"), "1; 5; 4")
	_ = frametest.WantError(t, ids.MapInBatches(func(_ []any, f Frame) Frame { return f }, "id long"), "without a key")
}

func ExampleScalar() {
	s, err := dataframe.NewSession()
	if err != nil {
		panic(err)
	}
	defer func() { _ = s.Close() }()

	square := pandasudf.Scalar("square", "long", func(mark pandasudf.Series) pandasudf.Series { return mark.Mul(mark) })
	var squares []int64
	err = s.FromRows("mark long", [][]any{{85}, {90}, {78}, {92}}).Select(square.Call("mark")).CollectInto(context.Background(), &squares)
	fmt.Println(squares, err)
	// Output: [7225 8100 6084 8464] <nil>
}
