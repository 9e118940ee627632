// Package functions builds column expressions: Spark's built-in functions, and the methods of [Column].
// It is usually imported as F.
//
// An argument of type any is a Column or a Go value. As in PySpark, a string is a column name where a function expects
// a column, and a literal in a Column's operators; a function that takes a string as a literal says so. Other Go values
// are literals. Optional arguments come last.
//
// Building an expression never fails. A mistake is reported by the action that uses it.
package functions

import (
	"slices"

	"github.com/gleed/gleed/internal/api/argument"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// Col refers to a column by name: "a", "t.a", "st.field", "`a.b`" or "*".
func Col(name string) Column { return wrap(unresolved.ParseName(name, nil)) }

// Lit returns a constant. A Go int becomes an int if it fits, a slice an array and nil a null. A Column stays as it is.
func Lit(value any) Column { return wrap(argument.Value(value)) }

// CallFunction calls a built-in or registered function by its name in SQL.
func CallFunction(name string, cols ...any) Column { return call(name, argument.Columns(cols...)...) }

func wrap(e unresolved.Expr) Column { return Column(unresolved.Wrap(e)) }

func (c Column) expr() unresolved.Expr { return unresolved.Unwrap(unresolved.Handle(c)) }

// call returns a call of a built-in.
func call(name string, args ...unresolved.Expr) Column {
	return wrap(unresolved.NewCall(name, args...))
}

// callColumns is call for arguments among which a string is a column name. It spreads no slice.
func callColumns(name string, args ...any) Column { return callOptional(name, args) }

// callOptional is callColumns with optional arguments after the required ones.
func callOptional(name string, required []any, optional ...any) Column {
	var args []unresolved.Expr
	for _, arg := range slices.Concat(required, optional) {
		args = append(args, argument.Column(arg))
	}
	return call(name, args...)
}

// lits returns the values as literals, so that a string among them is not a column name.
func lits[T any](values []T) []any {
	literals := make([]any, len(values))
	for i, value := range values {
		literals[i] = Lit(value)
	}
	return literals
}
