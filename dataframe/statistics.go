package dataframe

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/api/argument"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// Describe returns the count, mean, stddev, min and max of the named columns, or of all numeric and string ones, as text.
// A date or a timestamp has a count, a min and a max. Spark leaves those out, so they must be named, or be all that there is.
func (df *DataFrame) Describe(cols ...string) *DataFrame {
	if len(cols) > 0 {
		df = df.Select(cols)
	}
	return df.summarize([]string{"count", "mean", "stddev", "min", "max"}, len(cols) > 0)
}

// Summary returns statistics of the numeric and string columns, as text. They are count, mean, stddev, min, max,
// count_distinct, approx_count_distinct, and approximate percentiles such as "75%". The default is the first five
// and the quartiles.
func (df *DataFrame) Summary(statistics ...string) *DataFrame {
	if len(statistics) == 0 {
		statistics = []string{"count", "mean", "stddev", "min", "25%", "50%", "75%", "max"}
	}
	return df.summarize(slices.Clone(statistics), false)
}

func isSummarized(f types.Field) bool { return f.Type.IsNumeric() || f.Type.Kind == types.KindString }

// summarize takes dates and timestamps too if they were named, or if there is nothing else.
func (df *DataFrame) summarize(statistics []string, named bool) *DataFrame {
	return df.withSchema("Summary", func(input unresolved.Node, schema []types.Field, columns []unresolved.Expr) (unresolved.Node, error) {
		withTimes := named || !slices.ContainsFunc(schema, isSummarized)
		wide := &unresolved.Aggregate{Unary: unresolved.Unary{Input: input}}
		long := &unresolved.Unpivot{Unary: unresolved.Unary{Input: wide}, Labels: statistics, VariableName: "summary", Values: make([][]unresolved.Expr, len(statistics))}
		for c, f := range schema {
			if !isSummarized(f) && (!withTimes || !f.Type.IsDatetime()) {
				continue
			}
			long.ValueNames = append(long.ValueNames, f.Name)
			for s, statistic := range statistics {
				value, err := statisticOf(statistic, columnOf(columns[c]), f.Type)
				if err != nil {
					return nil, err
				}
				name := strconv.Itoa(len(wide.Exprs))
				wide.Exprs = append(wide.Exprs, exprOf(value.Cast("string").Alias(name)))
				long.Values[s] = append(long.Values[s], &unresolved.Name{Parts: []string{name}})
			}
		}
		return long, nil
	})
}

func statisticOf(statistic string, column functions.Column, t types.Type) (functions.Column, error) {
	number := column
	switch {
	case t.IsDatetime():
		number = functions.Lit(nil).Cast("double")
	case !t.IsNumeric():
		number = column.TryCast("double")
	}
	switch name := strings.ToLower(statistic); name {
	case "count", "min", "max", "approx_count_distinct":
		return functions.CallFunction(name, column), nil
	case "mean", "stddev":
		return functions.CallFunction(name, number), nil
	case "count_distinct":
		return functions.CountDistinct(column), nil
	}
	digits, isPercentile := strings.CutSuffix(statistic, "%")
	percent, err := strconv.ParseFloat(digits, 64)
	if !isPercentile || err != nil || !(percent >= 0 && percent <= 100) {
		return column, errs.New("UNRECOGNIZED_STATISTIC", "%q is not a statistic: use count, mean, stddev, min, max, "+
			"count_distinct, approx_count_distinct, or a percentile from 0%% to 100%%", statistic)
	}
	return functions.PercentileApprox(number, percent/100), nil
}

// numbers returns a frame of the named columns as the doubles c0, c1 and so on. They must be numeric.
func (df *DataFrame) numbers(names ...string) *DataFrame {
	return df.Select(names).withSchema("Numbers", func(input unresolved.Node, schema []types.Field, columns []unresolved.Expr) (unresolved.Node, error) {
		for i, f := range schema {
			if !f.Type.IsNumeric() {
				return nil, errs.New("DATATYPE_MISMATCH", "`%s` is %s, not numeric", f.Name, f.Type.SQL())
			}
			columns[i] = exprOf(columnOf(columns[i]).Cast("double").Alias("c" + strconv.Itoa(i)))
		}
		return &unresolved.Project{Unary: unresolved.Unary{Input: input}, Exprs: columns}, nil
	})
}

// ApproxQuantile returns the values of a numeric column at the probabilities. Each is off by at most relativeError
// of the rows; 0 makes them exact. Nulls and NaNs are left out, and if no value is left the result is empty.
func (df *DataFrame) ApproxQuantile(ctx context.Context, col string, probabilities []float64, relativeError float64) ([]float64, error) {
	if !(relativeError >= 0) {
		err := errs.New("INVALID_PARAMETER_VALUE", "the relative error must not be negative, but is %v", relativeError)
		return nil, errs.Public(err)
	}
	accuracy := int(min(max(math.Ceil(1/relativeError), 1), math.MaxInt32))
	var quantiles [][]float64
	err := df.numbers(col).Filter(functions.IsNaN("c0").Not()).
		Agg(functions.PercentileApprox("c0", probabilities, accuracy)).collectInto(ctx, "ApproxQuantile", &quantiles)
	if err != nil {
		return nil, err
	}
	return append([]float64{}, quantiles[0]...), nil
}

// pairStatistic computes an aggregate of two numeric columns, in which null counts as 0, as it does in Spark.
func (df *DataFrame) pairStatistic(
	ctx context.Context, action, col1, col2 string, of func(a, b any) functions.Column, undefined float64,
) (float64, error) {
	statistic := of(functions.ZeroIfNull("c0"), functions.ZeroIfNull("c1"))
	values, err := collect[*float64](ctx, action, df.numbers(col1, col2).Agg(statistic))
	if err != nil {
		return 0, err
	}
	return lo.FromPtrOr(values[0], undefined), nil
}

// Corr returns Pearson's correlation of two numeric columns, or NaN for fewer than two rows. A column that does not vary
// makes it a division by zero, or NaN if ANSI mode is off. As in Spark, null counts as 0; functions.Corr leaves such rows
// out. The only method is "pearson".
func (df *DataFrame) Corr(ctx context.Context, col1, col2 string, method ...string) (float64, error) {
	if len(method) > 0 && method[0] != "pearson" {
		return 0, errs.Public(errs.New("INVALID_PARAMETER_VALUE", `the only method of Corr is "pearson", not %q`, method[0]))
	}
	return df.pairStatistic(ctx, "Corr", col1, col2, functions.Corr, math.NaN())
}

// Cov returns the sample covariance of two numeric columns. As in Spark, null counts as 0.
func (df *DataFrame) Cov(ctx context.Context, col1, col2 string) (float64, error) {
	return df.pairStatistic(ctx, "Cov", col1, col2, functions.CovarSamp, 0)
}

// Crosstab counts the pairs of values of two columns. It has a row for each value of col1, named in the column
// col1_col2, and a column for each value of col2.
func (df *DataFrame) Crosstab(col1, col2 string) *DataFrame {
	label := func(name string) functions.Column {
		return functions.Coalesce(functions.Col(name).Cast("string"), functions.Lit("null"))
	}
	return df.derive(&unresolved.Pivot{
		Unary: df.input(), Keys: []unresolved.Expr{exprOf(label(col1).Alias(col1 + "_" + col2))}, Column: exprOf(label(col2)),
		Aggregates: argument.Columns(functions.Count("*")),
	}).FillNA(0)
}
