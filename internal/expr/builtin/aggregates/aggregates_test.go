package aggregates_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/dev/property"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin"
	"github.com/gleed/gleed/internal/expr/builtin/aggregates"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/expr/eval"
)

// environment has ANSI mode off, so that no aggregate fails on random values.
func environment() *runenv.Env {
	env := runenv.Default()
	env.ANSI = false
	return env
}

func bind(name string, args ...expr.Expr) (*expr.Call, error) {
	bound, err := builtin.NewBinder(environment(), name).Call(name, args...)
	call, _ := bound.(*expr.Call)
	return call, err
}

func check(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var argumentTypes = []types.Type{
	types.Boolean, types.Int, types.Long, types.Double, types.Decimal(25, 2), types.String, types.Variant,
}

// calls binds every aggregate to each of some lists of arguments that it takes.
func calls(t *testing.T) (all []*expr.Call) {
	for _, f := range aggregates.Functions() {
		before := len(all)
		for _, of := range argumentTypes {
			x, y := expr.NewColumn("x", of), expr.NewColumn("y", of)
			for _, args := range [][]expr.Expr{{x}, {x, y}, {x, expr.Double(0.3)}, {x, expr.Int(3)}, {x, expr.Bool(true)}} {
				if call, err := bind(f.Name, args...); err == nil {
					all = append(all, call)
				}
			}
		}
		if len(all) == before && f.DisplayWithinGroup == nil {
			t.Errorf("%s is not tested", f.Name)
		}
	}
	return all
}

// randomArguments returns rows for a call, with few distinct values and some nulls.
func randomArguments(t rapid.TB, random *rand.Rand, call *expr.Call, rows int) *vector.Batch {
	b := &vector.Batch{Rows: rows}
	for i, arg := range call.Args {
		column := vector.New(arg.Type(), 0)
		for range rows {
			value := arg
			if !eval.IsConstant(arg) {
				var err error
				value, err = builtin.NewBinder(environment(), "cast").Cast(expr.Int(random.Int32N(12)), arg.Type())
				check(t, err)
			}
			literal, err := eval.Constant(environment(), value)
			check(t, err)
			if value != arg && random.IntN(5) == 0 {
				literal = expr.Null(arg.Type())
			}
			column.AppendRow(literal.Value, 0)
		}
		if i > 0 && eval.IsConstant(arg) {
			column = column.Repeat(0, rows)
		}
		b.Columns = append(b.Columns, column.Freeze())
	}
	if call.Impl.(*expr.Aggregate).Positions {
		positions := vector.New(types.Long, rows)
		vector.ConvertNumbers(positions, vector.Of(types.Int, (*vector.Arena)(nil).Sequence(rows)...))
		b.Columns = append(b.Columns, positions)
	}
	return b
}

func wantSame(t rapid.TB, call *expr.Call, got *vector.Vector, i int, want *vector.Vector, j int) {
	t.Helper()
	if call.Name == "collect_set" {
		got, want, i, j = sortedSet(got, i), sortedSet(want, j), 0, 0
	}
	near := got.Type.Kind == types.KindDouble && !got.IsNull(i) && !want.IsNull(j) &&
		math.Abs(vector.Values[float64](got)[i]-vector.Values[float64](want)[j]) < 1e-9*(1+math.Abs(vector.Values[float64](want)[j]))
	if !near && vector.Compare(got, i, want, j) != 0 {
		t.Fatalf("%s of %s: got %s, want %s", call.Name, kit.TypeNames(call.Args), kit.Quote(got, i), kit.Quote(want, j))
	}
}

func sortedSet(sets *vector.Vector, row int) *vector.Vector {
	elements := sets.Children[0].Slice(sets.Span(row))
	order := exec.FirstPositions(elements.Len)
	slices.SortFunc(order, func(a, b int) int { return vector.Compare(elements, a, elements, b) })
	sorted := vector.New(sets.Type, 0)
	for _, element := range order {
		sorted.Children[0].AppendRow(elements, element)
	}
	sorted.EndList()
	return sorted
}

// forRandomRows checks a property of random calls that have the wanted implementation.
func forRandomRows(
	t *testing.T, wanted func(*expr.Aggregate) bool, check func(*rapid.T, *rand.Rand, *expr.Call, *vector.Batch),
) {
	byName := map[string][]*expr.Call{}
	for _, call := range calls(t) {
		if wanted(call.Impl.(*expr.Aggregate)) {
			byName[call.Name] = append(byName[call.Name], call)
		}
	}
	for name, variants := range byName {
		holds := func(t *rapid.T) {
			random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
			call := variants[random.IntN(len(variants))]
			check(t, random, call, randomArguments(t, random, call, 1+random.IntN(40)))
		}
		t.Run(name, func(t *testing.T) { property.Check(t, holds) })
	}
}

func accumulate(t rapid.TB, call *expr.Call, count int, groups []int32, args ...*vector.Vector) expr.Accumulator {
	accumulator := call.Impl.(*expr.Aggregate).New()
	accumulator.Grow(count)
	check(t, accumulator.Update(groups, args))
	return accumulator
}

func resultOf(t rapid.TB, accumulator expr.Accumulator, group int) *vector.Vector {
	result, err := accumulator.Result(group, group+1)
	check(t, err)
	return result
}

func TestAccumulatorsIgnoreHowRowsAreSplit(t *testing.T) {
	forRandomRows(t, func(a *expr.Aggregate) bool { return a.New != nil }, func(t *rapid.T, random *rand.Rand, call *expr.Call, b *vector.Batch) {
		want := resultOf(t, accumulate(t, call, 1, make([]int32, b.Rows), b.Columns...), 0)
		count, parts := 1+random.IntN(8), make([]int32, b.Rows)
		for row := range parts {
			parts[row] = int32(random.IntN(count))
		}
		split, order := accumulate(t, call, count, parts, b.Columns...), (*vector.Arena)(nil).Sequence(count)

		merged := call.Impl.(*expr.Aggregate).New()
		merged.Grow(1)
		check(t, merged.Merge(make([]int32, count), split, order))
		wantSame(t, call, resultOf(t, merged, 0), 0, want, 0)

		check(t, split.Merge(order[1:], split, order[:count-1]))
		wantSame(t, call, resultOf(t, split, count-1), 0, want, 0)
	})
}

func TestReducersSlideAsIfEachFrameStoodAlone(t *testing.T) {
	forRandomRows(t, func(a *expr.Aggregate) bool { return a.NewReducer != nil }, func(t *rapid.T, random *rand.Rand, call *expr.Call, b *vector.Batch) {
		impl, frames := call.Impl.(*expr.Aggregate), &expr.Groups{Columns: b.Columns}
		for start, end := 0, 0; start < b.Rows; start += random.IntN(4) {
			end = min(max(end+random.IntN(6), start), b.Rows)
			frames.Starts, frames.Ends = append(frames.Starts, int32(start)), append(frames.Ends, int32(end))
		}
		reduce, err := impl.NewReducer(environment())
		check(t, err)
		got, err := reduce(frames)
		check(t, err)
		for i, start := range frames.Starts {
			alone := b.Slice(int(start), int(frames.Ends[i]))
			want, err := reduce(&expr.Groups{Columns: alone.Columns, Starts: []int32{0}, Ends: []int32{int32(alone.Rows)}})
			check(t, err)
			if wantSame(t, call, got, i, want, 0); impl.New != nil {
				wantSame(t, call, got, i, resultOf(t, accumulate(t, call, 1, make([]int32, alone.Rows), alone.Columns...), 0), 0)
			}
		}
	})
}
