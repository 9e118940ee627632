package iceberg_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	_ "github.com/apache/iceberg-go/catalog/sql"
	_ "modernc.org/sqlite"
)

func TestACatalogInADatabase(t *testing.T) {
	folder := t.TempDir()
	uri := filepath.Join(t.TempDir(), "secret.db") + "?_pragma=busy_timeout(20000)&_pragma=journal_mode(wal)"
	l := newSession(t, folder, map[string]string{
		".type": "sql", ".sql.driver": "sqlite", ".sql.dialect": "sqlite", ".uri": uri, ".warehouse": folder,
	})
	l.run("CREATE DATABASE c.db", "USE c.db", "CREATE TABLE empty (id int)",
		"CREATE TABLE t PARTITIONED BY (part) AS SELECT id, id % 2 AS part, named_struct('a', id) AS s FROM range(3)",
		"UPDATE t SET id = 10 WHERE id = 1", "ALTER TABLE t RENAME COLUMN s TO inner", "ALTER TABLE t RENAME TO u")
	l.want("SELECT id, part, inner.a FROM u ORDER BY id", "0 0 0; 2 0 2; 10 1 1")
	l.want("SHOW TABLES", "db empty false; db u false")
	l.refuses("CREATE TABLE u (id int)", "TABLE_OR_VIEW_ALREADY_EXISTS")

	var writers sync.WaitGroup
	for writer := range 4 {
		other := l.another()
		writers.Go(func() {
			for range 3 {
				if err := other.try(fmt.Sprint("INSERT INTO empty VALUES ", writer)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	l.want("SELECT count(*), sum(id) FROM empty", "12 18")
	if shown := l.text("SET"); strings.Contains(shown, "secret") {
		t.Error(shown)
	}
	l.run("DROP TABLE u")
	l.wantError("SELECT * FROM u", "TABLE_OR_VIEW_NOT_FOUND")
}
