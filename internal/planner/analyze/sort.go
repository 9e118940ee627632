package analyze

import (
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

func (a *analyzer) sort(n *unresolved.Sort, in *scope) (*scope, error) {
	order, err := writtenOrder(n, in)
	if err != nil {
		return nil, err
	}
	b := a.newBlock(in, "a sort key", windows|subqueries|droppedColumns)
	b.isSort = n.SQL
	keys, err := b.sortKeys(order)
	if err != nil && in.regroup != nil {
		b, keys, err = a.sortKeysOfGroups(order, in)
	}
	if err == nil {
		err = b.attachPending()
	}
	if err != nil {
		return nil, err
	}
	columns, err := b.sortColumns(keys)
	return b.in.derive(&logical.Sort{Input: b.flush(), Keys: columns, WithinPartitions: n.WithinPartitions}), err
}

// writtenOrder replaces SQL's ordinals and ALL by the columns that they stand for.
func writtenOrder(n *unresolved.Sort, in *scope) ([]*unresolved.SortOrder, error) {
	if len(n.Order) == 0 {
		return nil, errs.New("CANNOT_BE_EMPTY", "a sort needs at least one column")
	}
	var order []*unresolved.SortOrder
	for _, o := range n.Order {
		inputs := []unresolved.Expr{o.Input}
		if n.SQL {
			position, err := ordinal(o.Input, len(in.attributes), "ORDER_BY_POS_OUT_OF_RANGE")
			if err != nil {
				return nil, err
			}
			if position >= 0 {
				inputs = []unresolved.Expr{&outputPosition{position: position}}
			} else if _, err := in.named("all"); err != nil && len(n.Order) == 1 && strings.EqualFold(givenName(o.Input), "all") {
				inputs = lo.Times(len(in.attributes), func(i int) unresolved.Expr { return &outputPosition{position: i} })
			}
		}
		for _, input := range inputs {
			order = append(order, &unresolved.SortOrder{Input: input, Descending: o.Descending, NullsFirst: o.NullsFirst})
		}
	}
	return order, nil
}

// outputPosition is a plan expression that stands for a column of the select list.
type outputPosition struct {
	unresolved.Expr
	position int
}

// sortKeysOfGroups resolves keys that use aggregates, or grouping keys that were not selected.
func (a *analyzer) sortKeysOfGroups(order []*unresolved.SortOrder, in *scope) (*block, []expr.SortKey, error) {
	s, values, err := in.regroup(lo.Map(order, func(o *unresolved.SortOrder, _ int) unresolved.Expr { return o.Input }))
	if err != nil {
		return nil, nil, err
	}
	s.source = in.source
	keys := make([]expr.SortKey, len(order))
	for i, o := range order {
		if keys[i], err = a.sortKey(o, values[i]); err != nil {
			return nil, nil, err
		}
	}
	return a.newBlock(s, "a sort key", 0), keys, nil
}
