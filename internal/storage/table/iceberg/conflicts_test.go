package iceberg_test

import (
	"fmt"
	"sync"
	"testing"

	dfio "github.com/gleed/gleed/io"
)

// beforeNextCommit has another writer come between a statement's work and its commit.
func (l *lake) beforeNextCommit(other func() error) {
	l.server.meanwhile.Store(new(func() {
		if err := other(); err != nil {
			l.t.Errorf("the other writer: %+v", err)
		}
	}))
}

func TestConflicts(t *testing.T) {
	const update, insert = "UPDATE t SET id = id + 10 WHERE p = 'a'", "INSERT INTO t (id, p) VALUES (5, 'a')"
	for _, c := range []struct{ ours, theirs, class, ids string }{
		{insert, insert, "", "1; 2; 3; 5; 5"},
		{insert, "DELETE FROM t", "", "5"},
		{insert, "ALTER TABLE t ADD COLUMN x int", "CONCURRENT_METADATA_CHANGE", "1; 2; 3"},
		{update, "INSERT INTO t VALUES (5, 'b')", "", "3; 5; 11; 12"},
		{update, "DELETE FROM t WHERE p = 'b'", "", "11; 12"},
		{update, insert, "CONCURRENT_APPEND", "1; 2; 3; 5"},
		{update, "DELETE FROM t WHERE id = 1", "CONCURRENT_DELETE", "2; 3"},
		{update, "OPTIMIZE t", "CONCURRENT_DELETE", "1; 2; 3"},
		{"OPTIMIZE t", insert, "", "1; 2; 3; 5"},
		{"OPTIMIZE t", update, "CONCURRENT_DELETE", "3; 11; 12"},
		{"INSERT OVERWRITE t VALUES (9, 'z')", insert, "CONCURRENT_APPEND", "1; 2; 3; 5"},
		{"ALTER TABLE t ALTER COLUMN p SET NOT NULL", "INSERT INTO t VALUES (5, NULL)", "CONCURRENT_APPEND", "1; 2; 3; 5"},
	} {
		t.Run(c.ours+" after "+c.theirs, func(t *testing.T) {
			l := restLake(t)
			l.run("CREATE TABLE t PARTITIONED BY (p) AS SELECT 1 AS id, 'a' AS p", "INSERT INTO t VALUES (2, 'a'), (3, 'b')")
			other := l.another()
			l.beforeNextCommit(func() error { return other.try(c.theirs) })
			if c.class == "" {
				l.run(c.ours)
			} else {
				l.refuses(c.ours, c.class)
			}
			l.want("SELECT id FROM t ORDER BY id", c.ids)
		})
	}
}

func TestDeleteFilesConflictWithARewrite(t *testing.T) {
	for _, theirs := range []func(foreignTable) error{deletingByPosition(1), deletingByEquality([]int{1}, `{"id": 1}`)} {
		l := restLake(t)
		l.foreignCreate(2)
		l.foreignCommit(appending(fourRows))
		l.beforeNextCommit(func() error {
			l.foreignCommit(theirs)
			return nil
		})
		l.refuses("DELETE FROM t WHERE id = 2", "CONCURRENT_DELETE")
		l.want("SELECT id FROM t", "2; 3; 4")
	}
}

func TestATxnThatAnotherWriterCommitsFirstCountsOnce(t *testing.T) {
	l := restLake(t)
	other := l.another()
	for version := range int64(2) { // The first creates the table.
		write := func(l *lake) error {
			return l.Range(version, version+1).SaveAsTable(t.Context(), "t", dfio.Mode(dfio.Append), dfio.Txn("job", version))
		}
		l.beforeNextCommit(func() error { return write(other) })
		l.must(write(l))
	}
	l.want("SELECT id FROM t", "0; 1")
	if files := l.files("t", "data/*"); len(files) != 2 {
		t.Error("left:", files)
	}
}

func TestEightSessionsAppend(t *testing.T) {
	inBothCatalogs(t, func(t *testing.T, l *lake) {
		l.run("CREATE TABLE t (id int)")
		var writers sync.WaitGroup
		for writer := range 8 {
			own := l.another()
			writers.Go(func() {
				for i := range 3 {
					if err := own.try(fmt.Sprint("INSERT INTO t VALUES ", 3*writer+i)); err != nil {
						t.Error(err)
					}
				}
			})
		}
		writers.Wait()
		l.want("SELECT count(*), count(DISTINCT id) FROM t", "24 24")
	})
}
