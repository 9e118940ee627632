package analyze

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/cast"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/semantics/coerce"
)

func (a *analyzer) apply(n *unresolved.Apply, inputs []*scope) (*scope, error) {
	apply := &logical.Apply{Name: n.Function.Name, Grouped: n.Grouped}
	var blocks []*block
	var schemas [][]types.Field
	for i, side := range n.Sides {
		b := a.newBlock(inputs[i], "a grouping key", 0)
		keys, err := b.columns(side.Keys)
		if err == nil {
			err = checkComparable(keys)
		}
		if err != nil {
			return nil, err
		}
		order, err := b.sortKeys(side.Order)
		if err != nil {
			return nil, err
		}
		sorted, _ := b.sortColumns(order) // Only a grouping makes it fail.
		apply.Sides = append(apply.Sides, logical.ApplySide{Columns: inputs[i].columns(), Keys: columnsOf(keys), Order: sorted})
		blocks, schemas = append(blocks, b), append(schemas, inputs[i].schema())
	}
	if len(blocks) == 2 {
		if err := a.unifyKeys(blocks, apply.Sides); err != nil {
			return nil, err
		}
	}
	for i, b := range blocks {
		apply.Sides[i].Input = b.flush()
	}
	if err := a.bindApply(n.Function, apply, schemas); err != nil {
		return nil, err
	}
	s := &scope{node: apply}
	for _, f := range apply.Function.Schema {
		column := expr.NewColumn(f.Name, f.Type)
		apply.Columns, s.attributes = append(apply.Columns, column), append(s.attributes, newAttribute(f.Name, column))
	}
	return s, nil
}

// unifyKeys casts the keys of a CoGroup's two sides to common types.
func (a *analyzer) unifyKeys(blocks []*block, sides []logical.ApplySide) error {
	left, right := sides[0].Keys, sides[1].Keys
	if len(left) != len(right) {
		return errs.New("NUM_COLUMNS_MISMATCH", "CoGroup needs the same number of keys on both sides, but they have %d and %d", len(left), len(right))
	}
	for k := range left {
		common, ok := coerce.Common(left[k].Of, right[k].Of, a.env.ANSI)
		if !ok {
			return errs.New("DATATYPE_MISMATCH", "CoGroup cannot match the key `%s`, of type %s, with `%s`, of type %s",
				left[k].Name, left[k].Of.SQL(), right[k].Name, right[k].Of.SQL())
		}
		for i, side := range sides {
			key, err := cast.To(a.env, side.Keys[k], common)
			if err != nil {
				return err
			}
			side.Keys[k] = blocks[i].column(side.Keys[k].Name, key)
		}
	}
	return nil
}

// bindApply binds the function to just the columns that it looks at, so that the others can be pruned.
func (a *analyzer) bindApply(function *expr.TableFunction, apply *logical.Apply, schemas [][]types.Field) (err error) {
	keys := expr.Types(apply.Sides[0].Keys)
	apply.Function, err = function.Bind(a.env, schemas, keys)
	if err != nil || apply.Function.Reads == nil {
		return err
	}
	for side, positions := range apply.Function.Reads {
		if len(positions) > 0 {
			isRead := func(i int) bool { return slices.Contains(positions, i) }
			schemas[side] = lo.Filter(schemas[side], func(_ types.Field, i int) bool { return isRead(i) })
			apply.Sides[side].Columns = lo.Filter(apply.Sides[side].Columns, func(_ *expr.Column, i int) bool {
				return isRead(i)
			})
		}
	}
	apply.Function, err = function.Bind(a.env, schemas, keys)
	return err
}
