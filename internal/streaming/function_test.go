package streaming_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"
)

type visit struct {
	Rows      int
	ExpiresAt time.Time
}

type event struct {
	T time.Time
	V int32
}

type line struct{ Text string }

// visits counts a key's rows until none has come for five seconds. The value 0 drops the count.
func visits(key []any, state *visit, rows []event) []line {
	if len(rows) == 0 {
		return []line{{fmt.Sprint(key[0], " left after ", state.Rows)}}
	}
	for _, row := range rows {
		*state = visit{Rows: state.Rows + 1, ExpiresAt: row.T.Add(5 * time.Second)}
		if row.V == 0 {
			*state = visit{}
		}
	}
	return nil
}

func TestStatesExpireByTheWatermarkOrAreDropped(t *testing.T) {
	f := newFixture(t)
	run := func(events ...string) string {
		f.add(events...)
		g := f.run(f.events().GroupBy("k").ApplyWithState(visits, ""), "append")
		return fmt.Sprintf("%s (%d keys, %d late)", g.rows(), g.LastProgress().StateKeys, g.RecentProgress()[0].LateRows)
	}
	expect(t, "at first", run("1,a,1", "2,b,1", "3,c,1"), " (3 keys, 0 late)")
	expect(t, "after a drop", run("4,a,1", "5,c,0"), " (2 keys, 0 late)")
	expect(t, "at 7", run("17,d,1"), "b left after 1 (2 keys, 0 late)")
	expect(t, "at 40", run("7,a,1", "8,b,1", "50,e,1"), "a left after 2; b left after 1; d left after 1 (1 keys, 1 late)")
}

func TestWithoutAWatermarkStatesExpireByTheClock(t *testing.T) {
	f, ch, reminders := newFixture(t), make(chan event), make(chan string, 9)
	remind := func(state *visit, rows []event) []line {
		if len(rows) > 0 || state.Rows < 2 {
			state.ExpiresAt = time.Now().Add(time.Millisecond)
		}
		state.Rows++
		return []line{{fmt.Sprint(state.Rows, " with ", len(rows))}}
	}
	q, err := f.FromChannel(ch).GroupBy("V").ApplyWithState(remind, "").ForeachBatch(t.Context(),
		func(ctx context.Context, batch *frame, _ int64) error {
			lines, err := linesOf(ctx, batch)
			for _, text := range lines {
				reminders <- text
			}
			return err
		})
	check(t, err)
	ch <- event{}
	for _, want := range []string{"1 with 1", "2 with 0", "3 with 0"} {
		expect(t, "the call", <-reminders, want)
	}
	close(ch)
	check(t, q.Wait())
	expect(t, "keys", q.LastProgress().StateKeys, 0)
}

func TestAFailedCallLeavesTheStateAsItWas(t *testing.T) {
	f := newFixture(t)
	f.add("1,a,1")
	f.add("2,a,2")
	failure := errors.New("not now")
	total := func(state *visit, rows []event) ([]line, error) {
		state.Rows += int(rows[0].V)
		if state.Rows > 1 && failure != nil {
			return nil, failure
		}
		return []line{{fmt.Sprint(state.Rows)}}, nil
	}
	totals := f.events().GroupBy("k").ApplyWithState(total, "")
	_, err := f.try(totals, "append")
	expect(t, "the failure", errors.Is(err, failure), true)
	failure = nil
	expect(t, "the total", f.run(totals, "append").rows(), "3")

	_, err = f.try(f.events().GroupBy("k").ApplyWithState(firstSights, ""), "append")
	expectError(t, err, "STREAM_CHECKPOINT_INCOMPATIBLE", "Rows int", "seen map[int32]bool")
}
