package iceberg_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
	_ "github.com/gleed/gleed/io/iceberg"
)

// lake is a session whose current database is db, of the catalog c.
type lake struct {
	*dataframe.Session
	t         *testing.T
	warehouse string
	// server is nil for a hadoop catalog.
	server *server
}

func newSession(t *testing.T, warehouse string, properties map[string]string) *lake {
	l := &lake{Session: frametest.Session(t), t: t, warehouse: warehouse}
	lo.Must0(l.Conf().Set("spark.sql.warehouse.dir", t.TempDir()))
	for property, value := range properties {
		lo.Must0(l.Conf().Set("spark.sql.catalog.c"+property, value))
	}
	return l
}

func hadoopLake(t *testing.T) *lake {
	folder := t.TempDir()
	l := newSession(t, folder, map[string]string{
		"": "org.apache.iceberg.spark.SparkCatalog", ".type": "hadoop", ".warehouse": folder,
	})
	l.run("CREATE DATABASE c.db", "USE c.db")
	return l
}

func restLake(t *testing.T) *lake {
	s := newServer(t)
	l := newSession(t, s.folder, map[string]string{".type": "rest", ".uri": s.URL, ".credential": "me:" + clientSecret})
	l.server = s
	l.run("CREATE DATABASE c.db", "USE c.db")
	return l
}

// another returns a second session of the same catalog.
func (l *lake) another() *lake {
	other := *l
	other.Session = l.NewSession()
	other.run("USE c.db")
	return &other
}

func inBothCatalogs(t *testing.T, test func(*testing.T, *lake)) {
	t.Run("hadoop", func(t *testing.T) { test(t, hadoopLake(t)) })
	t.Run("rest", func(t *testing.T) { test(t, restLake(t)) })
}

func (l *lake) try(statement string) error {
	_, err := l.Exec(l.t.Context(), statement)
	return err
}

func (l *lake) run(statements ...string) {
	l.t.Helper()
	for _, statement := range statements {
		if err := l.try(statement); err != nil {
			l.t.Fatalf("%s: %+v", statement, err)
		}
	}
}

func (l *lake) refuses(statement string, phrases ...string) {
	l.t.Helper()
	_ = frametest.Failure(l.t, l.try(statement), phrases...)
}

func (l *lake) result(statement string) []dataframe.Row {
	l.t.Helper()
	df, err := l.Exec(l.t.Context(), statement)
	if err != nil {
		l.t.Fatalf("%s: %+v", statement, err)
	}
	rows, err := df.Collect(l.t.Context())
	if err != nil {
		l.t.Fatalf("%s: %+v", statement, err)
	}
	return rows
}

// text returns rows as "1 a; 2 <nil>".
func (l *lake) text(statement string) string {
	l.t.Helper()
	return strings.Join(lo.Map(l.result(statement), func(row dataframe.Row, _ int) string {
		return strings.TrimSuffix(fmt.Sprintln(row.Values()...), "\n")
	}), "; ")
}

func (l *lake) want(statement, want string) {
	l.t.Helper()
	if got := l.text(statement); got != want {
		l.t.Errorf("%s\ngot  %s\nwant %s", statement, got, want)
	}
}

func (l *lake) wantError(query string, phrases ...string) {
	l.t.Helper()
	_ = frametest.WantError(l.t, l.SQL(query), phrases...)
}

// version returns the id of a table's current snapshot.
func (l *lake) version(table string) int64 {
	l.t.Helper()
	return l.result("DESCRIBE HISTORY " + table)[0].Values()[0].(int64)
}

// files returns those of a table that match a pattern.
func (l *lake) files(table, pattern string) []string {
	return lo.Must(filepath.Glob(filepath.Join(l.warehouse, "db", table+"*", pattern)))
}

func (l *lake) must(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatalf("%+v", err)
	}
}

// vacuumAll leaves only what the current snapshot needs.
func (l *lake) vacuumAll(table string) {
	l.t.Helper()
	nextMillisecond()
	l.run("SET spark.databricks.delta.retentionDurationCheck.enabled = false", "VACUUM "+table+" RETAIN 0 HOURS")
}

// nextMillisecond makes what follows later, by the clock of the metadata, than what came before.
func nextMillisecond() { time.Sleep(2 * time.Millisecond) }

var timeInMetadata = regexp.MustCompile(`("(?:timestamp|last-updated)-ms":)(\d+)`)

// age moves the history of a table in a hadoop catalog into the past.
func (l *lake) age(table string, by time.Duration) {
	for _, file := range l.files(table, "metadata/*.json") {
		aged := timeInMetadata.ReplaceAllStringFunc(string(lo.Must(os.ReadFile(file))), func(pair string) string {
			match := timeInMetadata.FindStringSubmatch(pair)
			return fmt.Sprint(match[1], lo.Must(strconv.ParseInt(match[2], 10, 64))-by.Milliseconds())
		})
		l.must(os.WriteFile(file, []byte(aged), 0o600))
	}
}
