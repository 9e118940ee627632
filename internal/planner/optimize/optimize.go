// Package optimize rewrites logical plans. Each rule has a name and a file, and keeps the plan's result.
//
// No rule duplicates a user function, or moves what can fail ahead of the filter, guard or join that protected it.
package optimize

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/planner/estimate"
)

// pass is what a rule knows beside the plan.
type pass struct {
	*runenv.Env
	// sizes lasts for the whole plan, so that a subplan is estimated once.
	sizes *estimate.Estimator
	// wanted are the columns that the plan must give.
	wanted []*expr.Column
}

// wanting returns the pass for another part of the plan.
func (p pass) wanting(columns []*expr.Column) pass { return pass{p.Env, p.sizes, columns} }

type rule struct {
	name  string
	apply func(p pass, n logical.Node) logical.Node
}

// The rules, by stage. Those of rewriting are repeated until the plan stays the same.
var (
	preparing = []rule{
		{"ColumnPruning", trimColumns},
	}
	rewriting = []rule{
		{"ConstantFolding", foldConstants},
		{"FactorDisjunctions", factorDisjunctions},
		{"EliminateOuterJoin", eliminateOuterJoins},
		{"InferFiltersFromConstraints", inferFilters},
		{"PushDownPredicates", pushDownPredicates},
		{"PropagateEmptyRelation", propagateEmpty},
	}
	narrowing = []rule{
		{"PruneFileSourcePartitions", prunePartitions},
		{"ColumnPruning", trimColumns},
	}
	splitting = []rule{
		{"RollUpGroupingSets", rollUpGroupingSets},
		{"RewriteDistinctAggregates", splitDistinctAggregates},
	}
	finishing = []rule{
		{"ReorderJoin", reorderJoins},
		{"InferWindowGroupLimit", limitRanks},
		{"LimitPushDown", pushDownLimits},
		{"CollapseProject", collapseProjects},
		{"ColumnPruning", pruneColumns},
		{"SubexpressionElimination", shareSubexpressions},
		{"ScanFilterPushDown", pushFiltersIntoScans},
		{"ScanLimitPushDown", pushLimitsIntoScans},
	}
)

// maxRounds bounds the repeats of the rewriting rules. A filter crosses one equality of a join in each.
const maxRounds = 8

// Plan applies the rules that the settings do not exclude, by name or all with "*".
func Plan(env *runenv.Env, n logical.Node) (_ logical.Node, err error) {
	defer errs.Recover(&err)
	return optimizeWithSubplans(pass{env, estimate.New(), n.Output()}, n), nil
}

// poll ends the optimizer, by a panic that Plan recovers, if the action has stopped.
func (p pass) poll() {
	if err := p.Err(); err != nil {
		panic(errs.Wrap(err))
	}
}

func (p pass) run(rules []rule, n logical.Node) logical.Node {
	for _, r := range rules {
		excludes := func(name string) bool { return name == "*" || strings.HasSuffix("."+name, "."+r.name) }
		if slices.ContainsFunc(p.ExcludedRules, excludes) {
			continue
		}
		p.poll()
		n = r.apply(p, n)
	}
	if len(logical.SetOf(n.Output()).Among(p.wanted)) != len(p.wanted) {
		panic(errs.New("INTERNAL_ERROR",
			"the optimizer lost a column between %s and %s", rules[0].name, rules[len(rules)-1].name))
	}
	return n
}

// rewrite repeats the rewriting rules until they change nothing, and prunes by the filters that it ends with.
func (p pass) rewrite(n logical.Node) logical.Node {
	n = p.run(preparing, n)
	before := fingerprint(n)
	for range maxRounds {
		n = p.run(rewriting, n)
		after := fingerprint(n)
		if after == before {
			break
		}
		before = after
	}
	return p.run(narrowing, n)
}

// fingerprint returns a hash that changes with the shape of a plan, and with its expressions.
func fingerprint(n logical.Node) (hash uint64) {
	add := func(x uint64) { hash = (bits.RotateLeft64(hash, 7) ^ x) * 0x9E3779B97F4A7C15 }
	logical.Walk(n, func(n logical.Node) {
		add(1)
		if join, ok := n.(*logical.Join); ok {
			add(uint64(join.Type))
		}
		logical.EachExpr(n, func(e expr.Expr) { add(expr.Hash(e)) })
	})
	return hash
}
