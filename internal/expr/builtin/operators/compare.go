package operators

import (
	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

// opposite gives the relation that holds when another does not.
var opposite = [...]expr.Relation{expr.NotEqual: expr.Equal, expr.Greater: expr.LessOrEqual, expr.GreaterOrEqual: expr.Less}

// test is Equal, Less or LessOrEqual, or the opposite of one.
type test struct {
	relation expr.Relation
	inverted bool
}

// holds applies the test to a result of Compare.
func (t test) holds(order int) bool {
	return (order == 0 && t.relation != expr.Less || order < 0 && t.relation != expr.Equal) != t.inverted
}

// compare sets out to whether the relation holds for each row. It takes no notice of nulls.
func compare(a *vector.Arena, out []bool, x *vector.Vector, relation expr.Relation, y *vector.Vector) {
	if x.IsConstant() {
		x, relation, y = y, relation.Mirrored(), x
	}
	t := test{relation: relation}
	if other := opposite[relation]; other != expr.NoRelation {
		t = test{other, true}
	}
	switch x.Type.Storage() {
	case types.StoreBool, types.StoreInt8:
		compareNumbers[int8](a, out, x, y, t)
	case types.StoreInt16:
		compareNumbers[int16](a, out, x, y, t)
	case types.StoreInt32:
		compareNumbers[int32](a, out, x, y, t)
	case types.StoreInt64:
		compareNumbers[int64](a, out, x, y, t)
	case types.StoreFloat32:
		compareNumbers[float32](a, out, x, y, t)
	case types.StoreFloat64:
		compareNumbers[float64](a, out, x, y, t)
	case types.StoreInt128:
		p, q := vector.Read[int128.Int](x), vector.Read[int128.Int](y)
		for i := range out {
			out[i] = t.holds(p.At(i).Compare(q.At(i)))
		}
	case types.StoreBytes:
		compareText(out, x, y, t)
	default:
		for i := range out {
			out[i] = t.holds(vector.Compare(x, i, y, i))
		}
	}
}

func compareNumbers[T vector.Number](a *vector.Arena, out []bool, x, y *vector.Vector, t test) {
	values := kit.Flat[T](a, x)
	if first := vector.Values[T](y)[0]; y.IsConstant() && first == first {
		compareWithConstant(out, values, first, t)
	} else {
		compareColumns(out, values, kit.Flat[T](a, y), t)
	}
}

// compareWithConstant needs no case for NaN: it fails all three tests, as the largest value would.
func compareWithConstant[T vector.Number](out []bool, values []T, constant T, t test) {
	values, inverted := values[:len(out)], t.inverted
	switch t.relation {
	case expr.Equal:
		for i, x := range values {
			out[i] = (x == constant) != inverted
		}
	case expr.Less:
		for i, x := range values {
			out[i] = (x < constant) != inverted
		}
	default:
		for i, x := range values {
			out[i] = (x <= constant) != inverted
		}
	}
}

// compareColumns orders NaN as vector.FloatKey does. For integers, the compiler drops the tests for it.
func compareColumns[T vector.Number](out []bool, x, y []T, t test) {
	if t.relation == expr.Less {
		x, y, t.inverted = y, x, !t.inverted
	}
	x, y = x[:len(out)], y[:len(out)]
	inverted := vector.Bit(t.inverted)
	if t.relation == expr.Equal {
		for i, p := range x {
			q := y[i]
			out[i] = vector.Bit(p == q)|vector.Bit(p != p)&vector.Bit(q != q) != inverted
		}
		return
	}
	for i, p := range x {
		q := y[i]
		out[i] = vector.Bit(p <= q)|vector.Bit(q != q) != inverted
	}
}

func compareText(out []bool, x, y *vector.Vector, t test) {
	switch t.relation {
	case expr.Equal:
		for i := range out {
			out[i] = (x.Str(i) == y.Str(i)) != t.inverted
		}
	case expr.Less:
		for i := range out {
			out[i] = (x.Str(i) < y.Str(i)) != t.inverted
		}
	default:
		for i := range out {
			out[i] = (x.Str(i) <= y.Str(i)) != t.inverted
		}
	}
}

func nullSafeEqual(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	x, y, out := args[0], args[1], c.Result()
	equal := vector.Values[bool](out)
	compare(c.Arena, equal, x, expr.Equal, y)
	for i, null := range c.Arena.AnyNull(args) {
		if null {
			equal[i] = x.IsNull(i) == y.IsNull(i)
		}
	}
	return out, nil
}
