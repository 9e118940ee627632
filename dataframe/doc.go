// Package dataframe is Spark's DataFrame API on an embedded, parallel, vectorized engine.
//
// A [Session] reads data into a [DataFrame]. Transformations such as [DataFrame.Select], [DataFrame.Filter] and
// [DataFrame.Join] never fail and touch no data: each returns a new, immutable plan. Actions such as
// [DataFrame.Collect], [DataFrame.Show] and [DataFrame.Write] take a context, optimize and run the plan, and return
// its first error. That is an [*Error], which for a mistake in the plan names the call that made it.
//
// Where an argument of type any stands for a column, it is a functions.Column or a column's name. In a list of
// columns, a slice is spread.
package dataframe
