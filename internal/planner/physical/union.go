package physical

import (
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
)

// union makes one operator of a chain of unions. Nested, each would handle the morsels of all those below it.
func (p *planner) union(n *logical.Union) *exec.Node {
	return newNode(exec.Union{}, n.Columns, lineOf(n), p.appendBranches(nil, n, n.Columns)...)
}

// appendBranches appends operators that together give the rows of n, as the columns.
func (p *planner) appendBranches(branches []*exec.Node, n logical.Node, columns []*expr.Column) []*exec.Node {
	if project, ok := n.(*logical.Project); ok && len(project.Definitions) == 0 {
		n = project.Input
	}
	union, ok := n.(*logical.Union)
	if !ok {
		return append(branches, p.exactly(n, columns))
	}
	positions := layoutOf(union.Columns).of(columns)
	for i, input := range union.Inputs {
		sources := lo.Map(positions, func(position, _ int) *expr.Column { return union.Sources[i][position] })
		for c, source := range sources {
			p.sieves.add(source, p.sieves[columns[c]]...)
		}
		branches = p.appendBranches(branches, input, sources)
	}
	return branches
}
