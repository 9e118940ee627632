package logical

import (
	"slices"

	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
)

// appendOutput walks the nodes that pass their input on, without a copy at each level.
func appendOutput(columns []*expr.Column, n Node) []*expr.Column {
	switch n := n.(type) {
	case *Filter:
		return appendOutput(columns, n.Input)
	case *Project:
		if n.Only != nil {
			return append(columns, n.Only...)
		}
		columns = appendOutput(columns, n.Input)
		for _, d := range n.Definitions {
			columns = append(columns, d.Column)
		}
		return columns
	case *Expand:
		return append(appendOutput(columns, n.Input), n.Columns...)
	case *Generate:
		return append(appendOutput(columns, n.Input), n.Columns...)
	case *Window:
		columns = appendOutput(columns, n.Input)
		for _, f := range n.Functions {
			columns = append(columns, f.Column)
		}
		return columns
	case *Join:
		columns = appendOutput(columns, n.Left)
		switch n.Type {
		case plan.LeftSemi, plan.LeftAnti:
			return columns
		case Mark:
			return append(columns, n.Marker)
		}
		return appendOutput(columns, n.Right)
	}
	return append(columns, n.Output()...)
}

// Output implements Node.
func (n *Project) Output() []*expr.Column {
	if n.Only != nil {
		return n.Only
	}
	return appendOutput(nil, n)
}

// Output implements Node.
func (n *Aggregate) Output() []*expr.Column {
	columns := slices.Clone(n.Keys)
	for _, a := range n.Aggregations {
		columns = append(columns, a.Column)
	}
	return columns
}

// Output implements Node.
func (n *Scan) Output() []*expr.Column { return n.Columns }

// Output implements Node.
func (n *Empty) Output() []*expr.Column { return n.Columns }

// Output implements Node.
func (n *Reference) Output() []*expr.Column { return n.Columns }

// Output implements Node.
func (n *Union) Output() []*expr.Column { return n.Columns }

// Output implements Node.
func (n *Apply) Output() []*expr.Column { return n.Columns }

// Output implements Node.
func (n *Filter) Output() []*expr.Column { return n.Input.Output() }

// Output implements Node.
func (n *Sort) Output() []*expr.Column { return n.Input.Output() }

// Output implements Node.
func (n *Limit) Output() []*expr.Column { return n.Input.Output() }

// Output implements Node.
func (n *Repartition) Output() []*expr.Column { return n.Input.Output() }

// Output implements Node.
func (n *Expand) Output() []*expr.Column { return appendOutput(nil, n) }

// Output implements Node.
func (n *Generate) Output() []*expr.Column { return appendOutput(nil, n) }

// Output implements Node.
func (n *Join) Output() []*expr.Column { return appendOutput(nil, n) }

// Output implements Node.
func (n *Window) Output() []*expr.Column { return appendOutput(nil, n) }

// Output implements Node.
func (n *AsOfJoin) Output() []*expr.Column { return appendOutput(appendOutput(nil, n.Left), n.Right) }

// Output implements Node.
func (n *Observe) Output() []*expr.Column { return n.Input.Output() }
