package client

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/google/uuid"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/base/errs"
)

// Receiver takes what a job sends. Any of its functions may be nil.
type Receiver struct {
	// Batch gets a whole Arrow stream.
	Batch    func(stream []byte) error
	Progress func(*wire.Progress)
	Metrics  func(*wire.Metrics)
	// Result gets the rows of a SQL command, as a relation.
	Result func(*wire.Relation)
	// Stream gets the answer to a command that starts a stream, or that is about one.
	Stream func(*wire.ExecutePlanResponse)
}

// execution is one job, which outlives the streams that carry its responses.
type execution struct {
	*Session
	Receiver
	operation    string
	lastResponse *string
	tries        patience
	complete     bool
	// hasFailed says that the server itself has reported the job's end.
	hasFailed bool
	ending    *ending
	// refused is an error that is not the stream's, and that no retry would mend.
	refused error

	chunks []byte
	rows   int64
}

// Execute runs a plan to its end, or stops its job. The plan is sent again only when the same session of the server
// says that it never arrived, so it never runs twice.
func (s *Session) Execute(ctx context.Context, plan *wire.Plan, receiver Receiver) (err error) {
	if ctx.Err() != nil {
		return errs.Wrap(context.Cause(ctx))
	}
	e := &execution{Session: s, Receiver: receiver, operation: uuid.NewString(), ending: &ending{done: make(chan struct{})}}
	isWrite := plan.Command != nil && plan.Command.StreamingQueryCommand == nil
	if isWrite {
		s.conn.stopping.writes.Store(e.ending, true)
	}
	defer func() {
		isOver := e.end(ctx) || e.complete || e.hasFailed
		if isWrite && !isOver {
			err = errs.New(errs.ClassOf(err), "%w; %w", err, ErrMayCommit)
		}
	}()
	return e.run(ctx, plan)
}

func (e *execution) run(ctx context.Context, plan *wire.Plan) error {
	s := e.Session
	start := &wire.ExecutePlanRequest{
		SessionId: s.id, UserContext: s.user(), ClientObservedServerSideSessionId: &s.ServerID, ClientType: &s.conn.agent, OperationId: &e.operation, Plan: plan,
		RequestOptions: []*wire.RequestOption{
			{ReattachOptions: &wire.Reattachable{Reattachable: true}},
			{ResultChunkingOptions: &wire.Chunking{AllowArrowBatchChunking: true, PreferredArrowChunkSize: new(int64(chunkBytes))}},
		},
	}
	for err := e.follow(ctx, "ExecutePlan", start); !e.complete; {
		switch class := classOf(err); {
		case e.refused != nil:
			return e.refused
		case class == "INVALID_HANDLE.OPERATION_NOT_FOUND" && e.lastResponse == nil:
			err = e.follow(ctx, "ExecutePlan", start)
		case errors.Is(err, io.EOF), class == "INVALID_HANDLE.OPERATION_ALREADY_EXISTS", e.tries.waitToRetry(ctx, err):
			err = e.follow(ctx, "ReattachExecute", &wire.ReattachExecuteRequest{
				SessionId: s.id, UserContext: s.user(), ClientObservedServerSideSessionId: &s.ServerID, OperationId: e.operation, LastResponseId: e.lastResponse,
			})
		default:
			isFromServer := detail[*errdetails.ErrorInfo](err) != nil
			e.hasFailed = isFromServer && !isPassing(err) && !strings.HasPrefix(class, "INVALID_CURSOR")
			return s.explain(ctx, err)
		}
	}
	return nil
}

// follow reads one stream of responses.
func (e *execution) follow(ctx context.Context, name string, request proto.Message) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := e.conn.grpc.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, method(name))
	if err != nil {
		return err
	}
	if err := stream.SendMsg(request); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	for !e.complete && e.refused == nil {
		response := new(wire.ExecutePlanResponse)
		if err := stream.RecvMsg(response); err != nil {
			return err
		}
		e.lastResponse, e.tries, e.complete = &response.ResponseId, 0, response.ResultComplete != nil
		switch {
		case response.ArrowBatch != nil && e.Batch != nil:
			e.refused = e.addChunk(response.ArrowBatch)
		case response.ExecutionProgress != nil && e.Progress != nil:
			e.Progress(response.ExecutionProgress)
		case response.SqlCommandResult != nil && e.Result != nil:
			e.Result(response.SqlCommandResult.Relation)
		case (response.WriteStreamOperationStartResult != nil || response.StreamingQueryCommandResult != nil) && e.Stream != nil:
			e.Stream(response)
		case response.Metrics != nil && e.Metrics != nil:
			e.Metrics(response.Metrics)
		}
	}
	return nil
}

func (e *execution) addChunk(chunk *wire.ArrowBatch) error {
	if chunk.StartOffset != nil && *chunk.StartOffset != e.rows || (chunk.ChunkIndex == 0) != (e.chunks == nil) {
		return errs.New("", "the cluster's result has a gap after row %d", e.rows)
	}
	if e.chunks = append(e.chunks, chunk.Data...); chunk.ChunkIndex+1 < chunk.NumChunksInBatch {
		return nil
	}
	stream := e.chunks
	e.chunks, e.rows = nil, e.rows+chunk.RowCount
	return e.Batch(stream)
}
