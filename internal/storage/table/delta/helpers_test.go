package delta_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%+v", err)
	}
}

// table is a folder for a Delta table. In SQL, $t stands for it.
type table struct {
	t       *testing.T
	session *dataframe.Session
	path    string
}

func newTable(t *testing.T, statements ...string) table {
	t.Helper()
	d := table{t, frametest.Session(t), t.TempDir()}
	d.exec(statements...)
	return d
}

func (d table) try(statement string) (*dataframe.DataFrame, error) {
	return d.session.Exec(d.t.Context(), strings.ReplaceAll(statement, "$t", "delta.`"+d.path+"`"))
}

func (d table) exec(statements ...string) (last *dataframe.DataFrame) {
	d.t.Helper()
	for _, statement := range statements {
		var err error
		last, err = d.try(statement)
		must(d.t, err)
	}
	return last
}

func (d table) want(query, rows string) {
	d.t.Helper()
	frametest.Want(d.t, d.exec(query), rows)
}

func (d table) refuses(statement string, phrases ...string) {
	d.t.Helper()
	d.wantFailure(statement, func() error {
		df, err := d.try(statement)
		if err == nil {
			_, err = df.Collect(d.t.Context())
		}
		return err
	}, phrases...)
}

// wantFailure also checks that nothing was committed.
func (d table) wantFailure(what string, run func() error, phrases ...string) {
	d.t.Helper()
	before := d.glob("_delta_log/*")
	err := run()
	if err == nil {
		d.t.Errorf("%s succeeded, want an error with %q", what, phrases)
		return
	}
	_ = frametest.Failure(d.t, err, phrases...)
	if after := d.glob("_delta_log/*"); !slices.Equal(before, after) {
		d.t.Errorf("%s has left %v in the log", what, after)
	}
}

func (d table) read(opts ...dfio.Option) *dataframe.DataFrame {
	return d.session.Read(dfio.Delta(d.path, opts...))
}

func (d table) write(df *dataframe.DataFrame, opts ...dfio.Option) {
	d.t.Helper()
	must(d.t, df.Write(d.t.Context(), dfio.Delta(d.path, opts...)))
}

func (d table) file(name string) string { return filepath.Join(d.path, name) }

func (d table) glob(pattern string) []string { return lo.Must(fs.Glob(os.DirFS(d.path), pattern)) }

func (d table) put(name, content string) {
	d.t.Helper()
	must(d.t, os.MkdirAll(filepath.Dir(d.file(name)), 0o777))
	must(d.t, os.WriteFile(d.file(name), []byte(content), 0o666))
}

func (d table) setTime(at time.Time, names ...string) {
	d.t.Helper()
	for _, name := range names {
		must(d.t, os.Chtimes(d.file(name), at, at))
	}
}

func logName(version int, rest string) string {
	return fmt.Sprintf("_delta_log/%020d.%s", version, rest)
}

func (d table) commit(version int) string {
	d.t.Helper()
	content, err := os.ReadFile(d.file(logName(version, "json")))
	must(d.t, err)
	return string(content)
}

// commitByHand writes the next version, as another engine would.
func (d table) commitByHand(actions ...string) {
	d.put(logName(len(d.glob("_delta_log/"+strings.Repeat("?", 20)+".json")), "json"), strings.Join(actions, "\n"))
}

// wantInCommit ignores the backslashes of JSON within JSON.
func (d table) wantInCommit(version int, phrases ...string) {
	d.t.Helper()
	content := strings.ReplaceAll(d.commit(version), `\"`, `"`)
	for _, phrase := range phrases {
		if !strings.Contains(content, phrase) {
			d.t.Errorf("version %d lacks %s:\n%s", version, phrase, content)
		}
	}
}

// putData writes the rows of a query to a Parquet file, and returns the members of its action.
func (d table) putData(name, query string) string {
	d.t.Helper()
	must(d.t, d.exec(query).Write(d.t.Context(), dfio.Parquet(d.file(name), dfio.SingleFile())))
	return fmt.Sprintf(`"path":%q,"size":%d,"partitionValues":{},"dataChange":true`, name, lo.Must(os.Stat(d.file(name))).Size())
}

func protocolWith(reader, writer string) string {
	const action = `{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":[%s],"writerFeatures":[%s]}}`
	return fmt.Sprintf(action, reader, writer)
}

func metadataWith(configuration string, fields ...string) string {
	schema := `{"type":"struct","fields":[` + strings.Join(fields, ",") + `]}`
	return fmt.Sprintf(`{"metaData":{"id":"x","format":{"provider":"parquet"},"schemaString":%q,"configuration":{%s}}}`,
		schema, configuration)
}

func column(name, typeName, metadata string) string {
	return fmt.Sprintf(`{"name":%q,"type":%q,"nullable":true,"metadata":{%s}}`, name, typeName, metadata)
}

var appending, overwriting = dfio.Mode(dfio.Append), dfio.Mode(dfio.Overwrite)

// wantRows checks the whole table, in the order of its columns.
func (d table) wantRows(rows string) {
	d.t.Helper()
	d.want("SELECT * FROM $t ORDER BY ALL", rows)
}

func (d table) wantOperations(latestFirst string) {
	d.t.Helper()
	frametest.Want(d.t, d.exec("DESCRIBE HISTORY $t").Select("operation"), latestFirst)
}

func (d table) refusesWrite(query, phrase string, opts ...dfio.Option) {
	d.t.Helper()
	rows := d.exec(query)
	d.wantFailure(query, func() error { return rows.Write(d.t.Context(), dfio.Delta(d.path, opts...)) }, phrase)
}

// vacuumAll deletes every file that the latest version does not need.
func (d table) vacuumAll() {
	d.t.Helper()
	d.exec("SET spark.databricks.delta.retentionDurationCheck.enabled = false", "VACUUM $t RETAIN 0 HOURS")
}

func (d table) remove(names ...string) {
	d.t.Helper()
	for _, name := range names {
		must(d.t, os.Remove(d.file(name)))
	}
}
