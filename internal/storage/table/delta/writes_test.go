package delta_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/dataframe/dftest"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
	"github.com/gleed/gleed/udf"
)

func TestSaveModes(t *testing.T) {
	d := newTable(t)
	d.refuses("SELECT * FROM $t", "PATH_NOT_FOUND", d.path)
	d.write(d.exec("VALUES (1, 'a'), (2, 'b') AS (id, p)"), dfio.PartitionBy("p"))
	d.refusesWrite("VALUES (3, 'a') AS (id, p)", "PATH_ALREADY_EXISTS")
	d.write(d.exec("VALUES (3, 'a') AS (id, p)"), dfio.Mode(dfio.Ignore))
	d.write(d.exec("VALUES ('c', 4) AS (P, id)"), appending)
	d.wantRows("1 a; 2 b; 4 c")
	d.write(d.exec("VALUES (5, 'a'), (6, NULL) AS (id, p)"), dfio.Mode(dfio.OverwritePartitions))
	d.wantRows("2 b; 4 c; 5 a; 6 <nil>")
	d.write(d.read().Where("id > 4"), overwriting)
	d.wantRows("5 a; 6 <nil>")
	d.write(d.read().Limit(0), overwriting)
	d.wantRows("")
	d.refusesWrite("VALUES (7, 'a') AS (id, p)", "CONFLICTING_PARTITION_COLUMN_NAMES", appending, dfio.PartitionBy("id"))
	d.refusesWrite("VALUES (array(1), 'a') AS (id, p)", "INCOMPATIBLE_DATA_FOR_TABLE", appending)
	d.refusesWrite("VALUES (1e12, 'a') AS (id, p)", "OVERFLOW", appending)
	d.refusesWrite("VALUES (7, 'a') AS (id, p)", "VersionAsOf", appending, dfio.VersionAsOf(1))
}

func TestInsert(t *testing.T) {
	d := newTable(t, "CREATE TABLE $t (id int, p string, n int DEFAULT 7) USING delta PARTITIONED BY (p)",
		"INSERT INTO $t VALUES (1, 'a', 1), (2, 'b', DEFAULT)",
		"INSERT INTO $t (p, id) VALUES ('c', 3)",
		"INSERT INTO $t PARTITION (p = 'a') VALUES (4, NULL)",
		"INSERT INTO $t BY NAME SELECT 'b' AS p, 5 AS id")
	d.wantRows("1 a 1; 2 b 7; 3 c 7; 4 a <nil>; 5 b 7")
	d.exec("INSERT OVERWRITE $t PARTITION (p = 'a') VALUES (6, 6)", "INSERT INTO $t REPLACE WHERE id = 2 VALUES (2, 'z', 0)")
	d.wantRows("2 z 0; 3 c 7; 5 b 7; 6 a 6")
	d.exec("INSERT OVERWRITE $t SELECT id + 10, p, n FROM $t WHERE n = 7")
	d.wantRows("13 c 7; 15 b 7")
	d.exec("TRUNCATE TABLE $t")
	d.wantRows("")
}

func TestReplaceWhere(t *testing.T) {
	d := newTable(t)
	d.write(d.exec("VALUES (1, 1), (2, 5), (3, NULL), (4, 9) AS (id, n)"))
	d.write(d.exec("VALUES (5, 6) AS (id, n)"), overwriting, dfio.ReplaceWhere("n > 4"))
	d.wantRows("1 1; 3 <nil>; 5 6")
	d.refusesWrite("VALUES (6, 6), (7, 2) AS (id, n)", "REPLACE_WHERE_MISMATCH", overwriting, dfio.ReplaceWhere("n > 4"))
	d.refusesWrite("VALUES (6, int(NULL)) AS (id, n)", "REPLACE_WHERE_MISMATCH", overwriting, dfio.ReplaceWhere("n > 4"))
	d.write(d.read().Limit(0), overwriting, dfio.ReplaceWhere("n = 1"))
	d.wantRows("3 <nil>; 5 6")
}

func TestUpsert(t *testing.T) {
	d := newTable(t)
	upsert, key := dfio.Mode(dfio.Upsert), dfio.Key("id")
	d.write(d.exec("VALUES (1, 'a'), (2, 'b') AS (id, s)"), upsert, key)
	d.write(d.exec("VALUES (2, NULL), (3, 'c') AS (id, s)"), upsert, key)
	d.wantRows("1 a; 2 <nil>; 3 c")
	d.refusesWrite("VALUES (4, 'x'), (4, 'y') AS (id, s)", `{"id":4}`, upsert, key)
	d.refusesWrite("VALUES (int(NULL), 'x') AS (id, s)", "has a null", upsert, key)
	d.refusesWrite("VALUES (1, 'x') AS (id, s)", "go together", upsert)
	d.refusesWrite("VALUES (1, 9) AS (id, n)", "MergeSchema", upsert, key)
	d.write(d.exec("VALUES (1, 9) AS (id, n)"), upsert, key, dfio.MergeSchema())
	d.wantRows("1 a 9; 2 <nil> <nil>; 3 c <nil>")
}

func TestMergeSchema(t *testing.T) {
	d := newTable(t)
	d.write(d.exec("SELECT 1 AS id, named_struct('a', 1) AS s, array(named_struct('x', 1)) AS list"))
	const wider = "SELECT 2 AS id, named_struct('b', 'b', 'a', 2) AS s, array(named_struct('x', 2, 'y', 3)) AS list, true AS more"
	d.refusesWrite(wider, "MergeSchema", appending)
	d.write(d.exec(wider), appending, dfio.MergeSchema())
	d.write(d.exec("SELECT 3 AS id"), appending)
	d.want("SELECT id, s.a, s.b, list[0].y, more FROM $t ORDER BY id",
		"1 1 <nil> <nil> <nil>; 2 2 b 3 true; 3 <nil> <nil> <nil> <nil>")
	frametest.WantTypes(t, d.read(dfio.VersionAsOf(0)), "id int, s struct<a:int>, list array<struct<x:int>>")
}

func TestTxnMakesARerunHarmless(t *testing.T) {
	d := newTable(t)
	for _, version := range []int64{1, 1, 3, 2, 3} {
		d.write(d.session.Range(version, version+1), appending, dfio.Txn("job", version))
	}
	d.write(d.session.Range(9, 10), appending, dfio.Txn("other", 1))
	for range 2 {
		target := dfio.Delta(d.path, dfio.Txn("job", 4))
		must(t, d.session.Range(0, 1).MergeInto(target, "false").WhenNotMatched().InsertAll().Merge(t.Context()))
	}
	d.write(d.session.Range(0, 0), appending, dfio.Txn("job", 5))
	d.write(d.session.Range(5, 6), overwriting, dfio.Txn("job", 5))
	d.wantRows("0; 1; 3; 9")
}

func TestTablesOfTheCatalog(t *testing.T) {
	warehouse := dataframe.WithConf(conf.WarehouseDir, t.TempDir())
	d := table{t, frametest.Session(t, warehouse), t.TempDir()}
	for range 2 {
		must(t, d.session.Range(0, 2).SaveAsTable(t.Context(), "ids", dfio.Format("delta"), dfio.Txn("job", 1)))
	}
	_ = frametest.Failure(t, d.session.Range(0, 2).SaveAsTable(t.Context(), "ids", dfio.Format("delta")), "ALREADY_EXISTS")
	must(t, d.session.Range(2, 3).SaveAsTable(t.Context(), "ids", appending))
	must(t, d.session.Range(3, 4).InsertInto(t.Context(), "ids"))
	d.exec("CACHE TABLE ids", "DELETE FROM ids WHERE id = 0")
	d.want("SELECT sum(id), count(*) FROM ids", "6 3")
	d.exec("ALTER TABLE ids RENAME TO numbers", "ALTER TABLE numbers ADD COLUMN s string")

	d.session = frametest.Session(t, warehouse)
	d.want("SELECT * FROM numbers ORDER BY id", "1 <nil>; 2 <nil>; 3 <nil>")
	d.want("SELECT * FROM numbers VERSION AS OF 0 ORDER BY id", "0; 1")
	d.exec("CREATE OR REPLACE TABLE numbers USING delta AS SELECT max(id) AS top FROM numbers")
	d.want("SELECT top, (SELECT count(*) FROM numbers VERSION AS OF 1) FROM numbers", "3 3")

	d.write(d.session.Range(5, 6))
	d.exec("CREATE TABLE outside USING delta LOCATION '" + filepath.ToSlash(d.path) + "'")
	d.write(d.session.Range(6, 7), appending, dfio.MergeSchema())
	d.exec("UPDATE outside SET id = id * 2", "DROP TABLE outside", "DROP TABLE numbers", "CREATE TABLE plain (id int)")
	d.wantRows("10; 12")
	d.refuses("SELECT * FROM numbers", "TABLE_OR_VIEW_NOT_FOUND")
	d.refuses("DELETE FROM plain", "USING delta")
}

func TestAwkwardPartitionValues(t *testing.T) {
	for kind, values := range map[string]string{
		"string": `'a b', 'a%20b', 'a+b', 'x/y=z', '..', 'é😀', 'A', 'a', ' ', '#?:\\\n', '__HIVE_DEFAULT_PARTITION__', 'null', ` +
			`repeat('é', 300), repeat('é', 301)`,
		"double":         "double('NaN'), double('inf'), double('-inf'), 1e-300, 0.1",
		"float":          "0.1, 3.4e38",
		"decimal(38,20)": "0, -0.00000000000000000001, 123456789012345678.5",
		"long":           "-9223372036854775808, 9223372036854775807",
		"boolean":        "true, false",
		"binary":         "x'0001', x'41'",
		"date":           "'0001-01-01', '1582-10-10', '9999-12-31', '+10000-01-01', '-0001-01-01'",
		"timestamp": "'2024-11-03 08:30:00Z', '2024-11-03 09:30:00Z', '1969-12-31 23:59:59.999999Z', " +
			"'+10000-01-01 00:00:00Z'",
		"timestamp_ntz": "'2024-03-10 02:30:00', '2024-03-10 02:30:00.000001'",
	} {
		t.Run(kind, func(t *testing.T) {
			d := newTable(t, "SET TIME ZONE 'America/Los_Angeles'",
				fmt.Sprintf("CREATE TEMP VIEW rows AS SELECT id, CAST(v AS %s) AS p ", kind)+
					"FROM posexplode(array("+values+", NULL)) AS (id, v)")
			rows := d.session.Table("rows")
			d.write(rows, dfio.PartitionBy("p"))
			d.write(rows, appending)
			d.exec("SET TIME ZONE 'Asia/Tokyo'", "OPTIMIZE $t",
				"SET TIME ZONE 'America/Los_Angeles'", "UPDATE $t SET id = id + 1")
			d.vacuumAll()
			dftest.Equal(t, d.read(), rows.Union(rows).SelectExpr("id + 1 AS id", "p"))
			d.want("SELECT count(*) = 2 * (SELECT count(*) FROM rows) FROM $t t JOIN rows r ON t.p <=> r.p", "true")
		})
	}
}

func TestAnEmptyPartitionValueIsNull(t *testing.T) {
	d := newTable(t, "CREATE TABLE $t USING delta PARTITIONED BY (p) AS VALUES (1, ''), (2, NULL) AS (id, p)")
	d.wantRows("1 <nil>; 2 <nil>")
}

func TestEveryTypeSurvivesARewrite(t *testing.T) {
	for _, mode := range []string{"none", "name", "id"} {
		d := newTable(t, `CREATE TEMP VIEW rows AS SELECT id, tinyint(id) a, smallint(id) b, float(id / 3) c,
			id * 1.5 d, id > 0 e, binary('x') f, date '1500-01-01' g, timestamp '1969-12-31 23:59:59.999999' h,
			timestamp_ntz '2024-01-01 00:00:00' i, array(named_struct('n', nullif(id, 1))) j,
			map('k', array(id)) k, parse_json('{"a":[1,null]}') v FROM range(3)`,
			"CREATE TABLE $t USING delta TBLPROPERTIES (delta.columnMapping.mode = '"+mode+"') AS SELECT * FROM rows",
			"UPDATE $t SET id = id WHERE id = 1")
		dftest.Equal(t, d.read().SelectExpr("to_json(struct(*)) AS text"), d.exec("SELECT to_json(struct(*)) AS text FROM rows"))
	}
}

func TestAFailedWriteLeavesNothing(t *testing.T) {
	d := newTable(t, "CREATE TABLE $t USING delta PARTITIONED BY (p) AS SELECT id, id % 2 AS p FROM range(20000)")
	must(t, d.session.Register(udf.Try1("fragile", func(id int64) (int64, error) {
		if id == 19999 {
			return 0, errors.New("it broke")
		}
		return id, nil
	})))
	d.refuses("UPDATE $t SET id = fragile(id)", "it broke")
	d.refuses("INSERT OVERWRITE $t SELECT fragile(id), 0 FROM range(20000)", "it broke")
	if files := d.glob("*/*.parquet"); len(files) != 2 {
		t.Errorf("the folder has %v", files)
	}
}

func TestAFolderWithOtherFilesBecomesNoTable(t *testing.T) {
	d := newTable(t)
	d.put("notes.txt", "mine")
	d.refusesWrite("SELECT 1 AS id", "notes.txt", overwriting)
}
