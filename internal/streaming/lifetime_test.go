package streaming_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/pandasudf"
)

type reading struct {
	Sensor string
	At     time.Time
	Tags   []string
}

func TestAChannelsStreamEndsWithIt(t *testing.T) {
	for _, buffer := range []int{0, 1000} {
		f, ch := newFixture(t), make(chan *reading, buffer)
		g := f.start(f.FromChannel(ch).SelectExpr("Sensor", "size(Tags) AS n").GroupBy("Sensor").Agg(F.Sum("n")),
			dataframe.OutputMode("complete"))
		for i := range 20_000 {
			ch <- &reading{Sensor: fmt.Sprint(i % 2), Tags: make([]string, i%4)}
		}
		close(ch)
		check(t, g.Wait())
		expect(t, "the last batch", fmt.Sprint(lo.LastOrEmpty(g.batches)), "[0 10000 1 20000]")
		expect(t, "whether it is active", g.IsActive(), false)
		check(t, g.ProcessAllAvailable(t.Context()))
		expect(t, "what is left", f.Stats(), dataframe.Stats{MemoryLimit: f.Stats().MemoryLimit})
	}
}

func TestAvailableNowTakesWhatAChannelHolds(t *testing.T) {
	f, ch := newFixture(t), make(chan value, 3)
	ch <- value{new(int32(1))}
	ch <- value{}
	expect(t, "rows", f.run(f.FromChannel(ch), "append").String(), "1; <nil>")
}

func TestWhatAChannelLosesIsSaid(t *testing.T) {
	f, ch := newFixture(t), make(chan *reading, 3)
	ch <- &reading{At: time.Unix(1, 0)}
	q, err := f.FromChannel(ch).ForeachBatch(t.Context(), func(context.Context, *frame, int64) error {
		panic("no")
	}, f.once("append")...)
	check(t, err)
	expectError(t, q.Wait(), "", "ForeachBatch panicked: no")
	expect(t, "the warning at the end", f.log.has("cannot be replayed: to lose none"), true)
	expect(t, "the repeated batch", fmt.Sprint(f.run(f.FromChannel(ch), "append").batches), "[[]]")
	expect(t, "the warning at the restart", f.log.has("may be lost"), true)

	ch <- &reading{At: time.Unix(1, 0)}
	ch <- nil
	g := f.start(f.FromChannel(ch).WithWatermark("At", time.Second).Select("Tags"))
	expectError(t, g.Wait(), "NOT_NULL_ASSERT_VIOLATION", "nil")
	expect(t, "batches before the nil", len(g.batches), 1)

	ch <- &reading{At: time.Unix(1, 0)}
	close(ch)
	check(t, f.start(f.FromChannel(ch).WithWatermark("At", time.Second).GroupBy(F.Window("At", "1 minute")).Count()).Wait())
	expect(t, "the warning of open windows", f.log.has("before the watermark closed"), true)
}

func TestHowAStreamEnds(t *testing.T) {
	for name, c := range map[string]struct {
		end    func(*fixture, *dataframe.Stream, context.CancelFunc)
		reason string
	}{
		"Stop":   {func(_ *fixture, q *dataframe.Stream, _ context.CancelFunc) { _ = q.Stop() }, "<nil>"},
		"cancel": {func(_ *fixture, _ *dataframe.Stream, cancel context.CancelFunc) { cancel() }, "context canceled"},
		"Close":  {func(f *fixture, _ *dataframe.Stream, _ context.CancelFunc) { _ = f.Close() }, "closed"},
	} {
		for _, isBusy := range []bool{false, true} {
			f, entered := newFixture(t), make(chan struct{})
			ctx, cancel := context.WithCancel(t.Context())
			q, err := f.events().ForeachBatch(ctx, func(ctx context.Context, _ *frame, _ int64) error {
				close(entered)
				<-ctx.Done()
				return ctx.Err()
			})
			check(t, err)
			if isBusy {
				f.add("1,a,1")
				<-entered
			}
			c.end(f, q, cancel)
			err = q.Wait()
			if !strings.Contains(fmt.Sprint(err), c.reason) || name == "cancel" && !errors.Is(err, context.Canceled) {
				t.Errorf("after %s, Wait gave %v", name, err)
			}
			cancel()
		}
	}
}

func TestAFunctionThatEndsItsGoroutineEndsTheStream(t *testing.T) {
	f := newFixture(t)
	f.add("1,a,1")
	q, err := f.events().ForeachBatch(t.Context(), func(context.Context, *frame, int64) error {
		runtime.Goexit()
		return nil
	})
	check(t, err)
	expectError(t, q.Wait(), "", "ended its goroutine")
}

func TestABatchIsComputedOnceAndEndsWithItsCall(t *testing.T) {
	f := newFixture(t)
	f.addThreeFiles()
	var opened, closed, rows atomic.Int64
	model := pandasudf.Iterator("model", "", func(context.Context) (func([]int32) []int32, func() error, error) {
		opened.Add(1)
		score := func(values []int32) []int32 {
			rows.Add(int64(len(values)))
			return values
		}
		return score, func() error { closed.Add(1); return nil }, nil
	})
	var kept *frame
	q, err := f.events().Select(model.Call("v")).ForeachBatch(t.Context(), func(_ context.Context, batch *frame, _ int64) error {
		kept = batch
		expect(t, "a second look", f.text(batch), f.text(batch))
		expect(t, "closed during the stream", closed.Load(), 0)
		return nil
	}, dataframe.AvailableNow())
	check(t, err)
	check(t, q.Wait())
	expect(t, "opened, closed and rows", fmt.Sprint(opened.Load(), closed.Load(), rows.Load()), "1 1 7")
	_, err = kept.Count(t.Context())
	expectError(t, err, "", "its batch has ended")
}

func TestProcessAllAvailableDoesNotWaitForTheInterval(t *testing.T) {
	f := newFixture(t)
	g := f.start(f.events().Select("v"), dataframe.ProcessingTime(1000*time.Hour))
	check(t, g.ProcessAllAvailable(t.Context()))
	f.add("1,a,1")
	f.add("1,a,2")
	check(t, g.ProcessAllAvailable(t.Context()))
	expect(t, "batches", g.String(), "1 | 2")
}

func TestRandomValuesDifferFromBatchToBatch(t *testing.T) {
	f := newFixture(t)
	f.addThreeFiles()
	g := f.run(f.events().SelectExpr("rand(1)"), "append")
	expect(t, "distinct values", len(lo.Uniq(lo.Flatten(g.batches))), 7)
}

func TestAStreamHasASchemaAndAPlanBeforeItStarts(t *testing.T) {
	f := newFixture(t)
	counts := f.events().GroupBy("k").Count()
	frametest.WantTypes(t, counts, "k string, count bigint")
	plan, err := counts.Explain(t.Context(), dataframe.Formatted)
	check(t, err)
	if !strings.Contains(plan, "watermark") || !strings.Contains(plan, f.in) {
		t.Errorf("the plan is\n%s", plan)
	}
}
