package conformance_test

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/samber/lo"
)

// This file is a naive evaluator. Each of its values is a piece of SQL, together with what nested loops make of it.

// null stands for SQL's NULL among numbers, and among truth values, which are otherwise 0 and 1.
const null = math.MinInt64

// row has the columns a, b and c.
type row [3]int64

var columnNames = [...]string{"a", "b", "c"}

type relation struct {
	sql  string
	rows []row
}

// term is an expression over a row called l, and perhaps one called r.
type term struct {
	sql  string
	eval func(l, r row) int64
}

func truth(holds bool) int64 { return lo.If[int64](holds, 1).Else(0) }

func constant(n int64) term { return term{fmt.Sprintf("%dL", n), func(_, _ row) int64 { return n }} }

func ofLeft(c int) term { return term{"l." + columnNames[c], func(l, _ row) int64 { return l[c] }} }

func ofRight(c int) term { return term{"r." + columnNames[c], func(_, r row) int64 { return r[c] }} }

func binary(format string, x, y term, apply func(x, y int64) int64) term {
	return term{"(" + fmt.Sprintf(format, x.sql, y.sql) + ")", func(l, r row) int64 { return apply(x.eval(l, r), y.eval(l, r)) }}
}

// strict is binary for an operation that gives null for a null.
func strict(format string, x, y term, apply func(x, y int64) int64) term {
	return binary(format, x, y, func(x, y int64) int64 {
		if x == null || y == null {
			return null
		}
		return apply(x, y)
	})
}

// signsOf has, for each comparison, the results of cmp.Compare for which it holds.
var signsOf = map[string][]int{"=": {0}, "<>": {-1, 1}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}

func compared(x term, operator string, y term) term {
	signs := signsOf[operator]
	return strict("%s "+operator+" %s", x, y, func(x, y int64) int64 { return truth(slices.Contains(signs, cmp.Compare(x, y))) })
}

func plus(x term, n int64) term {
	return strict("%s + %s", x, constant(n), func(x, y int64) int64 { return x + y })
}

func remainder(x term, n int64) term {
	return strict("%s %% %s", x, constant(n), func(x, y int64) int64 { return x % y })
}

func coalesced(x, y term) term {
	return binary("coalesce(%s, %s)", x, y, func(x, y int64) int64 { return lo.If(x == null, y).Else(x) })
}

// either combines truth values, of which one settles the result.
func either(settling, x, y int64) int64 {
	if x == settling || y == settling {
		return settling
	}
	return min(x, y)
}

func and(x, y term) term {
	return binary("%s AND %s", x, y, func(x, y int64) int64 { return either(0, x, y) })
}

func or(x, y term) term {
	return binary("%s OR %s", x, y, func(x, y int64) int64 { return either(1, x, y) })
}

func not(x term) term { return term{"(NOT " + x.sql + ")", compared(x, "=", constant(0)).eval} }

func isNull(x term) term {
	return term{"(" + x.sql + " IS NULL)", func(l, r row) int64 { return truth(x.eval(l, r) == null) }}
}

// link is a condition between two relations. If it is keyed, it holds only where their columns a are equal.
type link struct {
	term
	isKeyed bool
}

// matches returns what finds the positions of the rows of right that a row is linked to.
func (on link) matches(right relation) func(l row) []int {
	candidates := map[int64][]int{}
	keyOf := func(of row) int64 { return of[0] * truth(on.isKeyed) }
	for i, r := range right.rows {
		if keyOf(r) != null {
			candidates[keyOf(r)] = append(candidates[keyOf(r)], i)
		}
	}
	return func(l row) []int {
		return lo.Filter(candidates[keyOf(l)], func(i, _ int) bool { return on.eval(l, right.rows[i]) == 1 })
	}
}

// selected returns a SELECT of the items from pairs of rows.
func selected(hint string, items [3]term, from string, where term, pairs iter.Seq2[row, row]) relation {
	const format = "(SELECT %s %s AS a, %s AS b, %s AS c FROM %s WHERE %s)"
	out := relation{sql: fmt.Sprintf(format, hint, items[0].sql, items[1].sql, items[2].sql, from, where.sql)}
	for l, r := range pairs {
		if where.eval(l, r) == 1 {
			out.rows = append(out.rows, row{items[0].eval(l, r), items[1].eval(l, r), items[2].eval(l, r)})
		}
	}
	return out
}

var nullRow = row{null, null, null}

func (in relation) alone(yield func(l, r row) bool) {
	for _, l := range in.rows {
		yield(l, nullRow)
	}
}

func joined(left relation, how string, right relation, on link) iter.Seq2[row, row] {
	return func(yield func(l, r row) bool) {
		find, isMatched := on.matches(right), make([]bool, len(right.rows))
		for _, l := range left.rows {
			found := find(l)
			if how == "SEMI" && len(found) > 0 || len(found) == 0 && (how == "ANTI" || how == "LEFT" || how == "FULL") {
				yield(l, nullRow)
			}
			for _, i := range found {
				isMatched[i] = true
				if how != "SEMI" && how != "ANTI" {
					yield(l, right.rows[i])
				}
			}
		}
		for i, r := range right.rows {
			if !isMatched[i] && (how == "RIGHT" || how == "FULL") {
				yield(nullRow, r)
			}
		}
	}
}

// subquery returns a term whose value comes from the rows of right that a row is linked to. The format takes the rest of
// the subquery after its select list.
func subquery(format string, right relation, on link, value func(l row, found []row) int64) term {
	find := on.matches(right)
	return term{"(" + strings.Replace(format, "%s", "FROM "+right.sql+" r WHERE "+on.sql, 1) + ")", func(l, _ row) int64 {
		return value(l, lo.Map(find(l), func(i, _ int) row { return right.rows[i] }))
	}}
}

// aggregate is a call that takes a column of r.
type aggregate struct {
	format string
	// of takes the values that are not null.
	of func(values []int64) int64
}

func orNull(of func([]int64) int64) func([]int64) int64 {
	return func(values []int64) int64 {
		if len(values) == 0 {
			return null
		}
		return of(values)
	}
}

var aggregates = []aggregate{
	{"count(%s)", func(values []int64) int64 { return int64(len(values)) }},
	{"count(DISTINCT %s)", func(values []int64) int64 { return int64(len(lo.Uniq(values))) }},
	{"sum(%s)", orNull(lo.Sum[int64])},
	{"sum(DISTINCT %s)", orNull(func(values []int64) int64 { return lo.Sum(lo.Uniq(values)) })},
	{"min(%s)", orNull(slices.Min[[]int64])},
	{"max(%s)", orNull(slices.Max[[]int64])},
	{"bigint(avg(%s))", orNull(func(values []int64) int64 { return lo.Sum(values) / int64(len(values)) })},
}

func (a aggregate) over(rows []row, column int) int64 {
	return a.of(lo.FilterMap(rows, func(r row, _ int) (int64, bool) { return r[column], r[column] != null }))
}

// grouping is a GROUP BY over r.a and r.b. Each of its sets says which of the two it has.
type grouping struct {
	sql  string
	sets [][2]bool
}

var groupings = []grouping{
	{"r.a, r.b", [][2]bool{{true, true}}},
	{"ROLLUP (r.b, r.a)", [][2]bool{{true, true}, {false, true}, {false, false}}},
	{"CUBE (r.a, r.b)", [][2]bool{{true, true}, {true, false}, {false, true}, {false, false}}},
	{"GROUPING SETS ((r.a), (r.b), (r.b))", [][2]bool{{true, false}, {false, true}, {false, true}}},
}

// grouped gives the keys, and the sum of an aggregate of c and one of b, or 0 for each that is null.
func grouped(in relation, by grouping, ofC, ofB aggregate) relation {
	const format = "(SELECT r.a, r.b, coalesce(%s, 0) + coalesce(%s, 0) AS c FROM (SELECT *, b AS d FROM %s) r GROUP BY %s)"
	out := relation{sql: fmt.Sprintf(format, fmt.Sprintf(ofC.format, "r.c"), fmt.Sprintf(ofB.format, "r.d"), in.sql, by.sql)}
	for _, set := range by.sets {
		groups := lo.GroupBy(in.rows, func(r row) row {
			return row{lo.If(set[0], r[0]).Else(null), lo.If(set[1], r[1]).Else(null)}
		})
		for key, rows := range groups {
			key[2] = lo.Sum(lo.Without([]int64{ofC.over(rows, 2), ofB.over(rows, 1)}, null))
			out.rows = append(out.rows, key)
		}
	}
	return out
}

// leaders keeps the rows whose rank by c is at most the given one among those with their b. It gives the rank for b.
func leaders(in relation, isDense bool, most int) relation {
	const format = "(SELECT a, bigint(k) AS b, c " +
		"FROM (SELECT *, %s() OVER (PARTITION BY b ORDER BY c DESC) k FROM %s) WHERE k <= %d)"
	out := relation{sql: fmt.Sprintf(format, lo.If(isDense, "dense_rank").Else("rank"), in.sql, most)}
	for _, rows := range lo.GroupBy(in.rows, func(r row) int64 { return r[1] }) {
		values := lo.Map(rows, func(r row, _ int) int64 { return r[2] })
		slices.Sort(values)
		slices.Reverse(values)
		if isDense {
			values = slices.Compact(values)
		}
		for _, r := range rows {
			if rank := 1 + slices.Index(values[:min(most, len(values))], r[2]); rank > 0 {
				out.rows = append(out.rows, row{r[0], int64(rank), r[2]})
			}
		}
	}
	return out
}
