package logical

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/profile"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

// Describe returns the plan as Explain prints it. A subplan is shown under its first reference.
func Describe(n Node) *profile.Operator { return describe(n, map[*Subplan]bool{}) }

func describe(n Node, shown map[*Subplan]bool) *profile.Operator {
	described, inputs := new(profile.Operator), Inputs(n)
	described.Name, described.Arguments = Line(n)
	if reference, ok := n.(*Reference); ok && !shown[reference.Subplan] {
		shown[reference.Subplan] = true
		inputs = []Node{reference.Subplan.Plan}
	}
	for _, input := range inputs {
		described.Inputs = append(described.Inputs, describe(input, shown))
	}
	return described
}

// Line returns the name of n and the rest of its line.
func Line(n Node) (name, arguments string) {
	switch n := n.(type) {
	case *Scan:
		return "Relation", List(n.Columns) + " " + n.Source
	case *Empty:
		return "EmptyRelation", List(n.Columns)
	case *Reference:
		return "SharedSubplan", fmt.Sprintf("#%d, %s", n.Subplan.ID, List(n.Columns))
	case *Project:
		return "Project", projectList(n)
	case *Filter:
		return "Filter", Text(expr.NewAnd(n.Terms...))
	case *Aggregate:
		return "Aggregate", List(n.Keys) + ", " + AggregationList(n.Aggregations)
	case *Expand:
		return "Expand", bracketed(n.Rows, List[expr.Expr]) + ", " + List(n.Columns)
	case *Generate:
		return "Generate", fmt.Sprintf("%s, %t, %s", Text(n.Call), n.Outer, List(n.Columns))
	case *Join:
		return "Join", strings.Join(lo.Compact([]string{JoinName(n), Text(expr.NewAnd(n.Terms...)), Text(n.Test)}), ", ")
	case *Union:
		return "Union", List(n.Columns)
	case *Sort:
		return "Sort", fmt.Sprintf("%s, %t", SortList(n.Keys), !n.WithinPartitions)
	case *Repartition:
		return "Repartition", fmt.Sprintf("%d, %t, %s", n.Count, !n.Coalesce, lo.Ternary(n.Order != nil, SortList(n.Order), List(n.Keys)))
	case *Limit:
		if n.Count == Unlimited {
			return "Offset", strconv.FormatInt(n.Offset, 10)
		}
		return "GlobalLimit", fmt.Sprintf("%d, %d", n.Count, n.Offset)
	case *Window:
		return "Window", bracketed(n.Functions, windowText) + ", " + List(n.Partition) + ", " + SortList(n.Order)
	case *AsOfJoin:
		return "AsOfJoin", fmt.Sprintf("%s, %s, %s, %s", List(n.Keys[0]), List(n.Keys[1]), List(n.Times[:]), n.Toward)
	case *Observe:
		return "CollectMetrics", n.Name + ", " + AggregationList(n.Aggregations)
	case *Apply:
		if !n.Grouped {
			return "MapInBatches", n.Name + ", " + List(n.Columns)
		}
		return lo.Ternary(len(n.Sides) == 2, "FlatMapCoGroups", "FlatMapGroups"), List(n.Sides[0].Keys) + ", " + n.Name + ", " + List(n.Columns)
	}
	return fmt.Sprintf("%T", n), ""
}

// JoinName returns Spark's word for the type of a join.
func JoinName(n *Join) string {
	switch n.Type {
	case Single:
		return "LeftSingle"
	case Mark:
		return "ExistenceJoin(" + Text(n.Marker) + ")"
	}
	return n.Type.String()
}

func bracketed[T any](items []T, text func(T) string) string {
	return "[" + strings.Join(lo.Map(items, func(item T, _ int) string { return text(item) }), ", ") + "]"
}

// List returns "[a#1, b#2]".
func List[E expr.Expr](exprs []E) string {
	return bracketed(exprs, func(e E) string { return Text(e) })
}

// SortList returns "[a#1 ASC NULLS FIRST]".
func SortList(keys []SortKey) string {
	return bracketed(keys, func(key SortKey) string {
		return Text(key.Column) + plan.Direction(key.Descending, key.NullsFirst)
	})
}

// AggregationList returns "[sum(a#1) AS sum#2]".
func AggregationList(aggregations []Aggregation) string {
	return bracketed(aggregations, func(a Aggregation) string {
		text := Text(a.Call)
		if a.Distinct {
			text = strings.Replace(text, "(", "(distinct ", 1)
		}
		if a.Filter != nil {
			text += " FILTER (WHERE " + Text(a.Filter) + ")"
		}
		return text + " AS " + Text(a.Column)
	})
}

func projectList(n *Project) string {
	items, defined := []string{"*"}, Set{}
	for _, d := range n.Definitions {
		defined.Add(d.Column)
	}
	if n.Only != nil {
		items = lo.FilterMap(n.Only, func(c *expr.Column, _ int) (string, bool) { return Text(c), !defined[c] })
	}
	for _, d := range n.Definitions {
		items = append(items, Text(d.Expr)+" AS "+Text(d.Column))
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func windowText(f WindowCall) string {
	bound := func(b Bound) string {
		switch {
		case b.Value != nil:
			return Text(b.Value)
		case b.Kind == plan.Preceding || b.Kind == plan.Following:
			return strconv.FormatInt(b.Rows, 10)
		}
		return b.Kind.String()
	}
	return fmt.Sprintf("%s %s(%s, %s) AS %s", Text(f.Call), lo.Ternary(f.Range, "RangeFrame", "RowFrame"), bound(f.Start), bound(f.End), Text(f.Column))
}

// Text returns an expression as a plan shows it. Nil is empty.
func Text(e expr.Expr) string {
	switch e := e.(type) {
	case *expr.Column:
		return e.Name + "#" + strconv.FormatInt(e.ID, 10)
	case *expr.Literal:
		return ValueText(e.Value, 0)
	case *expr.Lambda:
		return List(e.Params) + " -> " + Text(e.Body)
	case *expr.Call:
		args := lo.Map(e.Args, func(arg expr.Expr, _ int) string { return Text(arg) })
		switch {
		case e.Infix != "" && len(args) > 1:
			return "(" + strings.Join(args, " "+e.Infix+" ") + ")"
		case strings.HasSuffix(e.Name, "cast") && len(args) == 1:
			return e.Name + "(" + args[0] + " as " + e.Result.String() + ")"
		}
		return e.Name + "(" + strings.Join(args, ", ") + ")"
	}
	return ""
}

// ValueText returns a constant as a plan shows it.
func ValueText(v *vector.Vector, row int) string {
	if v.IsNull(row) {
		return "null"
	}
	return string(valuetext.AppendValue(nil, v, row, valuetext.Style{Zone: time.UTC}))
}
