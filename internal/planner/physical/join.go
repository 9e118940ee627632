package physical

import (
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/join"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/logical"
)

// keeps says what each join type keeps of the left and the right side, beside pairs.
var keeps = map[logical.JoinType][2]join.Keep{
	plan.LeftOuter: {join.Unmatched}, plan.RightOuter: {join.None, join.Unmatched}, plan.FullOuter: {join.Unmatched, join.Unmatched},
	plan.LeftSemi: {join.Matched}, plan.LeftAnti: {join.Unmatched}, logical.Single: {join.Unmatched}, logical.Mark: {join.All},
}

// joinSide is one input of a join that is being planned.
type joinSide struct {
	input       logical.Node
	columns     logical.Set
	keys        []*expr.Column
	definitions []logical.Definition
	// guards are the terms so far that read this side alone.
	guards []expr.Expr
}

func (s *joinSide) addKey(e expr.Expr) {
	if len(s.guards) > 0 && expr.Has(e, expr.CanFail) {
		e = expr.NewCase(expr.NewAnd(s.guards...), e, expr.Null(e.Type()))
	}
	column, ok := e.(*expr.Column)
	if !ok {
		column = expr.NewColumn("_key", e.Type())
		s.definitions = append(s.definitions, logical.Definition{Column: column, Expr: e})
	}
	s.keys = append(s.keys, column)
}

func (p *planner) join(n *logical.Join, wanted []*expr.Column) *exec.Node {
	sides := [2]*joinSide{{input: n.Left, columns: logical.SetOf(n.Left.Output())}, {input: n.Right, columns: logical.SetOf(n.Right.Output())}}
	buildLeft, hint := p.strategy(n)
	operator := &join.Operator{Terms: n.Terms, Test: n.Test}
	if hint != logical.NestedLoop {
		operator = splitTerms(n, sides)
	}
	operator.BuildLeft, operator.Single = buildLeft, n.Type == logical.Single
	operator.Pairs = operator.Single || n.Type <= plan.FullOuter
	if len(sides[0].keys) > 0 && !operator.NullAware {
		operator.Method = methods[hint]
		operator.Adapts = hint == logical.NoHint && p.env.Adaptive && p.env.BroadcastThreshold >= 0
	}
	build := lo.Ternary(buildLeft, 0, 1)

	tested := logical.Uses(&logical.Join{Terms: operator.Terms, Test: operator.Test})
	needed := lo.Assign(tested, logical.SetOf(wanted))
	inputs, places := make([]*exec.Node, 2), map[*expr.Column]join.Column{n.Marker: {Position: -1}}
	for i, side := range sides {
		keyed := logical.Extended(side.input, side.definitions...)
		needed.Add(side.keys...)
		columns := needed.Among(keyed.Output())
		for position, column := range columns {
			places[column] = join.Column{Build: i == build, Position: position}
		}
		inputs[i], operator.Tested = p.exactly(keyed, columns), append(operator.Tested, tested.Among(columns)...)
		own := join.Side{Keys: layoutOf(columns).of(side.keys), Keep: keeps[n.Type][i], Layout: partition.Whole}
		if *lo.Ternary(i == build, &operator.Build, &operator.Probe) = own; i != build {
			p.findPruned(operator, side)
		}
	}
	p.addExchanges(operator, sides, inputs, build)
	placeOf := func(column *expr.Column, _ int) join.Column { return places[column] }
	operator.TestedFrom, operator.Output = lo.Map(operator.Tested, placeOf), lo.Map(wanted, placeOf)
	return newNode(operator, wanted, func() (string, string) { return joinLine(n, operator, sides) }, inputs...)
}

// findPruned finds the scans under the probe side that may skip what is outside the range of the build side's keys.
func (p *planner) findPruned(operator *join.Operator, probe *joinSide) {
	for k, key := range probe.keys {
		scan, column := p.prunedBy(probe.input, key)
		if dropsUnmatched := operator.Probe.Keep == join.None || operator.Probe.Keep == join.Matched; scan != nil && dropsUnmatched && !operator.NullSafe[k] {
			operator.Pruned = append(operator.Pruned, join.Pruned{Scan: scan, Column: column, Key: k})
		}
	}
}

func (p *planner) addExchanges(operator *join.Operator, sides [2]*joinSide, inputs []*exec.Node, build int) {
	if operator.Method == join.Broadcast {
		inputs[build] = newNode(exec.Exchange{}, inputs[build].Columns, func() (string, string) { return "BroadcastExchange", "" }, inputs[build])
		return
	}
	for i, shuffle := range p.pairing([2]logical.Node{sides[0].input, sides[1].input}, inputs, [2][]*expr.Column{sides[0].keys, sides[1].keys}) {
		lo.Ternary(i == build, &operator.Build, &operator.Probe).Layout, inputs[i] = shuffle.Layout, shuffle.over(inputs[i])
	}
}

// splitTerms gives the sides their keys, and returns an operator with the terms that are left.
func splitTerms(n *logical.Join, sides [2]*joinSide) *join.Operator {
	operator := &join.Operator{Test: n.Test}
	terms := n.Terms
	if test, ok := n.Test.(*expr.Call); ok && len(terms) == 0 && test.Relation == expr.Equal {
		if _, _, operator.NullAware = logical.EquiKey(test, sides[0].columns, sides[1].columns); operator.NullAware {
			terms, operator.Test = []expr.Expr{test}, nil
		}
	}
	for _, term := range terms {
		left, right, isKey := logical.EquiKey(term, sides[0].columns, sides[1].columns)
		// A key is computed for every row, so one that can fail must not follow a key that would have spared it.
		if isKey && (len(operator.NullSafe) == 0 || !expr.Has(term, expr.CanFail)) {
			sides[0].addKey(left)
			sides[1].addKey(right)
			operator.NullSafe = append(operator.NullSafe, term.(*expr.Call).Relation == expr.NullSafeEqual)
			continue
		}
		operator.Terms = append(operator.Terms, term)
		for _, side := range sides {
			if side.columns.Covers(term) && !expr.Has(term, expr.User|expr.Nondeterministic) {
				side.guards = append(side.guards, term)
			}
		}
	}
	return operator
}

// methods has the method for each hint. Without one, a side that is too large to broadcast is hashed, which is fastest.
var methods = map[logical.Strategy]join.Method{
	logical.NoHint: join.ShuffledHash, logical.ShuffleHash: join.ShuffledHash, logical.SortMerge: join.SortMerge, logical.Broadcast: join.Broadcast,
}

// strategy picks the side to build by the hints, or else by size. The right one is preferred, as that keeps the left's order.
func (p *planner) strategy(n *logical.Join) (buildLeft bool, hint logical.Strategy) {
	left, right, threshold := p.sizes.Bytes(n.Left), p.sizes.Bytes(n.Right), float64(p.env.BroadcastThreshold)
	switch hint = max(n.LeftHint, n.RightHint); {
	case n.Type == logical.Single || n.Type == logical.Mark:
		hint = n.RightHint
	case n.LeftHint != n.RightHint && hint != logical.SortMerge:
		buildLeft = n.LeftHint > n.RightHint
	default:
		buildLeft = right > threshold && left < right
	}
	if hint == logical.NoHint && lo.Ternary(buildLeft, left, right) <= threshold {
		hint = logical.Broadcast
	}
	return buildLeft, hint
}

var joinNames = map[join.Method]string{join.Broadcast: "BroadcastHashJoin", join.ShuffledHash: "ShuffledHashJoin", join.SortMerge: "SortMergeJoin"}

func joinLine(n *logical.Join, operator *join.Operator, sides [2]*joinSide) (name, arguments string) {
	parts := []string{
		logical.List(sides[0].keys), logical.List(sides[1].keys), logical.JoinName(n), lo.Ternary(operator.BuildLeft, "BuildLeft", "BuildRight"),
		logical.Text(expr.NewAnd(operator.Terms...)), logical.Text(operator.Test),
	}
	if name = joinNames[operator.Method]; len(sides[0].keys) == 0 {
		name, parts = "BroadcastNestedLoopJoin", parts[2:]
	}
	return name, strings.Join(lo.Compact(parts), ", ")
}
