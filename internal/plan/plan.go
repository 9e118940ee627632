// Package plan holds the terms that unresolved, logical and physical plans share.
package plan

import (
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
)

// JoinType says which rows a join keeps.
type JoinType uint8

// The join types.
const (
	Inner JoinType = iota
	LeftOuter
	RightOuter
	FullOuter
	LeftSemi
	LeftAnti
)

func (t JoinType) String() string {
	return [...]string{"Inner", "LeftOuter", "RightOuter", "FullOuter", "LeftSemi", "LeftAnti"}[t]
}

// BoundKind says where the edge of a window's frame lies.
type BoundKind uint8

// The kinds of bound, in order.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

func (k BoundKind) String() string {
	return [...]string{"UNBOUNDED PRECEDING", "PRECEDING", "CURRENT ROW", "FOLLOWING", "UNBOUNDED FOLLOWING"}[k]
}

// Direction returns what follows a sort key in a plan or a column name: " ASC NULLS FIRST".
func Direction(descending, nullsFirst bool) string {
	order, nulls := " ASC", " NULLS LAST"
	if descending {
		order = " DESC"
	}
	if nullsFirst {
		nulls = " NULLS FIRST"
	}
	return order + nulls
}

// Column is a column of a result, with all that is known of it.
type Column struct {
	// Field is declared: it has lengths, comments, and what cannot be null.
	types.Field
	// IsUnnamed is set if its name is only the text of its expression.
	IsUnnamed bool
}

// Fields returns the fields of the columns.
func Fields(columns []Column) []types.Field {
	return lo.Map(columns, func(c Column, _ int) types.Field { return c.Field })
}
