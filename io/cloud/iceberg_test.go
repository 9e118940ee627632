package cloud_test

import (
	"errors"
	"io"
	"testing"
	"time"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/internal/dev/tabletest"
	dfio "github.com/gleed/gleed/io"
	_ "github.com/gleed/gleed/io/iceberg"
)

var icebergFormat = tabletest.Format{
	Name: "iceberg", Dataset: dfio.Iceberg, WriterTest: "TestIcebergWriterProcess",
	Properties: "'commit.manifest.min-count-to-merge' = 2",
}

func TestIcebergWriterProcess(t *testing.T) { icebergFormat.Serve(t) }

func TestEightIcebergWriters(t *testing.T) {
	icebergFormat.RaceWriters(t, amazon.newBucket(t).URL("table"))
}

func TestKilledIcebergWriters(t *testing.T) {
	b := amazon.newBucket(t)
	icebergFormat.KillWriters(t, b.URL, b.killAtRequest)
}

func TestAnIcebergCommitWhoseAnswerIsLostLandsOnce(t *testing.T) {
	onEach(t, func(t *testing.T, b testBucket) {
		frametest.Want(t, commitWithALostAnswer(t, b, icebergFormat, ".metadata.json"), "0; 1")
	})
}

func TestAnIcebergCatalogInABucket(t *testing.T) {
	onEach(t, func(t *testing.T, b testBucket) {
		s := frametest.Session(t, dataframe.WithConf("spark.sql.warehouse.dir", t.TempDir()),
			dataframe.WithConf("spark.sql.catalog.c.type", "hadoop"),
			dataframe.WithConf("spark.sql.catalog.c.warehouse", b.URL("lake")),
			dataframe.WithConf("spark.databricks.delta.retentionDurationCheck.enabled", false))
		run := func(statements string) *dataframe.DataFrame {
			t.Helper()
			result, err := s.Exec(t.Context(), statements)
			check(t, err)
			return result
		}
		run(`CREATE DATABASE c.db; CREATE TABLE c.db.t PARTITIONED BY (p) AS SELECT id, 'a b/é' AS p FROM range(3);
			INSERT INTO c.db.t VALUES (3, 'a b/é'); DELETE FROM c.db.t WHERE id = 1; OPTIMIZE c.db.t`)
		time.Sleep(time.Second) // Stores round the times of their objects.
		frametest.Want(t, run("VACUUM c.db.t RETAIN 0 HOURS").Where("path LIKE '%.parquet'").SelectExpr("count(*)"), "3")
		frametest.Want(t, s.Table("c.db.t").Where("p = 'a b/é'").Select("id").OrderBy("id"), "0; 2; 3")
		frametest.Want(t, run("SHOW TABLES IN c.db"), "db t false")
		run("DROP DATABASE c.db CASCADE")
		if left, err := b.Client.List(nil).Next(t.Context()); !errors.Is(err, io.EOF) {
			t.Error("left:", left, err)
		}
	})
}
