package delta_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/samber/lo"

	"github.com/gleed/gleed/dataframe/dftest"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

// All the files but one are deleted, so a query that opens another fails.
func TestFilesArePrunedBeforeTheyAreOpened(t *testing.T) {
	for _, properties := range []string{
		"delta.checkpointInterval = 10",
		"delta.checkpointInterval = 1, delta.columnMapping.mode = 'id'",
		"delta.checkpointInterval = 1, delta.checkpoint.writeStatsAsJson = false, delta.checkpoint.writeStatsAsStruct = true",
	} {
		d := newTable(t, "CREATE TABLE $t (id long, p int, s string, at timestamp, n int) USING delta PARTITIONED BY (p) "+
			"TBLPROPERTIES ("+properties+")",
			"INSERT INTO $t SELECT id, id DIV 10000, 's' || (id DIV 10000), timestamp_seconds(id), nullif(id, 20005) "+
				"FROM range(40000)",
			"CREATE TEMP VIEW few AS SELECT int(id) AS p, id + 20000 AS id FROM range(5) WHERE id * id = 4")
		d.remove(d.glob("*=[013]/*.parquet")...)
		for rest, count := range map[string]string{
			"WHERE p = 2":                       "10000",
			"WHERE p * p = 4":                   "10000",
			"WHERE id BETWEEN 20000 AND 20009":  "10",
			"WHERE id IN (20001, 20002, 99999)": "2",
			"WHERE s = 's2'":                    "10000",
			"WHERE at = timestamp_seconds(2e4)": "1",
			"WHERE n IS NULL":                   "1",
			"WHERE id > 40000":                  "0",
			"JOIN few USING (p)":                "10000",
			"JOIN few USING (id)":               "1",
			"WHERE id IN (SELECT id FROM few)":  "1",
		} {
			d.want("SELECT count(s) FROM $t "+rest, count)
		}
		d.exec("SET spark.sql.autoBroadcastJoinThreshold = 1024") // A table below it is read whole by an anti join.
		d.want("MERGE INTO $t t USING few s ON t.id = s.id WHEN MATCHED THEN UPDATE SET n = 0 "+
			"WHEN NOT MATCHED THEN INSERT (id) VALUES (id)", "1 1 0 0")
		d.want("DELETE FROM $t WHERE id = 20003", "1")
		d.refuses("SELECT count(s) FROM $t WHERE p = 1", "=1", ".parquet")
	}
}

func TestThePlannerHasTheStatisticsOfTheLog(t *testing.T) {
	d := newTable(t, "CREATE TABLE $t USING delta AS SELECT id FROM range(1000)")
	d.remove(d.glob("*.parquet")...)
	var plan []string
	must(t, d.exec("EXPLAIN COST SELECT * FROM $t WHERE id < 250").CollectInto(t.Context(), &plan))
	if !strings.Contains(plan[0], "rowCount=250") {
		t.Errorf("the estimate is not from the log:\n%s", plan[0])
	}
}

func TestStatisticsHideNoRow(t *testing.T) {
	for kind, values := range map[string][]string{
		"double":        {"1", "'NaN'", "'inf'", "-0.0", "'-inf'", "1e-320"},
		"float":         {"0.1", "0.7", "'NaN'"},
		"decimal(38,2)": {"123456789012345678901234567890.01", "123456789012345678901234567890.02", "-0.01"},
		"long":          {"9223372036854775806", "9223372036854775807", "-9223372036854775808"},
		"string":        {"''", "repeat('z', 40)", "repeat('z', 32) || '\U0010FFFF!'", "repeat('z', 2000)", "string(x'ff')"},
		"timestamp":     {"'1969-12-31 23:59:59.9995Z'", "'2024-01-01 00:00:00.000999Z'", "'9999-12-31 23:59:59.999999Z'"},
	} {
		d := newTable(t, "CREATE TABLE $t (x "+kind+") USING delta")
		values = lo.Map(append(values, "NULL"), func(value string, _ int) string { return "CAST(" + value + " AS " + kind + ")" })
		for i := range values[1:] {
			d.exec(fmt.Sprintf("INSERT INTO $t SELECT explode(array(%s, %s))", values[i], values[i+1]))
		}
		all := lo.Must(d.read().Checkpoint(t.Context()))
		for _, value := range values {
			for _, relation := range []string{"=", "<", ">=", ">", "<>", "<=>"} {
				dftest.Equal(t, d.read().Where("x "+relation+value), all.Where("x "+relation+value))
			}
		}
	}
}

// putDeletions writes a file with one deletion vector, and returns the member of an action that refers to it.
func (d table) putDeletions(name string, rows ...uint64) string {
	bitmap := bytes.NewBuffer(binary.LittleEndian.AppendUint32(nil, 1681511377))
	lo.Must(roaring64.BitmapOf(rows...).WriteTo(bitmap))
	content := append(binary.BigEndian.AppendUint32([]byte{1}, uint32(bitmap.Len())), bitmap.Bytes()...)
	d.put(name, string(binary.BigEndian.AppendUint32(content, crc32.ChecksumIEEE(bitmap.Bytes()))))
	return fmt.Sprintf(`,"deletionVector":{"storageType":"p","pathOrInlineDv":%q,"offset":1,"sizeInBytes":%d,"cardinality":%d}`,
		d.file(name), bitmap.Len(), len(rows))
}

func TestDeletionVectors(t *testing.T) {
	d := newTable(t)
	data := d.putData("data.parquet", "SELECT id FROM range(10000)") + `,"stats":"{\"numRecords\":10000}"`
	first, second := d.putDeletions("first.bin", 0, 4096), d.putDeletions("second.bin", 0, 5, 4096, 9999)
	d.commitByHand(protocolWith(`"deletionVectors"`, `"deletionVectors","changeDataFeed"`),
		metadataWith(`"delta.enableChangeDataFeed":"true"`, column("id", "long", "")), `{"add":{`+data+first+`}}`)
	d.commitByHand(`{"add":{`+data+second+`}}`, `{"remove":{`+data+first+`}}`)
	const missing = "SELECT id FROM range(10000) EXCEPT ALL SELECT id FROM $t ORDER BY id"
	d.want(missing, "0; 5; 4096; 9999")
	d.want("SELECT count(*) FROM $t", "9996")
	d.want("SELECT id FROM $t WHERE id BETWEEN 4095 AND 4097 ORDER BY id", "4095; 4097")
	frametest.Want(t, d.read(dfio.ChangeFeed(1)).Select("id", "_change_type").OrderBy("id"), "5 delete; 9999 delete")
	d.want("DELETE FROM $t WHERE id IN (5, 6)", "1")
	d.want(missing, "0; 5; 6; 4096; 9999")
	d.exec("RESTORE $t TO VERSION AS OF 0")
	d.vacuumAll()
	d.want(missing, "0; 4096")
	content := lo.Must(os.ReadFile(d.file("first.bin")))
	content[len(content)-5]++
	d.put("first.bin", string(content))
	d.refuses(missing, "first.bin", "checksum")
}

func TestCheckpointsInPartsAndWithSidecars(t *testing.T) {
	const id = "checkpoint.3a0d65cd-4056-49b8-937b-95f9e3ee90e5."
	for name, arrange := range map[string]func(d table, adds, others string){
		"parts": func(d table, adds, others string) {
			d.putData(logName(2, "checkpoint.0000000001.0000000002.parquet"), adds)
			d.putData(logName(2, "checkpoint.0000000002.0000000002.parquet"), others)
			d.putData(logName(2, "checkpoint.0000000001.0000000003.parquet"), others) // That set was never finished.
		},
		"sidecars in Parquet": func(d table, adds, others string) {
			d.putData("_delta_log/_sidecars/s.parquet", adds)
			d.putData(logName(2, id+"parquet"),
				"SELECT *, if(protocol IS NULL, NULL, named_struct('path', 's.parquet')) AS sidecar FROM ("+others+")")
		},
		"sidecars in JSON": func(d table, adds, _ string) {
			d.putData("_delta_log/_sidecars/s.parquet", adds)
			d.put(logName(2, id+"json"),
				d.commit(0)+`{"checkpointMetadata":{"version":2}}`+"\n"+`{"sidecar":{"path":"s.parquet"}}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := newTable(t, "CREATE TABLE $t (id int) USING delta TBLPROPERTIES (delta.checkpointInterval = 2)",
				"INSERT INTO $t VALUES (1)", "INSERT INTO $t VALUES (2)", "DELETE FROM $t WHERE id = 1")
			must(t, os.Rename(d.file(logName(2, "checkpoint.parquet")), d.file("actions.parquet")))
			actions := " FROM parquet.`" + d.file("actions.parquet") + "`"
			arrange(d, "SELECT add"+actions+" WHERE add IS NOT NULL", "SELECT protocol, metaData"+actions+" WHERE add IS NULL")
			d.remove(logName(0, "json"), logName(1, "json"), logName(2, "json"))
			d.wantRows("2")
			d.want("SELECT sum(id) FROM $t VERSION AS OF 2", "3")
			d.exec("INSERT INTO $t VALUES (3)")
			d.remove(slices.Concat(d.glob(logName(2, "*")), d.glob("_delta_log/_sidecars/*"))...)
			d.wantRows("2; 3")
		})
	}
}

func TestADamagedLogIsAnErrorThatNamesTheFile(t *testing.T) {
	checkpoint, last := logName(3, "checkpoint.parquet"), logName(5, "json")
	cut := func(d table, name string) {
		content := lo.Must(os.ReadFile(d.file(name)))
		d.put(name, string(content[:len(content)-20]))
	}
	writing := func(content string) func(table, string) { return func(d table, name string) { d.put(name, content) } }
	for what, c := range map[string]struct {
		name   string
		damage func(d table, name string)
	}{
		"gap":            {logName(4, "json"), func(d table, name string) { d.remove(name) }},
		"cut commit":     {last, cut},
		"empty commit":   {last, writing("")},
		"zeros":          {last, writing("\x00\x00\x00")},
		"no object":      {last, writing("[1]")},
		"no path":        {last, writing(`{"add":{"size":1}}`)},
		"no action":      {last, writing(`{"add":"x"}`)},
		"wrong protocol": {last, writing(`{"protocol":{"minReaderVersion":"one"}}`)},
		"wrong schema":   {last, writing(`{"metaData":{"schemaString":"{"}}`)},
		"cut checkpoint": {checkpoint, cut},
		"no checkpoint":  {checkpoint, writing("")},
		"other Parquet": {checkpoint, func(d table, name string) {
			d.remove(name)
			d.putData(name, "SELECT 1 AS add")
		}},
		"lost start": {logName(0, "json"), func(d table, name string) { d.remove(name, checkpoint) }},
	} {
		t.Run(what, func(t *testing.T) {
			d := newTable(t, "CREATE TABLE $t (id int) USING delta TBLPROPERTIES (delta.checkpointInterval = 3)")
			d.exec(slices.Repeat([]string{"INSERT INTO $t VALUES (1)"}, 5)...)
			c.damage(d, c.name)
			for _, statement := range []string{"SELECT * FROM $t", "INSERT INTO $t VALUES (2)", "VACUUM $t"} {
				d.refuses(statement, strings.TrimPrefix(c.name, "_delta_log/"))
			}
		})
	}
}

func TestTheHintOfTheLastCheckpointIsOnlyAHint(t *testing.T) {
	d := newTable(t, "CREATE TABLE $t USING delta AS SELECT 1 AS id", "INSERT INTO $t VALUES (2)")
	for _, hint := range []string{"", "{", `{"version":1}`} {
		d.put("_delta_log/_last_checkpoint", hint)
		d.wantRows("1; 2")
	}
}
