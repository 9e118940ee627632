package analyze

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/cast"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/semantics/coerce"
)

func (a *analyzer) unpivot(n *unresolved.Unpivot, in *scope) (*scope, error) {
	b := a.newBlock(in, "an unpivot", 0)
	ids, rows, err := b.unpivotColumns(n)
	if err != nil {
		return nil, err
	}
	expand := &logical.Expand{Input: b.flush(), Columns: []*expr.Column{expr.NewColumn(n.VariableName, types.String)}}
	for r, row := range rows {
		label := strings.Join(lo.Map(row, func(a *attribute, _ int) string { return a.name }), "_")
		if r < len(n.Labels) && n.Labels[r] != "" {
			label = n.Labels[r]
		}
		expand.Rows = append(expand.Rows, []expr.Expr{expr.String(label)})
	}
	var notNull []expr.Expr
	for v, name := range n.ValueNames {
		common := types.Void
		for _, row := range rows {
			t := row[v].column.Of
			wider, ok := coerce.Common(common, t, a.env.ANSI)
			if !ok || common.Kind != types.KindVoid && t.Kind != types.KindVoid && (t.Kind == types.KindString) != (common.Kind == types.KindString) {
				return nil, errs.New("UNPIVOT_VALUE_DATA_TYPE_MISMATCH", "`%s` is %s, and an earlier value column is %s", row[v].name, t.SQL(), common.SQL())
			}
			common = wider
		}
		for r, row := range rows {
			value, err := cast.To(a.env, row[v].column, common)
			if err != nil {
				return nil, err
			}
			expand.Rows[r] = append(expand.Rows[r], value)
		}
		expand.Columns = append(expand.Columns, expr.NewColumn(name, common))
		notNull = append(notNull, a.mustCall("isnotnull", expand.Columns[v+1]))
	}
	s := in.replacing(expand, ids)
	for _, column := range expand.Columns {
		s.attributes = append(s.attributes, newAttribute(column.Name, column))
	}
	if n.DropNulls {
		s.node = logical.Filtered(expand, expr.NewOr(notNull...))
	}
	return s, nil
}

// unpivotColumns returns the columns that stay, and those of each row to make.
func (b *block) unpivotColumns(n *unresolved.Unpivot) (ids []*attribute, rows [][]*attribute, err error) {
	if ids, err = b.columns(n.IDs); err != nil {
		return nil, nil, err
	}
	for _, written := range n.Values {
		row, err := b.columns(written)
		switch {
		case err != nil:
			return nil, nil, err
		case len(n.ValueNames) == 1:
			rows = append(rows, lo.Chunk(row, 1)...)
		case len(row) != len(n.ValueNames):
			return nil, nil, errs.New("UNPIVOT_VALUE_SIZE_MISMATCH", "each set of columns to unpivot must have %d of them", len(n.ValueNames))
		default:
			rows = append(rows, row)
		}
	}
	used := logical.SetOf(columnsOf(slices.Concat(ids, slices.Concat(rows...))))
	others := lo.Reject(b.in.attributes, func(a *attribute, _ int) bool { return used[a.column] })
	if n.Implicit {
		ids = others
	} else if len(n.Values) == 0 {
		rows = lo.Chunk(others, 1)
	}
	if len(rows) == 0 {
		return nil, nil, errs.New("UNPIVOT_REQUIRES_VALUE_COLUMNS", "there is no column to unpivot")
	}
	return ids, rows, nil
}
