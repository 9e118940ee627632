// Package runenv holds what the layers share while one action is planned and run.
package runenv

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/base/settings"
)

// Env is one action's surroundings. It is safe for concurrent use.
type Env struct {
	// Values has fewer Threads than were set if the memory limit has no room for them.
	settings.Values
	Shares
	// Ctx ends when the caller cancels, or when a worker fails.
	Ctx    context.Context
	Logger *slog.Logger
	// Start is what current_timestamp returns.
	Start time.Time
	// Stream is set for a micro-batch, and lasts as long as its stream does. Batch is its number.
	Stream *Env
	Batch  int64
	// Session ends when the session is closed, and identifies it. Outside a session, it is Ctx.
	Session context.Context
	// OnSessionClose is OnClose for what later actions use too. Outside a session, it is OnClose.
	OnSessionClose func(cleanup func() error)
	Stats

	cancelled <-chan struct{} // by the caller
	graceEnds func() time.Time
	lasting   *Lasting
	cancel    context.CancelCauseFunc
	budget    *memory.Budget
	claim     *memory.Claim
	stopped   atomic.Bool
	unwatch   func() bool
	mutex     sync.Mutex
	cleanups  []func() error
	onSuccess []func()
}

// runningUnder marks the context of an action, which user functions get and may start other actions with.
type runningUnder struct{ budget *memory.Budget }

// New starts an action. The caller must Close it.
func New(ctx context.Context, values settings.Values, logger *slog.Logger, budget *memory.Budget) *Env {
	e := &Env{Values: values, Logger: logger, Start: time.Now(), cancelled: ctx.Done(), lasting: new(Lasting), budget: budget}
	e.Threads = workersUnder(e.MemoryLimit, e.Threads)
	e.Shares = sharesOf(e.MemoryLimit, e.Threads)
	nested := ctx.Value(runningUnder{budget}) != nil
	e.claim = budget.NewClaim(e.MemoryLimit, 4*int64(e.Threads)*e.WorkingSet, nested)
	e.Ctx, e.cancel = context.WithCancelCause(context.WithValue(ctx, runningUnder{budget}, true))
	e.unwatch = context.AfterFunc(e.Ctx, func() { e.stopped.Store(true) })
	e.Session, e.OnSessionClose = e.Ctx, e.OnClose
	e.graceEnds = sync.OnceValue(func() time.Time { return time.Now().Add(grace) })
	return e
}

// Under returns an Env with other settings, for binding expressions. It ends with e.
func (e *Env) Under(values settings.Values) *Env {
	other := New(e.Ctx, values, e.Logger, e.budget)
	other.Start, other.Session, other.OnSessionClose, other.lasting = e.Start, e.Session, e.OnSessionClose, e.lasting
	other.Stream, other.Batch = e.Stream, e.Batch
	e.OnClose(other.Close)
	return other
}

// Outermost returns the Env of the stream, or else e.
func (e *Env) Outermost() *Env { return cmp.Or(e.Stream, e) }

// Sequence returns the number of a morsel's sequence of random values, which differs from batch to batch of a stream.
func (e *Env) Sequence(morsel int) int { return int(e.Batch)<<24 + morsel }

// Default returns an Env with the default settings, for work outside any action. It need not be closed.
func Default() *Env {
	return New(context.Background(), settings.Defaults(), slog.Default(), new(memory.Budget))
}

// Err returns why the action must stop, or nil. Long loops poll it.
func (e *Env) Err() error {
	e.claim.MarkActive()
	if e.Ctx.Err() == nil {
		return nil
	}
	cause := context.Cause(e.Ctx)
	if _, isFailure := errors.AsType[failure](cause); isFailure || errors.Is(cause, e.Ctx.Err()) {
		return cause
	}
	return errs.New("", "%w: %w", e.Ctx.Err(), cause)
}

// Stopped is cheap enough to poll for each row. Once it is true, Err has the reason.
func (e *Env) Stopped() bool { return e.stopped.Load() }

// failure marks the cause of a cancellation as the action's own error.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// Fail stops the action's other workers.
func (e *Env) Fail(err error) { e.cancel(failure{err}) }

// Reserve returns a share of the memory budget that is released when the action ends, if not before.
func (e *Env) Reserve(holder string) *memory.Reservation {
	reservation := e.budget.Reserve(holder, e.MemoryLimit)
	e.OnClose(func() error {
		reservation.Release()
		return nil
	})
	return reservation
}

// OnClose registers a clean-up that runs when the action ends, however it ends.
func (e *Env) OnClose(cleanup func() error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.cleanups = append(e.cleanups, cleanup)
}

// OnSuccess registers work for when the action has ended without an error.
func (e *Env) OnSuccess(work func()) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.onSuccess = append(e.onSuccess, work)
}

// Succeed follows a Close that ends an action without an error.
func (e *Env) Succeed() {
	for _, work := range e.onSuccess {
		work()
	}
}

// Close runs the clean-ups, last first, and returns the first error among them.
func (e *Env) Close() error {
	defer e.cancel(nil)
	defer e.unwatch()
	defer e.claim.Release()
	e.mutex.Lock()
	cleanups := e.cleanups
	e.cleanups = nil
	e.mutex.Unlock()
	var first error
	for _, cleanup := range slices.Backward(cleanups) {
		if err := protect(cleanup); first == nil {
			first = err
		}
	}
	return first
}

func protect(work func() error) (err error) {
	defer errs.Recover(&err)
	return work()
}
