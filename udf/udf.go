// Package udf turns Go functions into column functions that are called for each row.
//
// A [Function] of any tier is one type: packages pandasudf and groupby make the others. Column types come from the Go
// signature. A pointer or a sql.Null type holds a null; a row with a null in any other argument gives null without a
// call. A function may keep whatever it is given, and must not change a value after returning it.
//
// Functions run concurrently, on several goroutines, unless [Function.Concurrency] says otherwise. A bad signature or
// option is reported by the action that uses the function. docs/types.md has the table of types.
package udf

import (
	"time"

	"github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/api/argument"
	"github.com/gleed/gleed/internal/api/userfunc"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// Function is a user function of any tier. It is immutable: each option returns a new one.
type Function userfunc.Function

func (f *Function) inner() *userfunc.Function { return (*userfunc.Function)(f) }

// New makes a row function of any signature, which may be variadic, with an optional leading context.Context and
// trailing error. It is the form that notebooks can call. Common signatures of one and two arguments are called
// without reflection; the profile names a function that is not.
func New(name string, fn any) *Function { return (*Function)(userfunc.Row(name, fn)) }

// Table makes a table function: one row in, any number out. fn is as for [New], and returns a slice. A struct element
// gives a column for each field, and any other gives one column, "col". Its call stands where functions.Explode may.
func Table(name string, fn any) *Function { return (*Function)(userfunc.Generator(name, fn)) }

// Factory makes a function with a parameter: build is func(P) *Function, and [Function.Bind] supplies the P.
func Factory(name string, build any) *Function { return (*Function)(userfunc.Factory(name, build)) }

// Bind returns the function that a [Factory] builds for param, under the factory's name and with the options of both.
// A param that is not a P is converted by way of JSON.
func (f *Function) Bind(param any) *Function { return (*Function)(f.inner().Bind(param)) }

// Call applies the function to columns. A string is a column name, and any other Go value is a literal.
func (f *Function) Call(args ...any) functions.Column {
	entry := f.inner().Entry()
	return functions.Column(unresolved.Wrap(&unresolved.Call{Name: entry.Name, User: entry, Args: argument.Columns(args...)}))
}

// TryCall is [Function.Call] that keeps errors as data: it gives struct<value, error: string>. Where a call fails or panics,
// after any retries, the value is null and the error has its text. Elsewhere the error is null. A batch function's error
// stands in all the rows of its call. For a [Table] function, the value is an array of its rows.
func (f *Function) TryCall(args ...any) functions.Column {
	return (*Function)(f.inner().Trying()).Call(args...)
}

// Returns declares the result's type where Go's type does not say it: "decimal(12,2)", "date", "a int, b string".
func (f *Function) Returns(ddl string) *Function { return (*Function)(f.inner().Returns(ddl)) }

// Pure promises that equal arguments give equal results, which lets the engine call the function once for each
// distinct input. It does so for constants and for a dictionary-encoded column.
func (f *Function) Pure() *Function { return (*Function)(f.inner().Pure()) }

// Nondeterministic says that the result depends on more than the arguments, so that no later filter or limit may move
// ahead of the function.
func (f *Function) Nondeterministic() *Function { return (*Function)(f.inner().Nondeterministic()) }

// Concurrency sets how many calls may be in flight, over all actions: 1 for code that is not safe for concurrent use,
// 64 for slow I/O. Without it, each action makes up to conf.Threads calls at once.
func (f *Function) Concurrency(n int) *Function { return (*Function)(f.inner().Concurrency(n)) }

// Retry makes a call that returned an error again, up to n times, after waits that double from about 10 ms.
func (f *Function) Retry(n int) *Function { return (*Function)(f.inner().Retry(n)) }

// NullOnError gives null where a call returned an error or panicked, after any retries, and where its arguments do not
// fit its parameters, as an array with a null does not fit a []int64. Such calls are counted in the profile, and the
// first of each action is logged. A result of the wrong type or length is still an error.
func (f *Function) NullOnError() *Function { return (*Function)(f.inner().NullOnError()) }

// Timeout ends the context of each attempt after d, so the function must take a context.Context and heed it. An attempt that
// times out has failed, and [Function.Retry] applies. Time spent waiting for a turn does not count.
func (f *Function) Timeout(d time.Duration) *Function { return (*Function)(f.inner().Timeout(d)) }

// RateLimit spaces attempts evenly, at most perSecond of them over all actions, retries included. An attempt of a batch
// function counts as one. Functions that further options make of the result share the limit.
func (f *Function) RateLimit(perSecond float64) *Function {
	return (*Function)(f.inner().RateLimit(perSecond))
}

// BatchSize sets the most rows in one call of a batch function, for a service that takes only so many.
func (f *Function) BatchSize(rows int) *Function { return (*Function)(f.inner().BatchSize(rows)) }

// Memoize makes one call for equal arguments, and keeps the results of the last entries of them over all actions. Equal calls
// that are in flight are joined. Errors are not kept. A batch function gets only the rows that are new, each once.
// The results do not count against conf.MemoryLimit.
func (f *Function) Memoize(entries int) *Function { return (*Function)(f.inner().Memoize(entries)) }

// Permanent marks an error that [Function.Retry] must not try again, such as an HTTP 400. The mark keeps the error's text, and
// may be wrapped. Permanent(nil) is nil.
func Permanent(err error) error { return userfunc.Permanent(err) }
