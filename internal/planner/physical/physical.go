// Package physical chooses the operators for a logical plan, and lays its columns out by position.
package physical

import (
	"fmt"
	"math"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/profile"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/rowsort"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/exec/sorting"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/planner/estimate"
)

// maxTopRows is the largest limit for which keeping the leaders beats sorting everything.
const maxTopRows = 1 << 16

type planner struct {
	env   *runenv.Env
	sizes *estimate.Estimator
	// repeatable is set below what depends on the order of rows, such as a seeded rand.
	repeatable bool
	// sieves has the runtime filters that may be applied to each column of the node being planned.
	sieves sieves
	// demand is that of the limit above, if the node being planned passes rows on to it as they come.
	demand *exec.Demand
	// callsUser is set if the plan has a user function.
	callsUser bool
	shared    map[*logical.Subplan]*partition.Shared
}

// Plan returns operators that give the columns of n, in the given order.
func Plan(env *runenv.Env, n logical.Node, columns []*expr.Column) *exec.Node {
	p := &planner{env: env, sizes: estimate.New(), sieves: sieves{}, shared: map[*logical.Subplan]*partition.Shared{}}
	p.callsUser = logical.TraitsUnder(n)&expr.User != 0
	return p.exactly(n, columns)
}

// layout gives the position of each column.
type layout map[*expr.Column]int

func layoutOf(columns ...[]*expr.Column) layout {
	all := slices.Concat(columns...)
	positions := make(layout, len(all))
	for i, column := range all {
		positions[column] = i
	}
	return positions
}

func (l layout) of(columns []*expr.Column) []int {
	return lo.Map(columns, func(column *expr.Column, _ int) int {
		position, ok := l[column]
		if !ok {
			panic(fmt.Sprintf("column %s is not in its operator's input", logical.Text(column)))
		}
		return position
	})
}

func (l layout) sortKeys(keys []logical.SortKey) []rowsort.Key {
	return lo.Map(l.of(logical.SortColumns(keys)), func(position, k int) rowsort.Key {
		return rowsort.Key{Column: position, Descending: keys[k].Descending, NullsFirst: keys[k].NullsFirst}
	})
}

func (l layout) arguments(call *expr.Call) exec.Arguments {
	return lo.Map(call.Args, func(arg expr.Expr, _ int) exec.Argument {
		if literal, ok := arg.(*expr.Literal); ok {
			return exec.Argument{Constant: literal.Value}
		}
		return exec.Argument{Column: l.of([]*expr.Column{arg.(*expr.Column)})[0]}
	})
}

// line returns the name of an operator and the rest of its line in Explain.
type line func() (name, arguments string)

func lineOf(n logical.Node) line { return func() (string, string) { return logical.Line(n) } }

func newNode(operator exec.Operator, columns []*expr.Column, text line, inputs ...*exec.Node) *exec.Node {
	node := &exec.Node{Operator: operator, Inputs: inputs, Columns: columns}
	if len(inputs) == 1 {
		node.Estimate = inputs[0].Estimate
	}
	node.Describe = func() profile.Operator {
		name, arguments := text()
		described := profile.Operator{Name: name, Arguments: arguments, Details: []string{counted("Output", columns)}}
		for _, input := range inputs {
			described.Details = append(described.Details, counted("Input", input.Columns))
		}
		if arguments != "" {
			described.Details = append(described.Details, "Arguments: "+arguments)
		}
		return described
	}
	return node
}

func counted(label string, columns []*expr.Column) string {
	return fmt.Sprintf("%s [%d]: %s", label, len(columns), logical.List(columns))
}

// exactly plans n to give just the columns, in order.
func (p *planner) exactly(n logical.Node, columns []*expr.Column) *exec.Node {
	node := p.plan(n, columns)
	if slices.Equal(node.Columns, columns) {
		return node
	}
	return project(node, nil, columns)
}

func (p *planner) whole(n logical.Node) *exec.Node { return p.plan(n, n.Output()) }

// plan returns a node with at least the wanted columns. Operators that copy rows give no others.
func (p *planner) plan(n logical.Node, wanted []*expr.Column) *exec.Node {
	repeatable, outer, demand := p.repeatable, p.sieves, p.demand
	p.repeatable = repeatable || logical.IsOrderSensitive(n)
	p.sieves = outer.below(n)
	if !isPipelined(n) {
		p.demand = nil
	}
	node := p.estimated(n, p.choose(n, wanted))
	if p.demand != nil && p.callsUser && logical.TraitsOf(n)&expr.User != 0 {
		node.Demand = p.demand
		node.Demand.IsHeeded = true
	}
	p.repeatable, p.sieves, p.demand = repeatable, outer, demand
	return node
}

// isPipelined reports whether n passes on the rows of an input as they come.
func isPipelined(n logical.Node) bool {
	switch n := n.(type) {
	case *logical.Project, *logical.Filter, *logical.Generate, *logical.Expand, *logical.Union, *logical.Observe,
		*logical.Join, *logical.AsOfJoin:
		return true
	case *logical.Apply:
		return !n.Grouped
	}
	return false
}

// under plans an input under a demand, which may be nil.
func (p *planner) under(demand *exec.Demand, planInput func() *exec.Node) *exec.Node {
	outer := p.demand
	p.demand = demand
	defer func() { p.demand = outer }()
	return planInput()
}

func (p *planner) estimated(n logical.Node, node *exec.Node) *exec.Node {
	node.Estimate = func() float64 { return p.sizes.Rows(n) }
	return node
}

func (p *planner) choose(n logical.Node, wanted []*expr.Column) *exec.Node {
	switch n := n.(type) {
	case *logical.Scan:
		return p.scan(n, nil, n.Columns)
	case *logical.Empty:
		return newNode(exec.Empty{}, n.Columns, lineOf(n))
	case *logical.Reference:
		return p.reference(n)
	case *logical.Project:
		if len(n.Definitions) == 0 {
			return p.exactly(n.Input, wanted)
		}
		return project(p.whole(n.Input), n.Definitions, wanted)
	case *logical.Filter:
		return p.filter(n, wanted)
	case *logical.Expand:
		input := p.whole(n.Input)
		return newNode(&exec.Expand{Rows: n.Rows, Output: layoutOf(input.Columns, n.Columns).of(wanted)}, wanted, lineOf(n), input)
	case *logical.Generate:
		input := p.whole(n.Input)
		kept := logical.SetOf(wanted).Among(input.Columns)
		return newNode(&exec.Generate{Call: n.Call, Outer: n.Outer, Keep: layoutOf(input.Columns).of(kept)}, slices.Concat(kept, n.Columns), lineOf(n), input)
	case *logical.Union:
		return p.union(n)
	case *logical.Sort:
		return p.sort(n, wanted)
	case *logical.Repartition:
		return p.repartition(n)
	case *logical.Limit:
		return p.limit(n, wanted)
	case *logical.Join:
		return p.join(n, wanted)
	case *logical.AsOfJoin:
		return p.asOfJoin(n, wanted)
	case *logical.Observe:
		return p.observe(n)
	case *logical.Aggregate:
		return p.aggregate(n)
	case *logical.Window:
		return p.window(n, wanted)
	case *logical.Apply:
		return p.apply(n)
	}
	panic(fmt.Sprintf("no operator for a %T", n))
}

func project(input *exec.Node, definitions []logical.Definition, wanted []*expr.Column) *exec.Node {
	operator := &exec.Project{Defines: []*expr.Column{}}
	for _, d := range definitions {
		operator.Exprs, operator.Defines = append(operator.Exprs, d.Expr), append(operator.Defines, d.Column)
	}
	operator.Output = layoutOf(input.Columns, operator.Defines).of(wanted)
	return newNode(operator, wanted, lineOf(&logical.Project{Definitions: definitions, Only: append([]*expr.Column{}, wanted...)}), input)
}

func (p *planner) limit(n *logical.Limit, wanted []*expr.Column) *exec.Node {
	below := n.Input
	if project, ok := below.(*logical.Project); ok && len(project.Definitions) == 0 {
		below = project.Input
	}
	sort, ok := below.(*logical.Sort)
	if !ok || sort.WithinPartitions || n.Count == 0 || n.Count+n.Offset > maxTopRows {
		demand := &exec.Demand{Rows: min(n.Count, math.MaxInt64-n.Offset) + n.Offset}
		input := p.under(demand, func() *exec.Node { return p.plan(n.Input, wanted) })
		node := newNode(partition.Limit{Count: n.Count, Offset: n.Offset}, input.Columns, lineOf(n), input)
		node.Demand = demand
		return node
	}
	input := p.whole(sort.Input)
	top := &sorting.Top{Keys: layoutOf(input.Columns).sortKeys(sort.Keys), Count: int(n.Count), Offset: int(n.Offset)}
	return newNode(top, input.Columns, func() (string, string) {
		return "TakeOrderedAndProject", fmt.Sprintf("(limit=%d, offset=%d, orderBy=%s)", n.Count, n.Offset, logical.SortList(sort.Keys))
	}, input)
}

// reference plans a subplan at its first reference, under which Explain shows it.
func (p *planner) reference(n *logical.Reference) *exec.Node {
	var inputs []*exec.Node
	if p.shared[n.Subplan] == nil {
		inputs = append(inputs, p.whole(n.Subplan.Plan))
		p.shared[n.Subplan] = &partition.Shared{Plan: inputs[0]}
	}
	shared := p.shared[n.Subplan]
	operator := partition.SharedScan{Shared: shared, Columns: layoutOf(shared.Plan.Columns).of(n.Sources)}
	return newNode(operator, n.Columns, lineOf(n), inputs...)
}
