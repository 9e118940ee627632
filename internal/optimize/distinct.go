package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/action"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/logical"
)

// splitDistinctAggregates removes duplicates by a grouping of its own, where every aggregate is DISTINCT over the same
// columns. That runs on all workers however few the groups are, and holds no duplicates.
func splitDistinctAggregates(_ *action.Env, n logical.Node) logical.Node {
	return logical.Rewrite(n, func(n logical.Node) logical.Node {
		aggregate, ok := n.(*logical.Aggregate)
		if !ok || len(aggregate.Aggregations) == 0 {
			return n
		}
		args := aggregate.Aggregations[0].Call.Args
		keys, plain := slices.Clone(aggregate.Keys), slices.Clone(aggregate.Aggregations)
		for i, a := range plain {
			if impl := a.Call.Impl.(*expr.Aggregate); !a.Distinct || a.Filter != nil || impl.New == nil || impl.Positions || !slices.Equal(a.Call.Args, args) {
				return n
			}
			plain[i].Distinct = false
			expr.EachColumn(a.Call, func(column *expr.Column) { keys = append(keys, column) })
		}
		aggregate.Input, aggregate.Aggregations = &logical.Aggregate{Input: aggregate.Input, Keys: lo.Uniq(keys)}, plain
		return aggregate
	})
}
