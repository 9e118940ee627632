package physical

import (
	"slices"

	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/logical"
)

// adviseOnFilter says so if a filter cannot reach a scan that could use it, because it needs a user function's result.
func (p *planner) adviseOnFilter(n *logical.Filter) {
	if !p.callsUser {
		return
	}
	needed, exprs, below := logical.Uses(n), slices.Clone(n.Terms), n.Input
	for {
		switch node := below.(type) {
		case *logical.Project:
			for i := len(node.Definitions) - 1; i >= 0; i-- {
				if d := node.Definitions[i]; needed[d.Column] {
					needed.AddUses(d.Expr)
					exprs = append(exprs, d.Expr)
				}
			}
			below = node.Input
		case *logical.Filter:
			below = node.Input
		case *logical.Scan:
			if _, prunes := node.Table.(datasource.Pruner); prunes && node.Files != nil {
				p.adviseOnUserFilters(exprs)
			}
			return
		default:
			return
		}
	}
}

func (p *planner) adviseOnUserFilters(exprs []expr.Expr) {
	for _, e := range exprs {
		expr.Walk(e, func(e expr.Expr) bool {
			if call, ok := e.(*expr.Call); ok && call.Traits&expr.User != 0 {
				p.env.Advise("A filter depends on the result of " + call.Name + ", so it was not pushed to the scan. " +
					"A filter on the source's own columns can skip row groups.")
			}
			return expr.Has(e, expr.User)
		})
	}
}
