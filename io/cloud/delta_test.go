package cloud_test

import (
	"bytes"
	"log/slog"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/internal/dev/tabletest"
	dfio "github.com/gleed/gleed/io"
)

var deltaFormat = tabletest.Format{
	Name: "delta", Dataset: dfio.Delta, WriterTest: "TestDeltaWriterProcess", Properties: "delta.checkpointInterval = 1",
}

func TestDeltaWriterProcess(t *testing.T) { deltaFormat.Serve(t) }

func TestEightDeltaWriters(t *testing.T) {
	deltaFormat.RaceWriters(t, amazon.newBucket(t).URL("table"))
}

func TestKilledDeltaWriters(t *testing.T) {
	b := amazon.newBucket(t)
	deltaFormat.KillWriters(t, b.URL, b.killAtRequest)
}

// killAtRequest is a tabletest.Killer. Each request that changes the bucket is two steps: before the store has it, and before
// the writer has the answer.
func (b testBucket) killAtRequest(t *testing.T, writer *exec.Cmd, step int) bool {
	var mutex sync.Mutex
	isDead := func() bool {
		if step--; step == 0 {
			_ = writer.Process.Kill()
		}
		return step <= 0
	}
	b.intercept(func(r request, forward func() answer) answer {
		if !r.isChange() {
			return forward()
		}
		mutex.Lock()
		defer mutex.Unlock()
		if isDead() {
			return nil
		}
		if a := forward(); !isDead() {
			return a
		}
		return nil
	})
	defer b.intercept(nil)
	mutex.Lock()
	err := writer.Start()
	mutex.Unlock()
	check(t, err)
	err = writer.Wait()
	mutex.Lock()
	defer mutex.Unlock()
	if step > 0 {
		check(t, err)
	}
	return step <= 0
}

func TestADeltaCommitWhoseAnswerIsLostLandsOnce(t *testing.T) {
	onEach(t, func(t *testing.T, b testBucket) {
		frametest.Want(t, commitWithALostAnswer(t, b, deltaFormat, ".json").OrderBy("id"), "0; 1")
	})
}

func TestAFailedDeltaCheckpointIsOnlyAWarning(t *testing.T) {
	onEach(t, func(t *testing.T, b testBucket) {
		var logged bytes.Buffer
		s := frametest.Session(t, dataframe.WithLogger(slog.New(slog.NewTextHandler(&logged, nil))))
		b.refuse(http.StatusForbidden, func(r request) bool { return r.isChange() && strings.Contains(r.key, ".checkpoint.") })
		for id := range int64(11) {
			check(t, s.Range(id, id+1).Write(t.Context(), dfio.Delta(b.URL("table"), dfio.Mode(dfio.Append))))
		}
		frametest.Want(t, s.Read(dfio.Delta(b.URL("table"))).SelectExpr("count(*)", "sum(id)"), "11 55")
		if !strings.Contains(logged.String(), "10.checkpoint.parquet") {
			t.Errorf("the warning does not name the checkpoint: %s", &logged)
		}
	})
}
