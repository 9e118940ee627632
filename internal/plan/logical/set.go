package logical

import (
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/expr"
)

// Set is a set of columns.
type Set map[*expr.Column]bool

// SetOf returns a set of the columns.
func SetOf(columns []*expr.Column) Set {
	set := make(Set, len(columns))
	set.Add(columns...)
	return set
}

// Add adds columns.
func (s Set) Add(columns ...*expr.Column) {
	for _, column := range columns {
		s[column] = true
	}
}

// AddUses adds the columns that e reads.
func (s Set) AddUses(e expr.Expr) { expr.EachColumn(e, func(c *expr.Column) { s[c] = true }) }

// Covers reports whether s has every column that e reads.
func (s Set) Covers(e expr.Expr) bool {
	covers := true
	expr.EachColumn(e, func(c *expr.Column) { covers = covers && s[c] })
	return covers
}

// Touches reports whether s has a column that e reads.
func (s Set) Touches(e expr.Expr) bool {
	touches := false
	expr.EachColumn(e, func(c *expr.Column) { touches = touches || s[c] })
	return touches
}

// Among returns those of the columns that are in s. The result is not nil.
func (s Set) Among(columns []*expr.Column) []*expr.Column {
	return lo.Filter(columns, func(c *expr.Column, _ int) bool { return s[c] })
}
