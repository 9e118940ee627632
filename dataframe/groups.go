package dataframe

import (
	"reflect"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/groupby"
	"github.com/gleed/gleed/internal/api/argument"
	"github.com/gleed/gleed/internal/api/grouping"
	"github.com/gleed/gleed/internal/api/userfunc"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

func (df *DataFrame) group(keys []unresolved.Expr, sets [][]int) *groupby.Grouped[*DataFrame] {
	return (*groupby.Grouped[*DataFrame])(grouping.New(df.plan(), keys, sets, df.derive))
}

// GroupBy groups the rows by the columns. Nulls form one group, and so do all NaNs, and 0 and -0.
func (df *DataFrame) GroupBy(cols ...any) *groupby.Grouped[*DataFrame] {
	return df.group(argument.Columns(cols...), nil)
}

// Rollup groups by all the columns, then by all but the last, and so on down to none.
func (df *DataFrame) Rollup(cols ...any) *groupby.Grouped[*DataFrame] {
	keys := argument.Columns(cols...)
	return df.group(keys, unresolved.Rollup(len(keys)))
}

// Cube groups by every subset of up to 12 columns.
func (df *DataFrame) Cube(cols ...any) *groupby.Grouped[*DataFrame] {
	keys := argument.Columns(cols...)
	if len(keys) > unresolved.MaxCubeKeys {
		return df.fail("GROUPING_SIZE_LIMIT_EXCEEDED", "a cube has at most %d columns, not %d", unresolved.MaxCubeKeys, len(keys)).GroupBy()
	}
	return df.group(keys, unresolved.Cube(len(keys)))
}

// GroupingSets groups by each of the sets, whose columns must be among cols.
func (df *DataFrame) GroupingSets(sets [][]any, cols ...any) *groupby.Grouped[*DataFrame] {
	keys, positions := argument.Columns(cols...), make([][]int, len(sets))
	for i, set := range sets {
		for _, e := range argument.Columns(set...) {
			position := slices.IndexFunc(keys, func(key unresolved.Expr) bool { return reflect.DeepEqual(key, e) })
			if position < 0 {
				return df.fail("UNSUPPORTED_GROUPING_EXPRESSION", "grouping set %d has a column that is not among the grouping columns", i+1).GroupBy()
			}
			positions[i] = append(positions[i], position)
		}
	}
	return df.group(keys, positions)
}

// Agg aggregates all rows into one.
func (df *DataFrame) Agg(cols ...any) *DataFrame { return df.GroupBy().Agg(cols...) }

// MapInBatches replaces the rows by what fn makes of them, a batch at a time. fn has one of the forms of
// groupby's ApplyInBatches, without a key, and schema is the DDL of its result.
func (df *DataFrame) MapInBatches(fn any, schema string) *DataFrame {
	return df.derive(&unresolved.Apply{Leaf: leaf(), Function: userfunc.Table(fn, schema, userfunc.MapKind), Sides: []unresolved.ApplySide{{Input: df.plan()}}})
}

// Unpivot makes a row for each of the value columns, with the id columns, the value column's name and its value.
// ids and values are each a column or a slice of them. Nil values are all the columns that are not ids.
func (df *DataFrame) Unpivot(ids, values any, variableColumnName, valueColumnName string) *DataFrame {
	n := &unresolved.Unpivot{Unary: df.input(), VariableName: variableColumnName, ValueNames: []string{valueColumnName}}
	if ids != nil {
		n.IDs = argument.Columns(ids)
	}
	if values != nil {
		n.Values = lo.Chunk(argument.Columns(values), 1)
	}
	return df.derive(n)
}

// Melt is Unpivot.
func (df *DataFrame) Melt(ids, values any, variableColumnName, valueColumnName string) *DataFrame {
	return df.Unpivot(ids, values, variableColumnName, valueColumnName)
}
