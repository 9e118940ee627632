package streaming_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"

	dfio "github.com/gleed/gleed/io"
)

var rewriteSample = flag.Bool("rewrite-sample", false, "write testdata/version1, which only a new version of the format may need")

// The sample has every kind of state, in the middle of its windows, and every kind of position but Kafka's.
// Its queries must not change.
func TestTheStoredCheckpointsOfVersion1Open(t *testing.T) {
	sample := lo.Must(filepath.Abs("testdata/version1"))
	folder := t.TempDir()
	if *rewriteSample {
		writeSample(t, sample)
	}
	check(t, os.CopyFS(folder, os.DirFS(sample)))
	t.Chdir(folder)
	f := newFixture(t)
	registerFunctions(f)
	f.in, f.files = "in", 2
	for i, name := range []string{"in/0000.csv", "in/0001.csv"} { // A copy has new times.
		at := time.Unix(int64(i+1), 0)
		check(t, os.Chtimes(name, at, at))
	}
	runFrom := func(checkpoint string, s shape) string {
		f.checkpoint = checkpoint
		g := f.run(s.build(f, f.events()), s.lastMode())
		return fmt.Sprint(g.ids, g.batches)
	}
	for _, s := range sampleShapes() {
		runFrom("new-"+s.folder(), s)
	}
	f.add("14,b,6", "13,a,3")
	f.add("19,é,2")
	for _, s := range sampleShapes() {
		expect(t, s.name, runFrom(s.folder(), s), runFrom("new-"+s.folder(), s))
	}
	f.checkpoint = "table"
	f.exec("INSERT INTO delta.`delta` VALUES (3)")
	expect(t, "the table's new rows", f.run(f.ReadStream(dfio.Delta("delta")), "append").String(), "3")
}

func sampleShapes() []shape {
	within := shape{name: "within the watermark", modes: "append", build: func(_ *fixture, events *frame) *frame {
		return events.DropDuplicatesWithinWatermark("k", "v")
	}}
	names := []string{"tumbling", "sessions", "nested keys", "limit", "first rows", "state function"}
	return append(lo.Filter(shapes, func(s shape, _ int) bool { return lo.Contains(names, s.name) }), within)
}

func (s shape) folder() string { return strings.ReplaceAll(s.name, " ", "-") }

func (s shape) lastMode() string { return lo.LastOrEmpty(strings.Fields(s.modes)) }

func writeSample(t *testing.T, sample string) {
	check(t, os.RemoveAll(sample))
	check(t, os.MkdirAll(filepath.Join(sample, "in"), 0o777))
	t.Chdir(sample)
	f := newFixture(t)
	registerFunctions(f)
	f.in = "in"
	f.add("11,a,1", "12,b,2", "12,a,3", "13,,")
	f.add("13,a,4", "15,a,1")
	for _, s := range sampleShapes() {
		f.checkpoint = s.folder()
		f.run(s.build(f, f.events()), s.lastMode())
	}
	f.checkpoint = "table"
	check(t, f.Range(0, 3).Write(t.Context(), dfio.Delta("delta")))
	f.run(f.ReadStream(dfio.Delta("delta")), "append")
	for _, lock := range lo.Must(filepath.Glob("*/.lock")) {
		check(t, os.Remove(lock))
	}
}
