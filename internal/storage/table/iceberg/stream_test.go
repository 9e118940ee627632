package iceberg_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/samber/lo"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

func TestAReplayedBatchOfAStreamIsWrittenOnce(t *testing.T) {
	s, in, checkpoint := frametest.Session(t), t.TempDir(), t.TempDir()
	out := dfio.Iceberg(filepath.Join(t.TempDir(), "table"))
	addAndRun := func(from, to int64) {
		lo.Must0(s.Range(from, to).Write(t.Context(), dfio.Parquet(in, dfio.Mode(dfio.Append))))
		q, err := s.ReadStream(dfio.Parquet(in)).
			WriteStream(t.Context(), out, dataframe.CheckpointLocation(checkpoint), dataframe.AvailableNow())
		lo.Must0(lo.Must(q, err).Wait())
	}
	addAndRun(0, 2)
	lo.Must0(os.Remove(filepath.Join(checkpoint, "commits", "0")))
	addAndRun(2, 3)
	frametest.Want(t, s.Read(out).OrderBy("id"), "0; 1; 2")
}
