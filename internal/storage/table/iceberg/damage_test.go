package iceberg_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/samber/lo"
)

// damages returns a file's content, spoiled in several ways. An Avro file is also cut after its header and after each block.
func damages(content []byte) [][]byte {
	spoiled := [][]byte{
		{}, []byte("{}"), []byte("null"), content[:len(content)/2], content[:len(content)-1], make([]byte, len(content)),
	}
	if !bytes.HasPrefix(content, []byte("Obj")) {
		return spoiled
	}
	const markerBytes = 16
	marker := content[len(content)-markerBytes:]
	for end := 0; ; {
		if end += bytes.Index(content[end:], marker) + markerBytes; end == len(content) {
			return spoiled
		}
		spoiled = append(spoiled, content[:end])
	}
}

func TestDamagedMetadataIsNamed(t *testing.T) {
	l := hadoopLake(t)
	l.run("CREATE TABLE t PARTITIONED BY (p) AS SELECT id, id % 3 AS p FROM range(6)", "INSERT INTO t VALUES (6, 0), (7, 1)")
	l.vacuumAll("t")
	latest := slices.Max(l.files("t", "metadata/*.json"))
	for _, file := range append(l.files("t", "metadata/*.avro"), latest) {
		content, name := lo.Must(os.ReadFile(file)), filepath.Base(file)
		refusesAll := func() {
			t.Helper()
			l.wantError("SELECT count(*) FROM t", name)
			l.refuses("DELETE FROM t WHERE id > 0", name)
			l.refuses("VACUUM t RETAIN 0 HOURS", name)
		}
		for _, spoiled := range damages(content) {
			l.must(os.WriteFile(file, spoiled, 0o600))
			refusesAll()
		}
		l.must(os.Remove(file))
		refusesAll()
		l.must(os.WriteFile(file, content, 0o600))
	}
	l.want("SELECT count(*), sum(id) FROM t", "8 28")
}

// An append reads few of the manifests, and must not make the loss of rows from those permanent.
func TestAnAppendHidesNoDamage(t *testing.T) {
	l := hadoopLake(t)
	l.run("CREATE TABLE t PARTITIONED BY (p) AS SELECT id, id % 3 AS p FROM range(6)", "INSERT INTO t VALUES (6, 0), (7, 1)",
		"ALTER TABLE t SET TBLPROPERTIES ('commit.manifest.min-count-to-merge' = 2)")
	l.vacuumAll("t")
	for _, file := range l.files("t", "metadata/*.avro") {
		content := lo.Must(os.ReadFile(file))
		for _, spoiled := range damages(content) {
			l.must(os.WriteFile(file, spoiled, 0o600))
			l.refuses("INSERT INTO t VALUES (8, 2)", filepath.Base(file))
		}
		l.must(os.WriteFile(file, content, 0o600))
	}
	l.want("SELECT count(*), sum(id) FROM t", "8 28")
}

func TestTheHintIsOnlyAHint(t *testing.T) {
	l := hadoopLake(t)
	l.run("CREATE TABLE t AS SELECT 1 AS id", "INSERT INTO t VALUES 2")
	hint := l.files("t", "metadata/version-hint.text")[0]
	for _, text := range []string{"1", "", "what?"} {
		l.must(os.WriteFile(hint, []byte(text), 0o600))
		l.want("SELECT * FROM t", "1; 2")
	}
	l.must(os.Remove(hint))
	l.run("INSERT INTO t VALUES 3")
	if got := string(lo.Must(os.ReadFile(hint))); got != "3" {
		t.Errorf("the hint is %q", got)
	}
}

func TestAMissingDataFileIsNamed(t *testing.T) {
	l := hadoopLake(t)
	l.run("CREATE TABLE t AS SELECT 1 AS id")
	first, file := l.version("t"), l.files("t", "data/*")[0]
	l.run("INSERT OVERWRITE t VALUES 2")
	l.must(os.Remove(file))
	l.wantError(fmt.Sprint("SELECT id FROM t VERSION AS OF ", first), filepath.Base(file))
	l.refuses(fmt.Sprint("RESTORE t TO VERSION AS OF ", first), filepath.Base(file))
	l.want("SELECT id FROM t", "2")
}
