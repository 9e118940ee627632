package optimize

import (
	"slices"

	"github.com/gleed/gleed/internal/plan/logical"
)

// collapseProjects merges each chain of projections into one. As definitions may use earlier ones, nothing is copied.
func collapseProjects(p pass, n logical.Node) logical.Node {
	if top, ok := n.(*logical.Project); ok {
		merged := &logical.Project{Input: top, Only: top.Only}
		var chain [][]logical.Definition
		for project := top; ok; project, ok = merged.Input.(*logical.Project) {
			if project.Only != nil && merged.Only == nil {
				merged.Only = top.Output()
			}
			chain, merged.Input = append(chain, project.Definitions), project.Input
		}
		slices.Reverse(chain)
		merged.Definitions, n = slices.Concat(chain...), merged
	}
	return logical.MapInputs(n, func(input logical.Node) logical.Node { return collapseProjects(p, input) })
}
