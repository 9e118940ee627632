package physical

import (
	"fmt"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/aggregate"
	"github.com/gleed/gleed/internal/exec/apply"
	"github.com/gleed/gleed/internal/exec/window"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/logical"
)

// reading plans n's input with only the columns that n reads.
func (p *planner) reading(n, input logical.Node) *exec.Node {
	return p.exactly(input, logical.Uses(n).Among(input.Output()))
}

func (p *planner) aggregate(n *logical.Aggregate) *exec.Node {
	input := p.reading(n, n.Input)
	positions := layoutOf(input.Columns)
	operator := &aggregate.Operator{Keys: positions.of(n.Keys), Global: n.Global, Repeatable: p.repeatable}
	for _, a := range n.Aggregations {
		call := aggregate.Call{Op: a.Call.Op, Args: positions.arguments(a.Call), Distinct: a.Distinct, Filter: -1}
		if a.Filter != nil {
			call.Filter = positions[a.Filter]
		}
		operator.Calls = append(operator.Calls, call)
	}
	return newNode(operator, n.Output(), func() (string, string) {
		return "HashAggregate", fmt.Sprintf("(keys=%s, functions=%s)", logical.List(n.Keys), logical.AggregationList(n.Aggregations))
	}, input)
}

func (p *planner) window(n *logical.Window, wanted []*expr.Column) *exec.Node {
	input := hashExchange(p.whole(n.Input), n.Partition)
	positions := layoutOf(input.Columns, lo.Map(n.Functions, func(f logical.WindowCall, _ int) *expr.Column { return f.Column }))
	bound := func(b logical.Bound) window.Bound {
		return window.Bound{Kind: b.Kind, Rows: b.Rows, Key: positions[b.Key], Value: positions[b.Value]}
	}
	operator := &window.Operator{Partition: positions.of(n.Partition), Order: positions.sortKeys(n.Order), Output: positions.of(wanted)}
	for _, f := range n.Functions {
		operator.Calls = append(operator.Calls, window.Call{Op: f.Call.Op, Args: positions.arguments(f.Call), Range: f.Range, Start: bound(f.Start), End: bound(f.End)})
	}
	return newNode(operator, wanted, lineOf(n), input)
}

func (p *planner) apply(n *logical.Apply) *exec.Node {
	if !n.Grouped {
		input := p.reading(n, n.Sides[0].Input)
		return newNode(&apply.Batches{Function: n.Function, Columns: layoutOf(input.Columns).of(n.Sides[0].Columns)}, n.Columns, lineOf(n), input)
	}
	operator := &apply.Groups{Name: n.Name, Function: n.Function}
	var inputs []*exec.Node
	for _, side := range n.Sides {
		input := hashExchange(p.reading(n, side.Input), side.Keys)
		positions := layoutOf(input.Columns)
		inputs = append(inputs, input)
		operator.Sides = append(operator.Sides, apply.Side{Columns: positions.of(side.Columns), Keys: positions.of(side.Keys), Order: positions.sortKeys(side.Order)})
	}
	return newNode(operator, n.Columns, lineOf(n), inputs...)
}
