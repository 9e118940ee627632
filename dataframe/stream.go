package dataframe

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/storage"
	"github.com/gleed/gleed/internal/streaming"
)

// StreamProgress is what was measured of one batch of a stream.
type StreamProgress struct {
	// Batch is its id. Time is when it first began, which is its current_timestamp.
	Batch int64
	Time  time.Time
	// Duration includes the sink and the checkpoint.
	Duration time.Duration
	// InputRows were read from the stream's sources, and OutputRows given to the sink. LateRows were dropped for being behind the
	// watermark, once for each sliding window that they missed.
	InputRows, OutputRows, LateRows int64
	// Watermark is the one by which the batch closed windows, or zero if there was none yet.
	Watermark time.Time
	// StateKeys and StateBytes are the size of the state after the batch, in memory and on disk.
	StateKeys, StateBytes int64
	// Lag is how many files of a folder, versions of a table, records of Kafka or rows of a channel were known to be waiting.
	Lag int64
}

// Stream is a running stream. It is safe for concurrent use.
type Stream struct {
	frame   *DataFrame
	action  string
	options streaming.Options
	runner  streamRunner
	stop    context.CancelCauseFunc
	// running ends a little before the stream has.
	running context.Context
	// ended is closed once err is set.
	ended chan struct{}
	err   error
	// isInCallback is set while the user's function runs, which may be the one that calls Stop.
	isInCallback atomic.Bool

	mutex  sync.Mutex
	recent []StreamProgress
}

// streamRunner is a streaming.Driver or a streaming.Watcher.
type streamRunner interface {
	Run() error
	CatchUp(ctx context.Context) error
}

type streamSink func(env *runenv.Env, output streaming.Output) error

const (
	keptProgress = 100
	stopPatience = 2 * time.Second
)

var (
	errStopped   = errors.New("the stream was stopped")
	errNilStream = errs.New("", "the Stream is nil: WriteStream or ForeachBatch has failed")
)

func (df *DataFrame) newStream(ctx context.Context, action string, opts []StreamOption) (*Stream, error) {
	switch {
	case df == nil || df.session == nil:
		return nil, errs.Public(errNilFrame)
	case ctx == nil:
		return nil, errs.Public(errNilContext)
	}
	options, err := streamOptionsOf(opts)
	return &Stream{frame: df, action: action, options: options, ended: make(chan struct{})}, errs.Public(err)
}

// start returns once the stream has been checked, and has opened its checkpoint. dataset is nil for ForeachBatch.
func (q *Stream) start(outer context.Context, dataset *storage.StreamSink, sink streamSink) (*Stream, error) {
	ctx, stop := context.WithCancelCause(outer)
	q.stop = stop
	started := make(chan struct{})
	go func() {
		defer close(q.ended)
		defer stop(nil)
		q.err = errs.New("", "a function that the stream called has ended its goroutine") // as testing.T's Fatal does
		err := q.frame.session.within(ctx, func(env *runenv.Env) (err error) {
			if q.runner, err = q.open(ctx, env, dataset, sink); err != nil {
				return err
			}
			q.running = env.Ctx
			close(started)
			return q.runner.Run()
		})
		if errors.Is(context.Cause(ctx), errStopped) && errors.Is(err, context.Canceled) {
			err = nil
		}
		q.err = err
	}()
	select {
	case <-started:
	case <-q.ended:
	}
	select {
	case <-started:
		return q, nil
	default:
		return nil, q.err
	}
}

func (q *Stream) open(ctx context.Context, env *runenv.Env, dataset *storage.StreamSink, sink streamSink) (streamRunner, error) {
	s := q.frame.session
	query := streaming.Query{Options: q.options, Plan: q.frame.node, Names: s.names.Snapshot()}
	query.Report = func(r streaming.Report) error { return q.report(ctx, r) }
	if cluster, ok := s.backend.(backend.Cluster); ok {
		return streaming.StartOnCluster(env, cluster, query, dataset)
	}
	values := s.values()
	query.Action = func(work func(*runenv.Env) error) error { return s.withinUnder(ctx, values, work) }
	query.Engine, query.Keeper, query.Sink = s.engine, s.keeper, sink
	if dataset != nil {
		query.CheckSink = dataset.Check
	}
	return streaming.Start(env, query)
}

func (q *Stream) frameOf(output streaming.Output) *DataFrame {
	return q.frame.session.frame(&unresolved.Read{Source: output.Source})
}

func (q *Stream) callBack(option string, call func()) error {
	q.isInCallback.Store(true)
	defer q.isInCallback.Store(false)
	return callBack(option, call)
}

func (q *Stream) report(ctx context.Context, r streaming.Report) error {
	progress := StreamProgress(r.Progress)
	if r.Err == nil {
		q.mutex.Lock()
		q.recent = append(q.recent[max(len(q.recent)+1-keptProgress, 0):], progress)
		q.mutex.Unlock()
	}
	onProfile := q.frame.session.options.onProfile
	if onProfile == nil || r.Err != nil && errors.Is(context.Cause(ctx), errStopped) {
		return nil
	}
	p := profileOf(r.Env, r.Operators)
	p.Action, p.Elapsed, p.Err, p.Stream = q.action, r.Duration, r.Err, &progress
	return q.callBack("WithProfiles", func() { onProfile(ctx, p) })
}

// Wait returns once the stream has ended, with why it failed. That is nil after Stop, or at the end of its source.
func (q *Stream) Wait() error {
	if q == nil || q.ended == nil {
		return errs.Public(errNilStream)
	}
	<-q.ended
	return errs.Public(q.err)
}

// Stop cancels the batch that is running, which the next run from the checkpoint repeats, and then waits as Wait does. It waits
// at most two seconds for a function of the user's, which may thus call it too. It may be called again.
func (q *Stream) Stop() error {
	if q == nil || q.ended == nil {
		return errs.Public(errNilStream)
	}
	q.stop(errStopped)
	for {
		select {
		case <-q.ended:
			return q.Wait()
		case <-time.After(stopPatience):
			if q.isInCallback.Load() {
				return nil
			}
		}
	}
}

// ProcessAllAvailable returns once the stream has finished with all the rows that its sources have, without waiting for the
// interval of ProcessingTime, or once it has ended. If rows never stop coming, that may be never. It is mostly for tests.
func (q *Stream) ProcessAllAvailable(ctx context.Context) error {
	switch {
	case q == nil || q.ended == nil:
		return errs.Public(errNilStream)
	case ctx == nil:
		return errs.Public(errNilContext)
	case !q.IsActive():
		return q.Wait()
	}
	err := q.runner.CatchUp(ctx)
	if err != nil && ctx.Err() == nil && q.running.Err() != nil {
		return q.Wait()
	}
	return errs.Public(err)
}

// IsActive reports whether the stream is still running.
func (q *Stream) IsActive() bool {
	if q == nil || q.ended == nil {
		return false
	}
	select {
	case <-q.ended:
		return false
	default:
		return true
	}
}

// RecentProgress returns the last hundred batches that this run has finished, the oldest first.
func (q *Stream) RecentProgress() []StreamProgress {
	if q == nil {
		return nil
	}
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return slices.Clone(q.recent)
}

// LastProgress returns the last of RecentProgress, or nil.
func (q *Stream) LastProgress() *StreamProgress {
	recent := q.RecentProgress()
	if len(recent) == 0 {
		return nil
	}
	return &recent[len(recent)-1]
}
