// Package argument reads the arguments of type any that the public API takes.
package argument

import (
	"reflect"

	"github.com/gleed/gleed/internal/convert/govalue"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

var handleType = reflect.TypeFor[unresolved.Handle]()

// Column reads an argument where a column is expected: a string is a column name.
func Column(arg any) unresolved.Expr {
	if name, ok := arg.(string); ok {
		return unresolved.ParseName(name, nil)
	}
	return Value(arg)
}

// Value reads an operand: a Column, or a literal, which a string is too.
func Value(arg any) unresolved.Expr {
	if v := reflect.ValueOf(arg); v.Kind() == reflect.Struct && v.CanConvert(handleType) {
		return unresolved.Unwrap(v.Convert(handleType).Interface().(unresolved.Handle))
	}
	literal, err := govalue.Literal(arg)
	if err != nil {
		return &unresolved.Invalid{Err: err}
	}
	return &unresolved.Literal{Value: literal}
}

// Columns is Column for a list, in which slices other than []byte are spread.
func Columns(args ...any) []unresolved.Expr { return spread(args, Column) }

// Values is Value for a list, in which slices other than []byte are spread.
func Values(args ...any) []unresolved.Expr { return spread(args, Value) }

func spread(args []any, read func(any) unresolved.Expr) []unresolved.Expr {
	exprs := make([]unresolved.Expr, 0, len(args))
	for _, arg := range args {
		v := reflect.ValueOf(arg)
		if v.Kind() != reflect.Slice || v.Type().Elem().Kind() == reflect.Uint8 {
			exprs = append(exprs, read(arg))
			continue
		}
		for i := range v.Len() {
			exprs = append(exprs, read(v.Index(i).Interface()))
		}
	}
	return exprs
}
