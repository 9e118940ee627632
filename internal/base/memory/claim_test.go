package memory

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

const limit = 128 << 20

// keepActive marks a claim active until the test ends.
func keepActive(t *testing.T, c *Claim) {
	go func() {
		for t.Context().Err() == nil {
			c.MarkActive()
			select {
			case <-time.After(patience / 10):
			case <-t.Context().Done():
			}
		}
	}()
}

func large(ctx context.Context, b *Budget, nested bool) *Claim {
	c := b.NewClaim(limit, limit/2, nested)
	c.Add(ctx, limit)
	return c
}

func TestLargeActionsTakeTurnsInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b Budget
		first := large(t.Context(), &b, false)
		keepActive(t, first)
		admitted := make(chan int, 3)
		for i := range cap(admitted) {
			go func() {
				defer large(t.Context(), &b, false).Release()
				admitted <- i
			}()
			synctest.Wait()
		}
		if time.Sleep(time.Minute); len(admitted) > 0 {
			t.Fatal("an action ran beside the one that has the turn")
		}
		first.Release()
		if order := []int{<-admitted, <-admitted, <-admitted}; !slices.IsSorted(order) {
			t.Errorf("they ran in the order %v", order)
		}
	})
}

func TestSmallAndNestedActionsDoNotWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b Budget
		keepActive(t, large(t.Context(), &b, false))
		start := time.Now()
		for range 1000 {
			b.NewClaim(limit, limit/2, false).Add(t.Context(), 100<<10)
		}
		b.NewClaim(limit, limit/2, false).Add(t.Context(), 2<<20)
		large(t.Context(), &b, true)
		if waited := time.Since(start); waited > 0 {
			t.Errorf("they waited %v", waited)
		}
	})
}

func TestWaitEndsIfTheTurnStallsOrAtTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b Budget
		large(t.Context(), &b, false)
		start := time.Now()
		second := large(t.Context(), &b, false)
		if waited := time.Since(start); waited != patience {
			t.Errorf("it waited %v for an action that had stalled", waited)
		}
		keepActive(t, second)
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		large(ctx, &b, false).Release()
		if ctx.Err() == nil || len(b.queue.waiting) > 0 {
			t.Errorf("the wait ended with %v, and left %d in the queue", ctx.Err(), len(b.queue.waiting))
		}
	})
}
