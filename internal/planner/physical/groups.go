package physical

import (
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/profile"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/aggregate"
	"github.com/gleed/gleed/internal/exec/apply"
	"github.com/gleed/gleed/internal/exec/window"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/planner/estimate"
)

// reading plans n's input with only the columns that n reads.
func (p *planner) reading(n, input logical.Node) *exec.Node {
	return p.exactly(input, logical.Uses(n).Among(input.Output()))
}

func (p *planner) aggregate(n *logical.Aggregate) *exec.Node {
	sieves := p.sieves.on(n.Keys)
	node := p.hashAggregate(n)
	node.Sieves = sieves
	return node
}

func (p *planner) hashAggregate(n *logical.Aggregate) *exec.Node {
	input := p.reading(n, n.Input)
	positions := layoutOf(input.Columns)
	shuffle := p.grouping(n.Input, input, n.Keys)
	operator := &aggregate.Operator{Layout: shuffle.Layout, Keys: positions.of(n.Keys), Global: n.Global, Repeatable: p.repeatable}
	if p.sizes.Largest(n) >= estimate.LargeRows(p.env) {
		operator.InputRows, operator.Groups = p.sizes.Rows(n.Input), p.sizes.Rows(n)
		operator.KeyValues = p.keyValues(n)
	}
	operator.Calls = positions.aggregations(n.Aggregations)
	text := func() (string, string) {
		return "HashAggregate", fmt.Sprintf("(keys=%s, functions=%s)", logical.List(n.Keys), logical.AggregationList(n.Aggregations))
	}
	if operator.WholeGroups() {
		return newNode(operator, n.Output(), text, shuffle.over(input))
	}
	node := newNode(operator, n.Output(), text, input)
	node.Steps = func() []profile.Operator {
		name, arguments := text()
		partial := strings.Replace(arguments, "functions=[", "functions=[partial_", min(len(n.Aggregations), 1))
		return []profile.Operator{shuffle.over(input).Describe(), {Name: name, Arguments: partial, Details: []string{"Arguments: " + partial}}}
	}
	return node
}

func (p *planner) keyValues(n *logical.Aggregate) float64 {
	if len(n.Keys) != 1 {
		return 0
	}
	key := p.sizes.Column(n.Input, n.Keys[0])
	if key == nil || !key.HasRange {
		return 0
	}
	return key.High - key.Low + 1
}

func (l layout) aggregations(aggregations []logical.Aggregation) []aggregate.Call {
	return lo.Map(aggregations, func(a logical.Aggregation, _ int) aggregate.Call {
		call := aggregate.Call{Op: a.Call.Op, Args: l.arguments(a.Call), Distinct: a.Distinct, Filter: -1}
		if a.Filter != nil {
			call.Filter = l[a.Filter]
		}
		return call
	})
}

func (p *planner) observe(n *logical.Observe) *exec.Node {
	input := p.whole(n.Input)
	operator := &aggregate.Observer{Calls: layoutOf(input.Columns).aggregations(n.Aggregations), Tally: n.Tally}
	return newNode(operator, input.Columns, lineOf(n), input)
}

func (p *planner) window(n *logical.Window, wanted []*expr.Column) *exec.Node {
	sieves := p.sieves.on(wanted)
	input := p.whole(n.Input)
	if n.Top > 0 && !p.repeatable {
		input = windowTop(n, input)
	}
	shuffle := p.grouping(n.Input, input, n.Partition)
	positions := layoutOf(input.Columns, lo.Map(n.Functions, func(f logical.WindowCall, _ int) *expr.Column { return f.Column }))
	bound := func(b logical.Bound) window.Bound {
		return window.Bound{Kind: b.Kind, Rows: b.Rows, Key: positions[b.Key], Value: positions[b.Value]}
	}
	operator := &window.Operator{Layout: shuffle.Layout, Partition: positions.of(n.Partition), Order: positions.sortKeys(n.Order), Output: positions.of(wanted)}
	for _, f := range n.Functions {
		operator.Calls = append(operator.Calls, window.Call{Op: f.Call.Op, Args: positions.arguments(f.Call), Range: f.Range, Start: bound(f.Start), End: bound(f.End)})
	}
	node := newNode(operator, wanted, lineOf(n), shuffle.over(input))
	node.Sieves = sieves
	return node
}

func windowTop(n *logical.Window, input *exec.Node) *exec.Node {
	positions := layoutOf(input.Columns)
	operator := &window.Top{
		Partition: positions.of(n.Partition), Key: positions.sortKeys(n.Order)[0],
		Count: n.Top, ByValue: n.TopRanks == expr.RanksValues,
	}
	return newNode(operator, input.Columns, func() (string, string) {
		return "WindowGroupLimit", fmt.Sprintf("%s, %s, %d", logical.List(n.Partition), logical.SortList(n.Order), n.Top)
	}, input)
}

func (p *planner) apply(n *logical.Apply) *exec.Node {
	if !n.Grouped {
		input := p.reading(n, n.Sides[0].Input)
		return newNode(&apply.Batches{Function: n.Function, Columns: layoutOf(input.Columns).of(n.Sides[0].Columns)}, n.Columns, lineOf(n), input)
	}
	operator := &apply.Groups{Name: n.Name, Function: n.Function}
	inputs := lo.Map(n.Sides, func(side logical.ApplySide, _ int) *exec.Node { return p.reading(n, side.Input) })
	shuffles := [2]shuffle{p.grouping(n.Sides[0].Input, inputs[0], n.Sides[0].Keys)}
	if len(inputs) == 2 {
		shuffles = p.pairing([2]logical.Node{n.Sides[0].Input, n.Sides[1].Input}, inputs, [2][]*expr.Column{n.Sides[0].Keys, n.Sides[1].Keys})
	}
	for i, side := range n.Sides {
		positions := layoutOf(inputs[i].Columns)
		inputs[i] = shuffles[i].over(inputs[i])
		operator.Sides = append(operator.Sides, apply.Side{
			Columns: positions.of(side.Columns), Keys: positions.of(side.Keys), Order: positions.sortKeys(side.Order), Layout: shuffles[i].Layout,
		})
	}
	return newNode(operator, n.Columns, lineOf(n), inputs...)
}
