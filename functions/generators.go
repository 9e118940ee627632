package functions

// Explode makes a row for each element of an array, as col, or each entry of a map, as key and value.
func Explode(col any) Column { return callColumns("explode", col) }

// ExplodeOuter is Explode that makes a row of nulls for a null or empty collection.
func ExplodeOuter(col any) Column { return callColumns("explode_outer", col) }

// Posexplode is Explode with the position from 0, as pos, in a first column.
func Posexplode(col any) Column { return callColumns("posexplode", col) }

// PosexplodeOuter is Posexplode that makes a row of nulls for a null or empty collection.
func PosexplodeOuter(col any) Column { return callColumns("posexplode_outer", col) }

// Inline makes a row for each struct of an array, with a column for each field.
func Inline(col any) Column { return callColumns("inline", col) }

// InlineOuter is Inline that makes a row of nulls for a null or empty array.
func InlineOuter(col any) Column { return callColumns("inline_outer", col) }

// Stack takes a number of rows and then values, which it lays out row by row in columns col0, col1 and so on.
func Stack(cols ...any) Column { return CallFunction("stack", cols...) }
