package logical

import (
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/expr"
)

// Inputs returns the inputs of n. A subplan is not an input of its references.
func Inputs(n Node) []Node {
	var inputs []Node
	MapInputs(n, func(input Node) Node {
		inputs = append(inputs, input)
		return input
	})
	return inputs
}

// Walk visits n and the nodes under it.
func Walk(n Node, visit func(Node)) {
	visit(n)
	for _, input := range Inputs(n) {
		Walk(input, visit)
	}
}

// EachExpr visits the expressions that n computes, its aggregate and window calls among them.
func EachExpr(n Node, visit func(expr.Expr)) {
	all := func(exprs []expr.Expr) {
		for _, e := range exprs {
			visit(e)
		}
	}
	switch n := n.(type) {
	case *Project:
		for _, d := range n.Definitions {
			visit(d.Expr)
		}
	case *Filter:
		all(n.Terms)
	case *Join:
		all(n.Terms)
		if n.Test != nil {
			visit(n.Test)
		}
	case *Expand:
		for _, row := range n.Rows {
			all(row)
		}
	case *Generate:
		visit(n.Call)
	case *Aggregate:
		for _, a := range n.Aggregations {
			visit(a.Call)
		}
	case *Observe:
		for _, a := range n.Aggregations {
			visit(a.Call)
		}
	case *Window:
		for _, f := range n.Functions {
			visit(f.Call)
		}
	}
}

// TraitsOf returns the traits of what n itself computes. For a reference, those are its subplan's.
func TraitsOf(n Node) (traits expr.Traits) {
	switch n := n.(type) {
	case *Apply:
		return expr.User | expr.CanFail
	case *Reference:
		return n.Subplan.Traits
	}
	EachExpr(n, func(e expr.Expr) { traits |= expr.TraitsOf(e) })
	return traits
}

// TraitsUnder returns the traits of n and of all the nodes under it.
func TraitsUnder(n Node) (traits expr.Traits) {
	Walk(n, func(n Node) { traits |= TraitsOf(n) })
	return traits
}

// IsOrderSensitive reports whether n computes something nondeterministic, which must see all its rows, in their order.
func IsOrderSensitive(n Node) bool { return TraitsOf(n)&expr.Nondeterministic != 0 }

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
	case *AsOfJoin:
		return edit(n, func(n *AsOfJoin) { n.Left, n.Right = replace(n.Left), replace(n.Right) })
	case *Observe:
		return edit(n, func(n *Observe) { n.Input = replace(n.Input) })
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

// mapped keeps nil and empty apart.
func mapped[T any](items []T, replace func(T) T) []T {
	if items == nil {
		return nil
	}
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
	EachUse(n, func(c *expr.Column) { used[c] = true })
	return used
}

// EachUse visits the columns that n itself reads, perhaps several times.
func EachUse(n Node, visit func(*expr.Column)) {
	all := func(lists ...[]*expr.Column) {
		for _, columns := range lists {
			for _, c := range columns {
				if c != nil {
					visit(c)
				}
			}
		}
	}
	EachExpr(n, func(e expr.Expr) { expr.EachColumn(e, visit) })
	switch n := n.(type) {
	case *Aggregate:
		all(n.Keys, lo.Map(n.Aggregations, func(a Aggregation, _ int) *expr.Column { return a.Filter }))
	case *Observe:
		all(lo.Map(n.Aggregations, func(a Aggregation, _ int) *expr.Column { return a.Filter }))
	case *AsOfJoin:
		all(n.Times[:], n.Keys[0], n.Keys[1])
	case *Union:
		all(n.Sources...)
	case *Sort:
		all(SortColumns(n.Keys))
	case *Repartition:
		all(n.Keys, SortColumns(n.Order))
	case *Window:
		all(n.Partition, SortColumns(n.Order))
		for _, f := range n.Functions {
			all([]*expr.Column{f.Start.Key, f.Start.Value, f.End.Key, f.End.Value})
		}
	case *Apply:
		for _, side := range n.Sides {
			all(side.Columns, side.Keys, SortColumns(side.Order))
		}
	}
}

// SortColumns returns the columns of the keys.
func SortColumns(keys []SortKey) []*expr.Column {
	return lo.Map(keys, func(key SortKey, _ int) *expr.Column { return key.Column })
}
