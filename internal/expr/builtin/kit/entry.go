// Package kit declares built-in functions in a few lines:
//
//	kit.Entry{
//		Usage: "repeat(str, n)", Doc: "Repeats str n times.",
//		Params: kit.Params{kit.String, kit.Int}, Result: types.String,
//		Impl: kit.Text2(func(dst []byte, s string, n int32) []byte { ... }),
//	}
//
// An entry whose result type or kernel depends on its arguments or on the settings has a Bind instead, which ends in [Call].
package kit

import (
	"slices"
	"strings"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

// Entry describes a function.
type Entry struct {
	// Usage is the call as the reference shows it. What precedes its "(" is the function's name, unless Name is set.
	Name, Usage string
	Aliases     []string
	Doc         string

	Params Params
	// Defaults stand in for the last arguments if those are left out, in the column's name too.
	Defaults []*expr.Literal
	// Keywords is as in expr.Function.
	Keywords []string
	// Optional is how many of the last arguments may be left out and stay absent.
	Optional int
	// Variadic lets the last parameter repeat.
	Variadic bool
	// Display is as in expr.Function. It gets the names of the Defaults too.
	Display Display
	// DisplayWithinGroup is as in expr.Function.
	DisplayWithinGroup func(name string, args, keys []string) string

	Result types.Type
	Impl   Impl
	// Bind takes the place of Result and Impl. It gets the arguments converted, with the Defaults.
	Bind Bind
}

// Bind is the type of expr.Function.Bind.
type Bind = func(b expr.Binder, args []expr.Expr) (expr.Expr, error)

// Display is the type of expr.Function.Display.
type Display = func(name string, args []string) string

// Functions returns the registry entries.
func Functions(groups ...[]Entry) []*expr.Function {
	var functions []*expr.Function
	for _, entry := range slices.Concat(groups...) {
		functions = append(functions, entry.Function())
	}
	return functions
}

// Function returns the registry entry.
func (e Entry) Function() *expr.Function {
	if e.Name == "" {
		e.Name, _, _ = strings.Cut(e.Usage, "(")
	}
	f := &expr.Function{
		Name: e.Name, Aliases: e.Aliases, Usage: e.Usage, Doc: e.Doc, Display: e.Display, Bind: e.bind,
		MinArgs: len(e.Params) - len(e.Defaults) - e.Optional, MaxArgs: len(e.Params), DisplayWithinGroup: e.DisplayWithinGroup,
		Keywords: e.Keywords, Defaults: e.Defaults,
	}
	if e.Variadic {
		f.MaxArgs = expr.Variadic
	}
	if e.Defaults != nil {
		f.Display = e.displayDefaults
	}
	return f
}

func (e *Entry) missing(given int) []*expr.Literal {
	return e.Defaults[min(max(len(e.Defaults)-(len(e.Params)-given), 0), len(e.Defaults)):]
}

func (e *Entry) bind(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	args, err := Convert(b, slices.Concat(args, expr.Upcast(e.missing(len(args)))), e.Params...)
	switch {
	case err != nil:
		return nil, err
	case e.Bind != nil:
		return e.Bind(b, args)
	}
	return Call(e.Name, e.Result, e.Impl, args...), nil
}

func (e *Entry) displayDefaults(name string, args []string) string {
	args = slices.Clip(args)
	for _, literal := range e.missing(len(args)) {
		args = append(args, string(valuetext.AppendValue(nil, literal.Value, 0, valuetext.Style{Show: true})))
	}
	if e.Display != nil {
		return e.Display(name, args)
	}
	return CallName(name, args)
}

// CallName is the default Display: name(a, b).
func CallName(name string, args []string) string { return name + "(" + strings.Join(args, ", ") + ")" }

// Named returns a Display that uses the given name, whatever the function was called by.
func Named(name string) Display {
	return func(_ string, args []string) string { return CallName(name, args) }
}

// UpperCase is a Display with the name in capitals: SQRT(a).
func UpperCase(name string, args []string) string { return CallName(strings.ToUpper(name), args) }

// Call returns a call of a scalar function. A variant that computes something else needs a name of its own.
func Call(name string, result types.Type, impl Impl, args ...expr.Expr) *expr.Call {
	return expr.NewCall(impl.Op(name, result), args...)
}

// maxRepeated is the size up to which Let repeats a value, so that joins and scans can see it.
const maxRepeated = 24

// Let returns body(value), for a body that uses its argument more than once. If value is large, a user function or
// nondeterministic, it is still computed only once for each row.
func Let(value expr.Expr, body func(value expr.Expr) (expr.Expr, error)) (expr.Expr, error) {
	if !expr.Has(value, expr.User|expr.Nondeterministic) && expr.Size(value) <= maxRepeated {
		return body(value)
	}
	param := expr.NewColumn("value", value.Type())
	result, err := body(param)
	if err != nil {
		return nil, err
	}
	return Call("let", result.Type(), letImpl, value, &expr.Lambda{Params: []*expr.Column{param}, Body: result}), nil
}

var letImpl = Kernel(expr.OwnNulls, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	return c.Lambdas[1](args[:1], c.Arena.Sequence(c.Rows))
})

// LetParts returns the value and the body of a call that Let made. Otherwise the body is nil.
func LetParts(e expr.Expr) (value expr.Expr, body *expr.Lambda) {
	if call, ok := e.(*expr.Call); ok && call.Name == "let" && call.Origin == nil {
		return call.Args[0], call.Args[1].(*expr.Lambda)
	}
	return nil, nil
}
