package physical

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/join"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/planner/estimate"
)

// keeps says what each join type keeps of the left and the right side, beside pairs.
var keeps = map[logical.JoinType][2]join.Keep{
	plan.LeftOuter: {join.Unmatched}, plan.RightOuter: {join.None, join.Unmatched}, plan.FullOuter: {join.Unmatched, join.Unmatched},
	plan.LeftSemi: {join.Matched}, plan.LeftAnti: {join.Unmatched}, logical.Single: {join.Unmatched}, logical.Mark: {join.All},
}

// methods has the method for each hint. Without one, a side that is too large to broadcast is hashed, which is fastest.
var methods = map[logical.Strategy]join.Method{
	logical.NoHint: join.ShuffledHash, logical.ShuffleHash: join.ShuffledHash,
	logical.SortMerge: join.SortMerge, logical.Broadcast: join.Broadcast,
}

var joinNames = map[join.Method]string{
	join.Broadcast: "BroadcastHashJoin", join.ShuffledHash: "ShuffledHashJoin", join.SortMerge: "SortMergeJoin",
}

func (p *planner) join(n *logical.Join, wanted []*expr.Column) *exec.Node {
	c := newCondition(n)
	buildLeft, hint := p.strategy(n, c.needsRightBuilt())
	operator := &join.Operator{
		BuildLeft: buildLeft, Terms: c.terms, Test: c.test, NullSafe: c.nullSafe, NullAware: c.nullAware,
		Single: n.Type == logical.Single, Pairs: n.Type == logical.Single || n.Type <= plan.FullOuter,
	}
	if len(c.keys) > 0 && !c.nullAware {
		isFree := max(n.LeftHint, n.RightHint) == logical.NoHint && p.env.Adaptive
		operator.Method = methods[hint]
		operator.Adapts = hint == logical.NoHint && p.env.Adaptive && p.env.BroadcastThreshold >= 0
		operator.Flips = isFree && p.adapts() && !c.needsRightBuilt() && !c.hasNarrowing()
	}
	build := vector.Bit(!buildLeft)
	sides := [2]*join.Side{&operator.Probe, &operator.Probe}
	sides[build] = &operator.Build

	tested := logical.Uses(&logical.Join{Terms: c.terms, Test: c.test})
	needed := lo.Assign(tested, logical.SetOf(wanted), c.columns())
	inputs, places := make([]*exec.Node, 2), map[*expr.Column]join.Column{n.Marker: {Position: -1}}
	for i, input := range []logical.Node{n.Left, n.Right} {
		keyed := logical.Extended(input, c.definitions[i]...)
		columns := needed.Among(keyed.Output())
		for position, column := range columns {
			places[column] = join.Column{Build: i == build, Position: position}
		}
		*sides[i] = join.Side{Keys: layoutOf(columns).of(c.keysOf(i)), Keep: keeps[n.Type][i], Layout: partition.Whole}
		sides[i].Rows, sides[i].Bytes = p.sizes.Rows(input), p.sizes.Bytes(input)
		inputs[i] = p.joinInput(n, i, func() *exec.Node {
			if i == build {
				return p.under(nil, func() *exec.Node { return p.exactly(keyed, columns) })
			}
			operator.Filters = p.addKeyFilters(operator, c.keysOf(i))
			return p.exactly(keyed, columns)
		})
		operator.Tested = append(operator.Tested, tested.Among(columns)...)
	}
	if operator.Method == join.Broadcast {
		text := func() (string, string) { return "BroadcastExchange", "" }
		inputs[build] = newNode(exec.Exchange{}, inputs[build].Columns, text, inputs[build])
	} else {
		for i, shuffle := range p.pairing([2]logical.Node{n.Left, n.Right}, inputs, [2][]*expr.Column{c.keysOf(0), c.keysOf(1)}) {
			sides[i].Layout, inputs[i] = shuffle.Layout, shuffle.over(inputs[i])
		}
	}
	placeOf := func(column *expr.Column, _ int) join.Column { return places[column] }
	operator.TestedFrom, operator.Output = lo.Map(operator.Tested, placeOf), lo.Map(wanted, placeOf)
	operator.Narrowing = c.narrowing(build, places)
	return newNode(operator, wanted, func() (string, string) { return joinLine(n, operator, c) }, inputs...)
}

// joinInput plans a side of n. The runtime filters from above stop at a side that the join fills with nulls.
func (p *planner) joinInput(n *logical.Join, side int, planSide func() *exec.Node) *exec.Node {
	if keeps[n.Type][1-side] == join.Unmatched {
		outer := p.sieves
		p.sieves = sieves{}
		defer func() { p.sieves = outer }()
	}
	return planSide()
}

// addKeyFilters offers the probe side a runtime filter on each key, unless its unmatched rows are wanted.
func (p *planner) addKeyFilters(operator *join.Operator, keys []*expr.Column) []*exec.KeyFilter {
	if keep := operator.Probe.Keep; keep != join.None && keep != join.Matched || p.repeatable {
		return nil
	}
	return lo.Map(keys, func(key *expr.Column, k int) *exec.KeyFilter {
		if operator.NullSafe[k] {
			return nil
		}
		filter := new(exec.KeyFilter)
		p.sieves.add(key, exec.Sieve{KeyFilter: filter})
		return filter
	})
}

// strategy picks the side to build by the hints, or else by size.
func (p *planner) strategy(n *logical.Join, needsRight bool) (buildLeft bool, hint logical.Strategy) {
	left, right, threshold := p.sizes.Bytes(n.Left), p.sizes.Bytes(n.Right), float64(p.env.BroadcastThreshold)
	hint = max(n.LeftHint, n.RightHint)
	switch {
	case needsRight:
		hint = n.RightHint
	case n.LeftHint != n.RightHint && hint != logical.SortMerge:
		buildLeft = n.LeftHint > n.RightHint
	case n.Reordered:
		buildLeft = p.buildCost(n.Left) < p.buildCost(n.Right)
	default:
		// The right side is preferred, as that keeps the left's order. But a runtime filter may spare a large one much work.
		sparesWork := p.sizes.Largest(n.Right) >= estimate.LargeRows(p.env) && 4*left < right
		buildLeft = left < right && (right > threshold || sparesWork)
	}
	built := right
	if buildLeft {
		built = left
	}
	if hint == logical.NoHint && built <= threshold {
		hint = logical.Broadcast
	}
	return buildLeft, hint
}

// buildCost weighs indexing a side's rows with copying its bytes.
func (p *planner) buildCost(n logical.Node) float64 {
	const rowBytes = 64
	return p.sizes.Bytes(n) + rowBytes*p.sizes.Rows(n)
}

func joinLine(n *logical.Join, operator *join.Operator, c *condition) (name, arguments string) {
	side := "BuildRight"
	if operator.BuildLeft {
		side = "BuildLeft"
	}
	parts := []string{logical.JoinName(n), side, logical.Text(expr.NewAnd(operator.Terms...)), logical.Text(operator.Test)}
	switch {
	case len(c.keys) > 0:
		name, parts = joinNames[operator.Method], slices.Insert(parts, 0, logical.List(c.keysOf(0)), logical.List(c.keysOf(1)))
	case c.ranges != nil:
		name = "BroadcastRangeJoin"
	case c.hasNarrowing():
		name = joinNames[join.Broadcast]
	default:
		name = "BroadcastNestedLoopJoin"
	}
	return name, strings.Join(lo.Compact(parts), ", ")
}
