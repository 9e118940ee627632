package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/dataframe/dftest"
	dfio "github.com/gleed/gleed/io"
)

const liveVariable, liveRows = "GLEED_TEST_LIVE_FOLDER", 150_000

func TestLiveProcess(t *testing.T) {
	folder := os.Getenv(liveVariable)
	if folder == "" {
		t.Skip("another test runs this, in a process of its own")
	}
	if err := runLive(t.Context(), folder, liveRows, os.Stdout); err != nil {
		t.Fatal(err)
	}
}

// killOnceItRuns ends a run of the stream once that has printed a line of progress.
func killOnceItRuns(t *testing.T, folder string) {
	child := exec.Command(os.Args[0], "-test.run=^TestLiveProcess$")
	child.Env = append(os.Environ(), liveVariable+"="+folder)
	printed, err := child.StdoutPipe()
	if err == nil {
		err = child.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	_, _ = bufio.NewReader(printed).ReadString('.')
	_ = child.Process.Kill()
	_ = child.Wait()
}

func TestTheStreamSurvivesBeingKilled(t *testing.T) {
	folder := t.TempDir()
	for range 3 {
		killOnceItRuns(t, folder)
	}
	if err := run(t.Context(), config{live: folder, rows: liveRows}, io.Discard); err != nil {
		t.Fatal(err)
	}
	s, err := dataframe.NewSession()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = s.Close() }()
	atOnce := judgements(s.Read(dfio.Parquet(filepath.Join(folder, "incoming"))), s.FromStructs(makeChannels()))
	dftest.Equal(t, s.Read(dfio.Delta(filepath.Join(folder, "judged"))), atOnce)
}
