package spark_test

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/groupby"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
	"github.com/gleed/gleed/udf"
)

type tally struct{ Rows int64 }

var (
	halved    = udf.Func1("halved", func(id int64) int64 { return id / 2 })
	countRows = groupby.Func("count_rows", func(state *tally, rows []struct{ ID int64 }) []tally {
		state.Rows += int64(len(rows))
		return []tally{*state}
	})
)

func TestAStreamIsSparksOwn(t *testing.T) {
	needCluster(t)
	t.Parallel()
	for name, s := range map[string]*dataframe.Session{"cluster": cluster(t), "embedded": embedded(t)} {
		in, out, local := t.TempDir(), filepath.Join(t.TempDir(), "out"), embedded(t)
		add := func(from, to int64) {
			if err := local.Range(from, to).Write(t.Context(), dfio.Parquet(in, dfio.Mode(dfio.Append))); err != nil {
				t.Fatal(err)
			}
		}
		add(200, 250)
		counts := s.ReadStream(dfio.Parquet(in)).
			Select(F.TimestampSeconds(halved.Call("id")).Alias("at")).
			WithWatermark("at", 2*time.Second).
			DropDuplicatesWithinWatermark("at").
			GroupBy(F.Window("at", "10 seconds")).Count().
			SelectExpr("bigint(window.start) AS start", "count")
		checkpoint := dataframe.CheckpointLocation(t.TempDir())
		once := must(counts.WriteStream(t.Context(), dfio.Parquet(out), checkpoint, dataframe.AvailableNow()))
		if err := once.Wait(); err != nil {
			t.Fatal(name, err)
		}
		add(270, 271)
		q := must(counts.WriteStream(t.Context(), dfio.Parquet(out), checkpoint))
		if err := q.ProcessAllAvailable(t.Context()); err != nil {
			t.Fatal(name, err)
		}
		last := q.LastProgress()
		if got := fmt.Sprint(last.Batch, last.Watermark.Unix(), last.StateKeys, q.Stop()); got != "3 133 2 <nil>" {
			t.Errorf("%s ended with %s", name, got)
		}
		frametest.Want(t, local.Read(dfio.Parquet(out)).OrderBy("start"), "100 10; 110 10; 120 5")
	}
}

func TestAStreamThatFailsOnTheClusterSaysWhy(t *testing.T) {
	s, in := cluster(t), t.TempDir()
	t.Parallel()
	if err := embedded(t).Range(0, 1).Write(t.Context(), dfio.Parquet(in, dfio.Mode(dfio.Append))); err != nil {
		t.Fatal(err)
	}
	q := must(s.ReadStream(dfio.Parquet(in)).SelectExpr("1 / id AS x").
		WriteStream(t.Context(), dfio.Parquet(t.TempDir()), dataframe.CheckpointLocation(t.TempDir())))
	_ = frametest.Failure(t, q.Wait(), "DIVIDE_BY_ZERO")
}

func TestWhatAClusterCannotStreamIsRefused(t *testing.T) {
	s, out := cluster(t), dfio.Parquet(t.TempDir())
	files := s.ReadStream(dfio.Parquet(t.TempDir(), dfio.Schema("id long")))
	checkpoint := dataframe.CheckpointLocation(t.TempDir())
	_, err := files.ForeachBatch(t.Context(), func(context.Context, *frame, int64) error { return nil })
	expectError(t, err, "UNSUPPORTED_FEATURE", "use WriteStream")
	_, err = files.WriteStream(t.Context(), out)
	expectError(t, err, "INVALID_OPTIONS", "CheckpointLocation")
	_, err = s.FromChannel(make(chan tally)).WriteStream(t.Context(), out, checkpoint)
	expectError(t, err, "UNSUPPORTED_FEATURE", "only in this process")
	_, err = files.GroupBy("id").ApplyWithState(countRows, "").WriteStream(t.Context(), out, checkpoint)
	expectError(t, err, "UNSUPPORTED_FEATURE", "embedded engine")
}

func TestAStateStartsAtZeroOutsideAStream(t *testing.T) {
	expectSame(t, map[string]build{"state": func(s *dataframe.Session) *frame {
		return s.Range(0, 10).GroupBy(F.Col("id").Mod(3)).ApplyWithState(countRows, "")
	}})
}
