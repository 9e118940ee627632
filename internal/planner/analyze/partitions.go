package analyze

import (
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/settings"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

func (a *analyzer) repartition(n *unresolved.Repartition, in *scope) (*scope, error) {
	if n.Count < 0 || n.Count == 0 && n.Coalesce || n.Count > settings.MaxPartitions && !n.Coalesce {
		return nil, errs.New("INVALID_PARAMETER_VALUE", "the number of partitions must be from 1 to %d, not %d", settings.MaxPartitions, n.Count)
	}
	b := a.newBlock(in, "a partitioning key", droppedColumns)
	keys, err := b.columns(n.Keys)
	if err == nil {
		err = checkComparable(keys)
	}
	if err != nil {
		return nil, err
	}
	order, err := b.sortKeys(n.Order)
	if err != nil {
		return nil, err
	}
	node := &logical.Repartition{Count: n.Count, Coalesce: n.Coalesce}
	if len(keys) > 0 {
		node.Keys = columnsOf(keys)
	}
	if len(order) > 0 {
		node.Order, err = b.sortColumns(order)
	}
	node.Input = b.flush()
	return in.derive(node), err
}

// partitionHint returns the plan that a hint such as REPARTITION(4, a) stands for.
func partitionHint(n *unresolved.Hint) unresolved.Node {
	name := strings.ToLower(n.Name)
	node := &unresolved.Repartition{Unary: n.Unary, Coalesce: name == "coalesce"}
	for i, param := range n.Params {
		literal, isLiteral := param.(*unresolved.Literal)
		switch {
		case i == 0 && isLiteral && literal.Value.Type.IsIntegral():
			node.Count = int(literal.Value.Integer(0))
			continue
		case isLiteral && literal.Value.Type.Kind == types.KindString:
			param = unresolved.ParseName(literal.Value.Str(0), nil)
		}
		if name == "repartition_by_range" {
			node.Order = append(node.Order, unresolved.Ordered(param))
		} else {
			node.Keys = append(node.Keys, param)
		}
	}
	return node
}
