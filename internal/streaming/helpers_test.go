package streaming_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/samber/lo"
	"go.uber.org/goleak"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type frame = dataframe.DataFrame

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%+v", err)
	}
}

func expect[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func expectError(t testing.TB, err error, class string, phrases ...string) {
	t.Helper()
	expect(t, "the class of "+fmt.Sprint(err), frametest.Failure(t, err, phrases...).Class, class)
}

// fixture is a session with a folder of events, and a place for a checkpoint.
type fixture struct {
	*dataframe.Session
	t              *testing.T
	in, checkpoint string
	files          int
	log            lockedBuffer
}

type lockedBuffer struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) has(phrase string) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return strings.Contains(b.text.String(), phrase)
}

func newFixture(t *testing.T, opts ...dataframe.Option) *fixture {
	f := &fixture{t: t, in: t.TempDir(), checkpoint: filepath.Join(t.TempDir(), "checkpoint")}
	f.Session = frametest.Session(t, append(opts, dataframe.WithLogger(slog.New(slog.NewTextHandler(&f.log, nil))))...)
	return f
}

const eventSchema = "s long, k string, v int"

// add puts a file in the folder. Its lines are written as "second,key,value".
func (f *fixture) add(events ...string) {
	f.addFile(fmt.Sprintf("%04d.csv", f.files), "s,k,v\n"+strings.Join(events, "\n")+"\n")
}

func (f *fixture) addFile(name, content string) {
	hidden, path := filepath.Join(f.in, ".next"), filepath.Join(f.in, name)
	f.files++
	at := time.Unix(int64(1e9+f.files), 0)
	check(f.t, os.WriteFile(hidden, []byte(content), 0o666))
	check(f.t, os.Chtimes(hidden, at, at))
	check(f.t, os.MkdirAll(filepath.Dir(path), 0o777))
	check(f.t, os.Rename(hidden, path))
}

func (f *fixture) dataset(opts ...dfio.Option) dfio.Dataset {
	return dfio.CSV(f.in, append(opts, dfio.Schema(eventSchema))...)
}

// timed gives the columns t, k and v, with a watermark of ten seconds.
func timed(events *frame) *frame {
	return events.SelectExpr("timestamp_seconds(s) AS t", "k", "v").WithWatermark("t", 10*time.Second)
}

// events returns the stream of the folder, a file at a time.
func (f *fixture) events() *frame { return timed(f.ReadStream(f.dataset(dfio.MaxFilesPerTrigger(1)))) }

func (f *fixture) query(sql string, events *frame) *frame {
	check(f.t, events.CreateOrReplaceTempView("events"))
	return f.SQL(sql)
}

func linesOf(ctx context.Context, df *frame) ([]string, error) {
	rows, err := df.Collect(ctx)
	lines := lo.Map(rows, func(r dataframe.Row, _ int) string { return strings.TrimSuffix(fmt.Sprintln(r.Values()...), "\n") })
	slices.Sort(lines)
	return lines, err
}

func (f *fixture) text(df *frame) string {
	f.t.Helper()
	lines, err := linesOf(f.t.Context(), df)
	check(f.t, err)
	return strings.Join(lines, "; ")
}

// gathered has the rows of each batch that a stream has given, sorted.
type gathered struct {
	*dataframe.Stream
	ids     []int64
	batches [][]string
}

func (g *gathered) take(ctx context.Context, batch *frame, id int64) error {
	lines, err := linesOf(ctx, batch)
	g.ids, g.batches = append(g.ids, id), append(g.batches, lines)
	return err
}

// String has a bar between batches.
func (g *gathered) String() string {
	return strings.Join(lo.Map(g.batches, func(lines []string, _ int) string { return strings.Join(lines, "; ") }), " | ")
}

func (g *gathered) rows() string {
	return strings.Join(slices.Sorted(slices.Values(slices.Concat(g.batches...))), "; ")
}

func (f *fixture) start(df *frame, opts ...dataframe.StreamOption) *gathered {
	f.t.Helper()
	g := new(gathered)
	var err error
	g.Stream, err = df.ForeachBatch(f.t.Context(), g.take, opts...)
	check(f.t, err)
	f.t.Cleanup(func() { _ = g.Stop() })
	return g
}

// try runs a stream from the checkpoint over what is there.
func (f *fixture) try(df *frame, mode string) (g *gathered, err error) {
	g = new(gathered)
	if g.Stream, err = df.ForeachBatch(f.t.Context(), g.take, f.once(mode)...); err != nil {
		return g, err
	}
	return g, g.Wait()
}

func (f *fixture) run(df *frame, mode string) *gathered {
	f.t.Helper()
	g, err := f.try(df, mode)
	check(f.t, err)
	return g
}

func (f *fixture) once(mode string) []dataframe.StreamOption {
	return []dataframe.StreamOption{
		dataframe.CheckpointLocation(f.checkpoint), dataframe.OutputMode(mode), dataframe.AvailableNow(),
	}
}

func (f *fixture) write(df *frame, mode string, dst dfio.Dataset) error {
	q, err := df.WriteStream(f.t.Context(), dst, f.once(mode)...)
	if err != nil {
		return err
	}
	return q.Wait()
}

func (f *fixture) exec(statement string) {
	f.t.Helper()
	_, err := f.Exec(f.t.Context(), statement)
	check(f.t, err)
}

// forgetLastCommit leaves the checkpoint as it is if a process dies after its sink has committed. It must have had no earlier
// batch.
func (f *fixture) forgetLastCommit() {
	check(f.t, os.Remove(filepath.Join(f.checkpoint, "commits", "0")))
}
