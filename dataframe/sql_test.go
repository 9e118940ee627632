package dataframe_test

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/udf"
)

func TestParametersAreValues(t *testing.T) {
	s := newSession(t)
	df := students(s)
	expectRows(t, s.SQL("SELECT nama FROM marks WHERE nilai > :low AND id <> ? ORDER BY ? LIMIT ?", sql.Named("marks", df), sql.Named("low", 80), 1, 99, 5), "Budi", "Dewi")
	const hostile = "x' OR '1'='1 -- :a ?"
	expectRows(t, s.SQL("SELECT ?, '?', count(*) FROM ? WHERE nama = ?", hostile, df, hostile), hostile+" ? 0")
	expectRows(t, s.SQL("SELECT IDENTIFIER(:c) FROM :t WHERE t.id = 3", sql.Named("c", "nama"), sql.Named("t", df)), "Citra")
	expectError(t, failure(t, s.SQL("SELECT ?, ?", 1)), "UNBOUND_SQL_PARAMETER")
	expectError(t, failure(t, s.SQL("SELECT :x")), "UNBOUND_SQL_PARAMETER", "sql.Named")
	expectError(t, failure(t, s.SQL("SELECT ?", 1, 2)), "INVALID_PARAMETER_VALUE")
}

func TestViewsAndFunctionsAreCapturedWhenUsed(t *testing.T) {
	s := newSession(t)
	plus := func(n int64) *udf.Function { return udf.Func1("Plus", func(id int64) int64 { return id + n }) }
	check(t, s.Range(0, 1).CreateTempView("V"))
	check(t, s.Register(plus(1)))
	before := s.SQL("SELECT plus(id) FROM v")
	expectError(t, s.Range(5, 6).CreateTempView("v"), "TEMP_TABLE_OR_VIEW_ALREADY_EXISTS")
	check(t, s.Range(5, 6).CreateOrReplaceTempView("v"))
	check(t, s.Register(plus(2)))
	expectRows(t, before, "1")
	expectRows(t, s.Table("v").Filter("v.id > 0").Select(F.Expr("PLUS(id) AS p")).SelectExpr("p * 2"), "14")
	expectError(t, failure(t, s.NewSession().Table("v")), "TABLE_OR_VIEW_NOT_FOUND")
	if !s.DropTempView("V") || s.DropTempView("v") {
		t.Error("the view was not dropped once")
	}
}

func TestFramesAsSubqueries(t *testing.T) {
	df := students(newSession(t))
	expectRows(t, df.Filter(F.Col("nilai").Gt(df.Agg(F.Avg("nilai")).Scalar())).Select("nama", df.Limit(0).Exists()), "Budi false", "Dewi false")
}

func TestSyntaxErrorPointsAtItsPlace(t *testing.T) {
	err := failure(t, newSession(t).SQL("SELECT 'é',\n  (1 + ) FROM t"))
	expectError(t, err, "PARSE_SYNTAX_ERROR", "line 2, column 8", "  (1 + ) FROM t\n       ^", "sql_test.go:")
}

func TestDeepNestingIsRefused(t *testing.T) {
	s := newSession(t)
	expectRows(t, s.SQL("SELECT "+strings.Repeat("(", 900)+"1"+strings.Repeat(")", 900)), "1")
	expectRows(t, s.SQL("SELECT false"+strings.Repeat(" OR false", 20_000)+" AS v"), "false")
	const many = 200_000
	for _, text := range []string{
		strings.Repeat("(", many), strings.Repeat("NOT ", many) + "true", strings.Repeat("- ", many) + "x",
		strings.Repeat("CASE WHEN ", many), strings.Repeat("x -> ", many), "1" + strings.Repeat(" + 1", many), strings.Repeat("x[", many),
	} {
		expectError(t, failure(t, s.SQL("SELECT "+text)), "EXPRESSION_TOO_DEEP")
	}
	expectError(t, failure(t, s.SQL("SELECT 1::"+strings.Repeat("array<", many))), "PARSE_SYNTAX_ERROR", "nesting")
}

func TestCommaJoinsBecomeHashJoins(t *testing.T) {
	s := newSession(t)
	df := s.SQL(`SELECT count(*) FROM range(100) a, range(200) b, range(100000) c, range(50) d
		WHERE a.id = c.id % 100 AND b.id = c.id AND (d.id = b.id AND a.id < 5 OR d.id = b.id AND a.id = 7)`)
	if plan := explain(t, df, dataframe.Simple); strings.Count(plan, "HashJoin") != 3 {
		t.Errorf("got\n%s", plan)
	}
	expectRows(t, df, "6")
}

func widePlans(s *dataframe.Session, n int) map[string]*dataframe.DataFrame {
	chained, replaced, columns := s.Range(0, 1).ToDF("c0"), s.Range(0, 1), make([]F.Column, n)
	for i := range n {
		chained = chained.WithColumn(fmt.Sprint("c", i+1), F.Col(fmt.Sprint("c", i)).Add(1))
		replaced = replaced.WithColumn("id", F.Col("id").Add(1))
		columns[i] = F.Col("id").Add(i + 1).Alias(fmt.Sprint("c", i+1))
	}
	return map[string]*dataframe.DataFrame{"chained": chained, "replaced": replaced, "wide": s.Range(0, 1).Select(columns).Select("*").Filter("c1 > 0")}
}

func TestWidePlans(t *testing.T) {
	for name, df := range widePlans(newSession(t), 2000) {
		if row := lines(t, df)[0]; !strings.HasSuffix(row, "2000") {
			t.Errorf("%s ends in %q", name, row[max(0, len(row)-20):])
		}
	}
}

// BenchmarkPlanning plans 2,000 columns.
func BenchmarkPlanning(b *testing.B) {
	for name, df := range widePlans(newSession(b), 2000) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := df.Explain(b.Context(), dataframe.Simple)
				check(b, err)
			}
		})
	}
}

// BenchmarkSmallWork is a new session, a filter and a group-by over 1,000 rows.
func BenchmarkSmallWork(b *testing.B) {
	for b.Loop() {
		s, err := dataframe.NewSession()
		check(b, err)
		lines(b, s.Range(0, 1000).Filter(F.Col("id").Gt(10)).GroupBy(F.Col("id").Mod(10)).Count())
		check(b, s.Close())
	}
}

func TestAnErrorWithinAListIsKept(t *testing.T) {
	s := newSession(t)
	for _, query := range []string{
		"SELECT 'a' LIKE ANY (:missing, 'b')",
		"SELECT count(*) FROM range(1) GROUP BY GROUPING SETS (:missing, id)",
	} {
		expectError(t, failure(t, s.SQL(query)), "UNBOUND_SQL_PARAMETER", ":missing")
	}
}

func TestAPivotDoesNotGroupByTheColumnOfAFilter(t *testing.T) {
	expectRows(t, newSession(t).SQL(`SELECT * FROM VALUES ('a', 1, true), ('a', 2, false) AS t(k, n, counts)
		PIVOT (sum(n) FILTER (WHERE counts) FOR k IN ('a'))`), "1")
}

func TestAnUnknownHintLeavesAKnownOne(t *testing.T) {
	df := newSession(t).SQL("SELECT /*+ unknown(b), merge(b) */ * FROM range(3) a JOIN range(3) b USING (id)")
	expectMentions(t, explain(t, df, dataframe.Simple), "SortMergeJoin")
}

func TestRowWithAStarIsNamedByItsFields(t *testing.T) {
	s := newSession(t)
	expectColumns(t, s.SQL("SELECT (*, 7) FROM VALUES (1, 2) v(a, b)"), "named_struct(a, a, b, b, col3, 7)")
	expectColumns(t, s.SQL("SELECT (*, 7)"), "named_struct(col1, 7)")
}

func TestAggregateFilterReadsTheInput(t *testing.T) {
	s := newSession(t)
	for _, query := range []string{
		"SELECT id % 3 AS k, sum(id) FILTER (WHERE k > 0) FROM range(9) GROUP BY 1",
		"SELECT id % 3 AS k FROM range(9) GROUP BY 1 HAVING sum(id) FILTER (WHERE k > 0) > 0",
		"SELECT id % 3 AS k, sum(id) FILTER (WHERE k > 0) OVER () FROM range(9)",
	} {
		if err := frametest.WantError(t, s.SQL(query)); err.Class == "INTERNAL_ERROR" {
			t.Errorf("%s: %v", query, err)
		}
	}
	expectRows(t, s.SQL("SELECT -id AS id FROM range(3) GROUP BY 1 HAVING count(*) FILTER (WHERE id = 2) > 0"), "-2")
}
