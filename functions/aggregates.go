package functions

import "github.com/gleed/gleed/internal/plan"

func distinct(call Column) Column {
	copied := *plan.Unwrap(plan.Handle(call)).(*plan.Call)
	copied.Distinct = true
	return Column(plan.Wrap(&copied))
}

// Count counts the values that are not null. Count("*") counts rows.
func Count(col any) Column { return callColumns("count", col) }

// CountDistinct counts the distinct combinations of values in which none is null.
func CountDistinct(col any, cols ...any) Column {
	return distinct(CallFunction("count", append([]any{col}, cols...)...))
}

// Sum adds up the values. It is null if there are none.
func Sum(col any) Column { return callColumns("sum", col) }

// SumDistinct adds up the distinct values.
func SumDistinct(col any) Column { return distinct(Sum(col)) }

// TrySum is Sum that gives null on overflow.
func TrySum(col any) Column { return callColumns("try_sum", col) }

// Avg returns the mean.
func Avg(col any) Column { return callColumns("avg", col) }

// Mean is Avg.
func Mean(col any) Column { return Avg(col) }

// TryAvg is Avg that gives null on overflow.
func TryAvg(col any) Column { return callColumns("try_avg", col) }

// Min returns the smallest value.
func Min(col any) Column { return callColumns("min", col) }

// Max returns the largest value. NaN is larger than any number.
func Max(col any) Column { return callColumns("max", col) }

// First returns the value of the first row in input order or, with ignoreNulls, the first that is not null.
func First(col any, ignoreNulls ...any) Column {
	return callOptional("first", []any{col}, ignoreNulls...)
}

// Last returns the value of the last row in input order or, with ignoreNulls, the last that is not null.
func Last(col any, ignoreNulls ...any) Column {
	return callOptional("last", []any{col}, ignoreNulls...)
}

// FirstValue is First.
func FirstValue(col any, ignoreNulls ...any) Column {
	return callOptional("first_value", []any{col}, ignoreNulls...)
}

// LastValue is Last.
func LastValue(col any, ignoreNulls ...any) Column {
	return callOptional("last_value", []any{col}, ignoreNulls...)
}

// AnyValue returns one of the group's values.
func AnyValue(col any, ignoreNulls ...any) Column {
	return callOptional("any_value", []any{col}, ignoreNulls...)
}

// Variance is VarSamp.
func Variance(col any) Column { return callColumns("variance", col) }

// VarSamp returns the sample variance.
func VarSamp(col any) Column { return callColumns("var_samp", col) }

// VarPop returns the population variance.
func VarPop(col any) Column { return callColumns("var_pop", col) }

// Stddev is StddevSamp.
func Stddev(col any) Column { return callColumns("stddev", col) }

// Std is StddevSamp.
func Std(col any) Column { return callColumns("std", col) }

// StddevSamp returns the sample standard deviation.
func StddevSamp(col any) Column { return callColumns("stddev_samp", col) }

// StddevPop returns the population standard deviation.
func StddevPop(col any) Column { return callColumns("stddev_pop", col) }
