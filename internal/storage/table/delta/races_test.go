package delta_test

import (
	"sync"
	"testing"

	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/udf"
)

// The rival commits when the statement first calls meanwhile, and so after that has begun.
func TestAStatementWithARival(t *testing.T) {
	const (
		update  = "UPDATE $t SET n = meanwhile(n + 1) WHERE p = 'a'"
		addToA  = "INSERT INTO $t VALUES (5, 'a')"
		addToB  = "INSERT INTO $t VALUES (5, 'b')"
		clearB  = "DELETE FROM $t WHERE p = 'b'"
		dynamic = "SET spark.sql.sources.partitionOverwriteMode = dynamic; INSERT OVERWRITE $t "

		insertOnce = "MERGE INTO $t t USING (SELECT 9 AS n, 'new' AS p) s ON t.p = s.p " +
			"WHEN NOT MATCHED THEN INSERT (n, p) VALUES (meanwhile(n), p)"
	)
	for name, c := range map[string]struct{ statement, rival, conflict, rows string }{
		"appends":            {"INSERT INTO $t SELECT meanwhile(3), 'a'", addToA, "", "1 a; 2 b; 3 a; 5 a"},
		"other partition":    {update, clearB, "", "2 a"},
		"same partition":     {update, addToA, "CONCURRENT_APPEND", "1 a; 2 b; 5 a"},
		"same row":           {update, "UPDATE $t SET n = 0 WHERE n = 1", "CONCURRENT_DELETE", "0 a; 2 b"},
		"same new key":       {insertOnce, "INSERT INTO $t VALUES (8, 'new')", "CONCURRENT_APPEND", "1 a; 2 b; 8 new"},
		"new constraint":     {update, "ALTER TABLE $t ADD CONSTRAINT c CHECK (n > 0)", "CONCURRENT_METADATA_CHANGE", "1 a; 2 b"},
		"overwrite":          {"INSERT OVERWRITE $t SELECT meanwhile(3), 'a'", addToB, "CONCURRENT_APPEND", "1 a; 2 b; 5 b"},
		"other overwrite":    {dynamic + "SELECT meanwhile(3), 'a'", addToB, "", "2 b; 3 a; 5 b"},
		"overwrite's source": {dynamic + "SELECT meanwhile(n), 'a' FROM $t WHERE p = 'b'", clearB, "CONCURRENT_DELETE", "1 a"},
		"new partition": {
			"INSERT INTO $t REPLACE WHERE p = 'new' SELECT meanwhile(3), 'new'", "INSERT INTO $t VALUES (8, 'new')",
			"CONCURRENT_APPEND", "1 a; 2 b; 8 new",
		},
		"insert's source": {
			"INSERT INTO $t SELECT meanwhile(max(n)) + 1, 'a' FROM $t", addToB, "CONCURRENT_APPEND", "1 a; 2 b; 5 b",
		},
		"unread rows":   {"INSERT INTO $t SELECT meanwhile(n), 'c' FROM $t WHERE p = 'a'", addToB, "", "1 a; 1 c; 2 b; 5 b"},
		"fixed version": {"INSERT INTO $t SELECT meanwhile(max(n)), 'c' FROM $t VERSION AS OF 0", clearB, "", "1 a; 2 c"},
		"subquery":      {update + " AND EXISTS (SELECT * FROM $t WHERE p = 'b')", clearB, "CONCURRENT_DELETE", "1 a"},
		"view": {
			"CREATE TEMP VIEW b AS SELECT * FROM $t WHERE p = 'b'; " +
				"MERGE INTO $t t USING b ON t.p = 'a' WHEN MATCHED THEN UPDATE SET n = meanwhile(b.n)",
			addToB, "CONCURRENT_APPEND", "1 a; 2 b; 5 b",
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := newTable(t, "CREATE TABLE $t USING delta PARTITIONED BY (p) AS VALUES (1, 'a'), (2, 'b') AS (n, p)")
			rival := table{t, frametest.Session(t), d.path}
			interfere := sync.OnceValue(func() error {
				_, err := rival.try(c.rival)
				return err
			})
			must(t, d.session.Register(udf.Try1("meanwhile", func(n int32) (int32, error) { return n, interfere() })))
			if _, err := d.try(c.statement); c.conflict == "" {
				must(t, err)
			} else {
				_ = frametest.Failure(t, err, c.conflict, "version 1")
			}
			d.wantRows(c.rows)
		})
	}
}
