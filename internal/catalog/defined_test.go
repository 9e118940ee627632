package catalog_test

import (
	"testing"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

func TestIcebergWithoutItsImport(t *testing.T) {
	const missing = `_ "github.com/gleed/gleed/io/iceberg"`
	folder := t.TempDir()
	s := frametest.Session(t, dataframe.WithConf("spark.sql.warehouse.dir", t.TempDir()),
		dataframe.WithConf("spark.sql.catalog.c.type", "hadoop"), dataframe.WithConf("spark.sql.catalog.c.warehouse", folder))
	_ = frametest.WantError(t, s.Read(dfio.Iceberg(folder)), missing)
	_ = frametest.Failure(t, s.Range(0, 1).Write(t.Context(), dfio.Iceberg(folder)), missing)
	for _, statement := range []string{
		"SELECT * FROM c.db.t", "SELECT * FROM iceberg.`" + folder + "`", "CREATE TABLE t (id int) USING iceberg", "USE c.db",
	} {
		result, err := s.Exec(t.Context(), statement)
		if err == nil {
			_, err = result.Collect(t.Context())
		}
		_ = frametest.Failure(t, err, missing)
	}
}
