package dataframe_test

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/samber/lo"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
	"github.com/gleed/gleed/udf"
)

// inWarehouse returns a session whose catalog is in a folder.
func inWarehouse(t testing.TB, folder string) *dataframe.Session {
	return frametest.Session(t, dataframe.WithConf(conf.WarehouseDir, folder),
		dataframe.WithLogger(slog.New(slog.DiscardHandler)))
}

func execute(t testing.TB, s *dataframe.Session, statements string, args ...any) *dataframe.DataFrame {
	t.Helper()
	df, err := s.Exec(t.Context(), statements, args...)
	if err != nil {
		t.Fatalf("%s: %+v", statements, err)
	}
	return df
}

func wantRefusal(t *testing.T, s *dataframe.Session, statement, phrase string, args ...any) {
	t.Helper()
	df, err := s.Exec(t.Context(), statement, args...)
	if err == nil {
		_, err = df.Collect(t.Context())
	}
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("%s: got %v, want an error with %q", statement, err, phrase)
	}
}

func succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%+v", err)
	}
}

func TestExecRunsAScriptWithParameters(t *testing.T) {
	s := inWarehouse(t, t.TempDir())
	const tricky = "x'); DROP TABLE notes; --"
	last := execute(t, s, `
		CREATE TABLE IDENTIFIER(?) (id int, text string); -- A comment; with a semicolon.
		INSERT INTO notes VALUES (?, ?), (2, ';');
		SELECT text FROM notes ORDER BY id;`, "notes", 1, tricky)
	frametest.Want(t, last, tricky+"; ;")

	wantRefusal(t, s, "INSERT INTO notes VALUES (3, '');\nSELECT 1 / 0;\nDROP TABLE notes", "at line 2")
	frametest.Want(t, s.SQL("SELECT count(*) FROM notes"), "3")
	_ = frametest.WantError(t, s.SQL("DROP TABLE notes"), "Exec")
}

func TestAFailedStatementChangesNothing(t *testing.T) {
	folder := t.TempDir()
	s := inWarehouse(t, folder)
	execute(t, s, "CREATE TABLE t (n bigint NOT NULL, k int) PARTITIONED BY (k); INSERT INTO t VALUES (1, 1)")
	before := filesIn(t, folder)
	const failsLate = "SELECT 1 DIV (id - 90000) n, int(id % 3) k FROM range(0, 100000, 1, 8)"
	for statement, phrase := range map[string]string{
		"INSERT INTO t " + failsLate:                  "DIVIDE_BY_ZERO",
		"INSERT OVERWRITE t " + failsLate:             "DIVIDE_BY_ZERO",
		"CREATE TABLE u AS " + failsLate:              "DIVIDE_BY_ZERO",
		"CREATE OR REPLACE TABLE t AS " + failsLate:   "DIVIDE_BY_ZERO",
		"INSERT INTO t VALUES (2, 2), (NULL, 3)":      "NOT_NULL_ASSERT_VIOLATION",
		"ALTER TABLE t ADD COLUMNS (a int, n int)":    "ALREADY_EXISTS",
		"CREATE TABLE u (a int DEFAULT 'x')":          "INVALID_DEFAULT_VALUE",
		"CREATE TABLE u (a array<int>) USING csv":     "UNSUPPORTED",
		"CREATE VIEW u AS SELECT nothing FROM t":      "UNRESOLVED_COLUMN",
		"CREATE FUNCTION u(a int) RETURN a + nothing": "UNRESOLVED_COLUMN",
	} {
		wantRefusal(t, s, statement, phrase)
		if after := filesIn(t, folder); !maps.Equal(before, after) {
			t.Fatalf("%s left %v", statement, slices.Sorted(maps.Keys(after)))
		}
	}
}

// filesIn returns the contents of each file within a folder.
func filesIn(t *testing.T, folder string) map[string]string {
	files := map[string]string{}
	succeed(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			data, _ := os.ReadFile(path)
			files[path] = string(data)
		}
		return err
	}))
	return files
}

func TestAWriteRefreshesCachedReaders(t *testing.T) {
	folder := t.TempDir()
	s, other := inWarehouse(t, folder), inWarehouse(t, folder)
	execute(t, s, "CREATE TABLE t AS SELECT 1 n; CREATE VIEW v AS SELECT n * 10 m FROM t")
	var calls atomic.Int64
	counted := udf.Func1("counted", func(n int32) int32 {
		calls.Add(1)
		return n
	})
	total := s.Table("v").Select(counted.Call("m").Alias("m")).Cache().Agg(F.Sum("m"))
	frametest.Want(t, total, "10")
	frametest.Want(t, total, "10")
	if calls.Load() != 1 {
		t.Errorf("%d calls fill the cache with one row", calls.Load())
	}
	execute(t, s, "INSERT INTO t VALUES (2)")
	frametest.Want(t, total, "30")
	execute(t, other, "INSERT OVERWRITE t VALUES (5)")
	frametest.Want(t, total, "50")
	execute(t, other, "ALTER VIEW v AS SELECT n m FROM t")
	frametest.Want(t, total, "5")
	execute(t, other, "DROP TABLE t")
	_ = frametest.WantError(t, total, "TABLE_OR_VIEW_NOT_FOUND")
}

func TestSQLCanBeKeptFromPaths(t *testing.T) {
	files := filepath.Join(t.TempDir(), "files")
	s := inWarehouse(t, t.TempDir())
	succeed(t, s.Range(0, 2).Write(t.Context(), dfio.Parquet(files)))
	direct := "parquet.`" + files + "`"
	frametest.Want(t, s.SQL("SELECT count(*) FROM "+direct), "2")
	execute(t, s, "CREATE TABLE allowed LOCATION ?", files)

	succeed(t, s.Conf().Set(conf.RunSQLOnFiles, false))
	path := "'" + files + "'"
	for _, statement := range []string{
		"SELECT * FROM " + direct,
		"SELECT (SELECT count(*) FROM IDENTIFIER('" + direct + "'))",
		"CREATE VIEW v AS SELECT * FROM " + direct,
		"CREATE TEMP FUNCTION f() RETURN SELECT count(*) FROM " + direct,
		"CREATE TABLE u LOCATION " + path,
		"CREATE TABLE u USING parquet OPTIONS (PATH " + path + ")",
		"CREATE TABLE u LIKE allowed LOCATION " + path,
		"CREATE TEMP VIEW u USING parquet OPTIONS (path " + path + ")",
		"CREATE DATABASE d LOCATION " + path,
		"ALTER DATABASE default SET LOCATION " + path,
		"ALTER TABLE allowed SET LOCATION " + path,
		"INSERT OVERWRITE DIRECTORY " + path + " USING csv SELECT 1",
		"SET spark.sql.runSQLOnFiles = true",
		"RESET spark.sql.runSQLOnFiles",
		"SET spark.sql.warehouse.dir = " + files,
		"SET spark.local.dir = " + files,
	} {
		wantRefusal(t, s, statement, "")
	}
	execute(t, s, "RESET")
	wantRefusal(t, s, "SELECT * FROM "+direct, conf.RunSQLOnFiles)
	frametest.Want(t, s.SQL("SELECT count(*) FROM allowed"), "2")
	frametest.Want(t, s.Read(dfio.Parquet(files)).Agg(F.Count("*")), "2")
}

func TestSaveAsTableAndInsertInto(t *testing.T) {
	s, ctx := inWarehouse(t, filepath.Join(t.TempDir(), "a [b] {c}*")), t.Context()
	rows := s.SQL("SELECT 'a' k, 1 n")
	succeed(t, rows.SaveAsTable(ctx, "t", dfio.Format("json"), dfio.PartitionBy("k")))
	_ = frametest.Failure(t, rows.SaveAsTable(ctx, "t"), "TABLE_OR_VIEW_ALREADY_EXISTS")
	succeed(t, rows.SaveAsTable(ctx, "t", dfio.Mode(dfio.Ignore)))
	succeed(t, s.SQL("SELECT 'b' k, 2 n").SaveAsTable(ctx, "t", dfio.Mode(dfio.Append)))
	succeed(t, s.SQL("SELECT 3, 'c'").InsertInto(ctx, "t"))
	frametest.Want(t, s.Table("default.t").OrderBy("n"), "1 a; 2 b; 3 c")
	succeed(t, s.Table("t").Filter("n > 2").InsertInto(ctx, "t", true))
	frametest.Want(t, s.Table("t"), "3 c")
	succeed(t, s.Table("t").Select("k").SaveAsTable(ctx, "t", dfio.Mode(dfio.Overwrite)))
	frametest.Want(t, s.Table("t"), "c")
}

func TestCatalog(t *testing.T) {
	s, ctx := inWarehouse(t, t.TempDir()), t.Context()
	c := s.Catalog()
	want := func(expected string) func(any, error) {
		return func(got any, err error) {
			t.Helper()
			if fmt.Sprint(got) != expected || err != nil {
				t.Errorf("got %v, %v, want %s", got, err, expected)
			}
		}
	}
	execute(t, s, `CREATE DATABASE shop COMMENT 'sales';
		CREATE TABLE shop.orders (day date, id int NOT NULL COMMENT 'key', Type char(2)) PARTITIONED BY (day) COMMENT 'all';
		CREATE VIEW shop.ids AS SELECT id FROM shop.orders; CREATE TEMP VIEW one AS SELECT 1; CREATE FUNCTION shop.f() RETURN 1`)
	want("[{ids spark_catalog shop  VIEW false} {orders spark_catalog shop all MANAGED false} {one    TEMPORARY true}]")(
		c.ListTables(ctx, "shop"))
	want("[{id key int false false} {Type  char(2) true false} {day  date true true}]")(c.ListColumns(ctx, "shop.orders"))
	want("false")(c.TableExists(ctx, "orders"))
	want("false")(c.TableExists(ctx, "nowhere.orders"))
	want("false")(c.DatabaseExists(ctx, "nowhere"))
	want("false")(c.FunctionExists(ctx, "f"))
	succeed(t, c.SetCurrentDatabase(ctx, "shop"))
	succeed(t, c.SetCurrentCatalog(ctx, "spark_catalog"))
	want("[spark_catalog]")(c.ListCatalogs(ctx))
	want("spark_catalog")(c.CurrentCatalog(ctx))
	want("shop")(c.CurrentDatabase(ctx))
	want("true")(c.TableExists(ctx, "orders"))
	want("true")(c.FunctionExists(ctx, "f"))
	functions, err := c.ListFunctions(ctx)
	want("true")(lo.Every(functions, []string{"abs", "spark_catalog.shop.f"}), err)
	databases, err := c.ListDatabases(ctx)
	want("2 sales")(fmt.Sprint(len(databases), " ", lo.LastOrEmpty(databases).Description), err)

	for _, name := range []string{"orders", "one"} {
		succeed(t, c.CacheTable(ctx, name))
		want("true")(c.IsCached(ctx, name))
		succeed(t, c.UncacheTable(ctx, name))
		want("false")(c.IsCached(ctx, name))
	}
	files := t.TempDir()
	succeed(t, s.Range(0, 2).Write(ctx, dfio.Parquet(files, dfio.Mode(dfio.Append))))
	external, err := c.CreateTable(ctx, "external", files, "parquet")
	succeed(t, err)
	count := external.Cache().Agg(F.Count("*"))
	frametest.Want(t, count, "2")
	succeed(t, s.Range(0, 2).Write(ctx, dfio.Parquet(files, dfio.Mode(dfio.Append))))
	succeed(t, c.RefreshTable(ctx, "external"))
	frametest.Want(t, count, "4")
	succeed(t, errors.Join(c.RefreshByPath(ctx, files), c.RecoverPartitions(ctx, "orders"), c.ClearCache(ctx)))

	succeed(t, s.Range(0, 1).CreateGlobalTempView("g"))
	frametest.Want(t, s.NewSession().Table("global_temp.g"), "0")
	want("true true false")(fmt.Sprint(c.DropGlobalTempView("g"), c.DropTempView("one"), c.DropTempView("one")), nil)
}

func TestALimitEndsARecursion(t *testing.T) {
	const endless = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT * FROM r"
	s := frametest.Session(t)
	frametest.Want(t, s.SQL(endless+" LIMIT 3"), "1; 2; 3")
	_ = frametest.WantError(t, s.SQL(endless), "RECURSION_LEVEL_LIMIT_EXCEEDED")
}

func TestNullabilityIsKeptInFiles(t *testing.T) {
	s := frametest.Session(t)
	df := s.SQL("SELECT id, nullif(id, 1) maybe, array(id) list, named_struct('a', id) s FROM range(3)")
	schema, err := df.Schema(t.Context())
	succeed(t, err)
	if got := lo.Map(schema.Fields(), func(f arrow.Field, _ int) bool {
		return f.Nullable
	}); !slices.Equal(got, []bool{false, true, false, false}) {
		t.Errorf("nullable: %v", got)
	}
	path := filepath.Join(t.TempDir(), "f.parquet")
	succeed(t, df.Write(t.Context(), dfio.Parquet(path, dfio.SingleFile())))
	frametest.Want(t, s.Read(dfio.Parquet(path)), "0 0 [0] Row(a=0); 1 <nil> [1] Row(a=1); 2 2 [2] Row(a=2)")

	reader, err := file.OpenParquetFile(path, false)
	succeed(t, err)
	defer func() { succeed(t, reader.Close()) }()
	if columns := reader.MetaData().Schema; columns.Column(0).MaxDefinitionLevel() != 0 ||
		columns.Column(1).MaxDefinitionLevel() != 1 {
		t.Errorf("id must be required, and maybe optional: %v", columns)
	}
}
