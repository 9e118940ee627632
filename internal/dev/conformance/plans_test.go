package conformance_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/dev/property"
	"github.com/gleed/gleed/udf"
)

var twice = udf.Func1("twice", func(n int64) int64 { return 2 * n })

// planMaker builds random frames, all with the bigint columns a and b and the string s. No plan of its can fail, as
// every division is guarded: an optimizer that moves one ahead of its guard shows up as an error.
type planMaker struct {
	*rand.Rand
	s *dataframe.Session
}

func (m planMaker) pick(choices ...string) string { return choices[m.IntN(len(choices))] }

func (m planMaker) number(depth int) string {
	if depth == 0 {
		return m.pick("a", "b", "a", "b", "1L", "0L", "bigint(NULL)", "bigint(length(s))")
	}
	x, y := m.number(depth-1), m.number(m.IntN(depth))
	return m.pick(x, "(("+x+" + "+y+") % 7)", "coalesce("+x+", "+y+")", "if("+m.condition(depth-1)+", "+x+", "+y+")",
		"if("+y+" <> 0, "+x+" div "+y+", "+x+")", "(twice("+x+") % 5)")
}

func (m planMaker) condition(depth int) string {
	x, y := m.number(depth), m.number(0)
	if depth > 0 && m.IntN(2) == 0 {
		shared := m.condition(0)
		return m.pick("("+shared+" AND "+m.condition(depth-1)+" OR "+shared+" AND "+x+" > 1)", "NOT ("+shared+" AND "+x+" = "+y+")")
	}
	return m.pick(x+" >= "+y, x+" <> "+y, x+" IS NOT NULL", x+" IN (0, 1, 2, NULL)", "s < 'c'", "("+y+" <> 0 AND 6 div "+y+" > 1)", x+" <=> "+y)
}

func (m planMaker) table() *dataframe.DataFrame {
	rows := make([][]any, m.IntN(16))
	for i := range rows {
		rows[i] = []any{m.IntN(5), m.IntN(4), m.pick("a", "bb", "ccc", "")}
		if m.IntN(4) == 0 {
			rows[i][m.IntN(3)] = nil
		}
	}
	return m.s.FromRows("a long, b long, s string", rows)
}

func (m planMaker) frame(depth int) *dataframe.DataFrame {
	if depth == 0 {
		return m.table()
	}
	df := m.frame(depth - 1)
	over := func(query string) *dataframe.DataFrame { return m.s.SQL(query, df, m.frame(m.IntN(depth)/2)) }
	switch m.IntN(17) {
	case 0, 1:
		return df.Filter(m.condition(2))
	case 2:
		return df.Filter("b <> 0").Filter("12 div b > a")
	case 3:
		return df.WithColumn(m.pick("a", "b"), F.Expr(m.number(2)))
	case 4:
		return df.SelectExpr("b AS a", m.number(1)+" AS b", m.pick("s", "upper(s) AS s", "'k' AS s"))
	case 5:
		return df.GroupBy("a", "s").Agg(F.Expr(m.pick("sum(b)", "count(DISTINCT b)", "max(b) FILTER (WHERE b < 3)")+" AS b")).Select("a", "b", "s")
	case 6:
		return df.Rollup("a", "s").Agg(F.Count("b").Alias("b")).Select("a", "b", "s")
	case 7:
		return df.OrderBy("a", F.Col("b").Desc(), "s").Offset(m.IntN(3)).Limit(m.IntN(12))
	case 8:
		return df.WithColumn("b", F.Expr(m.pick("sum(b)", "rank()")+" OVER (PARTITION BY s ORDER BY a) + 0L"))
	case 9:
		return over("SELECT * FROM ? " + m.pick("UNION ALL", "UNION", "INTERSECT ALL", "EXCEPT") + " SELECT b, a, s FROM ?")
	case 10:
		return over("SELECT * FROM ? l WHERE " + m.pick("", "NOT ", "a = 1 OR ") + m.pick(
			"b IN (SELECT a FROM ?)", "EXISTS (SELECT 1 FROM ? r WHERE r.a = l.a AND r.b <> l.b)",
			"b > (SELECT count(*) FROM ? r WHERE r.s = l.s)", "b <= (SELECT max(a) FROM ? r WHERE r.b < l.b)"))
	case 12:
		return df.Repartition(m.IntN(4), m.pick("a", "s"))
	case 13:
		other := m.pick("sum(DISTINCT b) FILTER (WHERE a > 0)", "sum(b) FILTER (WHERE a > 0)", "count(b)", "sum(bigint(a))", "int(avg(b))")
		return df.GroupBy("s").Agg(F.Expr("count(DISTINCT a) + max(b) AS a"), F.Expr(other+" AS b")).Select("a", "b", "s")
	case 14:
		return m.s.SQL("SELECT x.a, y.b, x.s FROM ? x JOIN ? y ON x.s = y.s WHERE "+m.pick("x.a IN (SELECT b FROM ?)", "y.b IN (SELECT a FROM ?)",
			"NOT EXISTS (SELECT 1 FROM ? z WHERE z.a = y.a AND z.b > 1)", "EXISTS (SELECT 1 FROM ? z WHERE z.a = x.a AND z.b <> y.b)"), df, m.table(), m.table())
	case 11:
		return m.s.SQL("SELECT x.a, y.b, z.s FROM ? x, ? y, ? z WHERE x.a = z.b AND y.s = z.s AND y.a > 0 AND 6 div y.a > x.b", df, m.table(), m.table())
	}
	return over("SELECT " + m.pick("", "", "/*+ MERGE(r) */ ", "/*+ SHUFFLE_HASH(l) */ ", "/*+ BROADCAST(l) */ ", "/*+ SHUFFLE_REPLICATE_NL(r) */ ") + m.pick("l.a, r.b, l.s", "r.a, l.b, r.s", "coalesce(l.a, r.a) AS a, r.b, 'j' AS s") + " FROM ? l " +
		m.pick("", "LEFT", "RIGHT", "FULL") + " JOIN ? r ON " + m.pick("l.a = r.a", "l.a <=> r.b AND l.s = r.s", "l.b < r.b", "l.b > 0 AND 4 div l.b = r.a") +
		m.pick("", " AND l.b > 1", " AND r.s <> 'a'", " AND l.b <> r.b"))
}

func TestRandomPlansAgreeInEveryMode(t *testing.T) {
	plans := 600
	if testing.Short() {
		plans = 60
	}
	var sessions []*dataframe.Session
	for _, m := range modes {
		s, _ := m.open(t)
		check(t, s.Register(twice))
		sessions = append(sessions, s)
	}
	withRows := 0
	for seed := range property.Seeds(t, plans) {
		var first []string
		for i, s := range sessions {
			df := planMaker{rand.New(rand.NewPCG(seed, 0)), s}.frame(2 + int(seed%4))
			rows, err := df.Collect(t.Context())
			got := make([]string, len(rows))
			for r, row := range rows {
				got[r] = fmt.Sprint(row.Values())
			}
			if slices.Sort(got); i == 0 {
				first = got
			}
			if err != nil || !slices.Equal(got, first) {
				plan, _ := df.Explain(t.Context(), dataframe.Extended)
				t.Fatalf("seed %d in mode %+v: %+v\ngot  %v\nwant %v\n%s", seed, modes[i], err, got, first, plan)
			}
		}
		withRows += min(len(first), 1)
	}
	if withRows < plans/2 {
		t.Errorf("only %d of %d plans gave rows", withRows, plans)
	}
}
