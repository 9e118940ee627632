package physical

import (
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/asof"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
)

func (p *planner) asOfJoin(n *logical.AsOfJoin, wanted []*expr.Column) *exec.Node {
	operator := &asof.Join{Rule: n.AsOfRule, Tolerance: n.Tolerance}
	needed := lo.Assign(logical.Uses(n), logical.SetOf(wanted))
	inputs := []*exec.Node{
		p.exactly(n.Left, needed.Among(n.Left.Output())),
		p.under(nil, func() *exec.Node { return p.exactly(n.Right, needed.Among(n.Right.Output())) }),
	}
	var columns []*expr.Column
	for i, side := range []*asof.Side{&operator.Left, &operator.Right} {
		positions, kept := layoutOf(inputs[i].Columns), logical.SetOf(wanted).Among(inputs[i].Columns)
		*side = asof.Side{Time: positions[n.Times[i]], Keys: positions.of(n.Keys[i]), Output: positions.of(kept)}
		columns = append(columns, kept...)
	}
	return newNode(operator, columns, lineOf(n), inputs...)
}
