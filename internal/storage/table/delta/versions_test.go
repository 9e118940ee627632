package delta_test

import (
	"slices"
	"testing"
	"time"

	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

func dayOf2024(day int) time.Time { return time.Date(2024, time.January, day, 0, 0, 0, 0, time.UTC) }

// threeDays returns a table with a version for each of the first days of 2024.
func threeDays(t *testing.T) table {
	d := newTable(t, "SET TIME ZONE 'UTC'",
		"CREATE TABLE $t USING delta TBLPROPERTIES (delta.enableChangeDataFeed = true) AS SELECT 1 AS id",
		"INSERT INTO $t VALUES (2)", "UPDATE $t SET id = 5 WHERE id = 1")
	for version := range 3 {
		d.setTime(dayOf2024(1+version), logName(version, "json"))
	}
	return d
}

func TestTimeTravel(t *testing.T) {
	d := threeDays(t)
	for at, sum := range map[string]string{
		"VERSION AS OF 0": "1", "FOR VERSION AS OF 1": "3", "TIMESTAMP AS OF '2024-01-02'": "3",
		"TIMESTAMP AS OF '2024-01-01 23:59:59.999'": "1", "TIMESTAMP AS OF date '2024-01-02' + 1": "7",
	} {
		d.want("SELECT sum(id) FROM $t "+at, sum)
	}
	frametest.Want(t, d.read(dfio.TimestampAsOf(dayOf2024(2).Add(time.Hour))).OrderBy("id"), "1; 2")
	d.refuses("SELECT * FROM $t VERSION AS OF 3", "versions 0 to 2")
	d.refuses("SELECT * FROM $t VERSION AS OF -1", "versions 0 to 2")
	d.refuses("SELECT * FROM $t TIMESTAMP AS OF '2023-01-01'", "before the earliest")
	d.refuses("SELECT * FROM $t TIMESTAMP AS OF '2024-02-01'", "after the latest")
	d.refuses("SELECT * FROM $t TIMESTAMP AS OF 'soon'", "a valid timestamp")
}

func TestTimesWithinCommitsOutlastACopy(t *testing.T) {
	d := newTable(t, "CREATE TABLE $t USING delta AS SELECT 1 AS id")
	d.setTime(dayOf2024(1), logName(0, "json"))
	d.exec("ALTER TABLE $t SET TBLPROPERTIES (delta.enableInCommitTimestamps = true)",
		"INSERT INTO $t VALUES (2)", "DELETE FROM $t")
	d.setTime(dayOf2024(2), d.glob("_delta_log/*")...)
	var times []time.Time
	must(t, d.exec("DESCRIBE HISTORY $t").Select("timestamp").CollectInto(t.Context(), &times))
	frametest.Want(t, d.read(dfio.TimestampAsOf(times[1])).OrderBy("id"), "1; 2")
	frametest.Want(t, d.read(dfio.TimestampAsOf(dayOf2024(3))), "1")
}

func TestHistoryAndRestore(t *testing.T) {
	d := threeDays(t)
	latest := d.exec("DESCRIBE HISTORY $t LIMIT 1").
		SelectExpr("version", "day(timestamp)", "operationParameters.predicate", "operationMetrics.numUpdatedRows")
	frametest.Want(t, latest, "2 3 id = 1 1")
	d.exec("ALTER TABLE $t ADD COLUMN n int", "RESTORE TABLE $t TO TIMESTAMP AS OF '2024-01-02'")
	d.wantRows("1; 2")
	d.exec("RESTORE $t TO VERSION AS OF 3")
	d.wantRows("2 <nil>; 5 <nil>")
	d.wantOperations("RESTORE; RESTORE; ADD COLUMNS; UPDATE; WRITE; CREATE TABLE AS SELECT")
	d.vacuumAll()
	d.refuses("RESTORE $t TO VERSION AS OF 0", "DELTA_RESTORE_MISSING_FILES", ".parquet")
}

func TestChangeFeed(t *testing.T) {
	d := threeDays(t)
	d.exec("OPTIMIZE $t",
		"MERGE INTO $t t USING range(2, 4) s ON t.id = s.id WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT *",
		"INSERT OVERWRITE $t VALUES (9)")
	frametest.Want(t, d.read(dfio.ChangeFeed(1)).Select("_commit_version", "id", "_change_type").OrderBy("_commit_version", "id"),
		"1 2 insert; 2 1 update_preimage; 2 5 update_postimage; 4 2 delete; 4 3 insert; 5 3 delete; 5 5 delete; 5 9 insert")
	frametest.Want(t, d.read(dfio.ChangeFeed(0), dfio.VersionAsOf(1)).SelectExpr("id", "day(_commit_timestamp)").OrderBy("id"),
		"1 1; 2 2")
	d.want("SELECT id FROM table_changes('$t', '2024-01-01 12:00', '2024-01-03') WHERE _change_type <> 'insert' ORDER BY id",
		"1; 5")
	d.refuses("SELECT * FROM table_changes('$t', 9)", "no version 9")
	d.exec("ALTER TABLE $t ADD COLUMN n int", "UPDATE $t SET n = 1")
	d.want("SELECT count(*), count(n) FROM table_changes('$t', 5)", "5 1")
	d.exec("ALTER TABLE $t SET TBLPROPERTIES (delta.enableChangeDataFeed = false)")
	d.refuses("SELECT * FROM table_changes('$t', 0)", "DELTA_MISSING_CHANGE_DATA", "version 8")
}

func TestOptimize(t *testing.T) {
	d := newTable(t, "CREATE TABLE $t (id long, p long) USING delta PARTITIONED BY (p)", "INSERT INTO $t VALUES (0, 9)")
	d.exec(slices.Repeat([]string{"INSERT INTO $t SELECT id, id % 3 FROM range(6)"}, 3)...)
	d.refuses("OPTIMIZE $t WHERE rand() < 0.5", "NON_DETERMINISTIC")
	d.want("OPTIMIZE $t WHERE p = 1", "1 3")
	d.want("OPTIMIZE $t", "2 6")
	d.want("OPTIMIZE $t", "0 0")
	d.want("SELECT p, count(*), sum(id) FROM $t GROUP BY p ORDER BY p", "0 6 9; 1 6 15; 2 6 21; 9 1 0")
	d.wantInCommit(6, `"dataChange":false`)
}

func TestVacuum(t *testing.T) {
	d := newTable(t, "CREATE TABLE $t USING delta AS SELECT 1 AS id", "INSERT OVERWRITE $t VALUES (2)")
	kept := []string{"_notes/a", ".hidden", "inner/_delta_log/" + "00000000000000000000.json", "inner/data.parquet"}
	for _, name := range append(kept, "orphan.parquet") {
		d.put(name, "x")
	}
	d.setTime(dayOf2024(1), append(d.glob("*.parquet"), kept...)...)
	d.put("being-written.parquet", "x")
	d.refuses("VACUUM $t RETAIN 167 HOURS", "VACUUM_RETENTION_TOO_SHORT", "retentionDurationCheck.enabled")
	d.want("VACUUM $t DRY RUN", d.file("orphan.parquet"))
	d.want("VACUUM $t", d.file("orphan.parquet"))
	d.want("SELECT * FROM $t VERSION AS OF 0", "1")
	d.vacuumAll()
	d.wantRows("2")
	d.refuses("SELECT * FROM $t VERSION AS OF 0", ".parquet")
	for _, pattern := range append(kept, "*.parquet") {
		if left := d.glob(pattern); len(left) != 1 {
			t.Errorf("%v is left of %s", left, pattern)
		}
	}
}

func TestOldCommitsGoOnceACheckpointCoversThem(t *testing.T) {
	d := newTable(t, "CREATE TABLE $t (id int) USING delta TBLPROPERTIES (delta.checkpointInterval = 2)")
	d.exec(slices.Repeat([]string{"INSERT INTO $t VALUES (1)"}, 3)...)
	d.setTime(dayOf2024(1), d.glob("_delta_log/*")...)
	d.exec("INSERT INTO $t VALUES (1)")
	d.want("SELECT sum(id) FROM $t VERSION AS OF 3", "3")
	d.refuses("SELECT * FROM $t VERSION AS OF 1", "versions 2 to 4")
}
