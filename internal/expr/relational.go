package expr

import (
	"iter"
	"math"
	"sync/atomic"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// Aggregate computes one value for each group, through New or NewReducer. If it has both, a window uses the reducer
// and a grouping the accumulator. It sees null arguments.
// DISTINCT and FILTER are the operator's business.
type Aggregate struct {
	// New makes the state of an aggregate that need not hold its rows.
	New func() Accumulator
	// Positions adds a last, bigint argument to Update that grows with the row's place in the input. With it an
	// accumulator can respect input order (first, last) although batches arrive in any order.
	Positions bool
	// Stages, if set, lets a plan aggregate finer groups first.
	Stages func(args []Expr) Stages

	// NewReducer makes an aggregate that sees whole groups (median, collect_list). Each worker makes one.
	NewReducer func(env *runenv.Env) (Reducer, error)
	// IgnoresRepeats is set if a row that equals an earlier one never changes the reducer's result.
	IgnoresRepeats bool

	// WithinGroup, if set, lets the call take WITHIN GROUP (ORDER BY ...). It returns the call that does so.
	WithinGroup func(b Binder, call *Call, order []SortKey) (Expr, error)
	// IgnoringNulls, if set, returns the call with IGNORE NULLS.
	IgnoringNulls func(b Binder, call *Call) (Expr, error)
	// Check, if set, may refuse the call once it has all its modifiers.
	Check func(distinct bool) error
	// Unframed is set if a window over the call may have neither an order nor a frame.
	Unframed bool
}

// Stages is an aggregate as partial results, which those of finer groups can be combined into.
type Stages struct {
	Partials []Partial
	// Finish returns the aggregate's result, given the partial results of a whole group.
	Finish func(partials []Expr) Expr
}

// Partial is one of the partial results of Stages.
type Partial struct {
	// OfRows computes it. Combine returns the aggregate that makes one of several.
	OfRows  *Call
	Combine func(partial Expr) *Call
}

// OfNoRows returns what an aggregate call gives for no rows, or nil if only running it can tell.
func OfNoRows(call *Call) *Literal {
	newAccumulator := call.Impl.(*Aggregate).New
	if newAccumulator == nil || Has(call, User) {
		return nil
	}
	state := newAccumulator()
	state.Grow(1)
	result, err := state.Result(0, 1)
	if err != nil {
		return nil
	}
	return NewLiteral(result)
}

// Accumulator holds the states of groups numbered from 0. It belongs to one goroutine at a time.
type Accumulator interface {
	// Grow adds empty states until there are the given number.
	Grow(groups int)
	// Update adds row i of args, which are borrowed and flat, to group groups[i]. A constant argument (a literal
	// such as a percentage) arrives as a constant vector only if it is not the first.
	Update(groups []int32, args []*vector.Vector) error
	// Merge adds group sources[i] of from, which the same New made, to group groups[i]. It leaves from's states as
	// they are and shares no memory with them: several goroutines may merge from it at once. from may also be the
	// receiver; pairs are then merged in order, so that a target can be the next source.
	Merge(groups []int32, from Accumulator, sources []int32) error
	// Result returns the values of groups from to to, in a vector that later calls do not change.
	Result(from, to int) (*vector.Vector, error)
	// Size estimates the bytes held, in constant time.
	Size() int64
}

// Portable is an Accumulator whose states can be stored, as a stream needs. The bytes are part of the format of a checkpoint.
type Portable interface {
	Accumulator
	AppendState(out []byte, group int) ([]byte, error)
	// LoadState sets an empty group to what AppendState gave. Its rows count as later than those of the groups before it.
	LoadState(group int, state []byte) error
}

// Shaped is a Portable whose states have a type of the user's.
type Shaped interface {
	// StateShape spells that type out, and fails if it cannot be stored.
	StateShape() (string, error)
}

// Chooser is an Accumulator whose results are among its arguments, so that many groups may have one large value.
type Chooser interface {
	// Chosen is Result without the copies: group from+i has the value at rows[i]. Both last until the states change.
	Chosen(from, to int) (values *vector.Vector, rows []int32)
}

// Reducer returns one value for each group of g.
type Reducer func(g *Groups) (*vector.Vector, error)

// Groups is rows laid out group by group, each in input order.
type Groups struct {
	// Columns are frozen, and flat apart from a constant that is not first.
	Columns []*vector.Vector
	// Group i is rows Starts[i] to Ends[i]. For a window's frames, groups overlap. One may be empty.
	// Neither Starts nor Ends ever decreases.
	Starts, Ends []int32
	// Keys has a row for each group, or nothing where there are no keys.
	Keys []*vector.Vector
}

// SortKey is an expression with a direction.
type SortKey struct {
	Expr
	Descending, NullsFirst bool
}

// Generator turns each row into any number of rows. Its Op's Result is a struct of the columns that it makes.
type Generator struct {
	// Outer keeps an input row that makes none, with nulls.
	Outer bool
	// New is called once for each worker.
	New func(env *runenv.Env) (Generate, error)
}

// Generate expands c.Rows rows of args, which are borrowed and flat. It calls emit any number of times, with borrowed
// columns and, for each of their rows, the input row that it came from. Those never decrease, from call to call too.
type Generate func(c *Context, args []*vector.Vector, emit func(columns []*vector.Vector, parents []int32) error) error

// WindowFunction is a function that only works over a window, and that ignores the window's frame unless Framed.
type WindowFunction struct {
	Framed bool
	// FrameText, unless Framed, is the frame that the default name of the column shows.
	FrameText string
	// Ranks says what the function counts, if it is a rank.
	Ranks Ranking
	// Reach, if set, lets a partition that is too large for memory be computed in stretches.
	Reach *Reach
	// Compute returns a value for each row of w. args are flat. With sources, row i has the value at sources[i], or null
	// if that is negative: so a large value is not copied for all its rows at once.
	Compute func(w *Window, args []*vector.Vector) (values *vector.Vector, sources []int32)
	// IgnoringNulls, if set, returns the call with IGNORE NULLS.
	IgnoringNulls func(b Binder, call *Call) (Expr, error)
}

// Ranking is what a rank counts before its row.
type Ranking uint8

// The rankings.
const (
	NoRanking Ranking = iota
	RanksRows
	RanksValues
)

// Window is some whole partitions of a window, each sorted.
type Window struct {
	Rows int
	// Partition p is rows Partitions[p] to Partitions[p+1].
	Partitions []int32
	// Peers likewise divides the rows into runs that tie in the order. Each partition starts a run.
	Peers []int32
	// The frame of row i is rows Starts[i] to Ends[i], which may be empty. They are set only for a Framed function.
	Starts, Ends []int32
	Stretch
}

// Reach is what a window function must see beside the row that it computes.
type Reach struct {
	// Before and After count rows.
	Before, After int64
	// Peers is set if it needs whole runs of rows that tie. It then sees no row outside its stretch.
	Peers bool
}

// Stretch counts what a partition has before and after the rows of a Window that holds only some of it.
type Stretch struct {
	RowsBefore, RunsBefore, RowsAfter int32
	// TiesBefore and TiesAfter count the rows outside the stretch that tie with it, if it is within one long run.
	TiesBefore, TiesAfter int32
}

// TableFunction is users' code from rows to rows: ApplyInBatches, CoGroup or MapInBatches. It is immutable.
type TableFunction struct {
	Name string
	Code Code
	// Schema is the DDL of the result as the user gave it, or empty.
	Schema string
	// Bind checks the function against the columns of its one or two inputs, and the types of the keys.
	Bind func(env *runenv.Env, inputs [][]types.Field, keys []types.Type) (*BoundTableFunction, error)
}

// BoundTableFunction is a TableFunction ready to run.
type BoundTableFunction struct {
	Schema []types.Field
	// Reads, if set, has for each input the positions of the only columns that the function looks at, or nil for all.
	Reads [][]int
	// Either NewApply or NewStream is set. Each worker calls it once.
	NewApply  func() (Apply, error)
	NewStream func() (Stream, error)
	// Concurrency, if set, is how many calls Apply can make at once, given that many groups.
	Concurrency int
	// RowsPerCall is the most rows that Apply may be given as one group under MapInBatches.
	RowsPerCall int
	// State is set for ApplyWithState. NewApply then starts each key from nothing.
	State *StateFunction
}

// StateFunction is the side of ApplyWithState that a stream uses.
type StateFunction struct {
	// Shape is as in Shaped.
	Shape func() (string, error)
	// Expires is set if a state can say when it does.
	Expires  bool
	NewApply func(states KeyStates) (Apply, error)
}

// KeyStates keeps a state for each key. It is safe for concurrent use, on different keys.
type KeyStates interface {
	// Load returns nil for a key that has none.
	Load(keys []*vector.Vector, row int) ([]byte, error)
	// Store drops the state if it is nil. It expires at so many microseconds after 1970.
	Store(keys []*vector.Vector, row int, state []byte, expiresAt int64) error
}

// Never is when a state expires that does not.
const Never = math.MaxInt64

// Emit passes on a batch, which the receiver only borrows.
type Emit func(*vector.Batch) error

// Apply calls the function once for each group. With two inputs, their groups correspond, and one of a pair may be
// empty. Under MapInBatches the groups are runs of at most RowsPerCall rows. It emits batches of the schema,
// each of which may hold the results of many groups, in order, and has emitted everything when it returns.
type Apply func(inputs []*Groups, emit Emit) error

// Stream calls the function once, for a group of any size or a stretch of MapInBatches' input. key has vectors of
// one row. in yields frozen batches, can be ranged over once, and ends early if the action fails.
type Stream func(key []*vector.Vector, in iter.Seq[*vector.Batch], emit Emit) error

// Tally is how an operator hands over the aggregates that it computes on the side. If it runs again, the last run counts.
type Tally struct {
	// Results is set when the operator starts. Once its rows have passed, it returns a row for each aggregate.
	Results atomic.Pointer[func() ([]*vector.Vector, error)]
}
