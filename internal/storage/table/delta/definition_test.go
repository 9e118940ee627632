package delta_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

const mapByName = "ALTER TABLE $t SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name')"

func TestAddRenameAndDropColumns(t *testing.T) {
	d := newTable(t,
		"CREATE TABLE $t USING delta PARTITIONED BY (p) AS SELECT 1 id, 'a' p, 'old' s, named_struct('x', 1, 'y', 2) r",
		"ALTER TABLE $t ADD COLUMNS (n int, r.z int)")
	d.refuses("ALTER TABLE $t ADD COLUMN N int", "COLUMN_ALREADY_EXISTS")
	d.refuses("ALTER TABLE $t RENAME COLUMN id TO key", "delta.columnMapping.mode")
	d.refuses("ALTER TABLE $t DROP COLUMN s", "delta.columnMapping.mode")
	d.exec(mapByName, "ALTER TABLE $t RENAME COLUMN id TO `the key`", "ALTER TABLE $t RENAME COLUMN p TO id",
		"ALTER TABLE $t DROP COLUMNS (s, r.x)", "ALTER TABLE $t RENAME COLUMN r.y TO x", "ALTER TABLE $t ADD COLUMN s string",
		"INSERT INTO $t VALUES (2, 'b', struct(3, 4), 5, 'new')")
	frametest.WantTypes(t, d.read(), "the key int, id string, r struct<x:int,z:int>, n int, s string")
	const query = "SELECT `the key`, id, r.*, n, s FROM $t "
	d.want(query+"ORDER BY id", "1 a 2 <nil> <nil> <nil>; 2 b 3 4 5 new")
	d.exec("UPDATE $t SET n = 0 WHERE s IS NULL")
	d.want(query+"WHERE id = 'a' AND `the key` = 1", "1 a 2 <nil> 0 <nil>")
	d.want("SELECT id, s, r.x FROM $t VERSION AS OF 0", "1 old 1")
	d.refuses("ALTER TABLE $t DROP COLUMN id", "partitioned by it")
	d.refuses("ALTER TABLE $t RENAME COLUMN n TO S", "COLUMN_ALREADY_EXISTS")
	d.refuses("ALTER TABLE $t UNSET TBLPROPERTIES ('delta.columnMapping.mode')", "from name to none")
}

func TestTypeWidening(t *testing.T) {
	d := newTable(t, "CREATE TABLE $t USING delta AS SELECT 1 i, float(0.1) f, date '2024-01-02' d, 1.5 x, array(1) a")
	d.refuses("ALTER TABLE $t ALTER COLUMN i TYPE long", "delta.enableTypeWidening")
	d.exec("ALTER TABLE $t SET TBLPROPERTIES (delta.enableTypeWidening = true)")
	for _, change := range []string{
		"i TYPE long", "f TYPE double", "d TYPE timestamp_ntz", "x TYPE decimal(30, 3)", "a.element TYPE long",
	} {
		d.exec("ALTER TABLE $t ALTER COLUMN " + change)
	}
	d.exec("INSERT INTO $t (i) VALUES (5000000000)")
	d.want("SELECT i, string(d), string(x), a FROM $t WHERE f = double(float(0.1)) AND d < '2024-01-02 01:00' AND x = 1.5",
		"1 2024-01-02 00:00:00 1.500 [1]")
	d.want("SELECT sum(i) FROM $t", "5000000001")
	d.refuses("ALTER TABLE $t ALTER COLUMN i TYPE int", "without rewriting")
}

func TestLengthsOfText(t *testing.T) {
	d := newTable(t, "CREATE TABLE $t (c char(3), v varchar(2)) USING delta", "INSERT INTO $t VALUES ('x', 'a'), ('y', 'b')")
	d.refuses("UPDATE $t SET v = 'abc'", "EXCEED_LIMIT_LENGTH")
	frametest.Want(t, d.read().Where("c = 'x'").SelectExpr("length(c)"), "3")
	d.want("UPDATE $t SET c = 'z' WHERE c = 'x'", "1")
	d.want("DELETE FROM $t WHERE c IN ('z', 'w')", "1")
	d.want("SELECT v FROM $t VERSION AS OF 2 WHERE c = 'z'", "a")
}

func TestShowCreateTableOfAPath(t *testing.T) {
	d := newTable(t, "CREATE TABLE $t (id int) USING delta")
	var text []string
	must(t, d.exec("SHOW CREATE TABLE $t").CollectInto(t.Context(), &text))
	if !strings.HasPrefix(text[0], "CREATE TABLE delta.`"+d.path+"` (") {
		t.Errorf("got %s", text[0])
	}
}

func TestNotNull(t *testing.T) {
	d := newTable(t, "CREATE TABLE $t (id int NOT NULL, r struct<x: int NOT NULL>, n int) USING delta",
		"INSERT INTO $t VALUES (1, struct(1), NULL)")
	for _, statement := range []string{
		"INSERT INTO $t VALUES (NULL, struct(1), 1)",
		"INSERT INTO $t VALUES (2, struct(int(NULL)), 1)",
		"INSERT INTO $t (n) VALUES (1)",
		"UPDATE $t SET id = n",
		"UPDATE $t SET r.x = n",
		"MERGE INTO $t USING range(1) ON false WHEN NOT MATCHED THEN INSERT (n) VALUES (1)",
		"ALTER TABLE $t ALTER COLUMN n SET NOT NULL",
	} {
		d.refuses(statement, "NULL")
	}
	d.refusesWrite("SELECT 1 AS n", "NULL", appending)
	d.exec("MERGE INTO $t t USING range(1, 3) s ON t.id = s.id "+
		"WHEN MATCHED AND n = 5 THEN UPDATE SET n = 0 WHEN MATCHED THEN DELETE",
		"ALTER TABLE $t ALTER COLUMN id DROP NOT NULL", "INSERT INTO $t (n) VALUES (1)")
	d.wantRows("<nil> <nil> 1")
}

func TestCheckConstraints(t *testing.T) {
	d := newTable(t, "CREATE TABLE $t USING delta AS VALUES (1, 5), (2, 6) AS (id, n)")
	d.refuses("ALTER TABLE $t ADD CONSTRAINT large CHECK (n > 5)", "CHECK_CONSTRAINT_VIOLATION", "large")
	d.exec("ALTER TABLE $t ADD CONSTRAINT positive CHECK (n > 0)", mapByName)
	for _, statement := range []string{
		"INSERT INTO $t VALUES (3, 1), (4, -1)",
		"INSERT OVERWRITE $t VALUES (3, NULL)",
		"INSERT INTO $t REPLACE WHERE id = 1 VALUES (1, 0)",
		"UPDATE $t SET n = n - 5",
		"MERGE INTO $t USING range(1) ON false WHEN NOT MATCHED THEN INSERT (n) VALUES (0)",
	} {
		d.refuses(statement, "CHECK_CONSTRAINT_VIOLATION", "positive")
	}
	d.refusesWrite("SELECT 1 AS id, 0 AS n", "positive", dfio.Mode(dfio.Upsert), dfio.Key("id"))
	d.refuses("ALTER TABLE $t DROP COLUMN n", "positive")
	d.refuses("ALTER TABLE $t ADD CONSTRAINT hidden CHECK (_gleed_row >= 0)", "UNRESOLVED_COLUMN")
	d.refuses("ALTER TABLE $t ADD CONSTRAINT lucky CHECK (n > rand())", "NON_DETERMINISTIC")
	d.refuses("ALTER TABLE $t ADD CONSTRAINT listed CHECK (n IN (SELECT id FROM range(9)))", "subquery")
	d.exec("DELETE FROM $t WHERE id = 1", "ALTER TABLE $t DROP CONSTRAINT positive", "UPDATE $t SET n = -n")
	d.wantRows("2 -6")
}

func TestInvariantsAndGeneratedColumnsOfOtherEngines(t *testing.T) {
	d := newTable(t)
	d.commitByHand(`{"protocol":{"minReaderVersion":1,"minWriterVersion":4}}`, metadataWith("",
		column("n", "integer", `"delta.invariants":"{\"expression\":{\"expression\":\"n < 9\"}}"`),
		column("twice", "integer", `"delta.generationExpression":"n * 2"`)))
	d.exec("INSERT INTO $t (n) VALUES (1), (2)", "UPDATE $t SET n = 4 WHERE n = 2")
	d.wantRows("1 2; 4 8")
	d.refuses("INSERT INTO $t (n) VALUES (9)", "n < 9")
	d.refuses("INSERT INTO $t VALUES (3, 7)", "n * 2")
}

func TestAppendOnly(t *testing.T) {
	d := newTable(t, "CREATE TABLE $t USING delta TBLPROPERTIES (delta.appendOnly = true) AS SELECT 1 AS id",
		"MERGE INTO $t t USING range(1, 3) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *", "OPTIMIZE $t")
	for _, statement := range []string{
		"DELETE FROM $t WHERE id = 1", "UPDATE $t SET id = 0", "INSERT OVERWRITE $t VALUES (1)", "TRUNCATE TABLE $t",
		"RESTORE $t TO VERSION AS OF 0", "CREATE OR REPLACE TABLE $t (id int) USING delta",
	} {
		d.refuses(statement, "DELTA_CANNOT_MODIFY_APPEND_ONLY")
	}
	d.wantRows("1; 2")
}

func TestTheLowestProtocolIsWritten(t *testing.T) {
	for _, c := range []struct {
		column, properties string
		reader, writer     int
		feature            string
	}{
		{"int NOT NULL", "owner_team = 'a'", 1, 2, ""},
		{"int", "delta.enableChangeDataFeed = true", 1, 4, ""},
		{"int", "delta.columnMapping.mode = 'name'", 2, 5, ""},
		{"int DEFAULT 1", "delta.appendOnly = false", 1, 7, "allowColumnDefaults"},
		{"array<timestamp_ntz>", "delta.appendOnly = false", 3, 7, "timestampNtz"},
		{"variant", "delta.appendOnly = false", 3, 7, "variantType"},
	} {
		d := newTable(t, fmt.Sprintf("CREATE TABLE $t (x %s) USING delta TBLPROPERTIES (%s)", c.column, c.properties))
		d.wantInCommit(0, fmt.Sprintf(`"minReaderVersion":%d,"minWriterVersion":%d`, c.reader, c.writer))
		if c.feature != "" {
			d.wantInCommit(0, `"writerFeatures":["`+c.feature+`"]`)
		}
	}
	d := newTable(t, "CREATE TABLE $t (id int) USING delta", "ALTER TABLE $t ADD CONSTRAINT c CHECK (id > 0)",
		"ALTER TABLE $t ADD COLUMN at timestamp_ntz")
	d.wantInCommit(1, `"minReaderVersion":1,"minWriterVersion":3}`)
	d.wantInCommit(2, `"writerFeatures":["appendOnly","checkConstraints","invariants","timestampNtz"]`)
}

func TestMissingFeaturesAreRefusedByName(t *testing.T) {
	changes := []string{
		"INSERT INTO $t VALUES (1)", "DELETE FROM $t", "ALTER TABLE $t ADD COLUMN n int", "OPTIMIZE $t", "VACUUM $t",
		"RESTORE $t TO VERSION AS OF 0", "CREATE OR REPLACE TABLE $t (id int) USING delta",
	}
	for _, c := range []struct {
		name, protocol string
		isReadable     bool
	}{
		{"rowTracking", protocolWith("", `"rowTracking","domainMetadata"`), true},
		{"icebergCompatV2", protocolWith("", `"icebergCompatV2"`), true},
		{"writer version 8", `{"protocol":{"minReaderVersion":1,"minWriterVersion":8}}`, true},
		{"catalogManaged", protocolWith(`"catalogManaged"`, `"catalogManaged"`), false},
		{"reader version 4", `{"protocol":{"minReaderVersion":4,"minWriterVersion":7}}`, false},
	} {
		d := newTable(t, "CREATE TABLE $t USING delta AS SELECT 7 AS id")
		d.commitByHand(c.protocol)
		if c.isReadable {
			d.wantRows("7")
		} else {
			d.refuses("SELECT * FROM $t", c.name)
		}
		for _, statement := range changes {
			d.refuses(statement, c.name)
		}
	}
	d := newTable(t)
	d.refuses("CREATE TABLE $t (id int) USING delta TBLPROPERTIES (delta.feature.clustering = 'supported')", "clustering")
	d.refuses("CREATE TABLE $t (id int) USING delta TBLPROPERTIES (delta.enableRowTracking = true)", "delta.enableRowTracking")
	d.commitByHand(`{"protocol":{"minReaderVersion":1,"minWriterVersion":6}}`,
		metadataWith("", column("id", "long", `"delta.identity.start":1,"delta.identity.step":1`)))
	d.refuses("INSERT INTO $t VALUES (1)", "identityColumns")
}

func TestATypeOfAMissingFeatureIsRefusedByThatFeature(t *testing.T) {
	d := newTable(t)
	d.commitByHand(protocolWith(`"geospatial"`, `"geospatial"`), metadataWith("", column("g", "geometry(OGC:CRS84)", "")))
	d.refuses("SELECT * FROM $t", "geospatial")
}
