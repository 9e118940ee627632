package functions

import "github.com/gleed/gleed/internal/plan/unresolved"

func distinct(call Column) Column {
	copied := *unresolved.Unwrap(unresolved.Handle(call)).(*unresolved.Call)
	copied.Distinct = true
	return Column(unresolved.Wrap(&copied))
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

// CountIf counts the rows in which a condition is true.
func CountIf(col any) Column { return callColumns("count_if", col) }

// Product multiplies the values, as doubles.
func Product(col any) Column { return callColumns("product", col) }

// BoolAnd reports whether no value is false. It is null if all are null.
func BoolAnd(col any) Column { return callColumns("bool_and", col) }

// Every is BoolAnd.
func Every(col any) Column { return callColumns("every", col) }

// BoolOr reports whether a value is true. It is null if all are null.
func BoolOr(col any) Column { return callColumns("bool_or", col) }

// Some is BoolOr.
func Some(col any) Column { return callColumns("some", col) }

// BitAnd returns the bitwise AND of the values.
func BitAnd(col any) Column { return callColumns("bit_and", col) }

// BitOr returns the bitwise OR of the values.
func BitOr(col any) Column { return callColumns("bit_or", col) }

// BitXor returns the bitwise exclusive OR of the values.
func BitXor(col any) Column { return callColumns("bit_xor", col) }

// MaxBy returns col from the row with the largest ord, or the last of such rows.
func MaxBy(col, ord any) Column { return callColumns("max_by", col, ord) }

// MinBy returns col from the row with the smallest ord, or the last of such rows.
func MinBy(col, ord any) Column { return callColumns("min_by", col, ord) }

// CollectList returns an array of the values that are not null, in input order.
func CollectList(col any) Column { return callColumns("collect_list", col) }

// ArrayAgg is CollectList.
func ArrayAgg(col any) Column { return callColumns("array_agg", col) }

// CollectSet returns an array of the distinct values that are not null, in no particular order.
func CollectSet(col any) Column { return callColumns("collect_set", col) }

// Listagg joins the strings or binaries that are not null, in input order. The delimiter is a literal, and empty unless given.
func Listagg(col any, delimiter ...any) Column {
	return callOptional("listagg", []any{col}, lits(delimiter)...)
}

// ListaggDistinct is Listagg of the distinct values.
func ListaggDistinct(col any, delimiter ...any) Column { return distinct(Listagg(col, delimiter...)) }

// StringAgg is Listagg.
func StringAgg(col any, delimiter ...any) Column {
	return callOptional("string_agg", []any{col}, lits(delimiter)...)
}

// StringAggDistinct is ListaggDistinct.
func StringAggDistinct(col any, delimiter ...any) Column {
	return distinct(StringAgg(col, delimiter...))
}

// Grouping is 1 in the rows of a Rollup or Cube that are not grouped by the key col, and otherwise 0.
func Grouping(col any) Column { return callColumns("grouping", col) }

// GroupingID has the bit of Grouping for each key, the first key's highest. If cols are given, they must be all the keys.
func GroupingID(cols ...any) Column { return CallFunction("grouping_id", cols...) }

// ApproxTopK returns the k most frequent values with their counts, as an array of structs of item and count.
func ApproxTopK(col any, k int) Column { return callColumns("approx_top_k", col, Lit(k)) }
