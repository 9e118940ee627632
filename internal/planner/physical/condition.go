package physical

import (
	"cmp"
	"math"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec/join"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/logical"
)

// pair is a column of the left side of a join, and one of the right.
type pair [2]*expr.Column

// inequality says how the left column of a pair compares with the right one.
type inequality struct {
	pair
	relation expr.Relation
}

// condition is the terms of a join, divided by how the operator can use them.
type condition struct {
	of    *logical.Join
	right logical.Set
	// definitions computes the columns of the pairs, on each side. guards has the terms so far that read that side alone.
	definitions [2][]logical.Definition
	guards      [2][]expr.Expr

	keys      []pair
	nullSafe  []bool
	nullAware bool
	// terms and test are what is left for each pair of rows.
	terms []expr.Expr
	test  expr.Expr
	// These are join.Narrowing's.
	ranges       []inequality
	alternatives [][]pair
	wildcards    []pair
}

func newCondition(n *logical.Join) *condition {
	c := &condition{of: n, right: logical.SetOf(n.Right.Output()), test: n.Test}
	terms := n.Terms
	hint := max(n.LeftHint, n.RightHint)
	if n.Type == logical.Single || n.Type == logical.Mark {
		hint = n.RightHint
	}
	if hint == logical.NestedLoop {
		c.terms = terms
		return c
	}
	if _, relation, _ := logical.Across(n.Test, c.right); relation == expr.Equal && len(terms) == 0 {
		terms, c.test, c.nullAware = []expr.Expr{n.Test}, nil, true
	}
	for _, term := range terms {
		c.add(term)
	}
	if !logical.IsOrderSensitive(n) && !c.findWildcards() && !c.findAlternatives() {
		c.findRanges()
	}
	return c
}

func (c *condition) add(term expr.Expr) {
	_, _, isKey := logical.EquiKey(term, c.right)
	// A key is computed for every row, so one that can fail must not follow a key that would have spared it.
	if isKey && len(c.keys) > 0 && expr.Has(term, expr.CanFail) {
		safe := logical.SafeEquality(term)
		term, isKey = cmp.Or(safe, term), safe != nil
	}
	if isKey {
		left, relation, right := logical.Across(term, c.right)
		c.keys, c.nullSafe = append(c.keys, c.pairOf(left, right)), append(c.nullSafe, relation == expr.NullSafeEqual)
		return
	}
	c.terms = append(c.terms, term)
	if expr.Has(term, expr.User|expr.Nondeterministic) {
		return
	}
	if !c.right.Touches(term) {
		c.guards[0] = append(c.guards[0], term)
	}
	if c.right.Covers(term) {
		c.guards[1] = append(c.guards[1], term)
	}
}

func (c *condition) pairOf(left, right expr.Expr) pair {
	return pair{c.columnOf(0, left), c.columnOf(1, right)}
}

func (c *condition) columnOf(side int, e expr.Expr) *expr.Column {
	if len(c.guards[side]) > 0 && expr.Has(e, expr.CanFail) {
		e = expr.NewCase(expr.NewAnd(c.guards[side]...), e, expr.Null(e.Type()))
	}
	if column, ok := e.(*expr.Column); ok {
		return column
	}
	computesIt := func(d logical.Definition) bool { return !expr.Has(e, expr.User) && expr.Same(d.Expr, e) }
	if d, ok := lo.Find(c.definitions[side], computesIt); ok {
		return d.Column
	}
	d := logical.Define("_key", e)
	c.definitions[side] = append(c.definitions[side], d)
	return d.Column
}

// equalities returns the sides of those of the terms that are an = between the sides, and cannot fail.
func (c *condition) equalities(terms []expr.Expr) (operands [][2]expr.Expr) {
	for _, term := range terms {
		if _, relation, _ := logical.Across(term, c.right); relation == expr.Equal {
			if left, _, right := logical.Across(logical.SafeEquality(term), c.right); left != nil {
				operands = append(operands, [2]expr.Expr{left, right})
			}
		}
	}
	return operands
}

func (c *condition) pairsOf(operands [][2]expr.Expr) []pair {
	return lo.Map(operands, func(sides [2]expr.Expr, _ int) pair { return c.pairOf(sides[0], sides[1]) })
}

func (c *condition) findWildcards() bool {
	tests := expr.Terms(c.test, expr.And)
	if operands := c.equalities(tests); len(tests) > 0 && len(operands) == len(tests) && len(tests) <= join.MaxWildcards {
		c.wildcards = c.pairsOf(operands)
	}
	return c.wildcards != nil
}

// maxAlternatives bounds the hash tables of one join.
const maxAlternatives = 32

func (c *condition) findAlternatives() bool {
	for _, term := range c.terms {
		branches := lo.Map(expr.Terms(term, expr.Or), func(branch expr.Expr, _ int) [][2]expr.Expr {
			return c.equalities(expr.Terms(branch, expr.And))
		})
		lacksKey := slices.ContainsFunc(branches, func(operands [][2]expr.Expr) bool { return len(operands) == 0 })
		if len(branches) <= maxAlternatives && !lacksKey {
			c.alternatives = lo.Map(branches, func(operands [][2]expr.Expr, _ int) []pair { return c.pairsOf(operands) })
			return true
		}
	}
	return false
}

// findRanges takes a bound that fails for a row to be no bound, so that the term itself then meets that row.
func (c *condition) findRanges() {
	for _, term := range c.terms {
		left, relation, right := logical.Across(term, c.right)
		if !relation.IsInequality() || expr.Has(term, expr.User) {
			continue
		}
		leftIsLess := relation == expr.Less || relation == expr.LessOrEqual
		if expr.Has(term, expr.CanFail) {
			least, greatest := endsOf(left.Type())
			if least == nil {
				continue
			}
			if !leftIsLess {
				least, greatest = greatest, least
			}
			left, right = expr.NewAttempt(left, least), expr.NewAttempt(right, greatest)
		}
		c.ranges = append(c.ranges, inequality{c.pairOf(left, right), relation})
	}
}

// endsOf returns values that none of a type is below or above, or nil.
func endsOf(t types.Type) (least, greatest *expr.Literal) {
	var ends *vector.Vector
	switch t.Storage() {
	case types.StoreInt32:
		ends = vector.Of[int32](t, math.MinInt32, math.MaxInt32)
	case types.StoreInt64:
		ends = vector.Of[int64](t, math.MinInt64, math.MaxInt64)
	case types.StoreInt128:
		ends = vector.Of(t, int128.Pow10[types.MaxPrecision].Neg(), int128.Pow10[types.MaxPrecision])
	case types.StoreFloat64:
		ends = vector.Of(t, math.Inf(-1), math.NaN())
	default:
		return nil, nil
	}
	return expr.NewLiteral(ends), expr.NewLiteral(ends.Slice(1, 2))
}

func (c *condition) hasNarrowing() bool {
	return c.ranges != nil || c.alternatives != nil || c.wildcards != nil
}

// needsRightBuilt reports whether the join is right, or stops at a row's first match, only as the left side probes.
func (c *condition) needsRightBuilt() bool {
	isFilter := c.of.Type == plan.LeftSemi || c.of.Type == plan.LeftAnti
	return c.of.Type == logical.Single || c.of.Type == logical.Mark || isFilter && c.hasNarrowing()
}

func (c *condition) keysOf(side int) []*expr.Column {
	return lo.Map(c.keys, func(key pair, _ int) *expr.Column { return key[side] })
}

// columns returns those of all the pairs.
func (c *condition) columns() logical.Set {
	set := logical.Set{}
	for _, p := range slices.Concat(c.keys, c.wildcards, slices.Concat(c.alternatives...)) {
		set.Add(p[:]...)
	}
	for _, r := range c.ranges {
		set.Add(r.pair[:]...)
	}
	return set
}

// narrowing returns the pairs by position, given which side is built.
func (c *condition) narrowing(build int, places map[*expr.Column]join.Column) (n join.Narrowing) {
	place := func(p pair, _ int) join.Pair {
		return join.Pair{Build: places[p[build]].Position, Probe: places[p[1-build]].Position}
	}
	for _, r := range c.ranges {
		if build == 1 {
			r.relation = r.relation.Mirrored()
		}
		n.Ranges = append(n.Ranges, join.Range{Pair: place(r.pair, 0), Relation: r.relation})
	}
	for _, branch := range c.alternatives {
		n.Alternatives = append(n.Alternatives, lo.Map(branch, place))
	}
	if c.wildcards != nil {
		n.Wildcards = lo.Map(c.wildcards, place)
	}
	return n
}
