// Package optimize rewrites logical plans. Each rule has a name and a file, and keeps the plan's result.
//
// No rule duplicates a user function, or moves what can fail ahead of the filter, guard or join that protected it.
package optimize

import (
	"slices"
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/plan/logical"
)

type rule struct {
	name  string
	apply func(env *runenv.Env, n logical.Node) logical.Node
}

// rules run once each, in this order.
var rules = []rule{
	{"CollapseProject", collapseProjects},
	{"ConstantFolding", foldConstants},
	{"FactorDisjunctions", factorDisjunctions},
	{"PushDownPredicates", pushDownPredicates},
	{"PruneFileSourcePartitions", prunePartitions},
	{"PushLeftSemiLeftAntiThroughJoin", pushSemiJoins},
	{"ReorderJoin", reorderJoins},
	{"LimitPushDown", pushDownLimits},
	{"RewriteDistinctAggregates", splitDistinctAggregates},
	{"CollapseProject", collapseProjects},
	{"ColumnPruning", pruneColumns},
	{"SubexpressionElimination", shareSubexpressions},
	{"ScanFilterPushDown", pushFiltersIntoScans},
}

// Plan applies the rules that the settings do not exclude, by name or all with "*".
func Plan(env *runenv.Env, n logical.Node) (logical.Node, error) {
	wanted := n.Output()
	for _, r := range rules {
		if slices.ContainsFunc(env.ExcludedRules, func(name string) bool { return name == "*" || strings.HasSuffix("."+name, "."+r.name) }) {
			continue
		}
		if n = r.apply(env, n); len(logical.SetOf(n.Output()).Among(wanted)) != len(wanted) {
			return nil, errs.New("INTERNAL_ERROR", "the optimizer rule %s lost a column", r.name)
		}
	}
	return n, nil
}
