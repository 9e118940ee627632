package pandasudf_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/gleed/gleed/internal/dev/property"
	"github.com/gleed/gleed/pandasudf"
)

var nan = math.NaN()

func of(values ...any) pandasudf.Series { return pandasudf.NewSeries(values) }

func TestSeriesOperations(t *testing.T) {
	ints, doubles := pandasudf.NewSeries([]*int64{new(int64(4)), nil, new(int64(-1)), new(int64(4))}), of(nan, 1.0, nil, nil, 2.5, nil)
	texts, times := of(" ab-12 ", nil, "é"), of(time.Date(2024, 12, 30, 23, 58, 59, 0, time.UTC))
	for i, c := range []struct {
		got  pandasudf.Series
		want string
	}{
		{ints.Add(1).Mul(ints).Sub(2), "bigint [18 <nil> -2 18]"},
		{ints.Mul(0.5), "double [2 <nil> -0.5 2]"},
		{ints.Sub(4).Div(0), "double [NaN <nil> -Inf NaN]"},
		{ints.Mod(3).Neg().Abs(), "bigint [1 <nil> 1 1]"},
		{ints.Pow(2).Sqrt(), "double [4 <nil> 1 4]"},
		{of(1, 0, -1).Log().Exp(), "double [1 0 NaN]"},
		{of(0.5, 1.5, nan).Round(0), "double [0 2 NaN]"},
		{of(0.5, nan).Floor().Add(of(0.5, nan).Ceil()), "bigint [1 <nil>]"},
		{of("12").Cast("int"), "int [12]"},
		{ints.Clip(0, 3), "bigint [3 <nil> 0 3]"},
		{of(nan, 5.0).Clip(nil, 3), "double [NaN 3]"},
		{doubles.Gt(2), "boolean [<nil> false <nil> <nil> true <nil>]"},
		{ints.Between(0, 4).Not().Or(ints.IsNA()), "boolean [false true true false]"},
		{ints.IsIn([]int{4, 5}), "boolean [true <nil> false true]"},
		{ints.IsIn(-1), "boolean [false <nil> true false]"},
		{ints.Where(ints.Ne(4), nil), "bigint [<nil> <nil> -1 <nil>]"},
		{doubles.Filter(doubles.NotNA()), "double [1 2.5]"},
		{doubles.FillNull(0), "double [0 1 0 0 2.5 0]"},
		{doubles.FFill(), "double [<nil> 1 1 1 2.5 2.5]"},
		{doubles.BFill(), "double [1 1 2.5 2.5 2.5 <nil>]"},
		{doubles.Interpolate(), "double [<nil> 1 1.5 2 2.5 2.5]"},
		{ints.Shift(-2), "bigint [-1 4 <nil> <nil>]"},
		{ints.Shift(math.MinInt), "bigint [<nil> <nil> <nil> <nil>]"},
		{ints.Diff(1), "bigint [<nil> <nil> <nil> 5]"},
		{ints.CumSum(), "bigint [4 <nil> 3 7]"},
		{doubles.CumMean(), "double [<nil> 1 <nil> <nil> 1.75 <nil>]"},
		{ints.RollingMean(2, 1), "double [4 4 -1 1.5]"},
		{of(1e300, 1.0, 2.0, 3.0).RollingSum(2), "double [<nil> 1e+300 3 5]"},
		{ints.Rank(), "double [2.5 <nil> 1 2.5]"},
		{texts.Trim().Upper().Prepend("VN-").Concat("!"), "string [VN-AB-12! <nil> VN-É!]"},
		{texts.Length(), "int [7 <nil> 1]"},
		{texts.Substr(2, 2).Replace("a", "X").Lower(), "string [xb <nil> ]"},
		{texts.Contains("-").And(texts.StartsWith(" ")).And(texts.EndsWith(" ")).And(texts.RLike(`\d`)), "boolean [true <nil> false]"},
		{texts.RegexpReplace(`\d`, "#"), "string [ ab-##  <nil> é]"},
		{texts.RegexpExtract(`(\w+)-(\d+)`, 1), "string [ab <nil> ]"},
		{texts.RegexpExtract(`(\w+)-(\d+)`, 2), "string [12 <nil> ]"},
		{times.Year().Add(times.Quarter()).Add(times.Month()).Add(times.Day()), "int [2070]"},
		{times.DayOfYear().Add(times.Weekday()), "int [365]"},
		{times.Hour().Add(times.Minute()).Add(times.Second()), "int [140]"},
		{pandasudf.NewSeries([]int32{}).Div(2), "double []"},
		{pandasudf.NewSeries(ints.Arrow()), "bigint [4 <nil> -1 4]"},
	} {
		if got := fmt.Sprint(c.got.Type(), " ", c.got.Values()); got != c.want {
			t.Errorf("case %d: got %s (%v), want %s", i, got, c.got.Err(), c.want)
		}
	}
}

func TestSeriesStatistics(t *testing.T) {
	s, none := of(2.0, nil, 4.0, nan, 9.0), of(nan)
	got := fmt.Sprint(s.Count(), s.Sum(), s.Mean(), s.Var(), s.Min(), s.Max(), s.Median(), s.Quantile(0.25), s.Gt(3).Sum(),
		of(1e15+1, 1e15+2, 1e15+3).Std(), none.Sum(), none.Mean(), none.Min(), none.Median(), of(1).Std())
	if want := "3 15 5 13 2 9 4 3 2 1 0 NaN NaN NaN NaN"; got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
}

func TestRollingSumAgainstALoop(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		values := rapid.SliceOf(rapid.SampledFrom([]float64{nan, 1, 2, -7})).Draw(t, "values")
		window := rapid.IntRange(1, 9).Draw(t, "window")
		least := rapid.IntRange(0, window).Draw(t, "least")
		want := make([]float64, len(values))
		for i := range want {
			count := 0
			for _, x := range values[max(0, i+1-window) : i+1] {
				if !math.IsNaN(x) {
					want[i], count = want[i]+x, count+1
				}
			}
			if count < least {
				want[i] = nan
			}
		}
		if got := pandasudf.NewSeries(values).RollingSum(window, least).Float64s(); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestErrorsAreCarriedForward(t *testing.T) {
	frame := pandasudf.Frame{}.With("amount", []int{1, 2})
	for want, s := range map[string]pandasudf.Series{
		"not from int":                pandasudf.NewSeries(1),
		"Series.Upper takes strings":  of(1).Upper(),
		"Series.Mul takes numbers":    of("1").Mul(2),
		"got 1 and 2 rows":            of(1).Add(of(1, 2)),
		"ARITHMETIC_OVERFLOW":         of(math.MaxInt64).Add(1),
		"sum does not fit":            of(math.MaxInt64, 1).CumSum(),
		"window of at least 1":        of(1).RollingSum(0),
		"Did you mean one of `amount": frame.Col("amont"),
		"`x` has 1 rows":              frame.With("x", of(1)).Sort("amount").Col("amount"),
		"a mask of 1 rows":            frame.Filter(of(true)).Head(1).Col("amount"),
	} {
		s = s.FFill().Clip(0, 1).Rank().CumSum().Div(2)
		if s.Err() == nil || !strings.Contains(s.Err().Error(), want) || s.Len() != 0 {
			t.Errorf("got %v, want %q", s, want)
		}
	}
}

func TestFrame(t *testing.T) {
	f := pandasudf.Frame{}.With("key", "k").With("n", of(2.0, nan, 1.0, 2.0)).With("id", []int{0, 1, 2, 3})
	for i, c := range []struct {
		got  pandasudf.Frame
		want string
	}{
		{f.Sort("n"), "[key n id] [2 0 3 1]"},
		{f.SortDesc("key", "N").Head(3), "[key n id] [0 3 2]"},
		{f.Filter(f.Col("n").Eq(2)).Drop("KEY"), "[n id] [0 3]"},
		{f.With("ID", 7).Select("id", "n"), "[id n] [7 7 7 7]"},
		{pandasudf.NewFrame(f.Arrow()), "[key n id] [0 1 2 3]"},
		{pandasudf.Frame{}.With("id", 1).With("x", nil), "[id x] [1]"},
	} {
		if got := fmt.Sprint(c.got.Columns(), c.got.Col("id").Int64s()); got != c.want {
			t.Errorf("case %d: got %s (%v), want %s", i, got, c.got.Err(), c.want)
		}
	}
}

func BenchmarkGroupOf100(b *testing.B) {
	values := make([]float64, 100)
	for i := range values {
		values[i] = float64(i + 1)
	}
	g := pandasudf.Frame{}.With("id", 1).With("amount", values)
	b.Run("zscore", func(b *testing.B) {
		for b.Loop() {
			amount := g.Col("amount")
			g.With("z", amount.Sub(amount.Mean()).Div(amount.Std()))
		}
	})
	b.Run("geomean", func(b *testing.B) {
		for b.Loop() {
			g.Col("amount").Log().Mean()
		}
	})
}
