package expr

import (
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// Scalar computes one value for each row.
type Scalar struct {
	Nulls NullRule
	// Kernel is shared by all workers. One that needs state of its own is made by NewKernel instead, which is called
	// once for each worker and place in the plan, before its first batch.
	Kernel    Kernel
	NewKernel func(env *runenv.Env) (Kernel, error)
	// Dictionaries is set if the kernel takes dictionary arguments too.
	Dictionaries bool
}

// NullRule says who deals with null arguments.
type NullRule uint8

const (
	// SkipNulls gives null for a row with a null argument. The kernel never sees such rows: the others are compacted.
	SkipNulls NullRule = iota
	// MaskNulls gives the same result without compacting. The kernel sees all rows, with Context.Nulls marking those
	// whose result will be discarded. It must not fail on their arbitrary values.
	MaskNulls
	// OwnNulls leaves nulls to the kernel.
	OwnNulls
)

// Kernel computes c.Rows rows, of which there is at least one.
//
// Arguments are borrowed, read-only, and flat or constant. Unless the Op is User or Nondeterministic, at least one
// is flat, so a sole argument always is. A lambda's place holds nil. The result has type c.Type and any encoding: a
// vector from c.Arena, an argument, a view of either, or a frozen vector.
type Kernel func(c *Context, args []*vector.Vector) (*vector.Vector, error)

// Context is what a kernel gets beside its arguments. It is valid during the call.
type Context struct {
	Env    *runenv.Env
	Arena  *vector.Arena
	Origin vector.Origin
	Type   types.Type // of the result
	Rows   int
	Nulls  []bool // under MaskNulls; nil if no row has a null argument
	// Lambdas has an entry at the position of each lambda argument.
	Lambdas []Callback
}

// Callback evaluates a lambda for many elements at once. params has a vector for each of its parameters. rows has,
// for each element, the row of the kernel's arguments that it belongs to; it is not empty. The result has any encoding.
// It borrows from Context.Arena, for which a kernel that calls it many times may substitute an arena of its own.
type Callback func(params []*vector.Vector, rows []int32) (*vector.Vector, error)

// IsNull reports whether the result of row i will be discarded, under MaskNulls.
func (c *Context) IsNull(i int) bool { return c.Nulls != nil && c.Nulls[i] }

// Result returns a vector of the result's type and length, for a kernel that writes fixed-width values by index.
func (c *Context) Result() *vector.Vector { return c.Arena.New(c.Type, c.Rows) }

// Builder returns an empty vector of the result's type, for a kernel that appends its rows.
func (c *Context) Builder() *vector.Vector { return c.Arena.New(c.Type, 0) }
