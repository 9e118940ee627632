package collections

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var orderEntries = []kit.Entry{
	{
		Usage: "sort_array(array[, ascending])", Doc: "Sorts an array, with nulls first if ascending, which is the default, and otherwise last.",
		Params: kit.Params{orderableArray, kit.Exactly(types.Boolean)}, Defaults: []*expr.Literal{expr.Bool(true)},
		Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
			direction, err := kit.Constant(b, args, 1)
			if err != nil {
				return nil, err
			}
			ascending := direction.Integer(0) != 0
			return kit.Call("sort_array", args[0].Type(), sortImpl(ascending, ascending), args...), nil
		},
	},
	{Name: "array_reverse", Params: oneArray, Bind: returning(sameType, masked(reverse))},
	{Usage: "array_min(array)", Doc: "The smallest element that is not null.", Params: kit.Params{orderableArray}, Bind: returning(types.Type.Elem, extreme(-1))},
	{Usage: "array_max(array)", Doc: "The largest element that is not null.", Params: kit.Params{orderableArray}, Bind: returning(types.Type.Elem, extreme(1))},
	{
		Usage: "shuffle(array[, seed])", Doc: "The elements in a random order. A constant seed makes the order repeatable.",
		Params: kit.Params{kit.Array, kit.Integral}, Optional: 1, Bind: bindShuffle,
		Display: func(name string, args []string) string { return kit.CallName(name, args[:1]) },
	},
}

// permute returns each row's elements in the order in which arrange leaves their positions.
func permute(c *expr.Context, list *vector.Vector, arrange func(elements []int32)) *vector.Vector {
	return gather(c, list.Children[0], countElements(c, list), func(picked []int32, row int) []int32 {
		start, end := span(c, list, row)
		picked = appendRange(picked, start, end)
		arrange(picked[len(picked)-int(end-start):])
		return picked
	})
}

func reverse(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	return permute(c, args[0], slices.Reverse), nil
}

func sortImpl(ascending, nullsFirst bool) kit.Impl {
	return masked(func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		elements := args[0].Children[0]
		switch storage := elements.Type.Storage(); {
		case vector.AnyMark(elements.Nulls):
		case storage == types.StoreInt32:
			return sortIntegers[int32](c, args[0], ascending), nil
		case storage == types.StoreInt64:
			return sortIntegers[int64](c, args[0], ascending), nil
		}
		order, sign, nullSign := newOrder(elements), 2*vector.Bit(ascending)-1, 2*vector.Bit(nullsFirst)-1
		// Ties go by position, since -0 and 0 are equal but differ.
		compare := func(i, j int32) int {
			if iNull, jNull := elements.IsNull(int(i)), elements.IsNull(int(j)); iNull || jNull {
				return nullSign * (vector.Bit(jNull) - vector.Bit(iNull))
			}
			return cmp.Or(sign*order(i, j), int(i-j))
		}
		return permute(c, args[0], func(row []int32) { slices.SortFunc(row, compare) }), nil
	})
}

// sortIntegers sorts a copy of elements that are not null in place, which is faster than sorting their positions.
func sortIntegers[T int32 | int64](c *expr.Context, list *vector.Vector, ascending bool) *vector.Vector {
	list = packed(c, list)
	sorted := c.Arena.New(c.Type.Elem(), list.Children[0].Len)
	values := vector.Values[T](sorted)
	copy(values, vector.Values[T](list.Children[0]))
	for row := range c.Rows {
		start, end := list.Span(row)
		if slices.Sort(values[start:end]); !ascending {
			slices.Reverse(values[start:end])
		}
	}
	return withElements(c, list, sorted)
}

// extreme finds the smallest element if sign is -1, and the largest if it is 1.
func extreme(sign int) kit.Impl {
	return masked(func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		elements, picked := args[0].Children[0], c.Arena.Indices(c.Rows)
		order := newOrder(elements)
		for row := range picked {
			best := int32(absent)
			for i, end := span(c, args[0], row); i < end; i++ {
				if !elements.IsNull(int(i)) && (best == absent || sign*order(i, best) > 0) {
					best = i
				}
			}
			picked[row] = best
		}
		return take(c.Arena, elements, picked), nil
	})
}

func bindShuffle(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	seed := rand.Int64()
	if len(args) > 1 {
		var ok bool
		if seed, ok = kit.ConstantInt(b, args[1]); !ok {
			return nil, errs.New("SEED_EXPRESSION_IS_UNFOLDABLE", "the seed of `shuffle` must be a constant integer")
		}
	}
	impl := kit.PerWorker(func() kit.Impl {
		source, morsel := new(rand.PCG), -1
		random := rand.New(source)
		return masked(func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
			// A stream for each morsel gives the same order whichever worker takes it.
			if morsel != c.Origin.Morsel {
				morsel = c.Origin.Morsel
				source.Seed(uint64(seed), uint64(c.Env.Sequence(morsel)))
			}
			return permute(c, args[0], func(row []int32) {
				random.Shuffle(len(row), func(i, j int) { row[i], row[j] = row[j], row[i] })
			}), nil
		})
	})
	impl.Traits |= expr.Nondeterministic
	return kit.Call("shuffle", args[0].Type(), impl, args[0]), nil
}
