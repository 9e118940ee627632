package client

import (
	"context"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/base/errs"
)

const (
	chunkBytes = 1 << 20
	// farewellTime bounds a request that must go out even though its caller has given up.
	farewellTime = 10 * time.Second
)

// Session is a session on the server, with its settings and uploads. It is safe for concurrent use.
type Session struct {
	conn *Conn
	id   string
	// ServerID differs if the server makes the session anew. It names the folder of its files on executors.
	ServerID string
	lost     atomic.Bool
	uploaded sync.Map
}

// Open starts a session. It does not retry, so that a wrong address is an error at once.
func (c *Conn) Open(ctx context.Context) (*Session, error) {
	s := &Session{conn: c, id: uuid.NewString()}
	var response wire.ConfigResponse
	request := &wire.ConfigRequest{SessionId: s.id, UserContext: s.user(), Operation: &wire.ConfigOperation{Set: &wire.Settings{}}}
	err := c.grpc.Invoke(ctx, method("Config"), request, &response)
	s.ServerID = response.ServerSideSessionId
	return s, s.explain(ctx, err)
}

func (s *Session) user() *wire.User { return &wire.User{UserId: s.conn.user} }

// IsLost reports whether a request has failed with ErrSessionLost.
func (s *Session) IsLost() bool { return s.lost.Load() }

// call makes a request that does no harm if it arrives twice.
func (s *Session) call(ctx context.Context, name string, request, response proto.Message) error {
	return s.explain(ctx, retrying(ctx, func() error { return s.conn.grpc.Invoke(ctx, method(name), request, response) }))
}

// Configure sets some settings, and gives others their defaults.
func (s *Session) Configure(ctx context.Context, set map[string]string, unset []string) error {
	pairs := new(wire.Settings)
	for key, value := range set {
		pairs.Pairs = append(pairs.Pairs, &wire.Setting{Key: key, Value: &value})
	}
	for _, operation := range []*wire.ConfigOperation{{Unset: &wire.Keys{Keys: unset}}, {Set: pairs}} {
		request := &wire.ConfigRequest{SessionId: s.id, UserContext: s.user(), ClientObservedServerSideSessionId: &s.ServerID, Operation: operation}
		if err := s.call(ctx, "Config", request, new(wire.ConfigResponse)); err != nil {
			return err
		}
	}
	return nil
}

// Analyze asks a question that runs no job. It fills in the session.
func (s *Session) Analyze(ctx context.Context, request *wire.AnalyzePlanRequest) (*wire.AnalyzePlanResponse, error) {
	request.SessionId, request.UserContext, request.ClientObservedServerSideSessionId = s.id, s.user(), &s.ServerID
	response := new(wire.AnalyzePlanResponse)
	return response, s.call(ctx, "AnalyzePlan", request, response)
}

// Upload sends an artifact, unless the session has one of that name.
func (s *Session) Upload(ctx context.Context, name string, data []byte) error {
	if _, done := s.uploaded.Load(name); done {
		return nil
	}
	var response wire.AddArtifactsResponse
	if err := s.explain(ctx, retrying(ctx, func() error { return s.send(ctx, name, data, &response) })); err != nil {
		return err
	}
	if len(response.Artifacts) != 1 || !response.Artifacts[0].IsCrcSuccessful {
		return errs.New("", "%s was damaged on its way to the cluster", name)
	}
	s.uploaded.Store(name, true)
	return nil
}

func (s *Session) send(ctx context.Context, name string, data []byte, response *wire.AddArtifactsResponse) error {
	stream, err := s.conn.grpc.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true}, method("AddArtifacts"))
	if err != nil {
		return err
	}
	pieces := slices.Collect(slices.Chunk(data, chunkBytes))
	for i := 0; i < len(pieces) && err == nil; i++ {
		request := &wire.AddArtifactsRequest{SessionId: s.id, UserContext: s.user(), ClientObservedServerSideSessionId: &s.ServerID}
		switch chunk := (&wire.Chunk{Data: pieces[i], Crc: int64(crc32.ChecksumIEEE(pieces[i]))}); {
		case len(pieces) == 1: // The server refuses a lone first chunk.
			request.Batch = &wire.ArtifactBatch{Artifacts: []*wire.Artifact{{Name: name, Data: chunk}}}
		case i == 0:
			request.BeginChunk = &wire.ArtifactStart{Name: name, TotalBytes: int64(len(data)), NumChunks: int64(len(pieces)), InitialChunk: chunk}
		default:
			request.Chunk = chunk
		}
		err = stream.SendMsg(request)
	}
	if err != nil && !errors.Is(err, io.EOF) { // EOF means that the server's answer has the error.
		return err
	}
	_ = stream.CloseSend() // It never fails.
	return stream.RecvMsg(response)
}

// Release ends the session on the server.
func (s *Session) Release() error {
	if s.IsLost() {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), farewellTime)
	defer cancel()
	request := &wire.ReleaseSessionRequest{SessionId: s.id, UserContext: s.user()}
	return s.explain(ctx, s.conn.grpc.Invoke(ctx, method("ReleaseSession"), request, new(wire.Empty)))
}

// Abandon releases the session, which then counts as lost.
func (s *Session) Abandon() {
	_ = s.Release() // Otherwise it expires.
	s.lost.Store(true)
}
