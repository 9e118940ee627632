package conformance_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/base/settings"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/internal/dev/property"
	dfio "github.com/gleed/gleed/io"
)

// mostPairs bounds the pairs that the naive evaluator tests for one join, and mostRows the rows that one may give.
const mostPairs, mostRows = 1_000_000, 300_000

// queryMaker draws a query, and evaluates it naively as it goes.
type queryMaker struct {
	*rand.Rand
	// tables has the views, and the common table expressions so far.
	tables      []relation
	definitions []string
}

func oneOf[T any](m *queryMaker, choices ...T) T { return choices[m.IntN(len(choices))] }

func (m *queryMaker) number(of func(int) term) term {
	x := of(m.IntN(3))
	return oneOf(m, x, x, x, plus(x, m.Int64N(5)-2), remainder(x, 3), coalesced(x, constant(1)))
}

// comparison compares in one of several types, all of which keep the order.
func (m *queryMaker) comparison(x term, operator string, y term) term {
	format := oneOf(m, "%s", "%s", "%s", "double(%s)", "CAST(%s AS decimal(30,2))", "string(%s + 2000000000000000)")
	x.sql, y.sql = fmt.Sprintf(format, x.sql), fmt.Sprintf(format, y.sql)
	return compared(x, operator, y)
}

func (m *queryMaker) filter(of func(int) term) term {
	simple := func() term {
		return compared(m.number(of), oneOf(m, "=", "<>", "<", ">=", ">="), constant(m.Int64N(4)))
	}
	always := compared(constant(1), "=", constant(1))
	return oneOf(m, always, always, always, simple(), simple(), or(simple(), simple()), isNull(of(m.IntN(3))), not(isNull(of(0))))
}

func (m *queryMaker) across(operators ...string) term {
	return m.comparison(m.number(ofLeft), oneOf(m, operators...), m.number(ofRight))
}

// link draws a condition, which is keyed if the relations are large.
func (m *queryMaker) link(left, right relation) link {
	x, y := m.number(ofLeft), m.number(ofRight)
	extra := oneOf(m, m.filter(ofLeft), m.filter(ofRight), m.across("<>"), m.across("=", "<", ">"))
	on := oneOf(m,
		m.across("="), m.across("<", "<=", ">", ">="), extra, extra,
		and(m.comparison(x, ">=", y), m.comparison(x, "<", plus(y, 3))),
		and(m.across("<", "<="), m.across(">", ">=")),
		and(m.across("="), extra),
		or(m.across("="), and(m.across("="), extra)),
		or(compared(x, "=", y), and(isNull(x), isNull(y))))
	if len(left.rows)*len(right.rows) > mostPairs || m.IntN(2) == 0 {
		return link{and(compared(ofLeft(0), "=", ofRight(0)), on), true}
	}
	return link{on, false}
}

// isAffordable reports whether a join has few enough pairs to test.
func (on link) isAffordable(left, right relation) bool {
	keyOf := func(r row) int64 { return r[0] * truth(on.isKeyed) }
	counts := lo.CountValuesBy(right.rows, keyOf)
	delete(counts, null)
	return lo.SumBy(left.rows, func(l row) int { return counts[keyOf(l)] }) <= mostPairs
}

func (m *queryMaker) join(left, right relation, on link) relation {
	how := oneOf(m, "INNER", "INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI")
	other := ofRight
	if how == "SEMI" || how == "ANTI" {
		other = ofLeft
	}
	items := [3]term{oneOf(m, ofLeft(0), other(0)), oneOf(m, ofLeft(1), other(1)), oneOf(m, m.number(ofLeft), m.number(other))}
	hint := oneOf(m, "", "", "", "", "/*+ MERGE(r) */", "/*+ SHUFFLE_HASH(l) */", "/*+ BROADCAST(l) */")
	from := fmt.Sprintf("%s l %s JOIN %s r ON %s", left.sql, how, right.sql, on.sql)
	return selected(hint, items, from, m.filter(oneOf(m, ofLeft, other)), joined(left, how, right, on))
}

func (m *queryMaker) withSubquery(left, right relation, on link) relation {
	x, y, call := m.number(ofLeft), m.number(ofRight), oneOf(m, aggregates...)
	in := func(test term) func(row, []row) int64 {
		return func(l row, found []row) int64 {
			return lo.Reduce(found, func(sofar int64, r row, _ int) int64 { return either(1, sofar, test.eval(l, r)) }, 0)
		}
	}
	equal := compared(x, "=", y)
	bothEqual := and(equal, compared(ofLeft(1), "=", ofRight(1)))
	value := subquery("SELECT "+fmt.Sprintf(call.format, "r.c")+" %s", right, on, func(_ row, found []row) int64 {
		return call.over(found, 2)
	})
	test := oneOf(m,
		subquery("EXISTS (SELECT 1 %s)", right, on, func(_ row, found []row) int64 { return truth(len(found) > 0) }),
		subquery(x.sql+" IN (SELECT "+y.sql+" %s)", right, on, in(equal)),
		subquery("("+x.sql+", l.b) IN (SELECT "+y.sql+", r.b %s)", right, on, in(bothEqual)),
		compared(x, "<", value))
	test = oneOf(m, test, not(test))
	last, where := ofLeft(2), oneOf(m, test, or(m.filter(ofLeft), test))
	if m.IntN(3) == 0 {
		last, where = oneOf(m, value, term{"bigint(" + test.sql + ")", test.eval}), m.filter(ofLeft)
	}
	return selected("", [3]term{ofLeft(0), ofLeft(1), last}, left.sql+" l", where, left.alone)
}

func (m *queryMaker) query(depth int) relation {
	if depth == 0 {
		return oneOf(m, m.tables...)
	}
	left := m.query(depth - 1)
	switch m.IntN(12) {
	case 0:
		return selected("", [3]term{ofLeft(0), m.number(ofLeft), m.number(ofLeft)}, left.sql+" l", m.filter(ofLeft), left.alone)
	case 1, 2:
		return grouped(left, oneOf(m, groupings...), oneOf(m, aggregates...), oneOf(m, aggregates...))
	case 3:
		return leaders(left, m.IntN(2) == 0, 1+m.IntN(4))
	case 4:
		named := relation{fmt.Sprint("w", len(m.definitions)), left.rows}
		m.definitions = append(m.definitions, named.sql+" AS (SELECT * FROM "+left.sql+")")
		m.tables = append(m.tables, named, named)
		return m.combined(named, oneOf(m, named, m.query(1)))
	}
	return m.combined(left, m.query(m.IntN(depth)))
}

func (m *queryMaker) combined(left, right relation) relation {
	on, out := m.link(left, right), left
	switch choice := m.IntN(10); {
	case choice == 0:
		out.sql = "(SELECT * FROM " + left.sql + " UNION ALL SELECT * FROM " + right.sql + ")"
		out.rows = slices.Concat(left.rows, right.rows)
	case !on.isAffordable(left, right):
	case choice < 4:
		out = m.withSubquery(left, right, on)
	default:
		out = m.join(left, right, on)
	}
	if len(out.rows) > mostRows {
		return left
	}
	return out
}

// randomTable has nulls in each column. Its column a ascends roughly, as keys in a file do.
func randomTable(random *rand.Rand, name string, size int) relation {
	table := relation{name, make([]row, size)}
	for i := range table.rows {
		table.rows[i] = row{int64(i/3) + random.Int64N(4), random.Int64N(5), random.Int64N(30) - 9}
		if column := random.IntN(30); column < len(nullRow) {
			table.rows[i][column] = null
		}
	}
	return table
}

func (in relation) frame(s *dataframe.Session) *dataframe.DataFrame {
	type numbers struct{ A, B, C int64 }
	rows := lo.Map(in.rows, func(r row, _ int) numbers { return numbers{r[0], r[1], r[2]} })
	return s.FromStructs(rows).SelectExpr(lo.Map(columnNames[:], func(name string, _ int) string {
		return fmt.Sprintf("nullif(%s, %dL) AS %[1]s", name, null)
	})...)
}

func collectRows(ctx context.Context, df *dataframe.DataFrame) (rows []row, err error) {
	err = df.Foreach(ctx, func(r dataframe.Row) error {
		numbers := nullRow
		for c, value := range r.Values() {
			if value != nil {
				numbers[c] = value.(int64)
			}
		}
		rows = append(rows, numbers)
		return nil
	})
	return rows, err
}

// agreeWithNaive runs random queries over tables of the given sizes. The sessions take turns at files and the cache.
func agreeWithNaive(t *testing.T, queries int, sizes []int, sessions ...*dataframe.Session) {
	var tables []relation
	random := property.Rand(t)
	for i, size := range sizes {
		table, path := randomTable(random, fmt.Sprint("t", i), size), filepath.Join(t.TempDir(), "table")
		check(t, table.frame(sessions[0]).Write(t.Context(), dfio.Parquet(path)))
		for k, s := range sessions {
			df := s.Read(dfio.Parquet(path))
			if k%2 == 1 {
				df.Cache()
			}
			check(t, df.CreateTempView(table.sql))
		}
		tables = append(tables, table)
	}
	withRows := 0
	for seed := range property.Seeds(t, queries) {
		m := &queryMaker{Rand: rand.New(rand.NewPCG(seed, 1)), tables: slices.Clone(tables)}
		want := m.query(1 + int(seed%4))
		text := "SELECT * FROM " + want.sql
		if len(m.definitions) > 0 {
			text = "WITH " + strings.Join(m.definitions, ", ") + " " + text
		}
		for k, s := range sessions {
			got, err := collectRows(t.Context(), s.SQL(text))
			if err != nil || !maps.Equal(lo.CountValues(got), lo.CountValues(want.rows)) {
				plan, _ := s.SQL(text).Explain(t.Context(), dataframe.Simple)
				t.Fatalf("seed %d, session %d: got %d rows and %+v, want %d\n%s\n%s",
					seed, k, len(got), err, len(want.rows), text, plan)
			}
		}
		withRows += min(len(want.rows), 1)
	}
	if withRows < queries/2 {
		t.Errorf("only %d of %d queries gave rows", withRows, queries)
	}
}

func TestRandomQueriesAgreeWithNestedLoops(t *testing.T) {
	t.Parallel()
	// With tiny batches, the planner takes these tables for large ones.
	tiny := dataframe.WithConf(settings.BatchRows, 2)
	agreeWithNaive(t, 500, []int{0, 1, 7, 20, 40, 40, 90, 90},
		frametest.Session(t), frametest.Session(t, tiny), frametest.Session(t, tiny, dataframe.WithConf(conf.Threads, 3)))
}

func TestRandomLargeQueriesAgreeWithNestedLoops(t *testing.T) {
	t.Parallel()
	threads, short := dataframe.WithConf(conf.Threads, 3), dataframe.WithConf(conf.MemoryLimit, "24MB")
	agreeWithNaive(t, 24, []int{6, 900, 140_000, 140_000}, frametest.Session(t, threads), frametest.Session(t, threads, short))
}
