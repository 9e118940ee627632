package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
)

// maxTop is the largest rank for which dropping rows early beats sorting them all.
const maxTop = 1000

// limitRanks tells a window of ranks that a filter above it keeps only the first of them, which makes it a top-N.
func limitRanks(_ pass, n logical.Node) logical.Node {
	return logical.Rewrite(n, func(n logical.Node) logical.Node {
		filter, ok := n.(*logical.Filter)
		if !ok {
			return n
		}
		window, ok := filter.Input.(*logical.Window)
		if !ok || len(window.Order) == 0 || slices.ContainsFunc(window.Functions, isNoRank) {
			return n
		}
		for _, term := range beforeBarrier(filter.Terms) {
			column, relation, values, _ := expr.Comparison(term)
			f, found := lo.Find(window.Functions, func(f logical.WindowCall) bool { return f.Column == column })
			if !found || !slices.Contains([]expr.Relation{expr.Less, expr.LessOrEqual, expr.Equal, expr.In}, relation) {
				continue
			}
			top := lo.Max(lo.Map(values, func(v *vector.Vector, _ int) int64 { return v.Integer(0) }))
			if relation == expr.Less {
				top--
			}
			if top > 0 && top <= maxTop {
				window.Top, window.TopRanks = int(top), rankingOf(f)
			}
		}
		return n
	})
}

func isNoRank(f logical.WindowCall) bool { return rankingOf(f) == expr.NoRanking }

func rankingOf(f logical.WindowCall) expr.Ranking {
	if function, ok := f.Call.Impl.(*expr.WindowFunction); ok {
		return function.Ranks
	}
	return expr.NoRanking
}
