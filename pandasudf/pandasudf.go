// Package pandasudf turns Go functions into column functions that are called for a batch of rows at a time, and has
// the [Series] and [Frame] that they work on.
//
// A batch has at most conf.MaxRecordsPerBatch rows, and only rows that passed the filters and When guards before the
// function. Functions run concurrently unless udf.Function.Concurrency says otherwise.
package pandasudf

import (
	"github.com/gleed/gleed/internal/api/userfunc"
	"github.com/gleed/gleed/udf"
)

// Scalar makes an elementwise batch function. Each argument and the result of fn is a [Series], an arrow.Array or a Go
// slice, or, for a struct column, a [Frame] or a slice of structs. fn may be variadic; a leading context.Context and a
// trailing error are optional. returnType is DDL, and may be "" where a slice's type says it.
//
// Series and arrays are shared, read-only, and show nulls; neither they nor a returned array need Retain or Release.
// A slice is the function's own copy, to change, return or keep; with non-pointer elements, rows with a null are left
// out and give null. As in PySpark, NaN in a returned Series or Frame becomes null.
func Scalar(name, returnType string, fn any) *udf.Function {
	return (*udf.Function)(userfunc.Batch(name, returnType, fn))
}

// Iterator is [Scalar] with costly set-up. open is func(context.Context) (fn F, close func() error, err error), with F
// any form that Scalar takes. It runs at most once for each worker and action, and its fn is never called
// concurrently. close, which may be nil, runs when the action ends, however it ends. A stream counts as one action.
func Iterator(name, returnType string, open any) *udf.Function {
	return (*udf.Function)(userfunc.Iterator(name, returnType, open))
}
