package analyze

import (
	"fmt"
	"math"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/cast"
	"github.com/gleed/gleed/internal/expr/eval"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/semantics/coerce"
)

func (a *analyzer) asOfJoin(n *unresolved.AsOfJoin, left, right *scope) (*scope, error) {
	join := &logical.AsOfJoin{AsOfRule: n.AsOfRule}
	blocks := [2]*block{a.newBlock(left, "an as-of join", 0), a.newBlock(right, "an as-of join", 0)}
	var paired []*attribute
	var present []expr.Expr
	for i, name := range append([]string{n.On}, n.By...) {
		values, ofRight, err := a.pairByName(name, [2]*scope{left, right})
		if err == nil && i == 0 {
			join.Tolerance, err = a.asOfTimes(name, &values, n.Tolerance)
		}
		if err != nil {
			return nil, err
		}
		columns := [2]*expr.Column{blocks[0].column(name, values[0]), blocks[1].column(name, values[1])}
		paired = append(paired, ofRight)
		present = append(present, a.mustCall("isnotnull", columns[1]))
		if i == 0 {
			join.Times = columns
		} else {
			join.Keys = [2][]*expr.Column{append(join.Keys[0], columns[0]), append(join.Keys[1], columns[1])}
		}
	}
	if join.Times[1].Of.IsFloating() {
		present = append(present, a.mustCall("not", a.mustCall("isnan", join.Times[1])))
	}
	join.Left, join.Right = blocks[0].flush(), logical.Filtered(blocks[1].flush(), present...)
	return &scope{
		node: join, attributes: extended(left.attributes, lo.Without(right.attributes, paired...)...),
		hidden: slices.Concat(left.hidden, right.hidden, paired), inputs: []*scope{left, right},
	}, nil
}

// pairByName returns the column of a name on each side, in a type that holds both.
func (a *analyzer) pairByName(name string, sides [2]*scope) (values [2]expr.Expr, ofRight *attribute, err error) {
	for i, side := range sides {
		if ofRight, err = side.named(name); err != nil {
			return values, nil, fmt.Errorf("on the %s side of JoinAsOf: %w", [...]string{"left", "right"}[i], err)
		}
		values[i] = ofRight.column
	}
	common, ok := coerce.Common(values[0].Type(), values[1].Type(), a.env.ANSI)
	if !ok || !common.Orderable() {
		return values, nil,
			errs.New("DATATYPE_MISMATCH", "JoinAsOf cannot compare `%s`, which is %s on the left and %s on the right",
				name, values[0].Type().SQL(), values[1].Type().SQL())
	}
	return values, ofRight, a.castBoth(&values, common)
}

func (a *analyzer) castBoth(values *[2]expr.Expr, to types.Type) (err error) {
	for i := 0; i < len(values) && err == nil; i++ {
		values[i], err = cast.To(a.env, values[i], to)
	}
	return err
}

// asOfTimes brings the times to a type that the operator takes, and returns the tolerance in their units.
func (a *analyzer) asOfTimes(name string, times *[2]expr.Expr, written unresolved.Expr) (tolerance *vector.Vector, err error) {
	t := times[0].Type()
	switch {
	case t.Kind == types.KindDate:
		*times = [2]expr.Expr{a.mustCall("unix_date", times[0]), a.mustCall("unix_date", times[1])}
		err = a.castBoth(times, types.Long)
	case t.IsIntegral():
		err = a.castBoth(times, types.Long)
	case t.IsFloating():
		err = a.castBoth(times, types.Double)
	case t.Storage() != types.StoreInt64:
		err = errs.New("DATATYPE_MISMATCH", "JoinAsOf is on a date, a timestamp, a duration or a number of up to 18 digits, "+
			"but `%s` is %s: cast it", name, t.SQL())
	}
	if err != nil || written == nil {
		return nil, err
	}
	if tolerance, err = a.constant(written, "AS_OF_JOIN", "the tolerance of JoinAsOf"); err != nil {
		return nil, err
	}
	return a.inUnitsOf(t, tolerance)
}

// inUnitsOf rounds a tolerance down to the units in which values of a type are stored.
func (a *analyzer) inUnitsOf(t types.Type, tolerance *vector.Vector) (*vector.Vector, error) {
	distance, isKnown := datasource.Number(tolerance, 0)
	isDuration := tolerance.Type.Kind == types.KindDayTime
	switch {
	case t.IsNumeric() && !tolerance.Type.IsNumeric():
		return nil, errs.New("DATATYPE_MISMATCH", "the tolerance for %s is a number, not %s", t.SQL(), tolerance.Type.SQL())
	case !t.IsNumeric() && !isDuration:
		return nil, errs.New("DATATYPE_MISMATCH",
			"the tolerance for %s is a time.Duration, not %s", t.SQL(), tolerance.Type.SQL())
	case !isKnown || distance < 0:
		return nil, errs.New("AS_OF_JOIN", "the tolerance of JoinAsOf must be finite, and not negative")
	case t.Kind == types.KindDate:
		return vector.Of(types.Long, tolerance.Integer(0)/calendar.MicrosPerDay), nil
	case isDuration:
		return vector.Of(types.Long, tolerance.Integer(0)), nil
	case t.IsFloating():
		return vector.Of(types.Double, distance), nil
	case distance*math.Pow10(t.Scale) > 1.5*math.MaxInt64:
		return vector.Of[int64](types.Long, math.MaxInt64), nil
	}
	exact, err := a.convert(tolerance, types.Decimal(types.MaxPrecision, types.MaxShortPrecision))
	if err != nil {
		return nil, err
	}
	floor, err := eval.Constant(a.env, a.mustCall("floor", &expr.Literal{Value: exact}, expr.Int(int32(t.Scale))))
	if err != nil {
		return nil, err
	}
	return vector.Of(types.Long, int64(min(floor.Value.Unscaled(0).Lo, math.MaxInt64))), nil
}
