package storage_test

import (
	"bytes"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/base/settings"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/semantics/valuetext"
	"github.com/gleed/gleed/internal/storage"
	dfio "github.com/gleed/gleed/io"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%+v", err)
	}
}

func wantError(t failer, err error, class string, parts ...string) {
	t.Helper()
	if err == nil || errs.ClassOf(err) != class || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(err.Error(), part) }) {
		t.Fatalf("got error %v, want class %q and the words %q", err, class, parts)
	}
}

// data is a table in memory.
type data struct {
	fields   []types.Field
	batches  []*vector.Batch
	warnings string
}

func column(name string, v *vector.Vector) data {
	return data{fields: []types.Field{{Name: name, Type: v.Type}}, batches: []*vector.Batch{{Columns: []*vector.Vector{v}, Rows: v.Len}}}
}

func longs(values ...int64) data { return column("n", vector.Of(types.Long, values...)) }

// lines returns the schema, and then a line for each row.
func (d data) lines() []string {
	lines := []string{strings.TrimSuffix(strings.TrimPrefix(types.Struct(d.fields...).String(), "struct<"), ">")}
	for _, b := range d.batches {
		for row := range b.Rows {
			cells := make([]string, len(b.Columns))
			for i, v := range b.Columns {
				cells[i] = string(valuetext.AppendValue(nil, v, row, valuetext.Style{Show: true}))
			}
			lines = append(lines, strings.Join(cells, "|"))
		}
	}
	return lines
}

func (d data) want(t failer, lines ...string) {
	t.Helper()
	got := d.lines()
	for i := range min(len(got), len(lines)) {
		if got[i] != lines[i] {
			t.Fatalf("line %d is %q, want %q", i, got[i], lines[i])
		}
	}
	if len(got) != len(lines) {
		t.Fatalf("got %d rows, want %d", len(got)-1, len(lines)-1)
	}
}

func newEnv(ctx context.Context, log *bytes.Buffer) *runenv.Env {
	values := settings.Defaults()
	values.Threads = 3
	return runenv.New(ctx, values, slog.New(slog.NewTextHandler(log, nil)), new(memory.Budget))
}

func source(d dfio.Dataset) datasource.Source { return storage.NewSource(storage.Dataset(d)) }

func scanAll(env *runenv.Env, table datasource.Table, columns []int, filters ...datasource.Filter) ([]*vector.Batch, error) {
	scan, err := table.Scan(columns, filters)
	if err != nil {
		return nil, err
	}
	morsels := make([][]*vector.Batch, scan.Morsels())
	err = env.Parallel(len(morsels), func() (func(int) error, error) {
		read := scan.NewReader()
		return func(m int) error {
			return read(m, func(b *vector.Batch) error {
				morsels[m] = append(morsels[m], b.Freeze())
				return nil
			})
		}, nil
	})
	return slices.Concat(morsels...), err
}

// readSource runs one action. batchRows is 0 for the default.
func readSource(s datasource.Source, batchRows int, filters ...datasource.Filter) (d data, err error) {
	var log bytes.Buffer
	env := newEnv(context.Background(), &log)
	defer func() { _ = env.Close() }()
	if batchRows > 0 {
		env.BatchRows = batchRows
	}
	table, err := s.Open(env)
	if err != nil {
		return d, err
	}
	columns := make([]int, len(table.Schema()))
	for i := range columns {
		columns[i] = i
	}
	batches, err := scanAll(env, table, columns, filters...)
	return data{table.Schema(), batches, log.String()}, err
}

func tryRead(d dfio.Dataset) error {
	_, err := readSource(source(d), 0)
	return err
}

func read(t failer, d dfio.Dataset, filters ...datasource.Filter) data {
	t.Helper()
	got, err := readSource(source(d), 0, filters...)
	must(t, err)
	return got
}

func (d data) begin(env *runenv.Env, to dfio.Dataset) (datasource.Write, error) {
	w, err := storage.NewSink(storage.Dataset(to), nil).Begin(env, d.fields)
	for i := 0; i < len(d.batches) && err == nil && w != nil; i++ {
		err = w.Append(d.batches[i].Freeze())
	}
	return w, err
}

func (d data) write(to dfio.Dataset) error {
	w, err := d.begin(newEnv(context.Background(), new(bytes.Buffer)), to)
	if w != nil && err == nil {
		err = w.Commit()
	}
	if w != nil && err != nil {
		w.Abort()
	}
	return err
}

// put makes a file, and returns its path.
func put(t failer, folder, name, content string) string {
	t.Helper()
	path := filepath.Join(folder, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(content), 0o666))
	return path
}

func glob(t failer, parts ...string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(parts...))
	must(t, err)
	return paths
}

// outsideFiles returns other projects' test files, which are not part of this one, or skips the test.
func outsideFiles(t *testing.T, kind string) []string {
	folder := os.Getenv("GLEED_FORMAT_FILES")
	paths := glob(t, folder, kind, "*."+kind)
	if folder == "" || len(paths) == 0 {
		t.Skip("GLEED_FORMAT_FILES names no folder with " + kind + " files")
	}
	return paths
}
