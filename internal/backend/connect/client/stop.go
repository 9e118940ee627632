package client

import (
	"context"
	"errors"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/base/errs"
)

// A job goes on when its connection is cut, and a write then commits. So an interrupt is sent until the server has it.

const (
	interruptOperation = 3
	// grace is how long a cancelled action waits to hear that its job has stopped.
	grace = 50 * time.Millisecond
	// detachedTime is how long the server, by default, lets a job run without a client.
	detachedTime = 5 * time.Minute
	// closingTime is how long closing waits for writes to be stopped.
	closingTime       = time.Minute
	interruptInterval = 250 * time.Millisecond
	// earlyInterrupts is how often a job is looked for that may still be on its way to the server.
	earlyInterrupts = 4
)

// ErrMayCommit is in the error of a write that has ended here, but perhaps not on the cluster.
var ErrMayCommit = errors.New("the cluster has not confirmed that it stopped the write, which may still commit")

// stopping is what a connection needs to stop jobs after their actions have returned.
type stopping struct {
	ctx    context.Context
	giveUp context.CancelFunc
	// writes has the *ending of each write that runs or is being stopped.
	writes sync.Map
}

func newStopping() *stopping {
	ctx, cancel := context.WithCancel(context.Background())
	return &stopping{ctx: ctx, giveUp: cancel}
}

// ending is the end of one job.
type ending struct {
	done chan struct{}
	// isConfirmed says that the job is surely over. It may be read once done is closed.
	isConfirmed bool
}

func (e *ending) awaitConfirmation(timeout <-chan time.Time) bool {
	select {
	case <-e.done:
		return e.isConfirmed
	case <-timeout:
		return false
	}
}

// AwaitStoppedWrites comes before Close, so that a program does not end while a write that it cancelled goes on.
func (c *Conn) AwaitStoppedWrites() error {
	timeout := time.After(closingTime)
	for write := range c.stopping.writes.Range {
		if !write.(*ending).awaitConfirmation(timeout) {
			return errs.Wrap(ErrMayCommit)
		}
	}
	return nil
}

// end stops the job if it still runs, and frees it on the server. It reports whether the job is known to be over by the
// time that the action can wait no longer. The work goes on after that.
func (e *execution) end(ctx context.Context) bool {
	go e.stop()
	select {
	case <-e.ending.done:
		return e.ending.isConfirmed
	case <-ctx.Done():
		return e.ending.awaitConfirmation(time.After(grace))
	case <-time.After(farewellTime):
		return false
	}
}

func (e *execution) stop() {
	defer close(e.ending.done)
	defer e.conn.stopping.writes.Delete(e.ending)
	ctx, cancel := context.WithTimeout(e.conn.stopping.ctx, detachedTime)
	defer cancel()
	if e.complete {
		e.release(ctx, e.conn.grpc)
	}
	e.ending.isConfirmed = e.complete || e.interruptUntilHeard(ctx) || e.hasFailed
}

func (e *execution) interruptUntilHeard(ctx context.Context) bool {
	err := e.interrupt(ctx, e.conn.grpc)
	for isPassing(err) || status.Code(err) == codes.DeadlineExceeded {
		if !pause(ctx, interruptInterval) {
			return false
		}
		err = e.interruptAfresh(ctx)
	}
	return err == nil
}

// interruptAfresh has a connection of its own, as the session's may be silently dead, or waiting to reconnect.
func (e *execution) interruptAfresh(ctx context.Context) error {
	conn, err := e.conn.dial()
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	return e.interrupt(ctx, conn)
}

// interrupt also releases the job, if the server answers.
func (e *execution) interrupt(ctx context.Context, conn *grpc.ClientConn) error {
	ctx, cancel := context.WithTimeout(ctx, farewellTime)
	defer cancel()
	request := &wire.InterruptRequest{
		SessionId: e.id, UserContext: e.user(), InterruptType: interruptOperation, OperationId: e.operation,
	}
	for range earlyInterrupts {
		var response wire.InterruptResponse
		if err := conn.Invoke(ctx, method("Interrupt"), request, &response); err != nil {
			if isSessionLost(err) {
				return nil // Its jobs went with it.
			}
			return err
		}
		hasArrived := len(response.InterruptedIds) > 0 || e.lastResponse != nil || e.hasFailed
		if hasArrived || !pause(ctx, interruptInterval) {
			break
		}
	}
	e.release(ctx, conn)
	return nil
}

// release need not work, as the server drops a job by itself after some minutes.
func (e *execution) release(ctx context.Context, conn *grpc.ClientConn) {
	ctx, cancel := context.WithTimeout(ctx, farewellTime)
	defer cancel()
	request := &wire.ReleaseExecuteRequest{
		SessionId: e.id, UserContext: e.user(), OperationId: e.operation, ReleaseAll: &wire.Empty{},
	}
	_ = conn.Invoke(ctx, method("ReleaseExecute"), request, new(wire.Empty))
}
