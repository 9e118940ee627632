package logical

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/expr"
)

// Inputs returns the inputs of n.
func Inputs(n Node) []Node {
	var inputs []Node
	MapInputs(n, func(input Node) Node {
		inputs = append(inputs, input)
		return input
	})
	return inputs
}

// edit returns a changed copy of a node.
func edit[T any](n *T, change func(*T)) *T {
	copied := *n
	change(&copied)
	return &copied
}

// MapInputs returns a copy of n with each input replaced, in order.
func MapInputs(n Node, replace func(Node) Node) Node {
	switch n := n.(type) {
	case *Project:
		return edit(n, func(n *Project) { n.Input = replace(n.Input) })
	case *Filter:
		return edit(n, func(n *Filter) { n.Input = replace(n.Input) })
	case *Aggregate:
		return edit(n, func(n *Aggregate) { n.Input = replace(n.Input) })
	case *Expand:
		return edit(n, func(n *Expand) { n.Input = replace(n.Input) })
	case *Generate:
		return edit(n, func(n *Generate) { n.Input = replace(n.Input) })
	case *Sort:
		return edit(n, func(n *Sort) { n.Input = replace(n.Input) })
	case *Repartition:
		return edit(n, func(n *Repartition) { n.Input = replace(n.Input) })
	case *Limit:
		return edit(n, func(n *Limit) { n.Input = replace(n.Input) })
	case *Window:
		return edit(n, func(n *Window) { n.Input = replace(n.Input) })
	case *Join:
		return edit(n, func(n *Join) { n.Left, n.Right = replace(n.Left), replace(n.Right) })
	case *Union:
		return edit(n, func(n *Union) { n.Inputs = mapped(n.Inputs, replace) })
	case *Apply:
		return edit(n, func(n *Apply) {
			n.Sides = mapped(n.Sides, func(side ApplySide) ApplySide {
				side.Input = replace(side.Input)
				return side
			})
		})
	}
	return n
}

func mapped[T any](items []T, replace func(T) T) []T {
	return lo.Map(items, func(item T, _ int) T { return replace(item) })
}

// Rewrite applies a rule to each node, inputs first.
func Rewrite(n Node, rule func(Node) Node) Node {
	return rule(MapInputs(n, func(input Node) Node { return Rewrite(input, rule) }))
}

// MapExprs returns a copy of n with each of its free-form expressions replaced.
func MapExprs(n Node, replace func(expr.Expr) expr.Expr) Node {
	switch n := n.(type) {
	case *Project:
		return edit(n, func(n *Project) {
			n.Definitions = mapped(n.Definitions, func(d Definition) Definition { return Definition{d.Column, replace(d.Expr)} })
		})
	case *Filter:
		return edit(n, func(n *Filter) { n.Terms = mapped(n.Terms, replace) })
	case *Join:
		return edit(n, func(n *Join) {
			if n.Terms = mapped(n.Terms, replace); n.Test != nil {
				n.Test = replace(n.Test)
			}
		})
	case *Expand:
		return edit(n, func(n *Expand) {
			n.Rows = mapped(n.Rows, func(row []expr.Expr) []expr.Expr { return mapped(row, replace) })
		})
	case *Generate:
		return edit(n, func(n *Generate) { n.Call = expr.NewCall(n.Call.Op, mapped(n.Call.Args, replace)...) })
	}
	return n
}

// Uses returns the columns that n itself reads.
func Uses(n Node) Set {
	used := Set{}
	MapExprs(n, func(e expr.Expr) expr.Expr {
		used.AddUses(e)
		return e
	})
	switch n := n.(type) {
	case *Aggregate:
		used.Add(n.Keys...)
		for _, a := range n.Aggregations {
			if used.AddUses(a.Call); a.Filter != nil {
				used.Add(a.Filter)
			}
		}
	case *Union:
		used.Add(slices.Concat(n.Sources...)...)
	case *Sort:
		used.Add(SortColumns(n.Keys)...)
	case *Repartition:
		used.Add(slices.Concat(n.Keys, SortColumns(n.Order))...)
	case *Window:
		used.Add(n.Partition...)
		used.Add(SortColumns(n.Order)...)
		for _, f := range n.Functions {
			used.AddUses(f.Call)
			used.Add(lo.Compact([]*expr.Column{f.Start.Key, f.Start.Value, f.End.Key, f.End.Value})...)
		}
	case *Apply:
		for _, side := range n.Sides {
			used.Add(slices.Concat(side.Columns, side.Keys, SortColumns(side.Order))...)
		}
	}
	return used
}

// SortColumns returns the columns of the keys.
func SortColumns(keys []SortKey) []*expr.Column {
	return lo.Map(keys, func(key SortKey, _ int) *expr.Column { return key.Column })
}
