package database_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/dataframe/dftest"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
	"github.com/gleed/gleed/udf"
)

const allItems = "SELECT id, name FROM t ORDER BY id, name"

func TestEveryTypeComesBack(t *testing.T) {
	onEach(t, func(t *testing.T, s server) {
		const schema = "id long, b boolean, i int, f float, d double, m decimal(10,2), big decimal(38,18), s string, x binary, " +
			"day date, at timestamp, wall timestamp_ntz"
		df := s.FromRows(schema, [][]any{
			{math.MinInt64, true, math.MinInt32, 0.1234567, 0.1 + 0.2, "-99999999.99", "12345678901234567890.123456789012345678",
				`'"\ {NULL}, ? $1 é😀 `, []byte{0, '\\', 255}, "0001-01-01", "1901-12-13 20:45:51.999999", "2023-03-26 02:30:00"},
			{0, false, 0, 0, 1e300, 0, 0, "", []byte{}, "9999-12-31", "2040-01-01 00:00:00", "1970-01-01 00:00:00"},
			{1, nil, nil, nil, nil, nil, nil, "NULL", nil, nil, nil, nil},
			{math.MaxInt64, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil},
		})
		s.mustWrite(df, "t", dfio.Key("id"))
		s.mustWrite(df, "t", upsertByID...)
		dftest.Equal(t, s.read("t", dfio.Schema(schema)), df, dftest.Tolerance(0, 0))
		if s.kind == sqlite {
			df = df.WithColumn("i", F.Col("i").Cast("long")).WithColumn("f", F.Col("f").Cast("double"))
		}
		dftest.Equal(t, s.read("t"), df, dftest.Tolerance(0, 0))
	}, dataframe.WithConf(conf.SessionTimeZone, "Europe/Berlin"))
}

func TestSaveModes(t *testing.T) {
	onEach(t, func(t *testing.T, s server) {
		s.db.SetMaxOpenConns(1)
		s.mustWrite(s.items("(1, 'a'), (2, 'b')"), "t")
		_ = frametest.Failure(t, s.write(s.items("(3, 'c')"), "t"), "TABLE_OR_VIEW_ALREADY_EXISTS", "Mode(Append)")
		s.mustWrite(s.items("(3, 'c')"), "t", dfio.Mode(dfio.Ignore))
		s.mustWrite(s.items("(3, 'c')").SelectExpr("name AS NAME", "id"), "t", dfio.Mode(dfio.Append))
		s.mustWrite(s.items("(2, 'B'), (4, NULL)"), "t", upsertByID...)
		s.mustWrite(s.items("(2, ''), (5, '')").Select("id"), "t", upsertByID...)
		s.want(allItems, "1 a; 2 B; 3 c; 4 NULL; 5 NULL")

		s.mustWrite(s.read("t").Filter("id < 3").WithColumn("id", F.Expr("id * 10")), "t", dfio.Mode(dfio.Overwrite))
		s.want(allItems, "10 a; 20 B")
		s.mustWrite(s.read("t").Limit(0), "t", dfio.Mode(dfio.Overwrite))
		s.want(allItems, "")
		s.wantTables("t")
	})
}

func TestAWriteKeepsWhatTheTableHas(t *testing.T) {
	onEach(t, func(t *testing.T, s server) {
		s.exec("CREATE TABLE t (id int PRIMARY KEY, name varchar(3) NOT NULL UNIQUE CHECK (length(name) <= 3), "+
			"stock int DEFAULT 7)",
			"INSERT INTO t VALUES (1, 'a', 50)")
		s.mustWrite(s.items("(1, 'A'), (2, 'b')"), "t", upsertByID...)
		const before = "1 A 50; 2 b 7"
		for _, bad := range []string{"(9000, 'long')", "(9000, NULL)", "(9000, '3')"} {
			many := s.Range(3, 1000).SelectExpr("id", "string(id) AS name").Union(s.items(bad))
			for _, mode := range []dfio.SaveMode{dfio.Append, dfio.Overwrite, dfio.Upsert} {
				_ = frametest.Failure(t, s.write(many, "t", dfio.Mode(mode), dfio.Key("id")), "FAILED_JDBC",
					"cannot write the table `t`")
				s.want("SELECT * FROM t ORDER BY id", before)
			}
		}
		s.wantTables("t")
	})
}

func TestUpsertByTextKeys(t *testing.T) {
	onEach(t, func(t *testing.T, s server) {
		for _, first := range []dfio.SaveMode{dfio.Upsert, dfio.Append} {
			options := []dfio.Option{dfio.Mode(dfio.Upsert), dfio.Key("name", "id")}
			rows := func(values string, n int) *dataframe.DataFrame { return s.items(values).WithColumn("n", F.Lit(n)) }
			if first == dfio.Upsert {
				s.mustWrite(rows("(1, 'a'), (1, 'A'), (2, 'a')", 1), "t", options...)
			} else {
				s.mustWrite(rows("(1, 'a'), (1, 'A'), (2, 'a')", 1), "t") // It has no index.
			}
			s.mustWrite(rows("(1, 'a'), (1, 'a ')", 2), "t", options...)
			frametest.Want(t, s.read("t").Sort("id", "name"), "1 A 1; 1 a 2; 1 a  2; 2 a 1")
			s.exec("DROP TABLE t")
		}
	})
}

func TestConcurrentWritesTakeTurns(t *testing.T) {
	onEach(t, func(t *testing.T, s server) {
		var writes sync.WaitGroup
		for i := range int64(4) {
			writes.Go(func() {
				if err := s.write(s.Range(100*i, 100*i+200).WithColumn("name", F.Lit("x")), "t", upsertByID...); err != nil {
					t.Error(err)
				}
			})
		}
		writes.Wait()
		s.want("SELECT count(*), count(DISTINCT id) FROM t", "500 500")
		for range 4 {
			writes.Go(func() {
				if err := s.write(s.Range(400, 600), "t", dfio.Mode(dfio.Overwrite), dfio.ReplaceWhere("id >= 400")); err != nil {
					t.Error(err)
				}
			})
		}
		writes.Wait()
		s.want("SELECT count(*), count(name) FROM t", "600 400")
		s.wantTables("t")
	})
}

func TestBadRowsAreRefused(t *testing.T) {
	onEach(t, func(t *testing.T, s server) {
		many := s.Range(0, 300_000).SelectExpr("if(id = 299999, 5, id) AS id", "repeat('x', 50) AS name")
		fails := udf.Try1("fails", func(int32) (int32, error) { return 0, errors.New("out of order") })
		for phrase, df := range map[string]*dataframe.DataFrame{
			"more than one new row has id = 2;": s.items("(1, 'a'), (2, 'b'), (2, 'c')"),
			"more than one new row has id = 5;": many,
			"a null in `id`":                    s.items("(1, 'a'), (NULL, 'b')"),
			"use to_json":                       s.items("(1, array(1))"),
			"name = +10000-01-01":               s.items("(1, DATE '+10000-01-01')"),
			"its Key: there is no column `id`":  s.items("(1, 'a')").Drop("id"),
			"out of order":                      s.items("(1, 'a')").WithColumn("id", fails.Call("id")),
			"is no name in this database":       s.items("(1, 'a')").WithColumnRenamed("name", "a\x00b"),
		} {
			_ = frametest.Failure(t, s.write(df, "t", upsertByID...), phrase)
		}
		if err := s.write(s.items("(1, double('nan'))"), "nan", dfio.Key("id")); s.kind != postgres {
			_ = frametest.Failure(t, err, "name = NaN")
		} else {
			s.exec("DROP TABLE nan")
		}
		one := s.items("(1, 'a')")
		_ = frametest.Failure(t, s.write(one, "t", dfio.Mode(dfio.Upsert)), "needs the option Key")
		_ = frametest.Failure(t, s.write(one, "t", dfio.PartitionBy("id")), "PartitionBy does not apply")
		s.wantTables("")

		s.mustWrite(one, "t")
		_ = frametest.Failure(t, s.write(one.ToDF("id", "nam"), "t", dfio.Mode(dfio.Append)), "no column `nam`", "`name`")
	}, dataframe.WithConf(conf.MemoryLimit, "8MB"))
}

func TestNamesAndValuesStayText(t *testing.T) {
	onEach(t, func(t *testing.T, s server) {
		s.exec("CREATE TABLE t (id int)")
		const table, name = "x\"`'; DROP TABLE t; -- ? %s", "select \"a\", `b` ? $1 %d \\"
		const value = `'); DROP TABLE t; -- \' "} \`
		df := s.FromRows("id long, name string", [][]any{{1, value}}).ToDF("order", name)
		for range 2 {
			s.mustWrite(df, table, dfio.Mode(dfio.Upsert), dfio.Key(name))
			s.mustWrite(df, table, dfio.Mode(dfio.Upsert), dfio.Key("order"))
		}
		quoted := "`" + strings.ReplaceAll(name, "`", "``") + "`"
		s.mustWrite(df, table, dfio.Mode(dfio.Overwrite), dfio.ReplaceWhere(quoted+" LIKE '%DROP%'"))
		dftest.Equal(t, s.read(table).Filter(F.Col(quoted).Eq(value)), df)
		s.want("SELECT count(*) FROM t", "0")
	})
}

func TestReplaceWhere(t *testing.T) {
	onEach(t, func(t *testing.T, s server) {
		s.exec("CREATE TABLE t (id int, name varchar(9), day date)", `INSERT INTO t VALUES
			(1, 'a', '2024-01-01'), (2, 'A', '2024-01-01'), (3, 'a', '2024-01-02'), (4, NULL, '2024-01-01'), (5, 'b', NULL)`)
		replace := func(df *dataframe.DataFrame, condition string) error {
			return s.write(df.WithColumn("day", F.Expr("DATE '2024-01-01'")), "t", dfio.Mode(dfio.Overwrite),
				dfio.ReplaceWhere(condition))
		}
		const condition = "day = '2024-01-01' AND name = 'a'"
		_ = frametest.Failure(t, replace(s.items("(6, 'a'), (7, 'A')"), condition), "does not meet", "name = A, day = 2024-01-01")
		_ = frametest.Failure(t, replace(s.items("(6, 'a')"), "rand() < 2"), "the same answer")
		for range 2 {
			lo.Must0(replace(s.items("(6, 'a'), (7, 'a')"), condition))
			s.want(allItems, "2 A; 3 a; 4 NULL; 5 b; 6 a; 7 a")
		}
		none := s.items("(0, '')").Limit(0)
		lo.Must0(replace(none, "name IS NULL OR dayofmonth(day) = 2 OR id > 6"))
		s.want(allItems, "2 A; 5 b; 6 a")
		lo.Must0(replace(none, "true"))
		s.want(allItems, "")
	})
}

func TestAWriteThatIsCancelledOrCutOffChangesNothing(t *testing.T) {
	onEach(t, func(t *testing.T, s server) {
		s.mustWrite(s.items("(-1, 'a')"), "t")
		many := s.Range(0, 3_000_000).SelectExpr("id", "string(id) AS name")
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		// The condition is computed for the old row within the transaction.
		interrupt := cancel
		lo.Must0(s.Register(udf.Func1("trap", func(id int64) bool {
			if id < 0 {
				interrupt()
			}
			return true
		})))
		target := dfio.Database(s.db, "t", dfio.Mode(dfio.Overwrite), dfio.ReplaceWhere("trap(id)"))
		if err := many.Write(ctx, target); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		if s.kind == postgres {
			interrupt = func() {
				s.exec("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE state = 'idle in transaction'")
			}
			_ = frametest.Failure(t, many.Write(t.Context(), target), "FAILED_JDBC", "cannot write the table `t`")
		}
		lo.Must0(s.Close())
		s.want(allItems, "-1 a")

		lo.Must0(s.db.Close())
		s.Session = frametest.Session(t)
		_ = frametest.Failure(t, s.write(s.items("(1, 'a')"), "t"), "cannot write the table `t`", "closed")
		_ = frametest.WantError(t, s.read("t"), "cannot read the table `t`", "closed")
	})
}

func TestMySQLTables(t *testing.T) {
	s := newServer(t, mysql)
	s.exec("CREATE TABLE plain (id int, name text) ENGINE MyISAM", "CREATE TABLE t (id int unsigned, at timestamp(3) NULL)")
	_ = frametest.Failure(t, s.write(s.items("(1, 'a')"), "plain", dfio.Mode(dfio.Append)), "MyISAM, has no transactions")

	s.mustWrite(s.SQL("SELECT 4000000000 AS id, TIMESTAMP '2024-01-01 00:00:00.5Z' AS at"), "t", upsertByID...)
	s.want("SELECT unix_timestamp(at) FROM t", "1704067200.500")
	frametest.Want(t, s.read("t"), "4000000000 2024-01-01 00:00:00.5 +0000 UTC")
}

func TestPostgresTables(t *testing.T) {
	s := newServer(t, postgres)
	s.exec("CREATE TYPE mood AS ENUM ('ok')", "CREATE DOMAIN price AS numeric(5,2)",
		"CREATE TABLE t (id uuid PRIMARY KEY, doc jsonb, mood mood, code char(2), price price, n numeric, tags int[])")
	const id = "123e4567-e89b-12d3-a456-426614174000"
	df := s.SQL(`SELECT ? AS id, '{"a": 1}' AS doc, 'ok' AS mood, 'de' AS code, 1.5 AS price, 2 AS n, '{1,2}' AS tags`, id)
	s.mustWrite(df, "t", upsertByID...)
	frametest.Want(t, s.read("t"), id+` {"a": 1} ok de 1.5 2 {1,2}`)
	frametest.WantTypes(t, s.read("t").Select("price", "n"), "price decimal(5,2), n decimal(38,18)")
	_ = frametest.Failure(t, s.write(df.WithColumn("code", F.Lit("deu")), "t", upsertByID...), "too long")
}

// BenchmarkWriteToPostgres compares a write of a million rows with a loop of INSERTs of a thousand rows each.
func BenchmarkWriteToPostgres(b *testing.B) {
	type order struct {
		ID     int64
		Name   string
		Amount float64
		At     time.Time
	}
	const rowsEach = 1000
	orders := lo.Times(1_000_000, func(i int) order {
		return order{int64(i), "customer " + strconv.Itoa(i), float64(i) / 7, time.Unix(1_700_000_000+int64(i), 0)}
	})
	s := newServer(b, postgres)
	fresh := func(b *testing.B) {
		b.StopTimer()
		defer b.StartTimer()
		s.exec("DROP TABLE IF EXISTS t", "CREATE TABLE t (id bigint PRIMARY KEY, name text, amount float8, at timestamptz)")
	}
	b.Run("Gleed", func(b *testing.B) {
		for b.Loop() {
			fresh(b)
			s.mustWrite(s.FromStructs(orders), "t", dfio.Mode(dfio.Append))
		}
	})
	b.Run("loop", func(b *testing.B) {
		values := lo.Times(rowsEach, func(i int) string {
			return fmt.Sprintf("($%d, $%d, $%d, $%d)", 4*i+1, 4*i+2, 4*i+3, 4*i+4)
		})
		for b.Loop() {
			fresh(b)
			tx := lo.Must(s.db.BeginTx(b.Context(), nil))
			insert := lo.Must(tx.PrepareContext(b.Context(), "INSERT INTO t VALUES "+strings.Join(values, ", ")))
			var args []any
			for chunk := range slices.Chunk(orders, rowsEach) {
				args = args[:0]
				for _, o := range chunk {
					args = append(args, o.ID, o.Name, o.Amount, o.At)
				}
				lo.Must(insert.ExecContext(b.Context(), args...))
			}
			lo.Must0(errors.Join(insert.Close(), tx.Commit()))
		}
	})
}
