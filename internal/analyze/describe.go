package analyze

import (
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/action"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/profile"
)

// Describe returns an unresolved plan as Explain prints it.
func Describe(env *action.Env, n plan.Node) *profile.Operator {
	if text, ok := n.(*plan.SQL); ok {
		n = text.Input
	}
	name, arguments := (&namer{analyzer: &analyzer{env: env}}).line(n)
	inputs := lo.Map(n.Inputs(), func(input plan.Node, _ int) *profile.Operator { return Describe(env, input) })
	return &profile.Operator{Name: name, Arguments: arguments, Inputs: inputs}
}

func bracketed(list []string) string { return "[" + strings.Join(list, ", ") + "]" }

func (n *namer) list(exprs ...plan.Expr) string { return bracketed(n.texts(lo.Compact(exprs))) }

func (n *namer) line(node plan.Node) (name, arguments string) {
	switch node := node.(type) {
	case *plan.Read:
		return "Relation", node.Source.String()
	case *plan.Range:
		return "Range", n.list(node.Args...)
	case *plan.Project:
		return "Project", n.list(node.Exprs...)
	case *plan.WithColumns:
		return "WithColumns", bracketed(node.Names) + ", " + n.list(node.Exprs...)
	case *plan.Rename:
		return "Rename", bracketed(node.Old) + ", " + bracketed(node.New)
	case *plan.ToDF:
		return "ToDF", bracketed(node.Names)
	case *plan.Drop:
		return "Drop", bracketed(append(n.texts(node.Columns), node.Names...))
	case *plan.As:
		return "SubqueryAlias", node.Name
	case *plan.Where:
		return "Filter", n.text(node.Condition)
	case *plan.Aggregate:
		return "Aggregate", n.list(node.Keys...) + ", " + n.list(node.Exprs...)
	case *plan.Pivot:
		return "Pivot", n.list(node.Keys...) + ", " + n.text(node.Column) + ", " + n.list(node.Aggregates...)
	case *plan.LateralView:
		return "Generate", n.text(node.Generator)
	case *plan.Join:
		return "Join", node.Type.String() + ", " + lo.Ternary(node.Using != nil, bracketed(node.Using), n.list(node.Condition))
	case *plan.SetOperation:
		return node.Kind.String(), lo.Ternary(node.All, "All", "Distinct")
	case *plan.Distinct:
		return "Deduplicate", bracketed(node.Subset)
	case *plan.Sort:
		return "Sort", bracketed(n.order(node.Order))
	case *plan.Limit:
		return lo.Ternary(node.Count == nil, "Offset", "GlobalLimit"), n.list(node.Count, node.Offset)
	case *plan.Repartition:
		return "Repartition", fmt.Sprintf("%d, %t, %s", node.Count, !node.Coalesce, lo.Ternary(node.Order != nil, bracketed(n.order(node.Order)), n.list(node.Keys...)))
	case *plan.Hint:
		return "Hint", node.Name
	case *plan.Apply:
		return "Apply", node.Function.Name + ", " + n.list(node.Sides[0].Keys...)
	case *plan.Deferred:
		return node.Name, ""
	}
	return strings.TrimPrefix(fmt.Sprintf("%T", node), "*plan."), ""
}
