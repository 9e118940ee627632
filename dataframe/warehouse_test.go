package dataframe_test

import (
	"bufio"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/samber/lo"

	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

func TestNoNameLeavesTheWarehouse(t *testing.T) {
	parent := t.TempDir()
	folder := filepath.Join(parent, "warehouse")
	s := inWarehouse(t, folder)
	execute(t, s, "CREATE TABLE t (n int, k string) PARTITIONED BY (k)")
	for _, name := range []string{"`..`", "`../x`", "`/tmp/x`", "`a\\b`", "`.`", "`a b`", "`é`", strings.Repeat("x", 300)} {
		for _, statement := range []string{"CREATE TABLE %s (n int)", "CREATE DATABASE %s", "ALTER TABLE t RENAME TO %s"} {
			wantRefusal(t, s, fmt.Sprintf(statement, name), "INVALID_SCHEMA_OR_RELATION_NAME")
		}
	}
	execute(t, s, `INSERT INTO t VALUES (1, '../../x'); ALTER TABLE t ADD PARTITION (k = '../../y');
		ALTER TABLE t PARTITION (k = '../../x') RENAME TO PARTITION (k = '/../../z')`)
	frametest.Want(t, s.Table("t"), "1 /../../z")
	if entries, _ := os.ReadDir(parent); len(entries) != 1 {
		t.Errorf("beside the warehouse: %v", entries)
	}
}

func TestDropDeletesOnlyWhatTheCatalogOwns(t *testing.T) {
	folder, elsewhere := t.TempDir(), t.TempDir()
	s := inWarehouse(t, folder)
	inside := filepath.Join(folder, "mine")
	for _, path := range []string{inside, filepath.Join(elsewhere, "rows"), filepath.Join(folder, "d.db", "stray")} {
		succeed(t, s.Range(0, 2).Write(t.Context(), dfio.Parquet(path)))
	}
	execute(t, s, "CREATE DATABASE d; CREATE DATABASE e LOCATION ?", elsewhere)
	before := lo.OmitByKeys(filesIn(t, folder), []string{filepath.Join(folder, "gleed-catalog.json")})
	maps.Copy(before, filesIn(t, elsewhere))

	wantRefusal(t, s, "CREATE TABLE mine (n int)", "LOCATION_ALREADY_EXISTS")
	wantRefusal(t, s, "CREATE TABLE e.rows AS SELECT 1 n", "LOCATION_ALREADY_EXISTS")
	execute(t, s, "CREATE TABLE mine LOCATION ?; CREATE TABLE d.link LOCATION ?", inside, filepath.Join(elsewhere, "rows"))
	wantRefusal(t, s, "TRUNCATE TABLE mine", "")
	execute(t, s, `CREATE TABLE d.managed AS SELECT 1 n; CREATE TABLE e.managed AS SELECT 1 n;
		DROP TABLE mine PURGE; DROP DATABASE d CASCADE; DROP DATABASE e CASCADE`)

	after := lo.OmitByKeys(filesIn(t, folder), []string{filepath.Join(folder, "gleed-catalog.json")})
	if maps.Copy(after, filesIn(t, elsewhere)); !maps.Equal(before, after) {
		t.Errorf("got %v, want %v", slices.Sorted(maps.Keys(after)), slices.Sorted(maps.Keys(before)))
	}
}

// The sample must open in every later release. Add another for a new version, and never change this one.
func TestAWarehouseOfVersion1Opens(t *testing.T) {
	folder := t.TempDir()
	succeed(t, os.CopyFS(folder, os.DirFS(filepath.Join("testdata", "warehouse-v1"))))
	s := inWarehouse(t, folder)
	frametest.Want(t, s.SQL("SELECT id, code, price, qty, string(extra), day FROM shop.orders ORDER BY id"),
		`1 a   2.5 7 {"k":1} 2024-01-01; 2 b   1 3 <nil> 2024-01-02`)
	frametest.Want(t, s.SQL("SELECT * FROM shop.totals"), "41")
	frametest.Want(t, s.SQL("SELECT * FROM notes, shop.upto(1)"), "a;b 0")
	execute(t, s, "INSERT INTO shop.orders (id, day) VALUES (3, DATE'2024-01-03')")
	frametest.Want(t, s.SQL("SELECT price, qty FROM shop.orders WHERE id = 3"), "1 7")
	wantRefusal(t, s, "INSERT INTO shop.orders (id, day) VALUES (NULL, NULL)", "NOT_NULL_ASSERT_VIOLATION")
}

func TestACatalogThatCannotBeReadIsLeftAlone(t *testing.T) {
	for text, phrase := range map[string]string{
		`{"version": 2, "databases": 5}`: "format version 2",
		`{"version": 1, "data`:           "CORRUPTED_CATALOG",
		``:                               "CORRUPTED_CATALOG",
		`{"version": 1, "databases": {"default": {"tables": {"t": {"location": "../t"}}}}}`: "CORRUPTED_CATALOG",
	} {
		folder := t.TempDir()
		path := filepath.Join(folder, "gleed-catalog.json")
		succeed(t, os.WriteFile(path, []byte(text), 0o666))
		wantRefusal(t, inWarehouse(t, folder), "CREATE TABLE u (n int)", phrase)
		if filesIn(t, folder)[path] != text {
			t.Errorf("%s was changed", text)
		}
	}
}

// These variables make TestWarehouseWriter a process that changes a catalog.
const (
	writerFolder = "GLEED_TEST_WAREHOUSE"
	writerScript = "GLEED_TEST_SCRIPT"
	writerRounds = "GLEED_TEST_ROUNDS"
)

func TestWarehouseWriter(t *testing.T) {
	if os.Getenv(writerFolder) == "" {
		t.Skip("other tests run it as a process")
	}
	s := inWarehouse(t, os.Getenv(writerFolder))
	rounds, _ := strconv.Atoi(os.Getenv(writerRounds))
	for round := range rounds {
		execute(t, s, strings.ReplaceAll(os.Getenv(writerScript), "#", strconv.Itoa(round)))
		fmt.Println("done")
	}
}

func warehouseWriter(t *testing.T, folder, script string, rounds int) *exec.Cmd {
	process := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestWarehouseWriter$")
	process.Env = append(os.Environ(), writerFolder+"="+folder, writerScript+"="+script, fmt.Sprint(writerRounds, "=", rounds))
	return process
}

func TestProcessesShareACatalog(t *testing.T) {
	folder := t.TempDir()
	var writers sync.WaitGroup
	for _, name := range []string{"a", "b", "c"} {
		script := "CREATE TABLE IF NOT EXISTS log (n int); INSERT INTO log VALUES (#); CREATE TABLE " + name + "# AS SELECT # n"
		writers.Go(func() {
			if output, err := warehouseWriter(t, folder, script, 10).CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, output)
			}
		})
	}
	writers.Wait()
	s := inWarehouse(t, folder)
	frametest.Want(t, s.SQL("SELECT count(*), sum(n) FROM log"), "30 135")
	frametest.Want(t, execute(t, s, "SHOW TABLES").Agg(F.Count("*")), "31")
}

func TestAKilledProcessLeavesAWholeCatalog(t *testing.T) {
	const script = `DROP TABLE IF EXISTS moved; CREATE OR REPLACE TABLE t AS SELECT id c# FROM range(0, 100, 1, 3);
		CREATE OR REPLACE TABLE u AS SELECT * FROM range(100); ALTER TABLE u RENAME TO moved`
	folder := t.TempDir()
	s := inWarehouse(t, folder)
	random := rand.New(rand.NewPCG(1, 1))
	for range 25 {
		process := warehouseWriter(t, folder, script, math.MaxInt32)
		output, err := process.StdoutPipe()
		succeed(t, errors.Join(err, process.Start()))
		if line, _ := bufio.NewReader(output).ReadString('\n'); line != "done\n" {
			t.Fatalf("the writer says %q", line)
		}
		time.Sleep(time.Duration(random.IntN(30_000)) * time.Microsecond)
		succeed(t, process.Process.Kill())
		_ = process.Wait()

		tables, err := s.Catalog().ListTables(t.Context())
		succeed(t, err)
		for _, table := range tables {
			frametest.Want(t, s.Table(table.Name).ToDF("n").Agg(F.Sum("n")), "4950")
		}
		frametest.Want(t, s.Table("t").Agg(F.Count("*")), "100")
	}
	execute(t, s, "DROP TABLE IF EXISTS moved; DROP TABLE IF EXISTS u; DROP TABLE t")
	if left, _ := os.ReadDir(folder); len(left) != 2 {
		t.Errorf("more than the catalog and its lock is left: %v", left)
	}
}
