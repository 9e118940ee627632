package format

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/base/settings"
)

func TestOnlyTheEarliestMorselPassesTheShare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		values, budget := settings.Defaults(), new(memory.Budget)
		values.MemoryLimit = 128 << 20
		gate := NewGate(runenv.New(ctx, values, slog.Default(), budget), "a row")
		first, second, third := gate.Enter(0), gate.Enter(1), gate.Enter(2)
		results := make(chan error, 2)
		wantHeld := func(megabytes int64) {
			t.Helper()
			if synctest.Wait(); budget.Used() != megabytes<<20 {
				t.Fatalf("%s is held, want %d MiB", memory.Format(budget.Used()), megabytes)
			}
		}

		go func() { results <- second.Hold(50 << 20) }()
		if err := errors.Join(first.Hold(100<<20), third.Hold(usualBytes)); err != nil {
			t.Fatal(err)
		}
		go func() { results <- third.Hold(50 << 20) }()
		wantHeld(104)

		if err := first.Hold(129 << 20); errs.ClassOf(err) != memory.ErrorClass {
			t.Errorf("past the limit, got %v", err)
		}
		first.Leave()
		wantHeld(54)
		if err := <-results; err != nil {
			t.Fatal(err)
		}

		cancel()
		if err := <-results; !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled wait gives %v", err)
		}
		second.Leave()
		third.Leave()
		wantHeld(0)
	})
}
