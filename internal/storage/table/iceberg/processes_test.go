package iceberg_test

import (
	"path/filepath"
	"testing"

	"github.com/gleed/gleed/internal/dev/tabletest"
	dfio "github.com/gleed/gleed/io"
)

var underTest = tabletest.Format{
	Name: "iceberg", Dataset: dfio.Iceberg, WriterTest: "TestWriterProcess",
	Properties: "'commit.manifest.min-count-to-merge' = 2",
}

func TestWriterProcess(t *testing.T) { underTest.Serve(t) }

func TestEightWriters(t *testing.T) { underTest.RaceWriters(t, t.TempDir()) }

func TestKilledWriters(t *testing.T) {
	root := t.TempDir()
	underTest.KillWriters(t, func(name string) string { return filepath.Join(root, name) }, tabletest.KillOnDisk)
}
