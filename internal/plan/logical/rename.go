package logical

import (
	"cmp"

	"github.com/gleed/gleed/internal/expr"
)

// Renaming maps columns to others. It makes a new column for each one that it meets and does not have.
type Renaming map[*expr.Column]*expr.Column

// Column returns what c becomes. Nil stays nil.
func (r Renaming) Column(c *expr.Column) *expr.Column {
	if c != nil && r[c] == nil {
		r[c] = Renewed(c)
	}
	return r[c]
}

// Columns is Column for a list.
func (r Renaming) Columns(columns []*expr.Column) []*expr.Column { return mapped(columns, r.Column) }

// Expr returns e over the new columns.
func (r Renaming) Expr(e expr.Expr) expr.Expr {
	switch e := e.(type) {
	case *expr.Column:
		return r.Column(e)
	case *expr.Lambda:
		return &expr.Lambda{Params: r.Columns(e.Params), Body: r.Expr(e.Body)}
	}
	return expr.MapChildren(e, r.Expr)
}

// Known is Expr that leaves the columns which r does not have as they are.
func (r Renaming) Known(e expr.Expr) expr.Expr {
	switch e := e.(type) {
	case *expr.Column:
		return cmp.Or(r[e], e)
	case *expr.Lambda:
		return &expr.Lambda{Params: r.Columns(e.Params), Body: r.Known(e.Body)}
	}
	return expr.MapChildren(e, r.Known)
}

// Aggregation returns a over the new columns. Its result stays in the same one.
func (r Renaming) Aggregation(a Aggregation) Aggregation {
	a.Call, a.Filter = r.Expr(a.Call).(*expr.Call), r.Column(a.Filter)
	return a
}

func (r Renaming) sortKeys(keys []SortKey) []SortKey {
	return mapped(keys, func(key SortKey) SortKey {
		key.Column = r.Column(key.Column)
		return key
	})
}

// Plan returns a copy of n that shares no column with it.
func (r Renaming) Plan(n Node) Node {
	return Rewrite(n, func(n Node) Node { return r.node(MapExprs(n, r.Expr)) })
}

// node renames the columns that n has outside its free-form expressions.
func (r Renaming) node(n Node) Node {
	switch n := n.(type) {
	case *Scan:
		return edit(n, func(n *Scan) { n.Columns, n.Partitioning.Keys = r.Columns(n.Columns), r.Columns(n.Partitioning.Keys) })
	case *Empty:
		return &Empty{r.Columns(n.Columns)}
	case *Reference:
		return edit(n, func(n *Reference) { n.Columns = r.Columns(n.Columns) })
	case *Project:
		rename := func(d Definition) Definition { return Definition{r.Column(d.Column), d.Expr} }
		return &Project{Input: n.Input, Definitions: mapped(n.Definitions, rename), Only: r.Columns(n.Only)}
	case *Aggregate:
		aggregations := mapped(n.Aggregations, func(a Aggregation) Aggregation {
			a.Column = r.Column(a.Column)
			return r.Aggregation(a)
		})
		return edit(n, func(n *Aggregate) { n.Keys, n.Aggregations = r.Columns(n.Keys), aggregations })
	case *Expand:
		return edit(n, func(n *Expand) { n.Columns = r.Columns(n.Columns) })
	case *Generate:
		return edit(n, func(n *Generate) { n.Columns = r.Columns(n.Columns) })
	case *Join:
		return edit(n, func(n *Join) { n.Marker = r.Column(n.Marker) })
	case *AsOfJoin:
		return edit(n, func(n *AsOfJoin) {
			for side := range n.Times {
				n.Times[side], n.Keys[side] = r.Column(n.Times[side]), r.Columns(n.Keys[side])
			}
		})
	case *Observe:
		return edit(n, func(n *Observe) { n.Aggregations = mapped(n.Aggregations, r.Aggregation) })
	case *Union:
		return &Union{Inputs: n.Inputs, Sources: mapped(n.Sources, r.Columns), Columns: r.Columns(n.Columns)}
	case *Sort:
		return edit(n, func(n *Sort) { n.Keys = r.sortKeys(n.Keys) })
	case *Repartition:
		return edit(n, func(n *Repartition) { n.Keys, n.Order = r.Columns(n.Keys), r.sortKeys(n.Order) })
	case *Window:
		return edit(n, func(n *Window) {
			n.Partition, n.Order = r.Columns(n.Partition), r.sortKeys(n.Order)
			n.Functions = mapped(n.Functions, r.windowCall)
		})
	case *Apply:
		return edit(n, func(n *Apply) { n.Sides, n.Columns = mapped(n.Sides, r.applySide), r.Columns(n.Columns) })
	}
	return n
}

func (r Renaming) windowCall(f WindowCall) WindowCall {
	f.Column, f.Call = r.Column(f.Column), r.Expr(f.Call).(*expr.Call)
	for _, bound := range []*Bound{&f.Start, &f.End} {
		bound.Key, bound.Value = r.Column(bound.Key), r.Column(bound.Value)
	}
	return f
}

func (r Renaming) applySide(side ApplySide) ApplySide {
	return ApplySide{
		Input: side.Input, Columns: r.Columns(side.Columns), Keys: r.Columns(side.Keys), Order: r.sortKeys(side.Order),
	}
}
