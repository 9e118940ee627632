package cloud_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

const streamVariable = "GLEED_TEST_STREAM_URL"

// countInto runs a stream whose files, checkpoint and table are all in a bucket. url has NAME in the place of theirs.
func countInto(t *testing.T, s *dataframe.Session, url string) dfio.Dataset {
	at := func(name string) string { return strings.Replace(url, "NAME", name, 1) }
	counts := s.ReadStream(dfio.Parquet(at("in"), dfio.MaxFilesPerTrigger(1))).SelectExpr("id % 2 AS k").GroupBy("k").Count()
	q, err := counts.WriteStream(t.Context(), dfio.Delta(at("out"), dfio.Mode(dfio.Upsert), dfio.Key("k")),
		dataframe.OutputMode("update"), dataframe.CheckpointLocation(at("checkpoint")), dataframe.AvailableNow())
	check(t, err)
	check(t, q.Wait())
	return dfio.Delta(at("out"))
}

func TestStreamProcess(t *testing.T) {
	url := os.Getenv(streamVariable)
	if url == "" {
		t.Skip("another test runs this, in processes of its own")
	}
	countInto(t, frametest.Session(t), url)
}

func TestAKilledStreamGoesOnFromABucket(t *testing.T) {
	b, s := amazon.newBucket(t), frametest.Session(t)
	step := 1
	for wasKilled := true; wasKilled; step++ {
		check(t, s.Range(0, 5, 1, 2).Write(t.Context(), dfio.Parquet(b.URL(fmt.Sprint(step, "/in")))))
		url := b.URL(fmt.Sprint(step, "/NAME"))
		child := exec.Command(os.Args[0], "-test.run=^TestStreamProcess$")
		child.Env = append(os.Environ(), streamVariable+"="+url)
		wasKilled = b.killAtRequest(t, child, step)
		frametest.Want(t, s.Read(countInto(t, s, url)).OrderBy("k"), "0 3; 1 2")
	}
	if step < 20 {
		t.Errorf("the stream had only %d steps", step)
	}
}

func TestOfTwoStreamsOnACheckpointInABucketOneFails(t *testing.T) {
	b, s, in := amazon.newBucket(t), frametest.Session(t), t.TempDir()
	ids := make(chan int64, 9)
	start := func() *dataframe.Stream {
		take := func(_ context.Context, _ *dataframe.DataFrame, id int64) error {
			ids <- id
			return nil
		}
		return lo.Must(s.ReadStream(dfio.Parquet(in, dfio.Schema("id long"))).
			ForeachBatch(t.Context(), take, dataframe.CheckpointLocation(b.URL("checkpoint"))))
	}
	first, second := start(), start()
	check(t, s.Range(0, 1).Write(t.Context(), dfio.Parquet(in, dfio.Mode(dfio.Append))))
	failures := lo.Compact([]error{first.ProcessAllAvailable(t.Context()), second.ProcessAllAvailable(t.Context())})
	if len(failures) != 1 || len(ids) != 1 {
		t.Fatalf("%d batches ran, and the streams gave %v", len(ids), failures)
	}
	_ = frametest.Failure(t, failures[0], "CONCURRENT_STREAM_LOG_UPDATE", "another stream")
}
