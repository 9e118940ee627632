package database_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/samber/lo"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

func TestAReplayedBatchOfAStreamIsUpsertedOnceButAppendedTwice(t *testing.T) {
	onEach(t, func(t *testing.T, s server) {
		in := t.TempDir()
		add := func(rows int64) {
			lo.Must0(s.Range(0, rows).SelectExpr("id % 2 AS k").Write(t.Context(), dfio.Parquet(in, dfio.Mode(dfio.Append))))
		}
		add(3)
		keys := s.ReadStream(dfio.Parquet(in))
		checkpoints := map[string]string{"update": t.TempDir(), "append": t.TempDir(), "complete": t.TempDir()}
		run := func(df *dataframe.DataFrame, mode string, dst dfio.Dataset) {
			opts := []dataframe.StreamOption{
				dataframe.OutputMode(mode), dataframe.CheckpointLocation(checkpoints[mode]), dataframe.AvailableNow(),
			}
			lo.Must0(lo.Must(df.WriteStream(t.Context(), dst, opts...)).Wait())
		}
		runAll := func() {
			run(keys.GroupBy("k").Count(), "update", dfio.Database(s.db, "upserted", dfio.Mode(dfio.Upsert), dfio.Key("k")))
			run(keys.GroupBy("k").Count(), "complete", dfio.Database(s.db, "replaced"))
			run(keys, "append", dfio.Database(s.db, "appended"))
		}
		runAll()
		for _, checkpoint := range checkpoints {
			lo.Must0(os.Remove(filepath.Join(checkpoint, "commits", "0")))
		}
		add(1)
		runAll()
		frametest.Want(t, s.Read(dfio.Database(s.db, "upserted")).OrderBy("k"), "0 3; 1 1")
		frametest.Want(t, s.Read(dfio.Database(s.db, "replaced")).OrderBy("k"), "0 3; 1 1")
		frametest.Want(t, s.Read(dfio.Database(s.db, "appended")).SelectExpr("count(*)"), "7")
	})
}
