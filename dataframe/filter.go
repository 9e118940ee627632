package dataframe

import (
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/api/argument"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// Filter keeps the rows for which cond is true. It is a Column or SQL text.
func (df *DataFrame) Filter(cond any) *DataFrame {
	return df.derive(&unresolved.Where{Unary: df.input(), Condition: df.condition(cond)})
}

// condition takes a Column or SQL text.
func (df *DataFrame) condition(cond any) unresolved.Expr {
	if text, ok := cond.(string); ok {
		return df.parse(text)
	}
	return argument.Value(cond)
}

// Where is Filter.
func (df *DataFrame) Where(cond any) *DataFrame { return df.Filter(cond) }

// OrderBy sorts the rows, ascending with nulls first unless a column says otherwise. Ties keep their order.
func (df *DataFrame) OrderBy(cols ...any) *DataFrame {
	return df.derive(&unresolved.Sort{Unary: df.input(), Order: orderOf(cols)})
}

func orderOf(cols []any) []*unresolved.SortOrder {
	return lo.Map(argument.Columns(cols...), func(e unresolved.Expr, _ int) *unresolved.SortOrder { return unresolved.Ordered(e) })
}

// Sort is OrderBy.
func (df *DataFrame) Sort(cols ...any) *DataFrame { return df.OrderBy(cols...) }

// Limit keeps the first n rows.
func (df *DataFrame) Limit(n int) *DataFrame {
	return df.derive(&unresolved.Limit{Unary: df.input(), Count: argument.Value(n)})
}

// Offset skips the first n rows.
func (df *DataFrame) Offset(n int) *DataFrame {
	return df.derive(&unresolved.Limit{Unary: df.input(), Offset: argument.Value(n)})
}

// Distinct keeps one of each row.
func (df *DataFrame) Distinct() *DataFrame { return df.DropDuplicates() }

// DropDuplicates keeps the first row for each value of the named columns, or of all columns if none is named.
func (df *DataFrame) DropDuplicates(subset ...string) *DataFrame {
	return df.derive(&unresolved.Distinct{Unary: df.input(), Subset: append([]string(nil), subset...)})
}

// DropDuplicatesWithinWatermark is DropDuplicates for a stream whose duplicates differ in their event time, by less than the
// delay of its watermark. It forgets a row once the watermark has passed it by that delay.
func (df *DataFrame) DropDuplicatesWithinWatermark(subset ...string) *DataFrame {
	return df.derive(&unresolved.Distinct{Unary: df.input(), Subset: append([]string(nil), subset...), WithinWatermark: true})
}
