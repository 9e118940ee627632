package tabletest

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

// Killer runs a writer, and kills it at one of its steps, counted from 1. It reports false if the writer ended before that.
type Killer func(t *testing.T, writer *exec.Cmd, step int) (wasKilled bool)

// KillWriters kills a creation, an append and an upsert at each of their steps. The table must then have all of the write or none
// of it, and the same write must succeed and count once. place returns the path for a new table of a name.
func (f Format) KillWriters(t *testing.T, place func(name string) string, kill Killer) {
	for _, c := range []struct {
		name, before, after string
		mode                dfio.SaveMode
	}{
		{"create", "", "2 6", dfio.Append},
		{"append", "1 6", "1 6; 2 6", dfio.Append},
		{"upsert", "1 6", "1 2; 2 6", dfio.Upsert},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, outcomes := frametest.Session(t), map[string]int{}
			for step := 1; ; step++ {
				j := job{Path: place(fmt.Sprint(c.name, step)), Mode: c.mode, Writer: 2}
				if c.before != "" {
					f.prepare(t, s, j.Path)
				}
				wasKilled := kill(t, f.command(t, j), step)
				found := f.rowsByWriter(t, s, j.Path)
				if found != c.after && (found != c.before || !wasKilled) {
					t.Fatalf("after step %d the table has %q, want %q or %q", step, found, c.before, c.after)
				}
				check(t, f.write(t, s, j))
				if again := f.rowsByWriter(t, s, j.Path); again != c.after {
					t.Fatalf("after step %d and a rerun the table has %q, want %q", step, again, c.after)
				}
				if !wasKilled {
					break
				}
				outcomes[found]++
			}
			t.Logf("%d kills came before the commit, and %d after it", outcomes[c.before], outcomes[c.after])
			if outcomes[c.before] == 0 || outcomes[c.after] == 0 {
				t.Error("the kills must fall on both sides of the commit")
			}
		})
	}
}

func (f Format) prepare(t *testing.T, s *dataframe.Session, path string) {
	check(t, f.write(t, s, job{Path: path, Mode: dfio.Append, Writer: 1}))
	if f.Properties != "" {
		_, err := s.Exec(t.Context(), "ALTER TABLE "+f.table(path)+" SET TBLPROPERTIES ("+f.Properties+")")
		check(t, err)
	}
}

// write stores six rows in two partitions. Those of one writer share four ids with those of the next.
func (f Format) write(t *testing.T, s *dataframe.Session, j job) error {
	opts := []dfio.Option{dfio.Mode(j.Mode), dfio.PartitionBy("part"), dfio.Txn("writer", int64(j.Writer))}
	if j.Mode == dfio.Upsert {
		opts = append(opts, dfio.Key("id"))
	}
	first := int64(2 * j.Writer)
	rows := s.Range(first, first+6).SelectExpr("id", "int(id % 2) AS part", fmt.Sprint(j.Writer, " AS writer"))
	return rows.Write(t.Context(), f.Dataset(j.Path, opts...))
}

// rowsByWriter returns the number of rows of each, as "1 6; 2 6", or "" if there is no table.
func (f Format) rowsByWriter(t *testing.T, s *dataframe.Session, path string) string {
	rows, err := s.Read(f.Dataset(path)).GroupBy("writer").Count().OrderBy("writer").Collect(t.Context())
	if classOf(err) == "PATH_NOT_FOUND" {
		return ""
	}
	check(t, err)
	return strings.Join(lo.Map(rows, func(row dataframe.Row, _ int) string { return fmt.Sprint(row.Values()...) }), "; ")
}
