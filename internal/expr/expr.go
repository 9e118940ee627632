// Package expr holds resolved, typed expressions, and the contracts that functions implement.
// Expressions are immutable.
package expr

import (
	"hash/maphash"
	"math"
	"sync/atomic"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// Expr is a *Column, *Literal, *Call or *Lambda, or, only as an argument of Bind, an *OpenLambda.
type Expr interface {
	Type() types.Type
}

// Column is a column of a plan, or a parameter of a lambda. Its identity is its address.
type Column struct {
	Name string // for Explain; the analyzer knows the names that users see
	ID   int64  // for Explain
	Of   types.Type
}

var lastColumnID atomic.Int64

// NewColumn returns a column with an identity of its own.
func NewColumn(name string, t types.Type) *Column {
	return &Column{Name: name, ID: lastColumnID.Add(1), Of: t}
}

// Type returns the column's type.
func (c *Column) Type() types.Type { return c.Of }

// Literal is a constant.
type Literal struct {
	Value *vector.Vector // flat, frozen, one row
}

// NewLiteral returns row 0 of v as a literal.
func NewLiteral(v *vector.Vector) *Literal { return &Literal{v.Repeat(0, 1).Single().Freeze()} }

// Null returns a null of type t.
func Null(t types.Type) *Literal { return NewLiteral(vector.Null(t, 1)) }

// Bool returns a boolean literal.
func Bool(b bool) *Literal { return &Literal{vector.Of(types.Boolean, b)} }

// Int returns an int literal.
func Int(n int32) *Literal { return &Literal{vector.Of(types.Int, n)} }

// Long returns a bigint literal.
func Long(n int64) *Literal { return &Literal{vector.Of(types.Long, n)} }

// Double returns a double literal.
func Double(x float64) *Literal { return &Literal{vector.Of(types.Double, x)} }

// String returns a string literal.
func String(s string) *Literal { return &Literal{vector.OfStrings(s)} }

// Type returns the literal's type.
func (l *Literal) Type() types.Type { return l.Value.Type }

// Lambda is an argument of a higher-order function. Its body may use the columns around the call.
type Lambda struct {
	Params []*Column
	Body   Expr
}

// Type returns the type of the body.
func (l *Lambda) Type() types.Type { return l.Body.Type() }

// OpenLambda is a lambda whose parameter types only the function that receives it knows.
type OpenLambda struct {
	Arity int
	// Close resolves the body, given Arity types. It may be called again with other types.
	Close func(params ...types.Type) (*Lambda, error)
}

// Type returns void.
func (*OpenLambda) Type() types.Type { return types.Void }

// Op is a function bound to argument types. Two calls with the same Name, Result and arguments must compute the
// same, unless they are Nondeterministic or differ in Origin: so a constant that Bind builds into the kernel stays
// an argument, and a variant (try_add) has its own name.
type Op struct {
	Name   string
	Result types.Type
	Impl   Impl
	Traits Traits
	// Origin is the user function that was bound, and nil for a built-in.
	Origin *Function
	// Relation, if set, says which comparison this is, for join keys and pushed filters.
	Relation Relation
	// OnlyOverflows is set if the operation fails only for a result that its type cannot hold.
	OnlyOverflows bool
	// Infix, if set, is the operator that Explain prints between two arguments.
	Infix string
	// Display, if set, names the result of an arithmetic operator whose name depends on its operands' types.
	Display func(left, right string) string
	// DropsNulls makes a select list or a grouping leave out the rows whose first argument is null.
	DropsNulls bool
	// Place, if set, is where the call was written. It has no bearing on what is computed.
	Place Place
}

// Traits are what the optimizer asks about an expression.
type Traits uint8

// The traits. A call has its Op's, and those of its arguments.
const (
	// CanFail marks what may return an error for some row. It never moves ahead of a filter or guard.
	CanFail Traits = 1 << iota
	// Nondeterministic marks what depends on more than its arguments. It is never folded, shared or moved.
	Nondeterministic
	// User marks users' code. It is never folded, shared or duplicated, and can fail.
	User
	// Batched marks users' batch functions, which want full batches.
	Batched
	// Variable marks what reads a column.
	Variable
	// Unplaced marks what may fail and has no Place, so that Placed need not search for it.
	Unplaced
)

// Relation is the meaning of a predicate whose arguments all have one type.
type Relation uint8

// The relations.
const (
	NoRelation Relation = iota
	Equal
	NullSafeEqual
	NotEqual
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
	In // the first argument equals one of the others
	IsNull
	IsNotNull
)

// Mirrored returns the relation that holds with the two arguments swapped, or NoRelation.
func (r Relation) Mirrored() Relation {
	switch r {
	case Equal, NullSafeEqual, NotEqual:
		return r
	case Less:
		return Greater
	case LessOrEqual:
		return GreaterOrEqual
	case Greater:
		return Less
	case GreaterOrEqual:
		return LessOrEqual
	}
	return NoRelation
}

// IsInequality reports whether r is one of <, <=, > and >=.
func (r Relation) IsInequality() bool { return r >= Less && r <= GreaterOrEqual }

// Call applies an Op to arguments. Make it with NewCall.
type Call struct {
	*Op
	Args []Expr

	traits Traits
	size   int32
	hash   uint64
}

var seed = maphash.MakeSeed()

// NewCall returns a call of op.
func NewCall(op *Op, args ...Expr) *Call {
	call := &Call{Op: op, Args: args, traits: op.Traits, hash: maphash.String(seed, op.Name)}
	if op.Traits&User != 0 {
		call.traits |= CanFail
	}
	if op.needsPlace() {
		call.traits |= Unplaced
	}
	size := 1
	for _, arg := range args {
		call.traits |= TraitsOf(arg)
		call.hash = (call.hash<<5|call.hash>>59)*31 + Hash(arg)
		size += Size(arg)
	}
	call.size = int32(min(size, math.MaxInt32))
	if op.CatchesFailure() {
		call.traits &^= CanFail | Unplaced
	}
	return call
}

// Size returns the number of terms in e, counting one as often as it is used.
func Size(e Expr) int {
	switch e := e.(type) {
	case *Call:
		return int(e.size)
	case *Lambda:
		return Size(e.Body)
	}
	return 1
}

// Type returns the result type.
func (c *Call) Type() types.Type { return c.Result }

// TraitsOf returns the traits of all that e contains.
func TraitsOf(e Expr) Traits {
	switch e := e.(type) {
	case *Column:
		return Variable
	case *Call:
		return e.traits
	case *Lambda:
		return TraitsOf(e.Body)
	}
	return 0
}

// Has reports whether e has any of the traits.
func Has(e Expr, traits Traits) bool { return TraitsOf(e)&traits != 0 }

// NewCase returns CASE WHEN for condition, value, ..., otherwise. The values have one type.
func NewCase(args ...Expr) Expr {
	return NewCall(&Op{Name: "when", Result: args[len(args)-1].Type(), Impl: Case}, args...)
}
