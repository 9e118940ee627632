package client

import (
	"context"
	"errors"
	"strings"
	"testing"

	"google.golang.org/grpc"

	"github.com/gleed/gleed/internal/backend/connect/wire"
)

var write = &wire.Plan{Command: &wire.Command{}}

func interrupted(stream grpc.ServerStream) error {
	return stream.SendMsg(&wire.InterruptResponse{InterruptedIds: []string{"it"}})
}

// cancelling is a job that runs until its client has given up.
func cancelling(cancel context.CancelFunc) answer {
	return func(stream grpc.ServerStream) error {
		cancel()
		<-stream.Context().Done()
		return nil
	}
}

func TestAnInterruptIsSentUntilItFindsItsJob(t *testing.T) {
	for name, answers := range map[string][]answer{
		"at once":                   {interrupted},
		"the server is away":        {away, away, interrupted},
		"the job is not there yet":  {empty, interrupted},
		"the job has never arrived": {empty, empty, empty, empty},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithCancel(t.Context())
			server := &scripted{answers: append([]answer{empty, cancelling(cancel)}, answers...)}
			s := must(open(t, server.listen(t)))
			if err := s.Execute(ctx, write, Receiver{}); !errors.Is(err, context.Canceled) {
				t.Errorf("got %v", err)
			}
			want := "Config ExecutePlan " + strings.Repeat("Interrupt ", len(answers)) + "ReleaseExecute"
			if err := s.conn.AwaitStoppedWrites(); err != nil || server.requests() != want {
				t.Errorf("got %v after %s", err, server.requests())
			}
		})
	}
}

func TestACancelledActionDoesNotWaitForTheServer(t *testing.T) {
	for plan, mayCommit := range map[*wire.Plan]bool{write: true, {Root: &wire.Relation{}}: false} {
		ctx, cancel := context.WithCancel(t.Context())
		returned := make(chan struct{})
		slow := func(stream grpc.ServerStream) error {
			<-returned
			return interrupted(stream)
		}
		server := &scripted{answers: []answer{empty, cancelling(cancel), slow}}
		err := must(open(t, server.listen(t))).Execute(ctx, plan, Receiver{})
		close(returned)
		if !errors.Is(err, context.Canceled) || errors.Is(err, ErrMayCommit) != mayCommit {
			t.Errorf("got %v", err)
		}
	}
}

func TestAWriteThatFailsOnTheServerIsOver(t *testing.T) {
	server := &scripted{answers: []answer{empty, failing("DIVIDE_BY_ZERO")}}
	err := must(open(t, server.listen(t))).Execute(t.Context(), write, Receiver{})
	if err == nil || errors.Is(err, ErrMayCommit) {
		t.Errorf("got %v", err)
	}
}
