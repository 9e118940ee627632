package functions

import (
	"reflect"
	"strconv"
	"sync/atomic"

	"github.com/gleed/gleed/internal/plan/unresolved"
)

var lastParameter atomic.Int64

// lambda calls fn, a function from Columns to a Column, with new parameters. No two of those ever share a name.
func lambda(fn any) Column {
	f, column := reflect.ValueOf(fn), reflect.TypeFor[Column]()
	if f.Kind() != reflect.Func || f.IsNil() || f.Type().NumOut() != 1 || f.Type().Out(0) != column {
		return notLambda(fn)
	}
	var names []string
	var params []reflect.Value
	for t := range f.Type().Ins() {
		if t != column {
			return notLambda(fn)
		}
		name := "λ#" + strconv.FormatInt(lastParameter.Add(1), 10)
		names, params = append(names, name), append(params, reflect.ValueOf(wrap(&unresolved.Name{Parts: []string{name}})))
	}
	return wrap(&unresolved.Lambda{Params: names, Body: f.Call(params)[0].Interface().(Column).expr()})
}

func notLambda(fn any) Column {
	return wrap(unresolved.Invalidf("INVALID_LAMBDA_FUNCTION_CALL", "a lambda must be a function, not nil, from Columns to a Column, but is %T", fn))
}

func lambdas[F any](fns []F) []any {
	columns := make([]any, len(fns))
	for i, fn := range fns {
		columns[i] = lambda(fn)
	}
	return columns
}

// Transform replaces each element of an array. f is a func(x Column) Column, or a func(x, i Column) Column that also
// gets the position from 0. Like every lambda, it is called once, at once, to build an expression:
//
//	F.Transform("prices", func(x F.Column) F.Column { return x.Mul(F.Col("rate")) })
func Transform(col, f any) Column { return callColumns("transform", col, lambda(f)) }

// Filter keeps the elements of an array for which f is true. f has one of the two forms that [Transform] takes.
func Filter(col, f any) Column { return callColumns("filter", col, lambda(f)) }

// Exists reports whether f is true for an element. If not, it is null when f is for one.
func Exists(col any, f func(x Column) Column) Column { return callColumns("exists", col, lambda(f)) }

// Forall reports whether f is true for all elements. Unless f is false for one, it is null when f is for one.
func Forall(col any, f func(x Column) Column) Column { return callColumns("forall", col, lambda(f)) }

// Aggregate merges an array's elements in order into a value that begins as initialValue and keeps its type.
// finish makes the result from that.
func Aggregate(col, initialValue any, merge func(acc, x Column) Column, finish ...func(acc Column) Column) Column {
	return callOptional("aggregate", []any{col, initialValue, lambda(merge)}, lambdas(finish)...)
}

// Reduce is Aggregate.
func Reduce(col, initialValue any, merge func(acc, x Column) Column, finish ...func(acc Column) Column) Column {
	return callOptional("reduce", []any{col, initialValue, lambda(merge)}, lambdas(finish)...)
}

// ArraySort sorts in ascending order with nulls last, or by a comparator: an int that is negative if a goes before b,
// positive if after, and 0 for a tie.
func ArraySort(col any, comparator ...func(a, b Column) Column) Column {
	return callOptional("array_sort", []any{col}, lambdas(comparator)...)
}

// ZipWith merges two arrays position by position. Nulls fill out the shorter.
func ZipWith(left, right any, f func(x, y Column) Column) Column {
	return callColumns("zip_with", left, right, lambda(f))
}

// MapFilter keeps the entries of a map for which f is true.
func MapFilter(col any, f func(k, v Column) Column) Column {
	return callColumns("map_filter", col, lambda(f))
}

// TransformKeys replaces each key of a map. A null or repeated key is an error.
func TransformKeys(col any, f func(k, v Column) Column) Column {
	return callColumns("transform_keys", col, lambda(f))
}

// TransformValues replaces each value of a map.
func TransformValues(col any, f func(k, v Column) Column) Column {
	return callColumns("transform_values", col, lambda(f))
}

// MapZipWith merges two maps key by key. The value in a map that lacks the key is null.
func MapZipWith(col1, col2 any, f func(k, v1, v2 Column) Column) Column {
	return callColumns("map_zip_with", col1, col2, lambda(f))
}
