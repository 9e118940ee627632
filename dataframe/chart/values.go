package chart

import (
	"context"
	"math"
	"regexp"

	"github.com/samber/lo"
	"gonum.org/v1/plot/plotter"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/base/errs"
)

var (
	numericType = regexp.MustCompile(`^((tiny|small|big)?int$|float|double|decimal)`)
	timeType    = regexp.MustCompile(`^(date|timestamp)`)
	errNothing  = errs.New("", "there is nothing to draw: the frame has no rows with values in those columns")
)

func typeOf(ctx context.Context, df *dataframe.DataFrame, name string) (string, error) {
	fields, err := df.Select(F.Col(name)).Dtypes(ctx)
	if err != nil {
		return "", err
	}
	if len(fields) != 1 {
		return "", errs.Public(errs.New("INVALID_PARAMETER_VALUE",
			"a chart needs one column, but `%s` names %d", name, len(fields)))
	}
	return fields[0].Type, nil
}

// number returns a numeric column as doubles that are finite or null.
func number(ctx context.Context, df *dataframe.DataFrame, name string) (F.Column, error) {
	t, err := typeOf(ctx, df, name)
	if err == nil && !numericType.MatchString(t) {
		err = errs.Public(errs.New("DATATYPE_MISMATCH", "a chart needs numbers, but `%s` is %s: cast it", name, t))
	}
	value := F.Col(name).Cast("double")
	return F.When(F.Abs(value).Lt(math.Inf(1)), value), err // NaN is above infinity.
}

// axis is number that also takes times, as the seconds on their own wall clock since 1970.
func axis(ctx context.Context, df *dataframe.DataFrame, name string) (_ F.Column, isTime bool, err error) {
	if t, err := typeOf(ctx, df, name); err == nil && timeType.MatchString(t) {
		return F.TimestampDiff("MICROSECOND", F.Expr("TIMESTAMP_NTZ '1970-01-01 00:00:00'"), F.Col(name).Cast("timestamp_ntz")).Div(1e6), true, nil
	}
	value, err := number(ctx, df, name)
	return value, false, err
}

func collect(ctx context.Context, df *dataframe.DataFrame, most int) ([][]any, error) {
	rows, err := df.Take(ctx, most+1)
	switch {
	case err != nil:
	case len(rows) == 0:
		err = errs.Public(errNothing)
	case len(rows) > most:
		const advice = "aggregate the frame, or take a Sample or a Limit"
		err = errs.Public(errs.New("EXCEED_LIMIT_LENGTH", "this chart draws at most %d rows: %s", most, advice))
	}
	return lo.Map(rows, func(row dataframe.Row, _ int) []any { return row.Values() }), err
}

// countInBins counts the column "value".
func countInBins(ctx context.Context, values *dataframe.DataFrame, bins int) ([]plotter.HistogramBin, error) {
	ends, err := collect(ctx, values.Agg(F.Min("value"), F.Max("value")).DropNA(), 1)
	if err != nil {
		return nil, err
	}
	least, most := ends[0][0].(float64), ends[0][1].(float64)
	step := most/float64(bins) - least/float64(bins)
	if step == 0 {
		step = max(1, math.Abs(least)) / float64(bins)
	}
	bin := F.Greatest(F.Lit(0), F.Least(F.Floor(F.Col("value").Sub(least).Div(step)), F.Lit(bins-1)))
	var counts []struct{ Bin, Count int }
	err = values.GroupBy(bin.Alias("bin")).Count().CollectInto(ctx, &counts)
	counted := lo.Times(bins, func(i int) plotter.HistogramBin {
		return plotter.HistogramBin{Min: least + float64(i)*step, Max: least + float64(i+1)*step}
	})
	for _, c := range counts {
		counted[c.Bin].Weight = float64(c.Count)
	}
	return counted, err
}
