package streaming_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/dataframe"
	dfio "github.com/gleed/gleed/io"
)

// recorded is a line that testdata/record.py has written.
type recorded struct {
	Name, Mode, SQL string
	Unique          []string
	Within          bool
	Files           [][]json.RawMessage
	Batches         []struct {
		Rows      []string
		Watermark string
		Keys      int64
	}
}

func TestBatchesAreSparks(t *testing.T) {
	lines, err := os.ReadFile("testdata/spark.jsonl")
	check(t, err)
	for line := range bytes.Lines(lines) {
		var c recorded
		check(t, json.Unmarshal(line, &c))
		t.Run(c.Name, func(t *testing.T) { c.replay(newFixture(t), false) })
		t.Run(c.Name+" with restarts", func(t *testing.T) { c.replay(newFixture(t), true) })
	}
}

func (c recorded) frame(f *fixture) *frame {
	events := timed(f.ReadStream(dfio.JSON(f.in, dfio.Schema(eventSchema))))
	switch {
	case c.Within:
		events = events.DropDuplicatesWithinWatermark(c.Unique...)
	case len(c.Unique) > 0:
		events = events.DropDuplicates(c.Unique...)
	}
	return f.query(c.SQL, events)
}

func (c recorded) replay(f *fixture, restarts bool) {
	var batches [][]string
	var progress []dataframe.StreamProgress
	take := func(ctx context.Context, batch *frame, _ int64) error {
		rows, err := batch.Collect(ctx)
		lines := lo.Map(rows, func(r dataframe.Row, _ int) string { return string(lo.Must(json.Marshal(r.Values()))) })
		batches = append(batches, slices.Sorted(slices.Values(lines)))
		return err
	}
	var q *dataframe.Stream
	for i, events := range c.Files {
		if !q.IsActive() {
			var err error
			q, err = c.frame(f).ForeachBatch(f.t.Context(), take, dataframe.OutputMode(c.Mode),
				dataframe.CheckpointLocation(f.checkpoint))
			check(f.t, err)
		}
		f.addFile(fmt.Sprint(i, ".json"), strings.Join(lo.Map(events, func(e json.RawMessage, _ int) string {
			return string(e)
		}), "\n"))
		check(f.t, q.ProcessAllAvailable(f.t.Context()))
		if restarts || i == len(c.Files)-1 {
			check(f.t, q.Stop())
			progress = append(progress, q.RecentProgress()...)
		}
	}
	expect(f.t, "batches", len(batches), len(c.Batches))
	for i, want := range c.Batches[:min(len(batches), len(c.Batches))] {
		expect(f.t, fmt.Sprint("the rows of batch ", i), fmt.Sprint(batches[i]), fmt.Sprint(want.Rows))
		watermark, _ := time.Parse(time.RFC3339, want.Watermark)
		expect(f.t, fmt.Sprint("the watermark of batch ", i), max(progress[i].Watermark.Unix(), 0), max(watermark.Unix(), 0))
		if !strings.Contains(c.SQL, "session_window") { // Spark has a key for each session.
			expect(f.t, fmt.Sprint("the keys after batch ", i), progress[i].StateKeys, want.Keys)
		}
	}
}
