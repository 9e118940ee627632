// Package logical holds resolved plans. Nodes are immutable, and refer to columns by identity, never by name or
// position. Most pass on all the columns of their input, until pruning says which are needed.
package logical

import (
	"sync/atomic"
	"time"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// Node is a resolved relation.
type Node interface {
	// Output returns the columns, each once. The caller must not change the slice.
	Output() []*expr.Column
}

// Scan reads columns of a table.
type Scan struct {
	Source  string           // describes it
	Files   datasource.Files // nil unless it reads files
	Table   datasource.Table
	Columns []*expr.Column
	Indices []int // of Columns, in the table's schema
	Filters []datasource.Filter
	// PartitionFilters have been applied to Table already, and are only shown.
	PartitionFilters []expr.Expr
	// Limit, if above 0, has been applied to Table already, and is only shown.
	Limit int64
	// Declared, if set, returns the table's schema with what cannot be null.
	Declared func() []types.Field
	// Counter, if set, counts the rows that are read.
	Counter *atomic.Int64
	// SinglePass is set if the table must be read only once.
	SinglePass bool
	// Partitioning is set for a cached frame that is known to have one.
	Partitioning Partitioning
}

// Empty has no rows.
type Empty struct{ Columns []*expr.Column }

// Definition gives a column its value.
type Definition struct {
	Column *expr.Column
	Expr   expr.Expr
}

// Project computes columns. A definition may use those before it.
type Project struct {
	Input       Node
	Definitions []Definition
	// Only, if not nil, is the output. Otherwise that is the input's columns and the new ones.
	Only []*expr.Column
}

// Filter keeps the rows for which all the terms are true. Each term sees only rows that passed those before it.
type Filter struct {
	Input Node
	Terms []expr.Expr
}

// Aggregation is one aggregate call. Its arguments are columns and literals.
type Aggregation struct {
	Column   *expr.Column
	Call     *expr.Call
	Distinct bool
	Filter   *expr.Column // nil, or which rows count
}

// Aggregate gives a row for each value of the keys, or one row if it is Global.
type Aggregate struct {
	Input        Node
	Keys         []*expr.Column
	Aggregations []Aggregation
	Global       bool
	// Deduplicates is set if each aggregation takes the first value of a column. WithinWatermark is then as in
	// unresolved.Distinct.
	Deduplicates, WithinWatermark bool
	// IsDomain is set if it finds the outer values for which a correlated subquery must run.
	IsDomain bool
	// Session, if set, is the key of a stream whose session windows are still to be merged.
	Session *expr.Column
}

// Expand repeats each row once for each of Rows, which hold the values of Columns.
type Expand struct {
	Input   Node
	Columns []*expr.Column
	Rows    [][]expr.Expr
	// Sets is set if the rows are grouping sets: each is of columns and literals, and no two are equal.
	Sets bool
}

// Generate adds the columns of a generator.
type Generate struct {
	Input   Node
	Call    *expr.Call
	Outer   bool
	Columns []*expr.Column
}

// JoinType adds to plan's join types those that subqueries become.
type JoinType = plan.JoinType

const (
	// Single is a left outer join in which a second match is an error.
	Single = plan.LeftAnti + 1 + iota
	// Mark keeps each left row once, and adds a column that says whether it has a match.
	Mark
)

// Strategy is a join hint.
type Strategy uint8

// The hints, weakest first.
const (
	NoHint Strategy = iota
	NestedLoop
	ShuffleHash
	SortMerge
	Broadcast
)

// Join pairs the rows for which all the terms are true.
type Join struct {
	Left, Right         Node
	Type                JoinType
	Terms               []expr.Expr
	LeftHint, RightHint Strategy
	// Implicit is set where no condition was written, so that the optimizer may choose the order.
	Implicit bool
	// Reordered is set once it has, so that the order of neither side's rows is worth keeping.
	Reordered bool
	// Marker is a Mark join's column. With a Test, it is the three-valued OR of that over the matches, as IN needs.
	Marker *expr.Column
	Test   expr.Expr
}

// AsOfJoin keeps each left row, with the right row of equal keys that its rule picks, or with nulls.
type AsOfJoin struct {
	Left, Right Node
	plan.AsOfRule
	// Times has a column of each side: both doubles, or both stored as int64. No time or key on the right is null or NaN.
	Times [2]*expr.Column
	Keys  [2][]*expr.Column
	// Tolerance, if set, is one value that is stored as the times are.
	Tolerance *vector.Vector
}

// Observe passes on its input, and aggregates it on the way. The aggregations' columns are not among its output.
type Observe struct {
	Input        Node
	Name         string
	Aggregations []Aggregation
	Tally        *expr.Tally
	// Delay is set for the watermark of a stream. The one aggregation is then the greatest event time.
	Delay *time.Duration
}

// Union appends relations. Sources[i] are the columns of Inputs[i] that become Columns.
type Union struct {
	Inputs  []Node
	Sources [][]*expr.Column
	Columns []*expr.Column
}

// SortKey is a column with a direction.
type SortKey struct {
	Column                 *expr.Column
	Descending, NullsFirst bool
}

// Sort orders rows. Ties keep their order.
type Sort struct {
	Input            Node
	Keys             []SortKey
	WithinPartitions bool
}

// Repartition is unresolved.Repartition, resolved. Keys and Order are nil unless they have entries.
type Repartition struct {
	Input    Node
	Count    int
	Keys     []*expr.Column
	Order    []SortKey
	Coalesce bool
}

// Limit skips Offset rows and keeps Count.
type Limit struct {
	Input         Node
	Count, Offset int64
}

// Unlimited is the Count of a Limit that only skips.
const Unlimited = int64(1) << 60

// Window adds functions of the rows around each row.
type Window struct {
	Input     Node
	Partition []*expr.Column
	Order     []SortKey
	Functions []WindowCall
	// Top, if above 0, says that only rows whose rank is at most that are wanted. TopRanks is what that rank counts.
	Top      int
	TopRanks expr.Ranking
}

// WindowCall is an aggregate or window function over a frame. Its arguments are columns and literals.
type WindowCall struct {
	Column     *expr.Column
	Call       *expr.Call
	Range      bool
	Start, End Bound
}

// Bound is one end of a frame.
type Bound struct {
	Kind plan.BoundKind
	// Rows is the signed distance from the current row, in a row frame.
	Rows int64
	// Key and Value are set for an offset in a range frame: it ends where Key, the sort key, passes the row's Value.
	Key, Value *expr.Column
}

// Apply runs a table function.
type Apply struct {
	Name     string
	Function *expr.BoundTableFunction
	Grouped  bool
	Sides    []ApplySide
	Columns  []*expr.Column
}

// ApplySide is an input of an Apply.
type ApplySide struct {
	Input         Node
	Columns, Keys []*expr.Column
	Order         []SortKey
}
