package optimize

import "github.com/gleed/gleed/internal/plan/logical"

// pushDownLimits moves a limit below projections, so that they run only on the rows that stay, and merges limits.
func pushDownLimits(_ pass, n logical.Node) logical.Node {
	return logical.Rewrite(n, func(n logical.Node) logical.Node {
		if limit, ok := n.(*logical.Limit); ok {
			return limited(limit.Input, limit.Count, limit.Offset)
		}
		return n
	})
}

func limited(n logical.Node, count, offset int64) logical.Node {
	switch n := n.(type) {
	case *logical.Project:
		if !logical.IsOrderSensitive(n) {
			return &logical.Project{Input: limited(n.Input, count, offset), Definitions: n.Definitions, Only: n.Only}
		}
	case *logical.Limit:
		if n.Count != logical.Unlimited {
			count = min(count, max(n.Count-offset, 0))
		}
		return &logical.Limit{Input: n.Input, Count: count, Offset: min(n.Offset+offset, logical.Unlimited)}
	}
	return &logical.Limit{Input: n, Count: count, Offset: offset}
}
