package dataframe_test

import (
	"database/sql"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/udf"
)

// counted registers three functions that count their calls: same is the identity, seq numbers its calls from 1, and inv
// fails on 0.
func counted(t *testing.T) (*dataframe.Session, *atomic.Int64) {
	s, calls := newSession(t), new(atomic.Int64)
	same := udf.Func1("same", func(n int64) int64 {
		calls.Add(1)
		return n
	})
	seq := udf.Func1("seq", func(int64) int64 { return calls.Add(1) }).Nondeterministic()
	inv := udf.Func1("inv", func(n int64) int64 {
		calls.Add(1)
		return 6 / n
	})
	for _, f := range []*udf.Function{same, seq, inv} {
		check(t, s.Register(f))
	}
	return s, calls
}

func TestSubplansRunOnce(t *testing.T) {
	const later = "(SELECT count(*) FROM range(20) i WHERE i.id > o.id + %d)"
	var nine []string
	for i := range 9 {
		nine = append(nine, fmt.Sprintf(later, i+1))
	}
	for name, c := range map[string]struct {
		query, want string
		calls       int64
	}{
		"a sum of doubles": {`WITH c AS (SELECT sum(sqrt(id)/7) total FROM range(1000000) GROUP BY id % 3)
			SELECT count(*) FROM c WHERE total = (SELECT max(total) FROM c)`, "1", 0},
		"a self-join": {"WITH c AS (SELECT seq(id) x FROM range(5)) SELECT count(*) FROM c a JOIN c b ON a.x = b.x", "5", 5},
		"a union": {
			"WITH c AS (SELECT seq(id) x FROM range(5)) SELECT count(DISTINCT x) FROM (TABLE c UNION ALL TABLE c)", "5", 5},
		"uuid":            {"WITH c AS (SELECT uuid() x FROM range(5)) SELECT count(*) FROM c WHERE x IN (TABLE c)", "5", 0},
		"a pure function": {"WITH c AS (SELECT same(id) x FROM range(5)) SELECT sum(a.x) FROM c a JOIN c b USING (x)", "10", 5},
		"nine subqueries": {
			"SELECT " + strings.Join(nine, " + ") + " FROM (SELECT same(id) id FROM range(3)) o ORDER BY 1", "108; 117; 126", 3},
		"an outer counter": {
			"SELECT (SELECT min(r.id) FROM range(9) r WHERE r.id < l.x) FROM (SELECT seq(id) x FROM range(3)) l", "0; 0; 0", 3},
		"IN":     {"SELECT seq(id) IN (SELECT id FROM range(3)) FROM range(3)", "true; true; false", 3},
		"NOT IN": {"SELECT id FROM range(3) WHERE seq(id) NOT IN (SELECT id FROM range(3))", "2", 3},
	} {
		t.Run(name, func(t *testing.T) {
			s, calls := counted(t)
			frametest.Want(t, s.SQL(c.query), c.want)
			if calls.Load() != c.calls {
				t.Errorf("got %d calls, want %d", calls.Load(), c.calls)
			}
		})
	}
}

func TestFrameUsedTwiceRunsOnce(t *testing.T) {
	s, calls := counted(t)
	numbered := s.Range(0, 5).SelectExpr("seq(id) AS x")
	frametest.Want(t, numbered.Join(numbered, "x", dataframe.Inner).Agg(F.Sum("x")), "15")
	if calls.Load() != 5 {
		t.Errorf("got %d calls, want 5", calls.Load())
	}
}

func TestSharedSubplanSpills(t *testing.T) {
	folder := t.TempDir()
	s := newSession(t, dataframe.WithConf(conf.MemoryLimit, "1MB"), dataframe.WithConf(conf.LocalDir, folder))
	df := s.SQL("WITH c AS (SELECT uuid() x FROM range(50000)) SELECT count(*) FROM c a JOIN c b USING (x)")
	expectMentions(t, explain(t, df, dataframe.Simple), "SharedSubplan")
	frametest.Want(t, df, "50000")
	check(t, s.Close())
	frametest.WantTempFiles(t, folder, 0)
}

func TestGuardsHoldAroundSubqueries(t *testing.T) {
	const (
		nine  = "(SELECT id FROM range(9))"
		parse = "(SELECT max(int(s)) FROM t WHERE t.id = r.id)"
	)
	for query, want := range map[string]string{
		"SELECT CASE WHEN id > 0 THEN inv(id) IN " + nine + " END FROM range(3)":                        "<nil>; true; true",
		"SELECT if(id = 0, NULL, inv(id) NOT IN " + nine + ") FROM range(3)":                            "<nil>; false; false",
		"SELECT id FROM range(3) WHERE id > 0 AND inv(id) IN " + nine:                                   "1; 2",
		"SELECT id FROM range(3) WHERE id = 0 OR inv(id) IN " + nine:                                    "0; 1; 2",
		"SELECT id = 0 OR EXISTS (SELECT 1 FROM range(4) i WHERE i.id = inv(r.id)) FROM range(3) r":     "true; false; true",
		"SELECT " + parse + " FROM range(1, 3) r":                                                       "10; 20",
		"SELECT CASE WHEN id < 3 THEN " + parse + " END FROM range(1, 4) r":                             "10; 20; <nil>",
		"SELECT coalesce(nullif(id, 1), " + parse + ") FROM range(1, 4) r":                              "10; 2; 3",
		"SELECT id FROM range(1, 3) r WHERE EXISTS (SELECT 1 FROM t WHERE t.id = r.id AND int(s) > 10)": "2",
	} {
		s, _ := counted(t)
		texts := s.FromRows("id long, s string", [][]any{{1, "10"}, {2, "20"}, {3, "n/a"}})
		t.Run(query, func(t *testing.T) { frametest.Want(t, s.SQL(query+" ORDER BY id", sql.Named("t", texts)), want) })
	}
}

func TestGuardsHoldAroundSubqueriesInJoins(t *testing.T) {
	const inNine = " IN (SELECT id FROM range(9))"
	for join, want := range map[string]string{
		"JOIN range(3) b ON a.id = b.id AND a.id > 0 AND inv(a.id)" + inNine:                   "1 1; 2 2",
		"LEFT JOIN range(3) b ON a.id = b.id AND a.id > 0 AND inv(a.id)" + inNine:              "0 <nil>; 1 1; 2 2",
		"LEFT JOIN range(3) b ON a.id = b.id AND if(b.id = 0, false, inv(b.id)" + inNine + ")": "0 <nil>; 1 1; 2 2",
		"LEFT JOIN range(1, 3) b ON a.id = b.id AND 6 div a.id > 3 AND same(a.id)" + inNine:    "0 <nil>; 1 1; 2 <nil>",
	} {
		s, _ := counted(t)
		frametest.Want(t, s.SQL("SELECT * FROM range(3) a "+join+" ORDER BY 1"), want)
	}
}

func TestSubqueryFailsOnRowsThatMatch(t *testing.T) {
	s := newSession(t)
	texts := sql.Named("t", s.FromRows("id long, s string", [][]any{{1, "10"}, {3, "n/a"}}))
	expectError(t, failure(t, s.SQL("SELECT (SELECT max(int(s)) FROM t WHERE t.id = r.id) FROM range(4) r", texts)),
		"CAST_INVALID_INPUT")
	expectError(t, failure(t, s.SQL("SELECT if(id > 0, (SELECT id FROM t), 0) FROM range(2)", texts)),
		"SCALAR_SUBQUERY_TOO_MANY_ROWS")
}

func TestKeyThatCouldOverflowIsHashed(t *testing.T) {
	s := newSession(t)
	df := s.SQL("SELECT count(*) FROM range(50) a JOIN range(50) b ON a.id % 2 = b.id % 2 AND a.id = b.id + 2")
	if plan := explain(t, df, dataframe.Simple); !regexp.MustCompile(`HashJoin \[[^\],]+, [^\]]+\]`).MatchString(plan) {
		t.Errorf("no join on two keys in:\n%s", plan)
	}
	frametest.Want(t, df, "48")
	const largest = "(SELECT 9223372036854775807 - id AS id FROM range(2))"
	expectError(t, failure(t, s.SQL("SELECT * FROM range(9) a JOIN "+largest+" b ON a.id = b.id + 1")), "ARITHMETIC_OVERFLOW")
}
