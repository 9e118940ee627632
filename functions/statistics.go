package functions

// Skewness returns the population skewness.
func Skewness(col any) Column { return callColumns("skewness", col) }

// Kurtosis returns the population's excess kurtosis.
func Kurtosis(col any) Column { return callColumns("kurtosis", col) }

// Corr returns Pearson's correlation. Like the other statistics of pairs, it leaves out the rows in which either is null.
func Corr(col1, col2 any) Column { return callColumns("corr", col1, col2) }

// CovarPop returns the population covariance.
func CovarPop(col1, col2 any) Column { return callColumns("covar_pop", col1, col2) }

// CovarSamp returns the sample covariance.
func CovarSamp(col1, col2 any) Column { return callColumns("covar_samp", col1, col2) }

// RegrCount counts the rows in which neither y nor x is null.
func RegrCount(y, x any) Column { return callColumns("regr_count", y, x) }

// RegrAvgx returns the mean of x where y is not null.
func RegrAvgx(y, x any) Column { return callColumns("regr_avgx", y, x) }

// RegrAvgy returns the mean of y where x is not null.
func RegrAvgy(y, x any) Column { return callColumns("regr_avgy", y, x) }

// RegrSlope returns the slope of the least-squares line.
func RegrSlope(y, x any) Column { return callColumns("regr_slope", y, x) }

// RegrIntercept returns the intercept of the least-squares line.
func RegrIntercept(y, x any) Column { return callColumns("regr_intercept", y, x) }

// RegrR2 returns the coefficient of determination of the least-squares line.
func RegrR2(y, x any) Column { return callColumns("regr_r2", y, x) }

// RegrSxx adds up the squared deviations of x where y is not null.
func RegrSxx(y, x any) Column { return callColumns("regr_sxx", y, x) }

// RegrSyy adds up the squared deviations of y where x is not null.
func RegrSyy(y, x any) Column { return callColumns("regr_syy", y, x) }

// RegrSxy adds up the products of the deviations of y and x.
func RegrSxy(y, x any) Column { return callColumns("regr_sxy", y, x) }

// Median returns the middle value, or the mean of the two in the middle. Over an ordered window, use Percentile.
func Median(col any) Column { return callColumns("median", col) }

// Mode returns the most frequent value, or the smallest of several, with deterministic or without.
func Mode(col any, deterministic ...any) Column {
	return callOptional("mode", []any{col}, lits(deterministic)...)
}

// Percentile returns the exact percentile, interpolated between values, at a percentage from 0 to 1 or at each of a
// slice of them. A row counts frequency times. A string is a column name only as col.
func Percentile(col, percentage any, frequency ...any) Column {
	return callOptional("percentile", []any{col, Lit(percentage)}, lits(frequency)...)
}

// PercentileApprox returns a value whose rank is within 1/accuracy of the percentage, which is from 0 to 1 or a slice
// of such. The accuracy is 10000 unless given. Its memory is bounded.
func PercentileApprox(col, percentage any, accuracy ...any) Column {
	return callOptional("percentile_approx", []any{col, Lit(percentage)}, lits(accuracy)...)
}

// ApproxPercentile is PercentileApprox.
func ApproxPercentile(col, percentage any, accuracy ...any) Column {
	return callOptional("approx_percentile", []any{col, Lit(percentage)}, lits(accuracy)...)
}

// ApproxCountDistinct estimates the number of distinct values in bounded memory, with a relative standard deviation
// of rsd, which is 0.05 unless given.
func ApproxCountDistinct(col any, rsd ...any) Column {
	return callOptional("approx_count_distinct", []any{col}, lits(rsd)...)
}

// HistogramNumeric returns an approximate histogram: an array of at most nBins structs of a centre x and a height y.
func HistogramNumeric(col, nBins any) Column { return callColumns("histogram_numeric", col, nBins) }
