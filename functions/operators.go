package functions

// When gives value where cond is true, and null elsewhere. Column.When and Column.Otherwise add branches. A string
// value is a literal. A branch is computed only for the rows that take it.
func When(cond Column, value any) Column { return callColumns("when", cond, Lit(value)) }

// Coalesce returns the first of the columns that is not null.
func Coalesce(cols ...any) Column { return CallFunction("coalesce", cols...) }

// IfNull returns col2 where col1 is null, and col1 elsewhere.
func IfNull(col1, col2 any) Column { return callColumns("ifnull", col1, col2) }

// Nvl is IfNull.
func Nvl(col1, col2 any) Column { return callColumns("nvl", col1, col2) }

// Nvl2 returns col2 where col1 is not null, and col3 elsewhere.
func Nvl2(col1, col2, col3 any) Column { return callColumns("nvl2", col1, col2, col3) }

// NullIf returns null where the two are equal, and col1 elsewhere.
func NullIf(col1, col2 any) Column { return callColumns("nullif", col1, col2) }

// NullIfZero turns 0 into null.
func NullIfZero(col any) Column { return callColumns("nullifzero", col) }

// ZeroIfNull turns null into 0.
func ZeroIfNull(col any) Column { return callColumns("zeroifnull", col) }

// Nanvl returns col2 where col1 is NaN, and col1 elsewhere.
func Nanvl(col1, col2 any) Column { return callColumns("nanvl", col1, col2) }

// Greatest returns the largest of two or more columns, passing over nulls.
func Greatest(cols ...any) Column { return CallFunction("greatest", cols...) }

// Least returns the smallest of two or more columns, passing over nulls.
func Least(cols ...any) Column { return CallFunction("least", cols...) }

// IsNull reports whether col is null.
func IsNull(col any) Column { return callColumns("isnull", col) }

// IsNotNull reports whether col is not null.
func IsNotNull(col any) Column { return callColumns("isnotnull", col) }

// IsNaN reports whether col is NaN. Null is not.
func IsNaN(col any) Column { return callColumns("isnan", col) }

// EqualNull reports whether the two are equal or both null.
func EqualNull(col1, col2 any) Column { return callColumns("equal_null", col1, col2) }

// AssertTrue fails the action where col is not true, and is null otherwise. A string errMsg is a literal.
func AssertTrue(col any, errMsg ...any) Column {
	return callOptional("assert_true", []any{col}, lits(errMsg)...)
}

// RaiseError fails the action for any row that computes it. A string errMsg is a literal.
func RaiseError(errMsg any) Column { return callColumns("raise_error", Lit(errMsg)) }

// TypeOf returns the name of col's type.
func TypeOf(col any) Column { return callColumns("typeof", col) }

// Abs returns the absolute value of a number or an interval.
func Abs(col any) Column { return callColumns("abs", col) }

// Negative returns -col.
func Negative(col any) Column { return callColumns("negative", col) }

// Negate is Negative.
func Negate(col any) Column { return callColumns("negative", col) }

// Positive returns col.
func Positive(col any) Column { return callColumns("positive", col) }

// Pmod returns the remainder of a division, which is not negative if the divisor is positive.
func Pmod(dividend, divisor any) Column { return callColumns("pmod", dividend, divisor) }

// TryAdd returns left + right, or null on overflow.
func TryAdd(left, right any) Column { return callColumns("try_add", left, right) }

// TrySubtract returns left - right, or null on overflow.
func TrySubtract(left, right any) Column { return callColumns("try_subtract", left, right) }

// TryMultiply returns left * right, or null on overflow.
func TryMultiply(left, right any) Column { return callColumns("try_multiply", left, right) }

// TryDivide returns left / right, or null on overflow or where right is 0.
func TryDivide(left, right any) Column { return callColumns("try_divide", left, right) }

// TryMod returns left % right, or null where right is 0.
func TryMod(left, right any) Column { return callColumns("try_mod", left, right) }

// BitwiseNot flips each bit of an integer.
func BitwiseNot(col any) Column { return callColumns("~", col) }
