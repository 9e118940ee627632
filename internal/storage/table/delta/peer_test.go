package delta_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/internal/dev/tabletest"
	dfio "github.com/gleed/gleed/io"
)

type record = tabletest.Record

// request is an operation of either engine, as testdata/peer.py takes it.
type request struct {
	Op         string            `json:"op"`
	Path       string            `json:"path"`
	Where      string            `json:"where,omitempty"`
	Version    *int64            `json:"version,omitempty"`
	Rows       []record          `json:"rows,omitempty"`
	Keys       []string          `json:"keys,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`
}

type engine func(t *testing.T, r request) []record

func startPeer(t *testing.T) engine {
	requests, answers := tabletest.StartPeer(t, "GLEED_DELTA_PYTHON", "deltalake")
	return func(t *testing.T, r request) (rows []record) {
		t.Helper()
		must(t, requests.Encode(r))
		must(t, answers.Decode(&rows))
		return rows
	}
}

func gleedEngine(t *testing.T, r request) []record {
	t.Helper()
	d := table{t, frametest.Session(t), r.Path}
	values := lo.Map(r.Rows, func(r record, _ int) []any { return []any{r.ID, r.P, r.N, r.S, time.UnixMicro(r.At)} })
	rows := d.session.FromRows("id long, p string, n int, s string, at timestamp", values)
	switch r.Op {
	case "read":
		if r.Version != nil {
			return records(t, d.read(dfio.VersionAsOf(*r.Version)), "''")
		}
		return records(t, d.read().Where(cmp.Or(r.Where, "true")), "''")
	case "changes":
		return records(t, d.read(dfio.ChangeFeed(0)), "_change_type")
	case "create":
		settings := lo.MapToSlice(r.Properties, func(key, value string) string { return key + " = '" + value + "'" })
		partitions := strings.Repeat("PARTITIONED BY (p) ", len(r.Keys))
		d.exec("CREATE TABLE $t (id long, p string, n int, s string, at timestamp) USING delta " + partitions +
			"TBLPROPERTIES (" + strings.Join(settings, ", ") + ")")
		d.write(rows, dfio.Mode(dfio.Append))
	case "append":
		d.write(rows, dfio.Mode(dfio.Append))
	case "overwrite":
		if r.Where == "" {
			d.write(rows, dfio.Mode(dfio.Overwrite))
		} else {
			d.write(rows, dfio.Mode(dfio.Overwrite), dfio.ReplaceWhere(r.Where))
		}
	case "update":
		d.exec("UPDATE $t SET n = n + 1 WHERE " + r.Where)
	case "delete":
		d.exec("DELETE FROM $t WHERE " + r.Where)
	case "merge":
		must(t, rows.CreateOrReplaceTempView("source"))
		d.exec(`MERGE INTO $t t USING source s ON t.id = s.id WHEN MATCHED AND s.n IS NULL THEN DELETE
			WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *`)
	case "compact":
		d.exec("OPTIMIZE $t")
	case "checkpoint":
		d.exec("ALTER TABLE $t SET TBLPROPERTIES (delta.checkpointInterval = 1)")
		d.exec("ALTER TABLE $t SET TBLPROPERTIES (delta.checkpointInterval = 7)")
	case "vacuum":
		d.vacuumAll()
	case "restore":
		d.exec(fmt.Sprint("RESTORE $t TO VERSION AS OF ", *r.Version))
	}
	return nil
}

func records(t *testing.T, df *dataframe.DataFrame, changeType string) (rows []record) {
	t.Helper()
	must(t, df.SelectExpr("id", "p", "n", "s", "unix_micros(at) AS at", changeType+" AS change").CollectInto(t.Context(), &rows))
	return rows
}

func TestTombstonesOfANullPartitionThatDeltaRSHasCheckpointed(t *testing.T) {
	peer, d := startPeer(t), newTable(t)
	rows := []record{{ID: 1}, {ID: 2, P: new("a")}}
	for _, op := range []string{"create", "overwrite", "checkpoint"} {
		peer(t, request{Op: op, Path: d.path, Rows: rows, Keys: []string{"p"}})
	}
	d.want("VACUUM $t", "")
	d.exec("ALTER TABLE $t SET TBLPROPERTIES (delta.checkpointInterval = 1)", "DELETE FROM $t WHERE p IS NULL")
	if len(d.glob(logName(3, "checkpoint.parquet"))) != 1 {
		t.Error("there is no new checkpoint")
	}
	peer(t, request{Op: "append", Path: d.path, Rows: rows[:1]})
	peer(t, request{Op: "checkpoint", Path: d.path})
	d.want("SELECT id FROM $t ORDER BY id", "1; 2")
}
