package delta_test

import (
	"path/filepath"
	"testing"

	"github.com/gleed/gleed/internal/dev/tabletest"
	dfio "github.com/gleed/gleed/io"
)

var underTest = tabletest.Format{
	Name: "delta", Dataset: dfio.Delta, WriterTest: "TestWriterProcess",
	Properties: "delta.checkpointInterval = 1, delta.enableChangeDataFeed = true",
}

func TestWriterProcess(t *testing.T) { underTest.Serve(t) }

func TestEightWriters(t *testing.T) { underTest.RaceWriters(t, t.TempDir()) }

func TestKilledWriters(t *testing.T) {
	root := t.TempDir()
	underTest.KillWriters(t, func(name string) string { return filepath.Join(root, name) }, tabletest.KillOnDisk)
}
