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

// pair is a column of a set operation, with its value on each side.
type pair struct {
	attribute *attribute
	values    [2]expr.Expr
}

func (a *analyzer) setOperation(n *unresolved.SetOperation, left, right *scope) (*scope, error) {
	pairs, err := a.pairColumns(n, left, right)
	if err != nil {
		return nil, err
	}
	sides := [2]*block{a.newBlock(left, "", 0), a.newBlock(right, "", 0)}
	union := &logical.Union{Sources: make([][]*expr.Column, 2)}
	s := &scope{node: union, inputs: []*scope{left}}
	for i, p := range pairs {
		common, ok := coerce.Common(p.values[0].Type(), p.values[1].Type(), a.env.ANSI)
		if !ok {
			return nil, errs.New("INCOMPATIBLE_COLUMN_TYPE", "%s cannot combine %s with %s in column %d, `%s`",
				n.Kind, p.values[0].Type().SQL(), p.values[1].Type().SQL(), i+1, p.attribute.name)
		}
		for side, b := range sides {
			value, err := cast.To(a.env, p.values[side], common)
			if err != nil {
				return nil, err
			}
			value = a.placed(value, &resolved{attribute: p.attribute})
			union.Sources[side] = append(union.Sources[side], b.column(p.attribute.name, value))
		}
		union.Columns = append(union.Columns, expr.NewColumn(p.attribute.name, common))
		s.attributes = append(s.attributes, p.attribute.holding(union.Columns[i]))
	}
	union.Inputs = []logical.Node{sides[0].flush(), sides[1].flush()}
	if n.Kind == unresolved.Union && n.All {
		return s, nil
	}
	if err := checkComparable(s.attributes); err != nil {
		return nil, err
	}
	if n.Kind == unresolved.Union {
		return a.distinct(nil, s)
	}
	s.node = a.byCounts(n, union)
	return s, nil
}

// byCounts does INTERSECT and EXCEPT by counting each row's copies on each side.
func (a *analyzer) byCounts(n *unresolved.SetOperation, union *logical.Union) logical.Node {
	aggregate := &logical.Aggregate{Input: union, Keys: slices.Clone(union.Columns)}
	for side := range 2 {
		for input := range 2 {
			one := logical.Define("_side", expr.Long(int64(lo.Ternary(input == side, 1, 0))))
			union.Inputs[input], union.Sources[input] = logical.Extended(union.Inputs[input], one), append(union.Sources[input], one.Column)
		}
		union.Columns = append(union.Columns, expr.NewColumn("_side", types.Long))
		aggregate.Aggregations = append(aggregate.Aggregations, a.aggregation("sum", union.Columns[len(union.Columns)-1]))
	}
	left, right, zero := aggregate.Aggregations[0].Column, aggregate.Aggregations[1].Column, expr.Long(0)
	switch {
	case n.All && n.Kind == unresolved.Intersect:
		return a.replicate(aggregate, a.mustCall("least", left, right))
	case n.All:
		return a.replicate(aggregate, a.mustCall("-", left, right))
	case n.Kind == unresolved.Intersect:
		return logical.Filtered(aggregate, a.mustCall(">", left, zero), a.mustCall(">", right, zero))
	}
	return logical.Filtered(aggregate, a.mustCall("=", right, zero))
}

func (a *analyzer) pairColumns(n *unresolved.SetOperation, left, right *scope) ([]pair, error) {
	if len(left.attributes) != len(right.attributes) && !n.AllowMissing {
		return nil, errs.New("NUM_COLUMNS_MISMATCH", "%s needs the same number of columns on both sides, but they have %d and %d",
			n.Kind, len(left.attributes), len(right.attributes))
	}
	var pairs []pair
	for i, l := range left.attributes {
		p := pair{l, [2]expr.Expr{l.column, expr.Null(l.column.Of)}}
		if !n.ByName {
			p.values[1] = right.attributes[i].column
		} else if _, err := left.named(l.name); err != nil {
			return nil, errs.New("COLUMN_ALREADY_EXISTS", "the column `%s` is there twice", l.name)
		} else if r, err := right.named(l.name); err == nil {
			if p.values, err = a.alignFields([2]expr.Expr{l.column, r.column}, n.AllowMissing); err != nil {
				return nil, err
			}
		} else if !n.AllowMissing || errs.ClassOf(err) != "UNRESOLVED_COLUMN" {
			return nil, err
		}
		pairs = append(pairs, p)
	}
	for _, r := range right.attributes {
		if _, err := left.named(r.name); n.ByName && err != nil {
			pairs = append(pairs, pair{r, [2]expr.Expr{expr.Null(r.column.Of), r.column}})
		}
	}
	return pairs, nil
}

// alignFields rebuilds two structs, or arrays of them, to have the same fields in the same order.
// Other values stay as they are.
func (a *analyzer) alignFields(values [2]expr.Expr, allowMissing bool) ([2]expr.Expr, error) {
	l, r := values[0].Type(), values[1].Type()
	switch {
	case l.Kind != r.Kind || l.Equal(r):
		return values, nil
	case l.Kind == types.KindArray:
		return a.alignElements(values, allowMissing)
	case l.Kind != types.KindStruct:
		return values, nil
	}
	var args [2][]expr.Expr
	var done []string
	for _, f := range slices.Concat(l.Fields, r.Fields) {
		isField := func(name string) bool { return sameName(name, f.Name) }
		if slices.ContainsFunc(done, isField) {
			continue
		}
		done = append(done, f.Name)
		fields := [2]expr.Expr{expr.Null(f.Type), expr.Null(f.Type)}
		for side, value := range values {
			if slices.ContainsFunc(types.Names(value.Type().Fields), isField) {
				fields[side] = a.mustCall("getitem", value, expr.String(f.Name))
			} else if !allowMissing {
				return values, errs.New("FIELD_NOT_FOUND", "there is no field `%s` in %s", f.Name, value.Type().SQL())
			}
		}
		fields, err := a.alignFields(fields, allowMissing)
		if err != nil {
			return values, err
		}
		for side := range args {
			args[side] = append(args[side], expr.String(f.Name), fields[side])
		}
	}
	for side, value := range values {
		values[side] = a.mustCall("when", a.mustCall("isnotnull", value), a.mustCall("named_struct", args[side]...))
	}
	return values, nil
}

func (a *analyzer) alignElements(arrays [2]expr.Expr, allowMissing bool) ([2]expr.Expr, error) {
	var elements [2]*expr.Column
	for side, array := range arrays {
		elements[side] = expr.NewColumn("element", array.Type().Fields[0].Type)
	}
	aligned, err := a.alignFields([2]expr.Expr{elements[0], elements[1]}, allowMissing)
	if err != nil {
		return arrays, err
	}
	for side, element := range elements {
		if aligned[side] == expr.Expr(element) {
			continue
		}
		lambda := &expr.Lambda{Params: []*expr.Column{element}, Body: aligned[side]}
		open := &expr.OpenLambda{Arity: 1, Close: func(...types.Type) (*expr.Lambda, error) { return lambda, nil }}
		arrays[side] = a.mustCall("transform", arrays[side], open)
	}
	return arrays, nil
}
