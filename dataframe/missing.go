package dataframe

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/api/argument"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// chosen marks the columns that have one of the names, or all if there are no names.
func chosen(schema []types.Field, names []string) ([]bool, error) {
	marks := lo.Times(len(schema), func(int) bool { return len(names) == 0 })
	for _, name := range names {
		found := false
		for i, f := range schema {
			if strings.EqualFold(f.Name, name) || strings.EqualFold("`"+f.Name+"`", name) {
				marks[i], found = true, true
			}
		}
		if !found {
			return nil, errs.New("UNRESOLVED_COLUMN", "there is no column `%s`.%s", name, errs.Suggest(name, types.Names(schema)))
		}
	}
	return marks, nil
}

// mapColumns replaces each of the named columns, or of all, by what change makes of it. Nil leaves it.
func (df *DataFrame) mapColumns(name string, subset []string, change func(column unresolved.Expr, t types.Type) unresolved.Expr) *DataFrame {
	subset = slices.Clone(subset)
	return df.withSchema(name, func(input unresolved.Node, schema []types.Field, columns []unresolved.Expr) (unresolved.Node, error) {
		marks, err := chosen(schema, subset)
		for i, marked := range marks {
			if changed := change(columns[i], schema[i].Type); marked && changed != nil {
				columns[i] = &unresolved.Alias{Input: changed, Names: []string{schema[i].Name}}
			}
		}
		return &unresolved.Project{Unary: unresolved.Unary{Input: input}, Exprs: columns}, err
	})
}

// family returns what a value may replace: numbers, strings or booleans. It is void for anything else.
func family(t types.Type) types.Kind {
	switch {
	case t.IsNumeric():
		return types.KindDouble
	case t.Kind == types.KindString || t.Kind == types.KindBoolean:
		return t.Kind
	}
	return types.KindVoid
}

func familyOf(e unresolved.Expr) types.Kind {
	if literal, ok := e.(*unresolved.Literal); ok {
		return family(literal.Value.Type)
	}
	return types.KindVoid
}

func filled(column unresolved.Expr, t types.Type, value unresolved.Expr) unresolved.Expr {
	if t.IsFloating() {
		column = unresolved.NewCall("nanvl", column, &unresolved.Cast{Input: argument.Value(nil), To: t})
	}
	return unresolved.NewCall("coalesce", column, &unresolved.Cast{Input: value, To: t})
}

// FillNA replaces null and NaN. A number, a string or a bool fills the columns of its kind, among the named ones if
// any are named. A map from column names to values fills those columns. A value is cast to its column's type.
func (df *DataFrame) FillNA(value any, subset ...string) *DataFrame {
	if byName := reflect.ValueOf(value); byName.Kind() == reflect.Map && byName.Type().Key().Kind() == reflect.String {
		values := map[string]unresolved.Expr{}
		for name, value := range byName.Seq2() {
			values[name.String()] = argument.Value(value.Interface())
		}
		for _, name := range slices.Sorted(maps.Keys(values)) {
			df = df.mapColumns("FillNA", []string{name}, func(column unresolved.Expr, t types.Type) unresolved.Expr { return filled(column, t, values[name]) })
		}
		return df
	}
	fill := argument.Value(value)
	if familyOf(fill) == types.KindVoid {
		return df.fail("INVALID_PARAMETER_VALUE", "FillNA takes a number, a string, a bool or a map from column names to values, not a %T", value)
	}
	return df.mapColumns("FillNA", subset, func(column unresolved.Expr, t types.Type) unresolved.Expr {
		return lo.Ternary(family(t) == familyOf(fill), filled(column, t, fill), nil)
	})
}

// DropNA drops the rows that have null or NaN. Its optional arguments are PySpark's, told apart by type: how, "any"
// (the default) or "all"; thresh, an int, the fewest values that a row must have, which overrides how; and subset, a
// []string of the columns to look at. Nil stands for one that is left out.
func (df *DataFrame) DropNA(args ...any) *DataFrame {
	how, thresh, subset := "any", -1, []string(nil)
	for i, arg := range args {
		switch arg := arg.(type) {
		case nil:
		case int:
			thresh = max(arg, 0)
		case []string:
			subset = append(subset, arg...)
		case string:
			if i > 0 {
				subset = append(subset, arg)
			} else if how = arg; how != "any" && how != "all" {
				return df.fail("INVALID_PARAMETER_VALUE", `how must be "any" or "all", not %q; give columns as a []string`, how)
			}
		default:
			return df.fail("INVALID_PARAMETER_VALUE", "DropNA takes how (string), thresh (int) and subset ([]string), not a %T", arg)
		}
	}
	return df.withSchema("DropNA", func(input unresolved.Node, schema []types.Field, columns []unresolved.Expr) (unresolved.Node, error) {
		marks, err := chosen(schema, subset)
		var present []functions.Column
		for i, marked := range marks {
			if column := columnOf(columns[i]); marked && schema[i].Type.IsFloating() {
				present = append(present, column.IsNotNull().And(functions.IsNaN(column).Not()))
			} else if marked {
				present = append(present, column.IsNotNull())
			}
		}
		condition := balanced(present, functions.Lit(true), functions.Column.And)
		if thresh >= 0 {
			ones := lo.Map(present, func(c functions.Column, _ int) functions.Column { return c.Cast("int") })
			condition = balanced(ones, functions.Lit(0), func(a, b functions.Column) functions.Column { return a.Add(b) }).Ge(thresh)
		} else if how == "all" {
			condition = balanced(present, functions.Lit(false), functions.Column.Or)
		}
		return &unresolved.Where{Unary: unresolved.Unary{Input: input}, Condition: exprOf(condition)}, err
	})
}

// balanced combines columns as a shallow tree, however many they are.
func balanced(columns []functions.Column, ofNone functions.Column, combine func(a, b functions.Column) functions.Column) functions.Column {
	switch len(columns) {
	case 0:
		return ofNone
	case 1:
		return columns[0]
	}
	half := len(columns) / 2
	return combine(balanced(columns[:half], ofNone, combine), balanced(columns[half:], ofNone, combine))
}

// Replace replaces values in the columns of their kind, among the named ones if any are named. toReplace is a number,
// a string or a bool, or a slice of them; value is one for all, or a slice with one for each; nil is null. toReplace
// may also be a map from old values to new ones, and value is then nil.
func (df *DataFrame) Replace(toReplace, value any, subset ...string) *DataFrame {
	var from, to []unresolved.Expr
	if pairs := reflect.ValueOf(toReplace); pairs.Kind() == reflect.Map {
		for old, replacement := range pairs.Seq2() {
			from, to = append(from, argument.Value(old.Interface())), append(to, argument.Value(replacement.Interface()))
		}
	} else if from, to = argument.Values(toReplace), argument.Values(value); len(to) == 1 {
		to = slices.Repeat(to, len(from))
	}
	if len(from) != len(to) {
		return df.fail("LENGTH_SHOULD_BE_THE_SAME", "Replace got %d values to replace and %d replacements", len(from), len(to))
	}
	if len(from) == 0 {
		return df
	}
	kind := familyOf(from[0])
	for i := range from {
		replacement, isLiteral := to[i].(*unresolved.Literal)
		if kind == types.KindVoid || familyOf(from[i]) != kind || !isLiteral || !replacement.Value.IsNull(0) && familyOf(to[i]) != kind {
			return df.fail("MIXED_TYPE_REPLACEMENT", "the values of Replace must be all numbers, all strings or all bools")
		}
	}
	return df.mapColumns("Replace", subset, func(column unresolved.Expr, t types.Type) unresolved.Expr {
		if family(t) != kind {
			return nil
		}
		args := []unresolved.Expr{column}
		for i := range from {
			args = append(args, from[i], &unresolved.Cast{Input: to[i], To: t})
		}
		return unresolved.NewCall("case", append(args, column)...)
	})
}
