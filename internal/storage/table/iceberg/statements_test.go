package iceberg_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
	"github.com/gleed/gleed/udf"
)

func TestRowChanges(t *testing.T) {
	inBothCatalogs(t, func(_ *testing.T, l *lake) {
		l.run("CREATE TABLE t (id int NOT NULL, p string, n smallint) PARTITIONED BY (p, bucket(2, id))")
		l.want("SELECT count(*) FROM t", "0")
		l.run("INSERT INTO t VALUES (1, 'a', 1), (2, 'null', 2), (3, NULL, 3), (4, 'a/../b', 4), (5, repeat('é', 300), 5)")
		first := l.version("t")
		l.want("SELECT id FROM t WHERE p IS NULL", "3")
		l.want("SELECT id FROM t WHERE p = 'null'", "2")
		l.run("UPDATE t SET n = n * 10 WHERE id < 3", "DELETE FROM t WHERE id = 5",
			`MERGE INTO t USING (VALUES (4, 'x'), (6, 'a')) s(id, p) ON t.id = s.id
			WHEN MATCHED THEN UPDATE SET p = s.p WHEN NOT MATCHED THEN INSERT (id, p) VALUES (s.id, s.p)`)
		const rows = "1 a 10; 2 null 20; 3 <nil> 3; 4 x 4; 6 a <nil>"
		l.want("SELECT * FROM t ORDER BY id", rows)
		l.refuses("INSERT INTO t VALUES (NULL, 'a', 1)", "NOT_NULL")
		l.run("INSERT INTO t VALUES (7, 'x', 1)", "INSERT INTO t VALUES (7, 'x', 1)", "OPTIMIZE t", "DELETE FROM t WHERE id = 7")
		l.want("SELECT * FROM t ORDER BY id", rows)
		l.want(fmt.Sprint("SELECT sum(n) FROM t VERSION AS OF ", first), "15")
		l.wantError("SELECT * FROM t VERSION AS OF 5", "no snapshot with the id 5")
		l.wantError("SELECT * FROM t TIMESTAMP AS OF '2001-01-01'", "no snapshot from 2001")
		l.run("INSERT OVERWRITE t VALUES (9, 'z', 9)")
		l.want("SELECT * FROM t", "9 z 9")
		l.run("TRUNCATE TABLE t")
		l.want("SELECT * FROM t", "")
		l.run(fmt.Sprint("RESTORE TABLE t TO VERSION AS OF ", first), "INSERT INTO t VALUES (8, 'a', 100)")
		l.want("SELECT sum(n) FROM t", "115")
		operations := lo.Map(l.result("DESCRIBE HISTORY t"), func(row dataframe.Row, _ int) any { return row.Values()[2] })
		const want = "[WRITE RESTORE TRUNCATE WRITE DELETE OPTIMIZE WRITE WRITE MERGE DELETE UPDATE WRITE]"
		if got := fmt.Sprint(operations); got != want {
			l.t.Error(got)
		}
	})
}

func TestSchemaChanges(t *testing.T) {
	inBothCatalogs(t, func(_ *testing.T, l *lake) {
		l.run(`CREATE TABLE t PARTITIONED BY (truncate(10, id), d) AS SELECT 1 AS id, 1.5 AS d, float(0.5) AS f,
			named_struct('a', 1, 'b', 2) AS s, array(named_struct('x', 1)) AS l, 'old' AS gone`)
		first := l.version("t")
		l.run("ALTER TABLE t ALTER COLUMN id TYPE bigint", "ALTER TABLE t ALTER COLUMN d TYPE decimal(25, 1)",
			"ALTER TABLE t ALTER COLUMN f TYPE double", "ALTER TABLE t RENAME COLUMN id TO k", "ALTER TABLE t DROP COLUMN gone",
			"ALTER TABLE t ADD COLUMNS (gone string, s.c map<string, int>, l.element.y int)",
			"ALTER TABLE t RENAME COLUMN s.a TO z", "ALTER TABLE t DROP COLUMN s.b", "ALTER TABLE t ALTER COLUMN k SET NOT NULL",
			"INSERT INTO t VALUES (5000000000, 2.5, 0.25, struct(7, map('m', 1)), array(struct(8, 9)), 'new')")
		const old = `{"k":1,"d":1.5,"f":0.5,"s":{"z":1},"l":[{"x":1}]}`
		l.want("SELECT to_json(struct(*)) FROM t",
			old+`; {"k":5000000000,"d":2.5,"f":0.25,"s":{"z":7,"c":{"m":1}},"l":[{"x":8,"y":9}],"gone":"new"}`)
		l.want("SELECT k FROM t WHERE k < 5 AND d = 1.5 AND f < 1 AND gone IS NULL", "1")
		l.want("SELECT k FROM t WHERE k IN (2, 5000000000)", "5000000000")
		l.want(fmt.Sprint("SELECT id, s.b, gone FROM t VERSION AS OF ", first, " WHERE id = 1"), "1 2 old")
		l.run("INSERT INTO t (k, d) VALUES (2, 1.5)", "OPTIMIZE t", "DELETE FROM t WHERE k > 1")
		l.want("SELECT to_json(struct(*)) FROM t", old)
		l.refuses("ALTER TABLE t ALTER COLUMN k TYPE int", "from bigint to int")
		l.refuses("ALTER TABLE t DROP COLUMN d", "partition")
		l.refuses("ALTER TABLE t ADD CONSTRAINT positive CHECK (k > 0)", "CHECK")
		l.refuses("ALTER TABLE t ADD COLUMN v variant", "variant")

		l.run("CREATE OR REPLACE TABLE t PARTITIONED BY (k) AS SELECT 'text' AS k")
		l.want("SELECT * FROM t WHERE k = 'text'", "text")
		l.run("CREATE OR REPLACE TABLE t (other date) COMMENT 'empty' TBLPROPERTIES ('a' = 'b')")
		l.want("SELECT * FROM t", "")
		l.want("SHOW TBLPROPERTIES t", "a b")
		l.run(fmt.Sprint("RESTORE TABLE t TO VERSION AS OF ", first), "INSERT INTO t (id, gone) VALUES (2, 'back')")
		l.want("SELECT id, gone FROM t", "1 old; 2 back")
	})
}

func TestDefinitionsThatAreRefused(t *testing.T) {
	l := hadoopLake(t)
	l.refuses("CREATE TABLE t (id int DEFAULT 1)", "defaults")
	l.refuses("CREATE TABLE t (i interval day)", "interval day")
	l.refuses("CREATE TABLE t (id int) PARTITIONED BY (days(id))", "days(id)")
	l.refuses("CREATE TABLE t (a array<int>) PARTITIONED BY (a)", "partitioned by a")
	l.refuses("CREATE TABLE t (id int) TBLPROPERTIES ('format-version' = '3')", "version 2")
	l.refuses("CREATE TABLE t PARTITIONED BY (truncate(10, i)) AS SELECT -2147483647 AS i", "does not fit int")
	l.want("SHOW TABLES", "")
}

func TestPaths(t *testing.T) {
	l, ctx := hadoopLake(t), t.Context()
	path := filepath.Join(t.TempDir(), "a b%20c")
	appending := []dfio.Option{dfio.Mode(dfio.Append), dfio.Txn("job", 1)}
	for range 2 {
		lo.Must0(l.SQL("SELECT 1 AS id").Write(ctx, dfio.Iceberg(path, appending...)))
	}
	name := "iceberg.`" + path + "`"
	then := l.result("DESCRIBE HISTORY " + name)[0].Values()[1].(time.Time)
	nextMillisecond()
	l.run("ALTER TABLE " + name + " SET TBLPROPERTIES ('write.metadata.compression-codec' = 'gzip')")
	lo.Must0(l.SQL("SELECT 2 AS id, 'b' AS s").Write(ctx, dfio.Iceberg(path, dfio.Mode(dfio.Append), dfio.MergeSchema())))
	frametest.Want(t, l.Read(dfio.Iceberg(path)), "1 <nil>; 2 b")
	frametest.Want(t, l.Read(dfio.Iceberg(path, dfio.TimestampAsOf(then))), "1")

	file := filepath.Join(path, "metadata", "v3.gz.metadata.json")
	frametest.Want(t, l.Read(dfio.Iceberg(file)), "1 <nil>; 2 b")
	l.refuses("INSERT INTO iceberg.`"+file+"` VALUES (3, 'c')", "can only be read")

	copied := t.TempDir()
	lo.Must0(os.CopyFS(copied, os.DirFS(path)))
	l.refuses("DELETE FROM iceberg.`"+copied+"`", "after a move")
	l.refuses("VACUUM iceberg.`"+copied+"`", "after a move")
}

func TestTableOfTheWarehouse(t *testing.T) {
	l := hadoopLake(t)
	l.run("USE spark_catalog.default", "CREATE TABLE t USING iceberg PARTITIONED BY (p) AS SELECT 1 AS id, 'a' AS p",
		"INSERT INTO t VALUES (2, 'b')", "UPDATE t SET id = 3 WHERE id = 1")
	l.want("SELECT * FROM t ORDER BY id", "2 b; 3 a")
}

func TestFolderOfACatalog(t *testing.T) {
	l := restLake(t)
	l.run("CREATE TABLE t AS SELECT 1 AS id", "INSERT INTO t VALUES 2")
	name := "iceberg.`" + l.files("t", "")[0] + "`"
	l.want("SELECT * FROM "+name, "1; 2")
	l.refuses("INSERT INTO "+name+" VALUES 3", "through that catalog")
	latest := l.files("t", "metadata/00001-*")[0]
	lo.Must0(os.Link(latest, filepath.Join(filepath.Dir(latest), "00001-lost.metadata.json")))
	l.wantError("SELECT * FROM "+name, "00001-lost.metadata.json", "may be the latest")
}

func TestHiddenPartitionsPrune(t *testing.T) {
	l := hadoopLake(t)
	l.run(`CREATE TABLE t PARTITIONED BY (days(ts), bucket(4, id)) TBLPROPERTIES ('write.metadata.metrics.default' = 'none')
		AS SELECT id, timestamp_seconds(id * 3600) AS ts FROM range(-24, 48)`)
	// The bucket of 34 is that of the spec's hash for it, 2017239379.
	for _, file := range lo.Without(l.files("t", "data/*/*/*"), l.files("t", "data/*=1970-01-02/*=3/*")...) {
		lo.Must0(os.Remove(file))
	}
	l.want("SELECT id FROM t WHERE id = 34 AND ts >= '1970-01-02'", "34")
	l.wantError("SELECT sum(id) FROM t", ".parquet")
}

func TestBoundsPrune(t *testing.T) {
	l := hadoopLake(t)
	l.run("CREATE TABLE t AS SELECT 1 AS id, 'a' AS s, double(1) AS d")
	first := l.files("t", "data/*")
	l.run("INSERT INTO t VALUES (2, repeat('z', 40), double('NaN'))")
	l.want("SELECT id FROM t WHERE d > 5", "2")
	lo.Must0(os.Remove(first[0]))
	l.want("SELECT id FROM t WHERE id > 1", "2")
	l.want("SELECT id FROM t WHERE s = repeat('z', 40)", "2")
}

func TestVacuum(t *testing.T) {
	inBothCatalogs(t, func(t *testing.T, l *lake) {
		l.run("CREATE TABLE t AS SELECT 1 AS id")
		first := l.version("t")
		write := func() error {
			return l.SQL("SELECT 2 AS id").SaveAsTable(t.Context(), "t", dfio.Mode(dfio.Append), dfio.Txn("job", 7))
		}
		lo.Must0(write())
		l.run("DELETE FROM t WHERE id = 1", "VACUUM t")
		notes := filepath.Join(l.files("t", "")[0], "notes.txt")
		lo.Must0(os.WriteFile(notes, nil, 0o600))
		l.refuses("VACUUM t RETAIN 0 HOURS", "VACUUM_RETENTION_TOO_SHORT")
		l.run("ALTER TABLE t SET TBLPROPERTIES ('history.expire.max-snapshot-age-ms' = '0')")
		nextMillisecond()
		l.run("VACUUM t DRY RUN")
		l.want(fmt.Sprint("SELECT * FROM t VERSION AS OF ", first), "1")
		l.run("VACUUM t")
		l.wantError(fmt.Sprint("SELECT * FROM t VERSION AS OF ", first), "no snapshot")
		if data, lists := l.files("t", "data/*"), l.files("t", "metadata/snap-*"); len(data) != 1 || len(lists) != 1 {
			t.Error("left:", data, lists)
		}
		lo.Must(os.Stat(notes))
		lo.Must0(write())
		l.want("SELECT * FROM t", "2")
		l.run("ALTER TABLE t SET TBLPROPERTIES ('gc.enabled' = 'false')")
		l.refuses("VACUUM t", "GC is disabled")
	})
}

func TestVacuumSparesAnotherTableInTheFolder(t *testing.T) {
	l := restLake(t)
	clauses := " LOCATION '" + t.TempDir() + "' TBLPROPERTIES ('history.expire.max-snapshot-age-ms' = '0')"
	l.run("CREATE TABLE a"+clauses+" AS SELECT 1 AS id", "CREATE TABLE b"+clauses+" AS SELECT 2 AS id",
		"UPDATE b SET id = 3", "VACUUM b")
	l.want("SELECT * FROM a, b", "1 3")
}

func TestVacuumKeepsWhatWasCurrentWithinTheRetention(t *testing.T) {
	l := hadoopLake(t)
	l.run("CREATE TABLE t AS SELECT 1 AS id")
	first := l.version("t")
	l.run("INSERT OVERWRITE t VALUES 2")
	second := l.version("t")
	l.run("INSERT OVERWRITE t VALUES 3")
	third := l.version("t")
	l.age("t", 30*24*time.Hour)
	l.run(fmt.Sprint("RESTORE t TO VERSION AS OF ", first), "VACUUM t")
	l.wantError(fmt.Sprint("SELECT * FROM t VERSION AS OF ", second), "no snapshot")
	l.want("SELECT * FROM t", "1")
	l.run(fmt.Sprint("RESTORE t TO VERSION AS OF ", third))
	l.want("SELECT * FROM t", "3")
}

func TestRuntimeFiltersPrune(t *testing.T) {
	l := hadoopLake(t)
	l.run("CREATE TABLE t PARTITIONED BY (bucket(4, id)) AS SELECT id FROM range(100000)",
		"CREATE TABLE keys AS SELECT 34L AS id")
	for _, file := range lo.Without(l.files("t", "data/*/*"), l.files("t", "data/*=3/*")...) {
		l.must(os.Remove(file))
	}
	l.want("SELECT t.id FROM t JOIN keys USING (id)", "34")
}

func TestOverwritesOfPartitions(t *testing.T) {
	l := hadoopLake(t)
	l.run("CREATE TABLE t PARTITIONED BY (truncate(10, id)) AS SELECT id FROM VALUES 1, 2, 11, 21 v(id)")
	l.must(l.SQL("SELECT 5 AS id").SaveAsTable(t.Context(), "t", dfio.Mode(dfio.OverwritePartitions)))
	l.want("SELECT * FROM t ORDER BY id", "5; 11; 21")
	l.run("INSERT INTO t REPLACE WHERE id > 20 SELECT 30")
	l.want("SELECT * FROM t ORDER BY id", "5; 11; 30")
}

func TestMergeWithAllItsClauses(t *testing.T) {
	inBothCatalogs(t, func(_ *testing.T, l *lake) {
		l.must(l.Register(udf.Func1("shout", strings.ToUpper)))
		l.run("CREATE TABLE t AS SELECT 1 AS id, 'a' AS s", "INSERT INTO t VALUES (2, 'b'), (3, 'c'), (4, 'd')")
		untouched := l.files("t", "data/*")
		l.refuses("MERGE INTO t USING (VALUES 2, 2) s(id) ON t.id = s.id WHEN MATCHED THEN UPDATE SET s = 'x'",
			"MERGE_CARDINALITY")
		l.run(`MERGE WITH SCHEMA EVOLUTION INTO t USING (VALUES (2, 'x', 20), (3, NULL, 30), (5, 'e', 50)) s(id, s, n)
			ON t.id = s.id
			WHEN MATCHED AND s.s IS NULL THEN DELETE WHEN MATCHED THEN UPDATE SET s = shout(s.s) WHEN NOT MATCHED THEN INSERT *
			WHEN NOT MATCHED BY SOURCE AND id > 1 THEN UPDATE SET s = shout(t.s)`)
		l.want("SELECT * FROM t ORDER BY id", "1 a <nil>; 2 X <nil>; 4 D <nil>; 5 e 50")
		l.vacuumAll("t")
		if kept := lo.Intersect(untouched, l.files("t", "data/*")); len(kept) != 1 {
			l.t.Error("not rewritten:", kept)
		}
	})
}

// editMetadata replaces text in the latest metadata of a table with fewer than ten versions, as another engine might have.
func (l *lake) editMetadata(table, old, replacement string) {
	l.t.Helper()
	file := slices.Max(l.files(table, "metadata/*.json"))
	before, after, isThere := strings.Cut(string(lo.Must(os.ReadFile(file))), old)
	if !isThere {
		l.t.Fatalf("%s lacks %s", file, old)
	}
	l.must(os.WriteFile(file, []byte(before+replacement+after), 0o600))
}

func TestVacuumKeepsTagsAndTheFewestSnapshots(t *testing.T) {
	l := hadoopLake(t)
	l.run("CREATE TABLE t TBLPROPERTIES ('history.expire.min-snapshots-to-keep' = 2) AS SELECT 0 AS id")
	ids := []int64{l.version("t")}
	for id := range 3 {
		l.run(fmt.Sprint("INSERT OVERWRITE t VALUES ", id+1))
		ids = append(ids, l.version("t"))
	}
	l.editMetadata("t", `"refs":{`, fmt.Sprintf(`"refs":{"first":{"snapshot-id":%d,"type":"tag"},`, ids[0]))
	l.vacuumAll("t")
	l.wantError(fmt.Sprint("SELECT * FROM t VERSION AS OF ", ids[1]), "no snapshot")
	for _, kept := range []int{0, 2, 3} {
		l.want(fmt.Sprint("SELECT * FROM t VERSION AS OF ", ids[kept]), fmt.Sprint(kept))
	}
}

func TestAnUnknownTransformIsOnlyRead(t *testing.T) {
	l := hadoopLake(t)
	l.run("CREATE TABLE t PARTITIONED BY (bucket(2, id)) AS SELECT id FROM range(4)")
	l.editMetadata("t", "bucket[2]", "hilbert")
	l.want("SELECT id FROM t WHERE id = 3", "3")
	l.refuses("INSERT INTO t VALUES 4", "hilbert")
}

func TestEncryptionIsRefused(t *testing.T) {
	l := hadoopLake(t)
	l.run("CREATE TABLE t TBLPROPERTIES ('owner' = 'me') AS SELECT 1 AS id")
	l.refuses("ALTER TABLE t SET TBLPROPERTIES ('encryption.key-id' = 'k')", "encryption")
	l.editMetadata("t", `"owner"`, `"encryption.key-id"`)
	l.wantError("SELECT * FROM t", "encryption")
	l.refuses("INSERT INTO t VALUES 2", "encryption")
}

func TestPropertiesOfFiles(t *testing.T) {
	l := hadoopLake(t)
	l.run("CREATE TABLE t TBLPROPERTIES ('write.parquet.compression-codec' = 'ZSTD') AS SELECT 1Y AS id")
	frametest.WantTypes(t, l.Table("t"), "id int")
	if files := l.files("t", "data/*.zstd.parquet"); len(files) != 1 {
		t.Error(l.files("t", "data/*"))
	}
}
