package functions

import "github.com/gleed/gleed/internal/api/argument"

// Asc sorts by col in ascending order, nulls first.
func Asc(col any) Column { return wrap(argument.Column(col)).Asc() }

// AscNullsFirst sorts by col in ascending order, nulls first.
func AscNullsFirst(col any) Column { return Asc(col) }

// AscNullsLast sorts by col in ascending order, nulls last.
func AscNullsLast(col any) Column { return Asc(col).AscNullsLast() }

// Desc sorts by col in descending order, nulls last.
func Desc(col any) Column { return Asc(col).Desc() }

// DescNullsFirst sorts by col in descending order, nulls first.
func DescNullsFirst(col any) Column { return Asc(col).DescNullsFirst() }

// DescNullsLast sorts by col in descending order, nulls last.
func DescNullsLast(col any) Column { return Desc(col) }
