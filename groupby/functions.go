package groupby

import (
	"github.com/gleed/gleed/internal/api/userfunc"
	"github.com/gleed/gleed/udf"
)

// Func names a function for ApplyInBatches, CoGroup or MapInBatches, which take the result in its place. That gives it
// [udf.Function]'s options. Under NullOnError, a group whose call fails gives no rows.
func Func(name string, fn any) *udf.Function { return (*udf.Function)(userfunc.Func(name, fn)) }

// Aggregate makes an aggregate that sees a whole group, with arguments as in pandasudf.Scalar, and returns one value.
// It works in Agg beside built-ins, and over a window. A group with no rows to pass gives null without a call, and NaN
// from a function of Series becomes null. returnType may be "" where the Go type says it.
func Aggregate(name, returnType string, fn any) *udf.Function {
	return (*udf.Function)(userfunc.Aggregate(name, returnType, fn))
}

// Fold makes an aggregate that never holds a group: add is func(S, ...slices) S, merge is func(S, S) S and finish is
// func(S) R. The zero S is the empty state. add gets a group's rows in pieces, and pieces are merged in any order. Each
// function may change the states that it is given, and may have a leading context.Context and a trailing error.
func Fold(name, returnType string, add, merge, finish any) *udf.Function {
	return (*udf.Function)(userfunc.Fold(name, returnType, add, merge, finish))
}
