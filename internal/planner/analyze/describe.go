package analyze

import (
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/profile"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// Describe returns an unresolved plan as Explain prints it.
func Describe(env *runenv.Env, n unresolved.Node) *profile.Operator {
	if text, ok := n.(*unresolved.SQL); ok {
		n = text.Input
	}
	name, arguments := (&namer{analyzer: newAnalyzer(env, nil, catalog.None())}).line(n)
	inputs := lo.Map(n.Inputs(), func(input unresolved.Node, _ int) *profile.Operator { return Describe(env, input) })
	return &profile.Operator{Name: name, Arguments: arguments, Inputs: inputs}
}

func bracketed(list []string) string { return "[" + strings.Join(list, ", ") + "]" }

func (n *namer) list(exprs ...unresolved.Expr) string { return bracketed(n.texts(lo.Compact(exprs))) }

func (n *namer) line(node unresolved.Node) (name, arguments string) {
	switch node := node.(type) {
	case *unresolved.Read:
		return "Relation", node.Source.String()
	case *unresolved.TableName:
		return "UnresolvedRelation", bracketed(node.Parts)
	case *unresolved.View:
		return "View", node.Name
	case *unresolved.Range:
		return "Range", n.list(node.Args...)
	case *unresolved.Project:
		return "Project", n.list(node.Exprs...)
	case *unresolved.WithColumns:
		return "WithColumns", bracketed(node.Names) + ", " + n.list(node.Exprs...)
	case *unresolved.Rename:
		return "Rename", bracketed(node.Old) + ", " + bracketed(node.New)
	case *unresolved.ToDF:
		return "ToDF", bracketed(node.Names)
	case *unresolved.Drop:
		return "Drop", bracketed(append(n.texts(node.Columns), node.Names...))
	case *unresolved.As:
		return "SubqueryAlias", node.Name
	case *unresolved.Where:
		return "Filter", n.text(node.Condition)
	case *unresolved.Aggregate:
		return "Aggregate", n.list(node.Keys...) + ", " + n.list(node.Exprs...)
	case *unresolved.Pivot:
		return "Pivot", n.list(node.Keys...) + ", " + n.text(node.Column) + ", " + n.list(node.Aggregates...)
	case *unresolved.LateralView:
		return "Generate", n.text(node.Generator)
	case *unresolved.Join:
		return "Join", node.Type.String() + ", " + lo.Ternary(node.Using != nil, bracketed(node.Using), n.list(node.Condition))
	case *unresolved.SetOperation:
		return node.Kind.String(), lo.Ternary(node.All, "All", "Distinct")
	case *unresolved.Distinct:
		return "Deduplicate", bracketed(node.Subset)
	case *unresolved.Watermark:
		return "EventTimeWatermark", node.Column + ", " + node.Delay.String()
	case *unresolved.Sort:
		return "Sort", bracketed(n.order(node.Order))
	case *unresolved.Limit:
		return lo.Ternary(node.Count == nil, "Offset", "GlobalLimit"), n.list(node.Count, node.Offset)
	case *unresolved.Repartition:
		return "Repartition", fmt.Sprintf("%d, %t, %s", node.Count, !node.Coalesce, lo.Ternary(node.Order != nil, bracketed(n.order(node.Order)), n.list(node.Keys...)))
	case *unresolved.Hint:
		return "Hint", node.Name
	case *unresolved.Apply:
		return "Apply", node.Function.Name + ", " + n.list(node.Sides[0].Keys...)
	case *unresolved.AsOfJoin:
		return "AsOfJoin", node.On + ", " + bracketed(node.By) + ", " + node.Toward.String()
	case *unresolved.Observe:
		return "CollectMetrics", node.Observation.Name + ", " + n.list(node.Exprs...)
	case *unresolved.Deferred:
		return node.Name, ""
	}
	return strings.TrimPrefix(fmt.Sprintf("%T", node), "*unresolved."), ""
}
