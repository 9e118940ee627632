package functions

// Array returns an array of the values, in their common type.
func Array(cols ...any) Column { return CallFunction("array", cols...) }

// Size returns the number of elements in an array or entries in a map. For null it is null, or -1 with ANSI mode off.
func Size(col any) Column { return callColumns("size", col) }

// Cardinality is Size.
func Cardinality(col any) Column { return callColumns("cardinality", col) }

// ArraySize returns the number of elements.
func ArraySize(col any) Column { return callColumns("array_size", col) }

// Get returns the element at an index from 0, or null if there is none.
func Get(col, index any) Column { return callColumns("get", col, index) }

// ElementAt returns a map's value for a key, or an array's element at an index from 1, or from the end if it is negative.
// In ANSI mode an index outside the array is an error. A string extraction is a literal.
func ElementAt(col, extraction any) Column { return callColumns("element_at", col, Lit(extraction)) }

// TryElementAt is ElementAt that gives null for an index outside the array. As in PySpark, a string extraction is
// a column name here.
func TryElementAt(col, extraction any) Column { return callColumns("try_element_at", col, extraction) }

// ArrayContains reports whether the array has the value. It is null if it does not, but has a null.
// A string value is a literal.
func ArrayContains(col, value any) Column { return callColumns("array_contains", col, Lit(value)) }

// ArrayPosition returns the position from 1 of the first element that equals the value, or 0. A string value is a literal.
func ArrayPosition(col, value any) Column { return callColumns("array_position", col, Lit(value)) }

// ArrayRemove leaves out the elements that equal element. A string element is a literal.
func ArrayRemove(col, element any) Column { return callColumns("array_remove", col, Lit(element)) }

// ArrayCompact leaves out the nulls.
func ArrayCompact(col any) Column { return callColumns("array_compact", col) }

// ArrayAppend adds a value at the end. A string value is a literal.
func ArrayAppend(col, value any) Column { return callColumns("array_append", col, Lit(value)) }

// ArrayPrepend adds a value at the start. A string value is a literal.
func ArrayPrepend(col, value any) Column { return callColumns("array_prepend", col, Lit(value)) }

// ArrayInsert adds a value at a position from 1, or from the end if it is negative. Nulls fill any gap.
// A string value is a literal.
func ArrayInsert(arr, pos, value any) Column {
	return callColumns("array_insert", arr, pos, Lit(value))
}

// ArrayRepeat returns an array that holds the value count times.
func ArrayRepeat(col, count any) Column { return callColumns("array_repeat", col, count) }

// ArrayJoin joins the elements as text. Nulls are left out unless they have a replacement.
func ArrayJoin(col any, delimiter string, nullReplacement ...string) Column {
	return callOptional("array_join", []any{col, Lit(delimiter)}, lits(nullReplacement)...)
}

// Slice returns up to length elements from start, which counts from 1, or from the end if it is negative.
func Slice(x, start, length any) Column { return callColumns("slice", x, start, length) }

// Flatten joins an array of arrays into one. It is null if one of them is.
func Flatten(col any) Column { return callColumns("flatten", col) }

// ArraysZip returns an array of structs, each with the elements at one position. Nulls fill out the shorter arrays.
func ArraysZip(cols ...any) Column { return CallFunction("arrays_zip", cols...) }

// ArrayDistinct leaves out the elements that equal an earlier one.
func ArrayDistinct(col any) Column { return callColumns("array_distinct", col) }

// ArrayUnion returns the distinct elements that are in either array, in order of appearance.
func ArrayUnion(col1, col2 any) Column { return callColumns("array_union", col1, col2) }

// ArrayIntersect returns the distinct elements of col1 that are in col2.
func ArrayIntersect(col1, col2 any) Column { return callColumns("array_intersect", col1, col2) }

// ArrayExcept returns the distinct elements of col1 that are not in col2.
func ArrayExcept(col1, col2 any) Column { return callColumns("array_except", col1, col2) }

// ArraysOverlap reports whether the arrays share an element that is not null. If not, it is null when neither is empty
// and one has a null.
func ArraysOverlap(a1, a2 any) Column { return callColumns("arrays_overlap", a1, a2) }

// ArrayMin returns the smallest element that is not null.
func ArrayMin(col any) Column { return callColumns("array_min", col) }

// ArrayMax returns the largest element that is not null.
func ArrayMax(col any) Column { return callColumns("array_max", col) }

// SortArray sorts in ascending order with nulls first or, if asc is false, in descending order with nulls last.
func SortArray(col any, asc ...bool) Column {
	return callOptional("sort_array", []any{col}, lits(asc)...)
}

// Shuffle puts the elements in a random order. A seed makes the order repeatable.
func Shuffle(col any, seed ...any) Column { return callOptional("shuffle", []any{col}, seed...) }

// Sequence returns the integers, dates or timestamps from start to stop, both included. The step is an interval for
// dates and timestamps. By default it is 1 or a day, in the direction of stop.
func Sequence(start, stop any, step ...any) Column {
	return callOptional("sequence", []any{start, stop}, step...)
}
