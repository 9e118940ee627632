package database_test

import (
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/dataframe/dftest"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

// rowsScanned returns how many rows the database gave.
func rowsScanned(t *testing.T, df *dataframe.DataFrame) int64 {
	t.Helper()
	scan := lo.Must(df.Profile(t.Context())).Plan
	for len(scan.Inputs) > 0 {
		scan = scan.Inputs[0]
	}
	return scan.RowsOut
}

func TestFiltersMeanWhatTheyMeanInMemory(t *testing.T) {
	onEach(t, func(t *testing.T, s server) {
		collation := map[string]string{sqlite: "COLLATE NOCASE", mysql: "COLLATE utf8mb4_general_ci"}[s.kind]
		s.exec("CREATE TABLE t (id bigint, name varchar(9) "+collation+", "+
			"m decimal(12,2), d double precision, day date, ok boolean)",
			`INSERT INTO t VALUES (1, 'a', 0.10, 0.1, '2024-01-01', true), (2, 'A', 0.11, -0.0, '2024-01-02', false),
			(3, 'a ', -5, 1e300, '1999-12-31', NULL), (9007199254740993, 'é', NULL, NULL, NULL, true),
			(NULL, NULL, 7, 2, NULL, false), (9007199254740992, 'B', 7, 2, '2024-01-01', false)`)
		table := s.read("t")
		inMemory := lo.Must(table.Checkpoint(t.Context()))
		for column, constants := range map[string][]string{
			"id": {"2", "9007199254740993", "2.5"}, "name": {"'a'", "'e'", "'B'", "'😀'", `'\u0000'`}, "m": {"0.1", "0.105", "7"},
			"d": {"0.1D", "0D", "double('nan')", "double('inf')"}, "day": {"'2024-01-01'", "DATE '-0005-01-01'"}, "ok": {"true"},
		} {
			conditions := []string{column + " IS NULL", column + " IS NOT NULL",
				column + " IN (" + strings.Join(constants, ", ") + ")"}
			for _, constant := range constants {
				for _, operator := range []string{"=", "<=>", "<>", "<", ">="} {
					conditions = append(conditions, column+" "+operator+" "+constant)
				}
			}
			for _, condition := range conditions {
				dftest.Equal(t, table.Filter(condition), inMemory.Filter(condition))
				dftest.Equal(t, table.Filter(condition).Limit(1).Agg(F.Count("*")),
					inMemory.Filter(condition).Limit(1).Agg(F.Count("*")))
				if t.Failed() {
					t.Fatal(condition)
				}
			}
		}
	})
}

func TestColumnsFiltersAndLimitsArePushedDown(t *testing.T) {
	onEach(t, func(t *testing.T, s server) {
		s.mustWrite(s.Range(0, 20_000).SelectExpr("id", "string(id % 1000) AS name"), "t")
		table := s.read("t")
		for want, df := range map[int64]*dataframe.DataFrame{
			10: table.Filter("id BETWEEN 10 AND 19"),
			40: table.Filter("name IN ('7', '8')"),
			3:  table.SelectExpr("id + 1").Limit(3),
			5:  table.Filter("id > 99").Offset(1).Limit(4),
			2:  table.Join(s.items("(7, 'a'), (8, 'b')").Broadcast(), "id", dataframe.LeftSemi),
		} {
			if got := rowsScanned(t, df); got != want {
				t.Errorf("the database gave %d rows, want %d", got, want)
			}
		}
		frametest.Want(t, table.Filter("id % 5000 = 4999").Limit(3).Agg(F.Count("*")), "3")
		frametest.Want(t, table.Agg(F.Count("*")), "20000")

		plan := lo.Must(table.Filter("id > 5").Select("id").Limit(2).Explain(t.Context(), dataframe.Simple))
		for _, part := range []string{"Scan database", "PushedFilters: [GreaterThan(id,5)]", "struct<id:bigint>",
			"PushedLimit: LIMIT 2"} {
			if !strings.Contains(plan, part) {
				t.Errorf("%q is not in\n%s", part, plan)
			}
		}
		if open := s.db.Stats().InUse; open != 0 {
			t.Errorf("%d connections are still in use", open)
		}
	})
}

func TestWhatCannotBeRead(t *testing.T) {
	onEach(t, func(t *testing.T, s server) {
		_ = frametest.WantError(t, s.read("absent"), "TABLE_OR_VIEW_NOT_FOUND", "`absent`")
		_ = frametest.WantError(t, s.Read(dfio.Database(nil, "t")), "the *sql.DB is nil")
		s.mustWrite(s.items("(1, 'a')"), "t")
		_ = frametest.WantError(t, s.read("t", dfio.Schema("name int")), "`name` is int", `"a"`)
		_ = frametest.WantError(t, s.read("t", dfio.Header(true)), "Header does not apply")

		table := s.read("t")
		frametest.Want(t, table, "1 a")
		s.exec("ALTER TABLE t DROP COLUMN name")
		_ = frametest.WantError(t, table, "FAILED_JDBC", "name")
		frametest.Want(t, table.Select("id"), "1")
	})
}

func TestSQLiteValuesOfAnyType(t *testing.T) {
	s := newServer(t, sqlite)
	s.exec("CREATE TABLE t (n INT, name TEXT, at DATETIME)", "INSERT INTO t VALUES (1, x'61', '2024-01-01T09:00:00+09:00')",
		"CREATE VIEW v AS SELECT n + 1 AS next, n / 2.0 AS half, 'x' AS mark FROM t")
	frametest.Want(t, s.read("main.t").Filter("name = 'a'"), "1 a 2024-01-01 00:00:00 +0000 UTC")
	frametest.WantTypes(t, s.read("v"), "next bigint, half double, mark string")

	s.exec("INSERT INTO t VALUES ('n/a', 'b', NULL)")
	_ = frametest.WantError(t, s.read("t"), "`n` is bigint", `"n/a"`, "Schema")
	frametest.Want(t, s.read("t", dfio.Schema("n string")), "1; n/a")
}
