package unresolved

import (
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// Node is an unresolved relation. Its identity is its address: the cache and bound columns go by it.
type Node interface {
	Inputs() []Node
	// Origin returns the call that made the node.
	Origin() *Site
}

// Leaf is embedded in a node without inputs.
type Leaf struct{ Site *Site }

// Unary is embedded in a node with one input.
type Unary struct {
	Site  *Site
	Input Node
}

// Binary is embedded in a node with two inputs.
type Binary struct {
	Site        *Site
	Left, Right Node
}

// Inputs returns nothing.
func (Leaf) Inputs() []Node { return nil }

// Inputs returns the input.
func (n Unary) Inputs() []Node { return []Node{n.Input} }

// Inputs returns the left and the right input.
func (n Binary) Inputs() []Node { return []Node{n.Left, n.Right} }

// Origin returns the call that made the node.
func (n Leaf) Origin() *Site { return n.Site }

// Origin returns the call that made the node.
func (n Unary) Origin() *Site { return n.Site }

// Origin returns the call that made the node.
func (n Binary) Origin() *Site { return n.Site }

// Failed stands where a relation could not be built. Its error surfaces in the action.
type Failed struct {
	Leaf
	Err error
}

// Read reads a source: files, or data in memory.
type Read struct {
	Leaf
	Source datasource.Source
}

// Range makes a bigint column "id". Its arguments are constants: end, or start, end[, step[, partitions]].
type Range struct {
	Leaf
	Args []Expr
}

// Values is an inline table of constants, with columns col1, col2 and so on. One row of no columns is what a SELECT
// without FROM reads.
type Values struct {
	Leaf
	Rows [][]Expr
}

// Project computes a select list. One with aggregates and no window around them aggregates all rows.
type Project struct {
	Unary
	Exprs []Expr
	// Piped is set in the pipe syntax, where it may not aggregate.
	Piped bool
}

// WithColumns adds columns, or replaces those of the same names.
type WithColumns struct {
	Unary
	Names []string
	Exprs []Expr
}

// Rename renames the columns called Old[i] to New[i], all at once, and ignores names that are not there.
type Rename struct {
	Unary
	Old, New []string
}

// ToDF renames all the columns.
type ToDF struct {
	Unary
	Names []string
}

// Drop removes columns by exact name or by reference, and ignores those that are not there.
type Drop struct {
	Unary
	Names   []string
	Columns []Expr
}

// As gives a relation a name that qualifies its columns. It hides the qualifiers and the dropped columns below it.
type As struct {
	Unary
	Name string
}

// Where keeps the rows for which Condition is true.
type Where struct {
	Unary
	Condition Expr
}

// Aggregate groups rows and computes a select list for each group.
type Aggregate struct {
	Unary
	Keys []Expr
	// Sets, if not nil, lists grouping sets as positions in Keys. ROLLUP and CUBE are spelled out.
	Sets  [][]int
	Exprs []Expr
	// SQL is set for a SELECT, whose Exprs are the whole output and whose Keys may be ordinals and aliases of Exprs.
	// Otherwise the output is Keys and then Exprs.
	SQL    bool
	All    bool // GROUP BY ALL
	Having Expr
	// Piped is set in the pipe syntax, where a key may be the position of an input column.
	Piped bool
}

// Pivot aggregates once for each value of Column, and puts the results side by side.
type Pivot struct {
	Unary
	// Keys are the groups. With Implicit they are all the columns that Column and Aggregates do not use.
	Keys     []Expr
	Implicit bool
	Column   Expr
	// Values are constants, perhaps aliased. If there are none, they are read from the data.
	Values     []Expr
	Aggregates []Expr
}

// Unpivot turns columns into rows.
type Unpivot struct {
	Unary
	// IDs are the columns that stay. With Implicit they are all that Values do not use.
	IDs      []Expr
	Implicit bool
	// Values has, for each row to make, an expression for each of ValueNames. If it is empty, each column that is not
	// among the IDs makes a row.
	Values [][]Expr
	// Labels has each row's text in the variable column; where it is missing or empty, the columns' names serve.
	Labels       []string
	VariableName string
	ValueNames   []string
	DropNulls    bool
}

// LateralView adds the columns of a generator to each row.
type LateralView struct {
	Unary
	Generator Expr
	Outer     bool
	Qualifier string
	Names     []string
}

// Join joins on a Condition, on columns of the same names, or, with neither, every row with every row.
type Join struct {
	Binary
	Type      plan.JoinType
	Condition Expr
	Using     []string
	Natural   bool
	Lateral   bool // Right may refer to Left's columns
}

// AsOfJoin gives each left row the right row with equal By columns whose On column is closest to its own, or nulls.
type AsOfJoin struct {
	Binary
	plan.AsOfRule
	On string
	By []string
	// Tolerance, if set, is a constant: the greatest distance of a match.
	Tolerance Expr
}

// Observe passes on its input, and computes aggregates over it for an observation that has no result yet.
type Observe struct {
	Unary
	Exprs       []Expr
	Observation *Observation
}

// Observation is where an Observe puts its result.
type Observation struct {
	Name   string
	Result atomic.Pointer[Observed]
}

// Observed is one frozen row.
type Observed struct {
	Schema []types.Field
	Row    *vector.Batch
	Zone   *time.Location
}

// SetKind is a set operation.
type SetKind uint8

// The set operations.
const (
	Union SetKind = iota
	Intersect
	Except
)

func (k SetKind) String() string { return [...]string{"Union", "Intersect", "Except"}[k] }

// SetOperation combines two relations, by position or by name.
type SetOperation struct {
	Binary
	Kind                      SetKind
	All, ByName, AllowMissing bool
}

// Distinct keeps one row for each value of the named columns, or of all if Subset is nil.
type Distinct struct {
	Unary
	Subset []string
	// WithinWatermark lets a stream forget a row once the watermark has passed it by its delay.
	WithinWatermark bool
}

// Watermark names the column that has the event time of a stream, and says how late a row may come. Other frames ignore it.
type Watermark struct {
	Unary
	Column string
	Delay  time.Duration
}

// Sort orders rows.
type Sort struct {
	Unary
	Order []*SortOrder
	// SQL is set where an integer literal is an ordinal, and a lone name ALL means every column.
	SQL              bool
	WithinPartitions bool
}

// Repartition moves rows to Count partitions, or to the setting's number if that is 0: by the hash of Keys, by ranges
// of Order or, with neither, evenly. With Coalesce it only merges partitions.
type Repartition struct {
	Unary
	Count    int
	Keys     []Expr
	Order    []*SortOrder
	Coalesce bool
}

// Limit skips Offset rows and keeps Count. Each is a constant, or nil.
type Limit struct {
	Unary
	Count, Offset Expr
	// All is set for LIMIT ALL, which lifts the limit on the rows of a recursive CTE.
	All bool
}

// Sample keeps the rows whose random number is in [Lower, Upper). With replacement, it repeats each row a Poisson
// number of times whose mean is the difference.
type Sample struct {
	Unary
	Lower, Upper    float64
	WithReplacement bool
	Seed            int64
	// Split is set if other samples take the rest of the rows, so that all must see them in one order.
	Split bool
}

// Hint advises the planner. A join hint with Params applies to the relations of those names below it.
type Hint struct {
	Unary
	Name   string
	Params []Expr
}

// IsAboutPartitions reports whether the hint stands for a Repartition.
func (n *Hint) IsAboutPartitions() bool {
	return slices.Contains([]string{"coalesce", "repartition", "repartition_by_range", "rebalance"}, strings.ToLower(n.Name))
}

// Apply runs a table function on each group of its input, or on its batches if it is not Grouped.
type Apply struct {
	Leaf
	Function *expr.TableFunction
	Grouped  bool
	Sides    []ApplySide // two for CoGroup
}

// ApplySide is an input of an Apply.
type ApplySide struct {
	Input Node
	Keys  []Expr
	Order []*SortOrder
}

// Inputs returns the input of each side.
func (n *Apply) Inputs() []Node {
	inputs := make([]Node, len(n.Sides))
	for i, side := range n.Sides {
		inputs[i] = side.Input
	}
	return inputs
}

// SQL is a query that was written as text. Input is what that means.
type SQL struct {
	Unary
	// Text is for a back end with a parser of its own. Each parameter in it is one of Values or Tables, by name.
	Text   string
	Values map[string]Expr
	Tables map[string]Node
	// CallsUser is set if the text calls a user function.
	CallsUser bool
	// Lookups has the names in the text that may be those of temporary views, and are not among Tables.
	Lookups [][]string
	// Names is as in TableName.
	Names Names
}

// Deferred is a relation whose plan depends on the schema of its input, such as FillNA.
type Deferred struct {
	Unary
	Name string
	// Build returns the plan, over input. columns has an expression for each column of the schema.
	Build func(input Node, schema []types.Field, columns []Expr) (Node, error)
}
