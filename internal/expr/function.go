package expr

import (
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// Function is one entry of the registry, or a user function. It is immutable.
type Function struct {
	Name    string   // Spark's name in SQL, in lower case; an operator's is its symbol
	Aliases []string // other names for it
	// Usage is the call as the function reference shows it: "lpad(str, len[, pad])". It is empty for an entry that
	// only serves syntax and is left out of the reference.
	Usage string
	Doc   string // a sentence or two for the function reference
	// MinArgs and MaxArgs are checked before Bind. MaxArgs is Variadic if there is no limit.
	MinArgs, MaxArgs int
	// Keywords, if set, names the parameters, so that SQL may give arguments by name. Defaults are for the last of them.
	Keywords []string
	Defaults []*Literal
	// Lambdas is set if arguments may be an *OpenLambda. Otherwise the binder refuses one.
	Lambdas bool
	// Display, if set, makes the default name of the result column from the name as called and the arguments' names.
	// The default is "name(a, b)".
	Display func(name string, args []string) string
	// DisplayWithinGroup, if set, is Display for a call with WITHIN GROUP. A key is written "a ASC NULLS FIRST".
	DisplayWithinGroup func(name string, args, keys []string) string
	// Bind checks and casts the arguments, and returns the resolved expression: usually a *Call of them, but any
	// expression will do that uses each argument at most once, as an argument may be a user function.
	Bind func(b Binder, args []Expr) (Expr, error)
	// Code is set for a user function.
	Code Code
}

// Code is a user's function, for a back end that must do more than bind it. It is a *userfunc.Function.
type Code interface{ Entry() *Function }

// Variadic is the MaxArgs of a function that takes any number of arguments.
const Variadic = 1 << 30

// Binder is the analyzer's service to Bind.
type Binder interface {
	Env() *runenv.Env
	// Name returns the name by which the function being bound was called.
	Name() string
	// ArgName returns the column name or alias of argument i, or "" if it has none.
	ArgName(i int) string
	// Cast converts e as CAST does under the session's ANSI setting. It returns e if that has the type already.
	Cast(e Expr, to types.Type) (Expr, error)
	// Call binds a built-in.
	Call(name string, args ...Expr) (Expr, error)
	// Constant evaluates e, to a flat and frozen vector of one row. It is nil if e is not constant, or fails.
	Constant(e Expr) *vector.Vector
	// Declared returns the type of e, with NOT NULL wherever that is known to hold.
	Declared(e Expr) types.Field
}

// Impl is how an Op is computed: a Form, *Scalar, *Aggregate, *Generator or *WindowFunction.
type Impl interface{ impl() }

func (Form) impl()            {}
func (*Scalar) impl()         {}
func (*Aggregate) impl()      {}
func (*Generator) impl()      {}
func (*WindowFunction) impl() {}

// Form is an operation that the evaluator runs itself, so that each argument is computed only for the rows that
// need it.
type Form uint8

// The forms.
const (
	And Form = iota + 1
	Or
	// Case takes condition, value, condition, value, ..., otherwise. The values have the result's type.
	Case
	// Coalesce takes arguments of the result's type.
	Coalesce
	// Attempt takes a value, and a literal for the rows on which that fails. It is slow for those rows.
	Attempt
	// MayHold takes a condition, and is true for a whole batch if that fails on a row of it.
	MayHold
)

var (
	andOp = &Op{Name: "and", Infix: "AND", Result: types.Boolean, Impl: And}
	orOp  = &Op{Name: "or", Infix: "OR", Result: types.Boolean, Impl: Or}
)

// NewAnd returns the conjunction of boolean terms, which are evaluated in order. It is nil if there are none.
func NewAnd(terms ...Expr) Expr { return junction(andOp, terms) }

// NewOr is NewAnd for a disjunction.
func NewOr(terms ...Expr) Expr { return junction(orOp, terms) }

func junction(op *Op, terms []Expr) Expr {
	var flat []Expr
	for _, term := range terms {
		flat = append(flat, Terms(term, op.Impl.(Form))...)
	}
	switch len(flat) {
	case 0:
		return nil
	case 1:
		return flat[0]
	}
	return NewCall(op, flat...)
}

// Terms returns the arguments of e if it is the And or Or named by form, and otherwise e alone. Nil has none.
func Terms(e Expr, form Form) []Expr {
	if e == nil {
		return nil
	}
	if call, ok := e.(*Call); ok && call.Impl == form {
		return call.Args[:len(call.Args):len(call.Args)]
	}
	return []Expr{e}
}
