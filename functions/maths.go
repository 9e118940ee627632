package functions

// Log returns the natural logarithm of one argument, or with two, the logarithm of the second to the base of the first.
func Log(arg1 any, arg2 ...any) Column {
	if len(arg2) == 0 {
		return Ln(arg1)
	}
	return callOptional("log", []any{arg1}, arg2...)
}

// Sqrt returns the square root.
func Sqrt(col any) Column { return callColumns("sqrt", col) }

// Cbrt returns the cube root.
func Cbrt(col any) Column { return callColumns("cbrt", col) }

// Exp returns e to the power of col.
func Exp(col any) Column { return callColumns("exp", col) }

// Expm1 returns Exp(col) - 1, accurately near 0.
func Expm1(col any) Column { return callColumns("expm1", col) }

// Ln returns the natural logarithm, or null unless col is positive.
func Ln(col any) Column { return callColumns("ln", col) }

// Log10 returns the logarithm to base 10, or null unless col is positive.
func Log10(col any) Column { return callColumns("log10", col) }

// Log2 returns the logarithm to base 2, or null unless col is positive.
func Log2(col any) Column { return callColumns("log2", col) }

// Log1p returns Ln(1 + col), accurately near 0.
func Log1p(col any) Column { return callColumns("log1p", col) }

// Sin returns the sine of an angle in radians.
func Sin(col any) Column { return callColumns("sin", col) }

// Cos returns the cosine of an angle in radians.
func Cos(col any) Column { return callColumns("cos", col) }

// Tan returns the tangent of an angle in radians.
func Tan(col any) Column { return callColumns("tan", col) }

// Cot returns 1 / Tan(col).
func Cot(col any) Column { return callColumns("cot", col) }

// Sec returns 1 / Cos(col).
func Sec(col any) Column { return callColumns("sec", col) }

// Csc returns 1 / Sin(col).
func Csc(col any) Column { return callColumns("csc", col) }

// Asin returns the inverse sine, in radians.
func Asin(col any) Column { return callColumns("asin", col) }

// Acos returns the inverse cosine, in radians.
func Acos(col any) Column { return callColumns("acos", col) }

// Atan returns the inverse tangent, in radians.
func Atan(col any) Column { return callColumns("atan", col) }

// Sinh returns the hyperbolic sine.
func Sinh(col any) Column { return callColumns("sinh", col) }

// Cosh returns the hyperbolic cosine.
func Cosh(col any) Column { return callColumns("cosh", col) }

// Tanh returns the hyperbolic tangent.
func Tanh(col any) Column { return callColumns("tanh", col) }

// Asinh returns the inverse hyperbolic sine.
func Asinh(col any) Column { return callColumns("asinh", col) }

// Acosh returns the inverse hyperbolic cosine.
func Acosh(col any) Column { return callColumns("acosh", col) }

// Atanh returns the inverse hyperbolic tangent.
func Atanh(col any) Column { return callColumns("atanh", col) }

// Degrees converts radians to degrees.
func Degrees(col any) Column { return callColumns("degrees", col) }

// Radians converts degrees to radians.
func Radians(col any) Column { return callColumns("radians", col) }

// Rint returns the nearest whole double, or the even one of two.
func Rint(col any) Column { return callColumns("rint", col) }

// Signum returns -1.0, 0.0 or 1.0, as col is negative, zero or positive.
func Signum(col any) Column { return callColumns("signum", col) }

// Sign is Signum.
func Sign(col any) Column { return callColumns("sign", col) }

// Factorial returns the product of 1 to col, or null unless col is from 0 to 20.
func Factorial(col any) Column { return callColumns("factorial", col) }

// Bin returns the binary digits of a bigint.
func Bin(col any) Column { return callColumns("bin", col) }

// Hex returns the hexadecimal digits of a bigint, or of the bytes of a string or binary.
func Hex(col any) Column { return callColumns("hex", col) }

// Unhex returns the bytes that hexadecimal digits stand for, or null if col has another character.
func Unhex(col any) Column { return callColumns("unhex", col) }

// Pi returns the ratio of a circle's circumference to its diameter.
func Pi() Column { return callColumns("pi") }

// E returns the base of the natural logarithm.
func E() Column { return callColumns("e") }

// Pow returns col1 to the power of col2.
func Pow(col1, col2 any) Column { return callColumns("power", col1, col2) }

// Power is Pow.
func Power(col1, col2 any) Column { return callColumns("power", col1, col2) }

// Hypot returns the square root of the sum of the squares.
func Hypot(col1, col2 any) Column { return callColumns("hypot", col1, col2) }

// Atan2 returns the angle of the point (x, y), in radians.
func Atan2(y, x any) Column { return callColumns("atan2", y, x) }

// Round rounds to scale decimal places, by default 0. Halves go away from zero.
func Round(col any, scale ...any) Column { return callOptional("round", []any{col}, scale...) }

// Bround is Round with halves going to the even neighbour.
func Bround(col any, scale ...any) Column { return callOptional("bround", []any{col}, scale...) }

// Ceil rounds up to a whole number, or to scale decimal places.
func Ceil(col any, scale ...any) Column { return callOptional("ceil", []any{col}, scale...) }

// Ceiling is Ceil.
func Ceiling(col any, scale ...any) Column { return callOptional("ceiling", []any{col}, scale...) }

// Floor rounds down to a whole number, or to scale decimal places.
func Floor(col any, scale ...any) Column { return callOptional("floor", []any{col}, scale...) }

// Conv rewrites a number's digits in another base, from 2 to 36. A negative toBase makes it signed.
func Conv(col any, fromBase, toBase int) Column { return callColumns("conv", col, fromBase, toBase) }

// WidthBucket returns the number of v's bucket among equal ones from low to high: 0 before them, and numBucket + 1
// after.
func WidthBucket(v, low, high, numBucket any) Column {
	return callColumns("width_bucket", v, low, high, numBucket)
}

// ShiftLeft shifts an integer's bits left.
func ShiftLeft(col any, numBits int) Column { return callColumns("shiftleft", col, numBits) }

// ShiftRight shifts an integer's bits right, keeping the sign.
func ShiftRight(col any, numBits int) Column { return callColumns("shiftright", col, numBits) }

// ShiftRightUnsigned shifts an integer's bits right, filling with zeros.
func ShiftRightUnsigned(col any, numBits int) Column {
	return callColumns("shiftrightunsigned", col, numBits)
}

// BitCount returns how many bits are set.
func BitCount(col any) Column { return callColumns("bit_count", col) }

// BitGet returns the bit at pos, where 0 is the lowest.
func BitGet(col, pos any) Column { return callColumns("bit_get", col, pos) }

// GetBit is BitGet.
func GetBit(col, pos any) Column { return callColumns("getbit", col, pos) }
