package delta_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/samber/lo"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/dataframe/dftest"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/internal/dev/property"
	dfio "github.com/gleed/gleed/io"
	"github.com/gleed/gleed/udf"
)

const createStock = "CREATE TABLE $t USING delta AS VALUES (1, 10), (2, 20), (3, NULL), (NULL, 40) AS (id, n)"

func TestUpdateAndDelete(t *testing.T) {
	d := newTable(t, createStock)
	must(t, d.session.Register(udf.Func1("is_even", func(n int32) bool { return n%2 == 0 })))
	d.want("UPDATE $t AS s SET s.n = id, id = n WHERE n < 20", "1")
	d.wantRows("<nil> 40; 2 20; 3 <nil>; 10 1")
	d.want("UPDATE $t t SET n = (SELECT max(n) FROM $t u WHERE u.id < t.id) WHERE NOT is_even(id)", "1")
	d.want("DELETE FROM $t WHERE id NOT IN (SELECT id FROM range(5))", "1")
	d.wantRows("<nil> 40; 2 20; 3 20")
	d.want("DELETE FROM $t WHERE id = 99", "0")
	d.want("DELETE FROM $t", "3")
	d.wantRows("")
	d.wantOperations("DELETE; DELETE; UPDATE; UPDATE; CREATE TABLE AS SELECT")
	d.refuses("UPDATE $t SET n = 1, N = 2", "more than one value")
	d.refuses("UPDATE $t SET m = 1", "`m`")
	d.refuses("UPDATE $t SET n = array(1)", "INCOMPATIBLE_DATA_FOR_TABLE")
}

func TestUpdateOfFieldsAndPartitionColumns(t *testing.T) {
	d := newTable(t, `CREATE TABLE $t USING delta PARTITIONED BY (p) AS
		VALUES (1, 'a', named_struct('x', 1, 'y', 2)), (2, 'a', NULL), (3, 'b', named_struct('x', 5, 'y', 6)) AS (id, p, s)`,
		"UPDATE $t SET s.x = id * 10, p = nullif(string(id), '2') WHERE p = 'a'")
	d.want("SELECT id, p, s.* FROM $t ORDER BY id", "1 1 10 2; 2 <nil> 20 <nil>; 3 b 5 6")
}

func TestOnlyFilesWithAChangedRowAreRewritten(t *testing.T) {
	const merge = "MERGE INTO $t t USING (VALUES 5, 15, 99 AS (id)) s ON t.id = s.id "
	for statement, removed := range map[string]int{
		"UPDATE $t SET n = 1 WHERE id % 20 = 5":                       2,
		"DELETE FROM $t WHERE string(id) = '25'":                      1,
		merge + "WHEN MATCHED THEN UPDATE SET n = 1":                  2,
		merge + "WHEN MATCHED AND s.id = 5 THEN DELETE":               1,
		merge + "WHEN NOT MATCHED THEN INSERT (id) VALUES (id)":       0,
		merge + "WHEN NOT MATCHED BY SOURCE AND id = 39 THEN DELETE":  1,
		"INSERT INTO $t REPLACE WHERE id % 100 = 12 VALUES (112, 1) ": 1,
	} {
		d := newTable(t)
		d.write(d.session.Range(0, 40, 1, 4).SelectExpr("id", "0 AS n"))
		d.exec(statement)
		if got := strings.Count(d.commit(1), `{"remove"`); got != removed {
			t.Errorf("%s removed %d files, want %d", statement, got, removed)
		}
	}
}

func TestMergeWithAllItsClauses(t *testing.T) {
	const changes, want = "VALUES (1, -1), (2, 2), (5, 5), (6, -6), (NULL, 7) AS (id, n)", "<nil> 7; <nil> 80; 2 24; 5 5; 6 -12"
	double := udf.Func1("twice", func(n int32) int32 { return 2 * n })

	d := newTable(t, createStock)
	must(t, d.session.Register(double))
	d.want(`MERGE INTO $t t USING (`+changes+`) s ON t.id = s.id
		WHEN MATCHED AND s.n < 0 THEN DELETE
		WHEN MATCHED THEN UPDATE SET n = t.n + twice(s.n)
		WHEN NOT MATCHED AND n < 0 THEN INSERT (n, id) VALUES (twice(n), id)
		WHEN NOT MATCHED BY TARGET THEN INSERT *
		WHEN NOT MATCHED BY SOURCE AND n IS NULL THEN DELETE
		WHEN NOT MATCHED BY SOURCE THEN UPDATE SET n = twice(n)`, "7 2 2 3")
	d.wantRows(want)

	d = newTable(t, createStock)
	source := d.exec(changes)
	must(t, source.MergeInto(dfio.Delta(d.path), F.Col("target.id").Eq(source.Col("id"))).
		WhenMatched(source.Col("n").Lt(0)).Delete().
		WhenMatched().Update(map[string]F.Column{"n": F.Col("target.n").Add(double.Call(source.Col("n")))}).
		WhenNotMatched("n < 0").Insert(map[string]F.Column{"id": F.Col("id"), "n": double.Call("n")}).
		WhenNotMatched().InsertAll().
		WhenNotMatchedBySource("n IS NULL").Delete().
		WhenNotMatchedBySource().Update(map[string]F.Column{"n": double.Call("n")}).
		Merge(t.Context()))
	d.wantRows(want)
}

func TestTheConditionOfAMergeMayHaveFunctionsAndSubqueries(t *testing.T) {
	d := newTable(t, createStock)
	must(t, d.session.Register(udf.Func1("tenth", func(n int32) int32 { return n / 10 })))
	d.want(`MERGE INTO $t t USING $t s ON tenth(t.n) = s.id + 1 AND t.n IN (SELECT id FROM range(30))
		WHEN MATCHED THEN UPDATE SET n = (SELECT max(n) FROM $t) + s.n WHEN NOT MATCHED AND id = 2 THEN INSERT *`, "2 1 0 1")
	d.wantRows("<nil> 40; 1 10; 2 20; 2 50; 3 <nil>")
}

func TestTwoSourceRowsForOneRowAreAnError(t *testing.T) {
	d := newTable(t, createStock)
	const merge = "MERGE INTO $t t USING (VALUES (1, 1), (1, 2), (7, 1), (7, 2) AS (id, n)) s ON t.id = s.id "
	d.refuses(merge+"WHEN MATCHED THEN UPDATE SET *", "MERGE_CARDINALITY_VIOLATION")
	d.refuses(merge+"WHEN MATCHED AND s.n = 1 THEN DELETE", "MERGE_CARDINALITY_VIOLATION")
	d.want(merge+"WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT *", "3 0 1 2")
}

func TestMistakesInAMerge(t *testing.T) {
	d := newTable(t, createStock)
	const merge = "MERGE INTO $t t USING (SELECT 1 AS id) s ON t.id = s.id "
	d.refuses(merge+"WHEN MATCHED THEN UPDATE SET *", "no column `n`")
	d.refuses(merge+"WHEN MATCHED THEN DELETE WHEN MATCHED AND n = 1 THEN DELETE", "only the last")
	d.refuses(merge+"WHEN NOT MATCHED THEN INSERT (id) VALUES (t.n)", "UNRESOLVED_COLUMN")
	d.refuses(merge+"WHEN NOT MATCHED BY SOURCE THEN UPDATE SET n = s.id", "UNRESOLVED_COLUMN")
	d.refuses(merge+"WHEN MATCHED THEN UPDATE SET n = id", "AMBIGUOUS_REFERENCE")
	d.refuses(merge+"AND rand() < 0.5 WHEN MATCHED THEN DELETE", "NON_DETERMINISTIC")
	for phrase, target := range map[string]any{
		"NO_MERGE_ACTION_SPECIFIED": dfio.Delta(d.path), "Delta and Iceberg": dfio.Parquet(d.path), "not int": 1,
	} {
		_ = frametest.Failure(t, d.read().MergeInto(target, "true").Merge(t.Context()), phrase)
	}
}

func TestMergeEvolvesTheSchema(t *testing.T) {
	d := newTable(t, createStock)
	must(t, d.exec("VALUES (1, 'a'), (5, 'b') AS (id, s)").Alias("new").MergeInto(dfio.Delta(d.path), "target.id = new.id").
		WithSchemaEvolution().WhenMatched().UpdateAll().WhenNotMatched().InsertAll().Merge(t.Context()))
	d.exec(`MERGE WITH SCHEMA EVOLUTION INTO $t t USING (SELECT 2 AS id, true AS b, 0 AS unused) s ON t.id = s.id
		WHEN MATCHED THEN UPDATE SET t.b = s.b`)
	d.wantRows("<nil> 40 <nil> <nil>; 1 10 a <nil>; 2 20 <nil> true; 3 <nil> <nil> <nil>; 5 <nil> b <nil>")
}

func TestTheSourceOfAMergeRunsOnce(t *testing.T) {
	d := newTable(t, "CREATE TABLE $t USING delta AS SELECT id, 0 AS n FROM range(1, 11)")
	var calls atomic.Int64
	must(t, d.session.Register(udf.Func1("next", func(int64) int64 { return calls.Add(2) })))
	d.want(`MERGE INTO $t t USING (SELECT next(id) AS id, 1 AS n FROM range(8)) s ON t.id = s.id
		WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT * WHEN NOT MATCHED BY SOURCE THEN DELETE`, "13 5 5 3")
	d.want("SELECT count(*), sum(id), sum(n) FROM $t", "8 72 8")
	d.exec(`MERGE INTO $t t USING (SELECT id, 2 AS n FROM range(1000) ORDER BY rand() LIMIT 500) s ON t.id = s.id
		WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT * WHEN NOT MATCHED BY SOURCE THEN DELETE`)
	d.want("SELECT count(*), count(DISTINCT id), min(n) FROM $t", "500 500 2")
}

func TestMergeUnderASmallMemoryLimit(t *testing.T) {
	for _, keys := range [][]string{nil, {"p"}} {
		d := table{t, frametest.Session(t, dataframe.WithConf(conf.MemoryLimit, "32MB")), t.TempDir()}
		rows := func(from, to, step int64, n int) *dataframe.DataFrame {
			return d.session.Range(from, to, step).
				SelectExpr("id", "id % 7 AS p", fmt.Sprint(n, " AS n"), "lpad(id, 250, 'x') AS s")
		}
		d.write(rows(0, 300_000, 1, 0), dfio.PartitionBy(keys...))
		d.write(rows(0, 400_000, 2, 1), dfio.Mode(dfio.Upsert), dfio.Key("id"))
		d.want("SELECT count(*), sum(n), count_if(s = lpad(id, 250, 'x') AND p = id % 7) FROM $t", "350000 200000 350000")
	}
}

// item is a row of a random merge. It has a null for -1.
type item struct{ key, n int }

// mergeClause is a WHEN of a random merge. It applies if the n that it can see is above a limit, or always for the limit -1.
type mergeClause struct {
	limit   int
	deletes bool
	// shift is added to the key of the row that is written.
	shift int
}

func randomClauses(r *rand.Rand, mayDelete bool) []mergeClause {
	clauses := lo.Times(r.IntN(3), func(int) mergeClause {
		return mergeClause{r.IntN(5), mayDelete && r.IntN(3) == 0, r.IntN(2)}
	})
	if len(clauses) > 0 && r.IntN(2) == 0 {
		clauses[len(clauses)-1].limit = -1
	}
	return clauses
}

// clausesSQL takes the alias of the side that the values come from.
func clausesSQL(clauses []mergeClause, when, side string) (sql string) {
	for _, c := range clauses {
		sql += " WHEN " + when
		if c.limit >= 0 {
			sql += fmt.Sprintf(" AND %s.n > %d", side, c.limit)
		}
		switch {
		case c.deletes:
			sql += " THEN DELETE"
		case when == "NOT MATCHED":
			sql += fmt.Sprintf(" THEN INSERT (key, n) VALUES (s.key + %d, s.n + 1)", c.shift)
		default:
			sql += fmt.Sprintf(" THEN UPDATE SET key = t.key + %d, n = %s.n + 1", c.shift, side)
		}
	}
	return sql
}

// outcome returns what the first clause that applies makes of a row's values, or else the rows that were there.
func outcome(clauses []mergeClause, values item, otherwise ...item) []item {
	plus := func(value, more int) int {
		if value < 0 {
			return value
		}
		return value + more
	}
	switch c, ok := lo.Find(clauses, func(c mergeClause) bool { return c.limit < 0 || values.n > c.limit }); {
	case !ok:
		return otherwise
	case c.deletes:
		return nil
	default:
		return []item{{plus(values.key, c.shift), plus(values.n, 1)}}
	}
}

type randomMerge struct {
	matched, notMatched, notMatchedBySource []mergeClause
	on                                      string
	matches                                 func(t, s item) bool
}

func newRandomMerge(r *rand.Rand) randomMerge {
	m := randomMerge{matched: randomClauses(r, true), notMatchedBySource: randomClauses(r, true)}
	for m.notMatched = randomClauses(r, false); len(m.matched)+len(m.notMatched)+len(m.notMatchedBySource) == 0; {
		m.matched = randomClauses(r, true)
	}
	switch r.IntN(4) {
	case 0:
		m.on, m.matches = "t.key <=> s.key", func(t, s item) bool { return t.key == s.key }
	case 1:
		m.on, m.matches = "t.key = s.key AND t.n > 2", func(t, s item) bool { return t.key >= 0 && t.key == s.key && t.n > 2 }
	case 2:
		m.on, m.matches = "t.key > s.key + 6", func(t, s item) bool { return s.key >= 0 && t.key > s.key+6 }
	default:
		m.on, m.matches = "t.key = s.key", func(t, s item) bool { return t.key >= 0 && t.key == s.key }
	}
	return m
}

func (m randomMerge) sql() string {
	return "MERGE INTO $t t USING source s ON " + m.on + clausesSQL(m.matched, "MATCHED", "s") +
		clausesSQL(m.notMatched, "NOT MATCHED", "s") + clausesSQL(m.notMatchedBySource, "NOT MATCHED BY SOURCE", "t")
}

// apply is the naive loop. It reports false if the merge is ambiguous.
func (m randomMerge) apply(target, source []item) (result []item, ok bool) {
	onlyDeletes := len(m.matched) == 1 && m.matched[0].deletes && m.matched[0].limit < 0
	for _, t := range target {
		switch partners := lo.Filter(source, func(s item, _ int) bool { return m.matches(t, s) }); {
		case len(partners) == 0:
			result = append(result, outcome(m.notMatchedBySource, t, t)...)
		case len(partners) > 1 && len(m.matched) > 0 && !onlyDeletes:
			return target, false
		default:
			result = append(result, outcome(m.matched, item{t.key, partners[0].n}, t)...)
		}
	}
	for _, s := range source {
		if !slices.ContainsFunc(target, func(t item) bool { return m.matches(t, s) }) {
			result = append(result, outcome(m.notMatched, s)...)
		}
	}
	return result, true
}

func TestMergeAgreesWithANaiveLoop(t *testing.T) {
	for seed := range property.Seeds(t, 30) {
		r, d := rand.New(rand.NewPCG(seed, 0)), newTable(t)
		draw := func(most int) []item {
			return lo.Times(r.IntN(most), func(int) item { return item{r.IntN(13) - 1, r.IntN(7) - 1} })
		}
		frame := func(items []item) *dataframe.DataFrame {
			values := lo.Map(items, func(i item, _ int) []any { return []any{i.key, i.n} })
			return d.session.FromRows("key int, n int", values).SelectExpr("nullif(key, -1) AS key", "nullif(n, -1) AS n")
		}
		partitioning := []string{"", "PARTITIONED BY (key)", "PARTITIONED BY (n)"}[r.IntN(3)]
		d.exec("CREATE TABLE $t (key int, n int) USING delta " + partitioning +
			" TBLPROPERTIES (delta.enableChangeDataFeed = true)")
		rows := draw(15)
		d.write(frame(rows), appending, dfio.MaxRecordsPerFile(3))
		for range 3 {
			m, source := newRandomMerge(r), draw(7)
			must(t, frame(source).CreateOrReplaceTempView("source"))
			after, ok := m.apply(rows, source)
			if ok {
				d.exec(m.sql())
			} else {
				d.refuses(m.sql(), "MERGE_CARDINALITY_VIOLATION")
			}
			if dftest.Equal(t, d.read(), frame(after)); t.Failed() {
				t.Fatalf("%s\n%s\ntarget %v\nsource %v", partitioning, m.sql(), rows, source)
			}
			rows = after
		}
		changes := d.read(dfio.ChangeFeed(0))
		came := changes.Where("_change_type IN ('insert', 'update_postimage')")
		went := changes.Where("_change_type IN ('delete', 'update_preimage')")
		dftest.Equal(t, came.Select("key", "n"), frame(rows).Union(went.Select("key", "n")))
	}
}
