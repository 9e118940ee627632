package optimize

import (
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
)

// pruneColumns drops every column, and with it every computation, that the result does not need.
func pruneColumns(_ *runenv.Env, n logical.Node) logical.Node {
	return prune(n, logical.SetOf(n.Output()))
}

// prune returns n with only those of its columns that are needed.
func prune(n logical.Node, needed logical.Set) logical.Node {
	n = dropUnneeded(n, needed)
	if len(logical.Inputs(n)) > 0 {
		below := logical.Uses(n)
		switch n.(type) {
		case *logical.Aggregate, *logical.Union, *logical.Apply:
		default:
			maps.Copy(below, needed)
		}
		n = logical.MapInputs(n, func(input logical.Node) logical.Node { return prune(input, below) })
	}
	output := n.Output()
	kept := needed.Among(output)
	project, isProject := n.(*logical.Project)
	switch {
	case isProject && len(project.Definitions) == 0:
		if len(kept) == len(project.Input.Output()) {
			return project.Input
		}
		return &logical.Project{Input: project.Input, Only: kept}
	case isProject:
		project.Only = kept
	case len(kept) < len(output):
		return &logical.Project{Input: n, Only: kept}
	}
	return n
}

// dropUnneeded removes from n what it makes in vain.
func dropUnneeded(n logical.Node, needed logical.Set) logical.Node {
	switch n := n.(type) {
	case *logical.Scan:
		scan := *n
		scan.Columns, scan.Indices = needed.Among(n.Columns), whereNeeded(n.Indices, n.Columns, needed)
		return &scan
	case *logical.Project:
		var kept []logical.Definition
		used := logical.Set{}
		for _, d := range slices.Backward(n.Definitions) {
			if needed[d.Column] || used[d.Column] {
				kept = append(kept, d)
				used.AddUses(d.Expr)
			}
		}
		slices.Reverse(kept)
		project := &logical.Project{Input: n.Input, Definitions: kept}
		if n.Only != nil {
			project.Only = needed.Among(n.Only)
		}
		return project
	case *logical.Aggregate:
		aggregate := *n
		aggregate.Aggregations = lo.Filter(n.Aggregations, func(a logical.Aggregation, _ int) bool { return needed[a.Column] })
		return &aggregate
	case *logical.Expand:
		rows := lo.Map(n.Rows, func(row []expr.Expr, _ int) []expr.Expr { return whereNeeded(row, n.Columns, needed) })
		return &logical.Expand{Input: n.Input, Columns: needed.Among(n.Columns), Rows: rows}
	case *logical.Union:
		sources := lo.Map(n.Sources, func(columns []*expr.Column, _ int) []*expr.Column { return whereNeeded(columns, n.Columns, needed) })
		return &logical.Union{Inputs: n.Inputs, Sources: sources, Columns: needed.Among(n.Columns)}
	case *logical.Window:
		window := *n
		if window.Functions = lo.Filter(n.Functions, func(f logical.WindowCall, _ int) bool { return needed[f.Column] }); len(window.Functions) == 0 {
			return dropUnneeded(n.Input, needed)
		}
		return &window
	}
	return n
}

// whereNeeded returns each items[i] whose columns[i] is needed.
func whereNeeded[T any](items []T, columns []*expr.Column, needed logical.Set) []T {
	return lo.Filter(items, func(_ T, i int) bool { return needed[columns[i]] })
}
