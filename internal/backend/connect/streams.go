package connect

import (
	"context"
	"fmt"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/backend/connect/client"
	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/backend/connect/worker"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// stopPatience is how long the cluster gets to start or stop a stream whose caller has gone.
const stopPatience = time.Minute

// stream implements backend.Stream.
type stream struct {
	server
	id *wire.StreamID
}

// StartStream implements backend.Cluster.
func (b *Backend) StartStream(
	env *runenv.Env, n unresolved.Node, names *catalog.Snapshot, sink backend.StreamSink,
) (backend.Stream, error) {
	q, err := b.prepare(env, n, names)
	if err != nil {
		return nil, worker.Unwrap(err)
	}
	start := &wire.StartStream{
		Input: q.Relation, Format: sink.Format, Options: sink.Options, PartitioningColumnNames: sink.PartitionBy,
		OutputMode: sink.OutputMode, AvailableNow: sink.AvailableNow, Path: lo.FirstOrEmpty(sink.Paths),
	}
	if sink.Interval > 0 {
		start.ProcessingTimeInterval = fmt.Sprintf("%d milliseconds", sink.Interval.Milliseconds())
	}
	// A stream whose start was cancelled could run on, with nobody who knows its id.
	s := &stream{server: q.server}
	started, err := s.insist(&wire.Command{WriteStreamOperationStart: start})
	if err != nil {
		return nil, err
	}
	s.id = started.GetWriteStreamOperationStartResult().GetQueryId()
	env.OnClose(func() error {
		_, err := s.insist(&wire.Command{StreamingQueryCommand: &wire.StreamCommand{QueryId: s.id, Stop: true}})
		return err
	})
	return s, nil
}

// insist sends a command even if the action has been cancelled.
func (s *stream) insist(command *wire.Command) (*wire.ExecutePlanResponse, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.env.Ctx), stopPatience)
	defer cancel()
	return s.send(ctx, command)
}

func (s *stream) send(ctx context.Context, command *wire.Command) (response *wire.ExecutePlanResponse, err error) {
	receiver := client.Receiver{Stream: func(r *wire.ExecutePlanResponse) { response = r }}
	err = s.session.Execute(ctx, &wire.Plan{Command: command}, receiver)
	return response, worker.Unwrap(err)
}

func (s *stream) ask(ctx context.Context, command *wire.StreamCommand) (*wire.StreamAnswer, error) {
	command.QueryId = s.id
	response, err := s.send(ctx, &wire.Command{StreamingQueryCommand: command})
	return response.GetStreamingQueryCommandResult(), err
}

func (s *stream) Await(longest time.Duration) (hasEnded bool, err error) {
	await := &wire.AwaitStream{TimeoutMs: new(longest.Milliseconds())}
	answer, err := s.ask(s.env.Ctx, &wire.StreamCommand{AwaitTermination: await})
	return answer.GetAwaitTermination().GetTerminated(), err
}

func (s *stream) RecentProgress() ([]string, error) {
	answer, err := s.ask(s.env.Ctx, &wire.StreamCommand{RecentProgress: true})
	return answer.GetRecentProgress().GetRecentProgressJson(), err
}

func (s *stream) ProcessAllAvailable(ctx context.Context) error {
	_, err := s.ask(ctx, &wire.StreamCommand{ProcessAllAvailable: true})
	return err
}
