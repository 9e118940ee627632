package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
)

// trimColumns drops every column, and with it every computation, that the result does not need.
func trimColumns(p pass, n logical.Node) logical.Node {
	return (&pruner{needed: logical.SetOf(p.wanted)}).prune(n)
}

// pruneColumns is trimColumns that also drops each column after its last use.
func pruneColumns(p pass, n logical.Node) logical.Node {
	return (&pruner{needed: logical.SetOf(p.wanted), narrows: true}).prune(n)
}

type pruner struct {
	// needed has the columns that the nodes above read.
	needed  logical.Set
	narrows bool
}

func (p *pruner) prune(n logical.Node) logical.Node {
	n = p.dropUnneeded(n)
	var lastUsed []*expr.Column
	logical.EachUse(n, func(c *expr.Column) {
		if !p.needed[c] {
			p.needed[c], lastUsed = true, append(lastUsed, c)
		}
	})
	n = logical.MapInputs(n, p.prune)
	for _, c := range lastUsed {
		delete(p.needed, c)
	}
	if !p.narrows {
		return n
	}
	output := n.Output()
	kept := p.needed.Among(output)
	if project, ok := n.(*logical.Project); ok {
		project.Only = kept
	} else if len(kept) < len(output) {
		return &logical.Project{Input: n, Only: kept}
	}
	return n
}

// dropUnneeded removes from n what it makes in vain.
func (p *pruner) dropUnneeded(n logical.Node) logical.Node {
	needed := p.needed
	switch n := n.(type) {
	case *logical.Scan:
		scan := *n
		scan.Columns, scan.Indices = needed.Among(n.Columns), whereNeeded(n.Indices, n.Columns, needed)
		return &scan
	case *logical.Empty:
		return &logical.Empty{Columns: needed.Among(n.Columns)}
	case *logical.Reference:
		return &logical.Reference{
			Subplan: n.Subplan, Sources: whereNeeded(n.Sources, n.Columns, needed), Columns: needed.Among(n.Columns),
		}
	case *logical.Project:
		if kept := p.neededDefinitions(n); len(kept) > 0 {
			return &logical.Project{Input: n.Input, Definitions: kept}
		}
		return p.dropUnneeded(n.Input)
	case *logical.Aggregate:
		aggregate := *n
		aggregate.Aggregations = lo.Filter(n.Aggregations, func(a logical.Aggregation, _ int) bool { return needed[a.Column] })
		return &aggregate
	case *logical.Expand:
		rows := lo.Map(n.Rows, func(row []expr.Expr, _ int) []expr.Expr { return whereNeeded(row, n.Columns, needed) })
		return &logical.Expand{Input: n.Input, Columns: needed.Among(n.Columns), Rows: rows, Sets: n.Sets}
	case *logical.Union:
		sources := lo.Map(n.Sources, func(columns []*expr.Column, _ int) []*expr.Column { return whereNeeded(columns, n.Columns, needed) })
		return &logical.Union{Inputs: n.Inputs, Sources: sources, Columns: needed.Among(n.Columns)}
	case *logical.Window:
		window := *n
		window.Functions = lo.Filter(n.Functions, func(f logical.WindowCall, _ int) bool { return needed[f.Column] })
		if len(window.Functions) == 0 {
			return p.dropUnneeded(n.Input)
		}
		return &window
	case *logical.Join:
		if n.Type == logical.Mark && !needed[n.Marker] {
			return p.dropUnneeded(n.Left)
		}
	}
	return n
}

func (p *pruner) neededDefinitions(n *logical.Project) (kept []logical.Definition) {
	used := logical.Set{}
	for _, d := range slices.Backward(n.Definitions) {
		if p.needed[d.Column] || used[d.Column] {
			kept = append(kept, d)
			used.AddUses(d.Expr)
		}
	}
	slices.Reverse(kept)
	return kept
}

// whereNeeded returns each items[i] whose columns[i] is needed.
func whereNeeded[T any](items []T, columns []*expr.Column, needed logical.Set) []T {
	return lo.Filter(items, func(_ T, i int) bool { return needed[columns[i]] })
}
