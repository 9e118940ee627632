package functions

import "github.com/gleed/gleed/internal/plan/unresolved"

// RowNumber numbers the rows of a window's partition from 1.
func RowNumber() Column { return call("row_number") }

// Rank returns 1 more than the number of rows that come before the row and its ties.
func Rank() Column { return call("rank") }

// DenseRank is Rank without gaps after ties.
func DenseRank() Column { return call("dense_rank") }

// PercentRank returns the rank as a fraction from 0 to 1.
func PercentRank() Column { return call("percent_rank") }

// CumeDist returns the fraction of rows that come before the row or tie with it.
func CumeDist() Column { return call("cume_dist") }

// Ntile divides a partition into n buckets, and returns the row's, from 1.
func Ntile(n int) Column { return callColumns("ntile", n) }

// Lag returns the value some rows before the row. An offset (1) and a default (null) may follow; a string there is a literal.
func Lag(col any, offsetAndDefault ...any) Column {
	return callOptional("lag", []any{col}, lits(offsetAndDefault)...)
}

// Lead is Lag that looks ahead.
func Lead(col any, offsetAndDefault ...any) Column {
	return callOptional("lead", []any{col}, lits(offsetAndDefault)...)
}

// NthValue returns the value in row offset of the frame, from 1. With ignoreNulls, nulls do not count.
func NthValue(col any, offset int, ignoreNulls ...bool) Column {
	c := callColumns("nth_value", col, offset).expr().(*unresolved.Call)
	c.IgnoreNulls = len(ignoreNulls) > 0 && ignoreNulls[0]
	return wrap(c)
}
