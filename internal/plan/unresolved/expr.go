// Package unresolved holds unresolved plans: what the DataFrame API and the SQL parser build, and what a back end takes.
// They are immutable, keep Spark's function names and need no schema.
package unresolved

import (
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
)

// Expr is an unresolved expression.
type Expr interface{ isExpr() }

// Handle is the underlying type of functions.Column. Sibling packages convert a Column to reach its expression.
type Handle struct{ expr Expr }

// Wrap returns a handle of e.
func Wrap(e Expr) Handle { return Handle{e} }

// Unwrap returns the expression of h.
func Unwrap(h Handle) Expr {
	if h.expr == nil {
		return Invalidf("", "the zero Column is not an expression: start with functions.Col or functions.Lit")
	}
	return h.expr
}

// Name refers to a column, a field of one or a lambda's parameter: "a", "t.a", "st.field".
type Name struct {
	Parts []string
	Frame Node // if set, the frame whose column it is
}

// Star stands for all the columns of the input, of a relation or of a struct. It is spread in a select list and in
// a function's arguments; count(*) is a Call with one bare Star.
type Star struct {
	Qualifier []string
	Except    []*Name
	Frame     Node
	// Numeric stands for the numeric columns, grouping keys included. The call around it is repeated for each.
	Numeric bool
}

// Literal is a constant.
type Literal struct {
	Value *vector.Vector // flat, frozen, one row
}

// Elements returns those of an array that is not null.
func (l *Literal) Elements() []Expr {
	start, end := l.Value.Span(0)
	return lo.Times(end-start, func(i int) Expr { return &Literal{l.Value.Children[0].Slice(start+i, start+i+1)} })
}

// TypedLiteral is a date or timestamp written as text, which is read in the session's time zone.
type TypedLiteral struct {
	Type types.Type
	Text string
}

// Field is Input.Name, where Input is not itself a name.
type Field struct {
	Input Expr
	Name  string
}

// Call calls a built-in by its registry name, or a user function. Operators are calls too: docs/architecture.md
// lists the entries that serve syntax.
type Call struct {
	Name string
	Args []Expr
	User *expr.Function
	// Qualifier has the database, and perhaps the catalog, if they were written before the name.
	Qualifier []string

	Distinct    bool
	Filter      Expr
	WithinGroup []*SortOrder
	IgnoreNulls bool
	// Shared, if set, is an operand that stands several times within Args and is computed once, as in x LIKE ANY (a, b).
	Shared Expr
	// List is set for an IN whose last argument it is. Unless the operand is such an array too, it stands for its elements.
	List *Literal
	// Label, if set, is the name of the column that the call makes.
	Label string
	// Row is set for a struct that is written as (a, b).
	Row bool
	// Text is the call as it was written, if it has a modifier above and no parameter, table or user function.
	Text string
}

// Cast is CAST or TRY_CAST.
type Cast struct {
	Input Expr
	To    types.Type
	Try   bool
}

// Alias names an expression, or each column of a generator.
type Alias struct {
	Input Expr
	Names []string
}

// SortOrder gives an expression a direction.
type SortOrder struct {
	Input                  Expr
	Descending, NullsFirst bool
}

// Lambda is an argument of a higher-order function. In Body, a Name that starts with a parameter refers to it.
type Lambda struct {
	Params []string
	Body   Expr
}

// Over applies an aggregate or a window function to a window.
type Over struct {
	Input  Expr
	Window WindowSpec
}

// WindowSpec says how rows are partitioned, ordered and framed.
type WindowSpec struct {
	PartitionBy []Expr
	OrderBy     []*SortOrder
	Frame       *Frame // nil is Spark's default
}

// WindowHandle is the underlying type of window.Spec.
type WindowHandle struct{ spec WindowSpec }

// WrapWindow returns a handle of spec.
func WrapWindow(spec WindowSpec) WindowHandle { return WindowHandle{spec} }

// UnwrapWindow returns the specification of h.
func UnwrapWindow(h WindowHandle) WindowSpec { return h.spec }

// Frame is ROWS or RANGE BETWEEN Start AND End.
type Frame struct {
	Range      bool
	Start, End Bound
}

// Bound is one end of a frame.
type Bound struct {
	Kind   plan.BoundKind
	Offset Expr // a constant, for Preceding and Following
}

// Subquery is a query within an expression. It may refer to the columns around it.
type Subquery struct {
	Query  Node
	Exists bool   // EXISTS (query)
	In     []Expr // (In...) IN (query); with neither, the query gives one value
}

// Invalid stands where an expression could not be built. Its error surfaces in the action.
type Invalid struct{ Err error }

func (*Name) isExpr()         {}
func (*Star) isExpr()         {}
func (*Literal) isExpr()      {}
func (*TypedLiteral) isExpr() {}
func (*Field) isExpr()        {}
func (*Call) isExpr()         {}
func (*Cast) isExpr()         {}
func (*Alias) isExpr()        {}
func (*SortOrder) isExpr()    {}
func (*Lambda) isExpr()       {}
func (*Over) isExpr()         {}
func (*Subquery) isExpr()     {}
func (*Invalid) isExpr()      {}
