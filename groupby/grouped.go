// Package groupby computes over the groups of a DataFrame: built-in aggregates, users' aggregates, and functions
// from a group's rows to rows.
//
// Keys group as in Spark: all nulls are one key, all NaNs are one, and -0.0 is 0.0.
package groupby

import (
	"maps"
	"slices"
	"strings"

	"github.com/gleed/gleed/internal/api/argument"
	"github.com/gleed/gleed/internal/api/grouping"
	"github.com/gleed/gleed/internal/api/userfunc"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// Grouped is a frame with grouping keys. It is immutable. It is generic only so that this package need not import
// dataframe: D is *dataframe.DataFrame.
type Grouped[D any] grouping.Grouped[D]

func (g *Grouped[D]) inner() *grouping.Grouped[D] { return (*grouping.Grouped[D])(g) }

// Agg returns a row for each group: its keys, and then the aggregates. It also takes a map from column name to
// function name, as map[string]string{"amount": "sum"}, whose results are in the order of the column names.
func (g *Grouped[D]) Agg(cols ...any) D {
	var aggregates []unresolved.Expr
	for _, col := range cols {
		byName, ok := col.(map[string]string)
		if !ok {
			aggregates = append(aggregates, argument.Columns(col)...)
		}
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			aggregates = append(aggregates, namedAggregate(byName[name], name))
		}
	}
	if len(aggregates) == 0 {
		return g.inner().Fail(errs.New("CANNOT_BE_EMPTY", "Agg needs at least one aggregate"))
	}
	return g.inner().Aggregate(aggregates)
}

// mapSpellings are the function names that Spark takes in Agg's map, and calls something else.
var mapSpellings = map[string]string{"average": "avg", "mean": "avg", "std": "stddev", "size": "count"}

func namedAggregate(function, column string) unresolved.Expr {
	if spelled, ok := mapSpellings[strings.ToLower(function)]; ok {
		function = spelled
	}
	return unresolved.NewCall(function, argument.Column(column))
}

// Count returns the number of rows in each group, in a column "count".
func (g *Grouped[D]) Count() D {
	return g.inner().Aggregate([]unresolved.Expr{&unresolved.Alias{Input: unresolved.NewCall("count", argument.Value(1)), Names: []string{"count"}}})
}

// Sum returns the sums of the named columns or, with no names, of every numeric column, keys included.
func (g *Grouped[D]) Sum(cols ...string) D { return g.numeric("sum", cols) }

// Avg is [Grouped.Sum] for averages.
func (g *Grouped[D]) Avg(cols ...string) D { return g.numeric("avg", cols) }

// Mean is [Grouped.Avg].
func (g *Grouped[D]) Mean(cols ...string) D { return g.Avg(cols...) }

// Min is [Grouped.Sum] for minimums.
func (g *Grouped[D]) Min(cols ...string) D { return g.numeric("min", cols) }

// Max is [Grouped.Sum] for maximums.
func (g *Grouped[D]) Max(cols ...string) D { return g.numeric("max", cols) }

func (g *Grouped[D]) numeric(function string, cols []string) D {
	if len(cols) == 0 {
		return g.inner().Aggregate([]unresolved.Expr{unresolved.NewCall(function, &unresolved.Star{Numeric: true})})
	}
	aggregates := make([]unresolved.Expr, len(cols))
	for i, col := range cols {
		aggregates[i] = namedAggregate(function, col)
	}
	return g.inner().Aggregate(aggregates)
}

// Pivot makes the aggregates that follow once for each value of col, side by side. Without values, the distinct ones
// are read from the data first.
func (g *Grouped[D]) Pivot(col any, values ...any) *Grouped[D] {
	return (*Grouped[D])(g.inner().Pivot(argument.Column(col), argument.Values(values...)))
}

// OrderBy sets the order in which a group's rows reach a user function. Without it they keep their input order.
func (g *Grouped[D]) OrderBy(cols ...any) *Grouped[D] {
	return (*Grouped[D])(g.inner().OrderBy(argument.Columns(cols...)))
}

// ApplyInBatches calls fn once for each group. Result columns are matched to schema by name. fn is one of
//
//	func(pandasudf.Frame) pandasudf.Frame
//	func(arrow.RecordBatch) arrow.RecordBatch
//	func([]In) []Out                                                          // structs; schema may be ""
//	func(in iter.Seq[pandasudf.Frame], emit func(pandasudf.Frame) error) error // a group of any size
//
// with an optional leading context.Context, then an optional key []any, and an optional trailing error; or it is the
// result of [Func]. The zero Frame and nil are no rows. NaN in a returned Frame becomes null.
func (g *Grouped[D]) ApplyInBatches(fn any, schema string) D {
	return g.inner().Apply(userfunc.Table(fn, schema, userfunc.GroupKind))
}

// CoGroup is [Grouped.ApplyInBatches] over two frames: fn takes the two sides of one key, of which one may be empty.
// It has any form but the one that streams.
func (g *Grouped[D]) CoGroup(other *Grouped[D], fn any, schema string) D {
	return g.inner().Apply(userfunc.Table(fn, schema, userfunc.CoGroupKind), other.inner())
}

// ApplyWithState calls fn for each key that has rows in a batch of a stream. fn is a
//
//	func(state *S, rows []In) []Out
//
// with the optional arguments and the other forms of rows that [Grouped.ApplyInBatches] has. S is a struct that is kept for the
// key, and checkpointed. It starts at zero, and to set it to zero drops it. On a frame that is no stream, fn is called once for
// each key.
//
// If S has a field ExpiresAt, a time.Time that is not zero, fn is called without rows once the watermark has reached that time
// or, if the rows have no watermark, once the clock has. The state is then dropped, unless that call has put ExpiresAt off.
func (g *Grouped[D]) ApplyWithState(fn any, schema string) D {
	return g.inner().Apply(userfunc.Table(fn, schema, userfunc.StateKind))
}
