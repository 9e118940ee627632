package dataframe_test

import (
	"database/sql"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	dfio "github.com/gleed/gleed/io"
)

// profiled runs a frame, and returns its profile with the operators whose names start so, from the top down.
func profiled(t *testing.T, df *dataframe.DataFrame, name string) (*dataframe.Profile, []*dataframe.OperatorProfile) {
	t.Helper()
	profile, err := df.Profile(t.Context())
	check(t, err)
	var found []*dataframe.OperatorProfile
	var visit func(o *dataframe.OperatorProfile)
	visit = func(o *dataframe.OperatorProfile) {
		if strings.HasPrefix(o.Name, name) {
			found = append(found, o)
		}
		for _, input := range o.Inputs {
			visit(input)
		}
	}
	visit(profile.Plan)
	if len(found) == 0 {
		t.Fatalf("there is no %s in:\n%s", name, explain(t, df, dataframe.Simple))
	}
	return profile, found
}

const factRows = 200_000

func facts(s *dataframe.Session) *dataframe.DataFrame {
	return s.Range(0, factRows).SelectExpr("id", "id * 7919 % 1000 AS k",
		"concat('w', id % 20) AS word", "nullif(id % 4, 0) AS maybe")
}

func inParquet(t *testing.T, s *dataframe.Session, df *dataframe.DataFrame) *dataframe.DataFrame {
	dataset := dfio.Parquet(filepath.Join(t.TempDir(), "table"))
	check(t, df.Write(t.Context(), dataset))
	return s.Read(dataset)
}

func TestEstimatesComeFromStatistics(t *testing.T) {
	s := newSession(t)
	cached := facts(s).Cache()
	_, err := cached.Count(t.Context())
	check(t, err)
	for name, df := range map[string]*dataframe.DataFrame{"Parquet": inParquet(t, s, facts(s)), "the cache": cached} {
		for _, query := range []string{
			"SELECT * FROM t WHERE id < 5000", "SELECT * FROM t WHERE k = 5", "SELECT * FROM t WHERE word IN ('w1', 'w2')",
			"SELECT * FROM t WHERE maybe IS NULL", "SELECT DISTINCT word FROM t", "SELECT * FROM t JOIN range(50) r ON k = r.id",
		} {
			_, top := profiled(t, s.SQL(query, sql.Named("t", df)), "")
			if ratio := top[0].EstimatedRows / float64(top[0].RowsOut); ratio < 0.7 || ratio > 1.4 {
				t.Errorf("%s, in %s: expected %g rows of %d", query, name, top[0].EstimatedRows, top[0].RowsOut)
			}
		}
	}
	expectMentions(t, explain(t, s.Range(0, 1000).Filter("id < 100"), dataframe.Cost), "rowCount=100)", "rowCount=1000)")
}

func TestRuntimeFiltersReachTheScans(t *testing.T) {
	s := newSession(t)
	table := sql.Named("t", inParquet(t, s, facts(s)))
	const keys = " JOIN (SELECT id * 400 AS k, concat('w', id) AS word FROM range(3)) few "
	for query, want := range map[string]int64{
		"SELECT id FROM t" + keys + "USING (k)":                                                 600,
		"SELECT id FROM t" + keys + "USING (word)":                                              30_000,
		"SELECT n FROM (SELECT k, count(*) n FROM t GROUP BY k)" + keys + "USING (k)":           600,
		"SELECT id FROM (TABLE t UNION ALL SELECT * FROM t WHERE id >= 0)" + keys + "USING (k)": 600,
		"SELECT id FROM t LEFT" + keys + "USING (k)":                                            factRows,
	} {
		_, scans := profiled(t, s.SQL(query, table), "FileScan")
		for _, scan := range scans {
			if scan.RowsOut != want {
				t.Errorf("%s: a scan gave %d rows, want %d", query, scan.RowsOut, want)
			}
		}
	}
}

func TestCachedBlocksAreSkipped(t *testing.T) {
	cached := facts(newSession(t)).Cache()
	_, err := cached.Count(t.Context())
	check(t, err)
	last := cached.Filter(F.Col("id").Gt(factRows - 3))
	expectRows(t, last.Select("id"), "199998", "199999")
	if _, scans := profiled(t, last, "InMemory"); scans[0].RowsOut > factRows/4 {
		t.Errorf("%d rows were read", scans[0].RowsOut)
	}
}

func TestWrongEstimateStillBuildsTheSmallerSide(t *testing.T) {
	s := newSession(t)
	// Each of the terms is taken to drop most rows, and none drops any.
	large := s.Range(0, 1_000_000).Filter("id % 2 < 5 AND id % 3 < 5 AND id % 4 < 5 AND id % 5 < 5 AND id % 6 < 7 AND id % 7 < 7")
	joined := s.Range(0, 40_000).Join(large, "id", dataframe.Inner)
	profile, joins := profiled(t, joined, "BroadcastHashJoin")
	expectMentions(t, joins[0].Arguments, "BuildRight")
	expectMentions(t, strings.Join(profile.Advice, "\n"), "changed places")
	expectRows(t, joined.Agg(F.Sum("id")), "799980000")
}

func TestFilterOnARankIsATopN(t *testing.T) {
	s := newSession(t)
	df := s.SQL("SELECT * FROM (SELECT id, rank() OVER (PARTITION BY word ORDER BY k) r FROM ?) WHERE r <= 2", facts(s))
	if profile, windows := profiled(t, df, "Window"); windows[0].RowsIn > factRows/4 || profile.Plan.RowsOut != 4000 {
		t.Errorf("%d rows were ranked, and %d kept", windows[0].RowsIn, profile.Plan.RowsOut)
	}
}

// Each of these would test 10¹⁰ pairs as a nested loop.
func TestJoinsAreNotQuadratic(t *testing.T) {
	s := newSession(t)
	table := sql.Named("t", s.Range(0, 100_000).SelectExpr("id", "id % 2 AS g",
		"nullif(id, 7) AS n", "CAST(id / 4 AS decimal(9,2)) AS d"))
	for rest, want := range map[string]string{
		"JOIN t b ON a.d >= b.d AND a.d < b.d + 0.5":                                "199999",
		"JOIN t b ON a.g = b.g AND a.id BETWEEN b.id AND b.id + 2":                  "199998",
		"JOIN t b ON a.id <= b.id + 1 AND b.id <= a.id + 1":                         "299998",
		"JOIN t b ON a.id > b.id + 99990":                                           "45",
		"JOIN t b ON a.n = b.n OR (a.n IS NULL AND b.n IS NULL)":                    "100000",
		"JOIN t b ON a.id = b.id OR a.n = b.id + 1":                                 "199998",
		"WHERE EXISTS (SELECT 1 FROM t b WHERE b.g % 2 = a.g % 2 AND b.id <> a.id)": "100000",
		"WHERE NOT EXISTS (SELECT 1 FROM t b WHERE b.g = a.g AND b.id > a.id)":      "2",
		"WHERE id NOT IN (SELECT n + 2 FROM t)":                                     "0",
		"WHERE id NOT IN (SELECT n + 2 FROM t b WHERE b.g = a.g)":                   "1",
		"WHERE (g, id) NOT IN (SELECT g, n + 2 FROM t)":                             "1",
		"WHERE id = 5 OR n NOT IN (SELECT id + 2 FROM t b WHERE b.g = a.g)":         "3",
	} {
		df := s.SQL("SELECT count(*) FROM t a "+rest, table)
		expectRows(t, df, want)
		if profile, _ := profiled(t, df, ""); strings.Contains(strings.Join(profile.Advice, ""), "nested loop") {
			t.Errorf("%s is a nested loop", rest)
		}
	}
	profile, _ := profiled(t, s.SQL("SELECT * FROM range(9) a JOIN range(9) b ON a.id * b.id = 6"), "BroadcastNestedLoopJoin")
	expectMentions(t, strings.Join(profile.Advice, "\n"), "nested loop")
}

func TestGroupedFunctionReadsOnlyItsFields(t *testing.T) {
	type fact struct{ ID int64 }
	s := newSession(t)
	firsts := inParquet(t, s, facts(s)).GroupBy("k").ApplyInBatches(func(rows []fact) []fact { return rows[:1] }, "")
	expectMentions(t, explain(t, firsts, dataframe.Simple), "ReadSchema: struct<id:bigint,k:bigint>")
	expectRows(t, firsts.Agg(F.Sum("id")), "499500")
}
