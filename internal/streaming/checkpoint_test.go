package streaming_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/samber/lo"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/tabletest"
	dfio "github.com/gleed/gleed/io"
)

const windowedSums = "SELECT bigint(window.end) AS e, k, sum(v) AS total FROM events GROUP BY window(t, '10 seconds'), k"

func (f *fixture) addThreeFiles() {
	f.add("1,a,1", "2,b,2", "12,a,3")
	f.add("3,a,4", "25,a,5")
	f.add("14,b,6", "60,a,7")
}

const killedVariable = "GLEED_TEST_STREAM_FOLDER"

var killedSinks = map[string]struct {
	mode, want string
	dataset    func(path string) dfio.Dataset
}{
	"delta":  {"append", "10 a 5; 10 b 2; 20 a 3; 20 b 6; 30 a 5", func(path string) dfio.Dataset { return dfio.Delta(path) }},
	"folder": {"append", "10 a 5; 10 b 2; 20 a 3; 20 b 6; 30 a 5", func(path string) dfio.Dataset { return dfio.Parquet(path) }},
	"upsert": {"update", "10 a 5; 10 b 2; 20 a 3; 20 b 6; 30 a 5; 70 a 7", func(path string) dfio.Dataset {
		return dfio.Delta(path, dfio.Mode(dfio.Upsert), dfio.Key("e", "k"))
	}},
}

// runInto runs a stream whose sink has the name of a folder, in which its input and its checkpoint are too.
func runInto(t *testing.T, folder string) *fixture {
	f, sink := newFixture(t), killedSinks[filepath.Base(folder)]
	f.in, f.checkpoint = filepath.Join(folder, "in"), filepath.Join(folder, "checkpoint")
	check(t, f.write(f.query(windowedSums, f.events()), sink.mode, sink.dataset(filepath.Join(folder, "out"))))
	return f
}

func TestKilledProcess(t *testing.T) {
	folder := os.Getenv(killedVariable)
	if folder == "" {
		t.Skip("another test runs this, in processes of its own")
	}
	runInto(t, folder)
}

func TestARestartAfterAKillAtAnyStepGivesWhatAnUnbrokenRunGives(t *testing.T) {
	stride := 1
	if testing.Short() {
		stride = 29
	}
	for name, sink := range killedSinks {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			step := 1
			for wasKilled := true; wasKilled; step += stride {
				folder := filepath.Join(t.TempDir(), name)
				input := &fixture{t: t, in: filepath.Join(folder, "in")}
				check(t, os.MkdirAll(input.in, 0o777))
				input.addThreeFiles()
				child := exec.Command(os.Args[0], "-test.run=^TestKilledProcess$")
				child.Env = append(os.Environ(), killedVariable+"="+folder)
				wasKilled = tabletest.KillOnDisk(t, child, step)

				f := runInto(t, folder)
				out := dfio.Delta(filepath.Join(folder, "out"))
				if name == "folder" {
					out = dfio.Parquet(filepath.Join(folder, "out"))
				}
				expect(t, fmt.Sprint("after step ", step), f.text(f.Read(out)), sink.want)
				check(t, f.Close())
			}
			if step < 40 {
				t.Errorf("the stream had only %d steps", step)
			}
		})
	}
}

func TestAFailedBatchComesAgainWithItsIdRowsAndTime(t *testing.T) {
	f := newFixture(t)
	f.add("1,a,1")
	stamped := f.ReadStream(f.dataset()).SelectExpr("v", "unix_micros(current_timestamp())")
	failure, first := errors.New("the service is down"), new(gathered)
	q, err := stamped.ForeachBatch(t.Context(), func(ctx context.Context, batch *frame, id int64) error {
		return errors.Join(first.take(ctx, batch, id), failure)
	}, f.once("append")...)
	check(t, err)
	expect(t, "the failure", errors.Is(q.Wait(), failure), true)

	f.add("2,a,2")
	again := f.run(stamped, "append")
	expect(t, "ids", fmt.Sprint(again.ids), "[0 1]")
	expect(t, "the repeated batch", fmt.Sprint(again.batches[0]), fmt.Sprint(first.batches[0]))
}

func TestASecondStreamOnACheckpointIsRefused(t *testing.T) {
	f := newFixture(t)
	first := f.start(f.events(), dataframe.CheckpointLocation(f.checkpoint))
	_, err := f.try(f.events(), "append")
	expectError(t, err, "CONCURRENT_STREAM_LOG_UPDATE", f.checkpoint)
	check(t, first.Stop())
	f.run(f.events(), "append")
}

func TestACheckpointRefusesAnotherState(t *testing.T) {
	f := newFixture(t)
	f.addThreeFiles()
	f.run(f.query(windowedSums, f.events()), "append")
	for _, sql := range []string{
		"SELECT k, sum(v) FROM events GROUP BY window(t, '20 seconds'), k",
		"SELECT sum(v) FROM events GROUP BY window(t, '10 seconds')",
		"SELECT k, max(v) FROM events GROUP BY window(t, '10 seconds'), k",
		"SELECT k, sum(double(v)) FROM events GROUP BY window(t, '10 seconds'), k",
		"SELECT * FROM events",
	} {
		_, err := f.try(f.query(sql, f.events()), "append")
		expectError(t, err, "STREAM_CHECKPOINT_INCOMPATIBLE", "sum(v int)")
	}
	elsewhere := timed(f.ReadStream(dfio.CSV(t.TempDir(), dfio.Schema(eventSchema))))
	_, err := f.try(f.query(windowedSums, elsewhere), "append")
	expectError(t, err, "STREAM_CHECKPOINT_INCOMPATIBLE", f.in)

	f.add("61,a,1", "62,a,100", "99,a,1")
	filtered := f.query("SELECT sum(v) + 1000 FROM events WHERE v < 100 GROUP BY window(t, '10 seconds'), k", f.events())
	expect(t, "a query with other steps around the same state", f.run(filtered, "append").rows(), "1008")
}

func filesUnder(t *testing.T, folder string) (paths []string, size int64) {
	check(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && entry.Name() != ".lock" {
			paths, size = append(paths, path), size+lo.Must(entry.Info()).Size()
		}
		return err
	}))
	return paths, size
}

func TestAnyDamagedFileOfACheckpointIsNamed(t *testing.T) {
	f := newFixture(t)
	f.addThreeFiles()
	sums := f.query(windowedSums, f.events())
	f.run(sums, "append")
	paths, _ := filesUnder(t, f.checkpoint)
	for _, path := range paths {
		whole := lo.Must(os.ReadFile(path))
		flipped := []byte(string(whole))
		flipped[len(whole)/2] ^= 1
		for _, content := range [][]byte{nil, {}, whole[:len(whole)/2], flipped} {
			check(t, os.Remove(path))
			if content != nil {
				check(t, os.WriteFile(path, content, 0o666))
			}
			_, err := f.try(sums, "append")
			named := path
			if content == nil && filepath.Base(filepath.Dir(path)) == "commits" {
				named = filepath.Dir(path)
			}
			expectError(t, err, "STREAM_CHECKPOINT_DAMAGED", named)
			check(t, os.WriteFile(path, whole, 0o666))
		}
	}
	expect(t, "batches after the repairs", len(f.run(sums, "append").ids), 0)
}

func TestACheckpointDoesNotGrow(t *testing.T) {
	f := newFixture(t)
	events := make(chan value)
	g := f.start(f.FromChannel(events).GroupBy("V").Count(), dataframe.OutputMode("update"),
		dataframe.CheckpointLocation(f.checkpoint))
	var counts []int
	for i := range 350 {
		events <- value{new(int32(i % 7))}
		check(t, g.ProcessAllAvailable(t.Context()))
		if i%100 == 49 {
			paths, _ := filesUnder(t, f.checkpoint)
			counts = append(counts, len(paths))
		}
	}
	if lo.Max(counts) > 60 {
		t.Errorf("the checkpoint had %v files", counts)
	}
	expect(t, "the last batch", fmt.Sprint(lo.LastOrEmpty(g.batches)), "[6 50]")
}

func TestStateSpillsAndIsRecovered(t *testing.T) {
	f := newFixture(t, dataframe.WithConf(conf.MemoryLimit, "16MB"))
	keys := int64(300_000)
	if testing.Short() {
		keys /= 3
	}
	var spilled int64
	for round := range int64(2) {
		rows := f.Range(round*keys/2, keys).SelectExpr("md5(string(id)) AS k")
		check(t, rows.Write(t.Context(), dfio.Parquet(f.in, dfio.Mode(dfio.Append))))
		counts := f.ReadStream(dfio.Parquet(f.in)).GroupBy("k").Count()
		var got string
		q, err := counts.ForeachBatch(t.Context(), func(_ context.Context, batch *frame, _ int64) error {
			got, spilled = f.text(batch.GroupBy("count").Count()), f.Stats().SpilledBytes
			return nil
		}, f.once("update")...)
		check(t, err)
		check(t, q.Wait())
		expect(t, "counts", got, fmt.Sprint(round+1, keys/(round+1)))
		expect(t, "keys", q.LastProgress().StateKeys, keys)
	}
	expect(t, "whether it spilled", spilled > 0, true)
	expect(t, "what is left", f.Stats(), dataframe.Stats{MemoryLimit: f.Stats().MemoryLimit})
}
