package dataframe_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
)

// measurements is the frame from which PySpark 4.1.2 gave the answers in this file.
func measurements(t *testing.T) *dataframe.DataFrame {
	return frametest.Session(t).SQL(`SELECT * FROM VALUES (1, 2d, 'a', 1.50, true), (2, NULL, '7', 2.25, false),
		(NULL, 4d, NULL, NULL, NULL), (4, 9d, '3', 0.75, true), (8, 1d, 'b', 3.50, true) AS v(i, d, s, dec, b)`)
}

func TestDescribeAndSummary(t *testing.T) {
	df := measurements(t)
	frametest.WantTypes(t, df.Describe(), "summary string, i string, d string, s string, dec string")
	frametest.Want(t, df.Describe(), "count 4 4 4 4; mean 3.75 4.0 5.0 2.000000; "+
		"stddev 3.095695936834452 3.559026084010437 2.8284271247461903 1.1726039399558574; min 1 1.0 3 0.75; max 8 9.0 b 3.50")
	frametest.Want(t, df.Describe("s", "b"), "count 4; mean 5.0; stddev 2.8284271247461903; min 3; max b")
	frametest.Want(t, df.Describe("b"), "count; mean; stddev; min; max")
	frametest.Want(t, df.Drop("dec").Summary(), "count 4 4 4; mean 3.75 4.0 5.0; stddev 3.095695936834452 3.559026084010437 2.8284271247461903; "+
		"min 1 1.0 3; 25% 1 1.0 3.0; 50% 2 2.0 3.0; 75% 4 4.0 7.0; max 8 9.0 b")
	frametest.Want(t, df.Summary("count_distinct", "approx_count_distinct", "10%", "MAX", "100%"),
		"count_distinct 4 4 4 4; approx_count_distinct 4 4 4 4; 10% 1 1.0 3.0 0.75; MAX 8 9.0 b 3.50; 100% 8 9.0 7.0 3.50")
	frametest.Want(t, df.Filter("i < 0").Select("i", "s").Summary("count", "mean", "50%"), "count 0 0; mean <nil> <nil>; 50% <nil> <nil>")
	_ = frametest.WantError(t, df.Summary("foo"), "UNRECOGNIZED_STATISTIC", "foo")
}

func TestApproxQuantile(t *testing.T) {
	df := measurements(t)
	for _, c := range []struct {
		df                  *dataframe.DataFrame
		column              string
		relativeError       float64
		probabilities, want []float64
	}{
		{df, "dec", 0.01, []float64{0.5}, []float64{1.5}},
		{df, "d", 2, []float64{0.9}, []float64{1}},
		{df.Filter("i < 0"), "d", 0.1, []float64{0.5}, nil},
		{df.SelectExpr("nvl(d, double('NaN')) AS d"), "d", 0, []float64{1}, []float64{9}},
		{frametest.Session(t).Range(0, 1000), "id", 0.05, []float64{0.1, 0.5, 0.9}, []float64{79, 478, 858}},
	} {
		if got, err := c.df.ApproxQuantile(t.Context(), c.column, c.probabilities, c.relativeError); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s at %v: got %v (%v), want %v", c.column, c.probabilities, got, err, c.want)
		}
	}
	_, err := df.ApproxQuantile(t.Context(), "s", []float64{0.5}, 0.1)
	_ = frametest.Failure(t, err, "`s`", "not numeric")
	_, err = df.ApproxQuantile(t.Context(), "d", []float64{1.5}, 0.1)
	_ = frametest.Failure(t, err, "from 0 to 1")
}

func TestCorrAndCov(t *testing.T) {
	df := measurements(t)
	for condition, want := range map[string][2]float64{"true": {-0.044367825470805734, -0.5}, "i < 0": {math.NaN(), 0}, "i = 1": {math.NaN(), 0}} {
		corr, err := df.Filter(condition).Corr(t.Context(), "i", "d")
		if err != nil || math.IsNaN(corr) != math.IsNaN(want[0]) || math.Abs(corr-want[0]) > 1e-12 {
			t.Errorf("Corr where %s: got %v (%v), want %v", condition, corr, err, want[0])
		}
		if cov, err := df.Filter(condition).Cov(t.Context(), "i", "d"); err != nil || !(math.Abs(cov-want[1]) < 1e-12) {
			t.Errorf("Cov where %s: got %v (%v), want %v", condition, cov, err, want[1])
		}
	}
	_, err := df.SelectExpr("1 AS i", "d").Corr(t.Context(), "i", "d")
	_ = frametest.Failure(t, err, "DIVIDE_BY_ZERO")
	_, err = df.Corr(t.Context(), "i", "s")
	_ = frametest.Failure(t, err, "`s`", "not numeric")
}
