package client

import (
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/gleed/gleed/internal/backend/connect/wire"
)

const token = "s3cret/token"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// scripted is a server that gives each request the next of its answers, and notes its method.
type scripted struct {
	sync.Mutex
	answers []answer
	methods []string
}

type answer func(grpc.ServerStream) error

func (s *scripted) handle(_ any, stream grpc.ServerStream) error {
	name, _ := grpc.MethodFromServerStream(stream)
	next := answer(empty)
	s.Lock()
	if s.methods = append(s.methods, path.Base(name)); len(s.answers) > 0 {
		next, s.answers = s.answers[0], s.answers[1:]
	}
	s.Unlock()
	return next(stream)
}

func (s *scripted) requests() string {
	s.Lock()
	defer s.Unlock()
	return strings.Join(s.methods, " ")
}

func (s *scripted) listen(t *testing.T, options ...grpc.ServerOption) (url string) {
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	server := grpc.NewServer(append(options, grpc.UnknownServiceHandler(s.handle))...)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return "sc://" + listener.Addr().String() + "/"
}

func open(t *testing.T, url string) (*Session, error) {
	conn := must(Dial(url))
	t.Cleanup(func() { _ = conn.Close() })
	return conn.Open(t.Context())
}

func empty(stream grpc.ServerStream) error { return stream.SendMsg(&wire.Empty{}) }

func away(grpc.ServerStream) error { return status.Error(codes.Unavailable, "away") }

func failing(class string) answer {
	return func(grpc.ServerStream) error {
		return must(status.New(codes.Internal, "["+class+"] no").WithDetails(&errdetails.ErrorInfo{Metadata: map[string]string{"errorClass": class}})).Err()
	}
}

func sending(responses ...*wire.ExecutePlanResponse) answer {
	return func(stream grpc.ServerStream) (err error) {
		for _, response := range responses {
			err = errors.Join(err, stream.SendMsg(response))
		}
		return err
	}
}

func chunk(data string, offset, index, of int64) *wire.ExecutePlanResponse {
	return &wire.ExecutePlanResponse{ResponseId: data, ArrowBatch: &wire.ArrowBatch{Data: []byte(data), RowCount: 1, StartOffset: &offset, ChunkIndex: index, NumChunksInBatch: of}}
}

var complete = &wire.ExecutePlanResponse{ResultComplete: &wire.Empty{}}

func TestURLs(t *testing.T) {
	t.Setenv(tokenEnv, "")
	t.Setenv("USER", "u")
	for text, want := range map[string]endpoint{
		"sc://h":                         {address: "h:15002", user: "u", agent: "gleed", headers: map[string]string{}},
		"sc://[::1]:1/;use_ssl=true;X=y": {address: "[::1]:1", user: "u", agent: "gleed", secure: true, headers: map[string]string{"x": "y"}},
		"sc://h/;token=a%3Bb;user_id=v":  {address: "h:15002", token: "a;b", user: "v", agent: "gleed", secure: true, headers: map[string]string{"authorization": "Bearer a;b"}},
		"sc://localhost/;token=t":        {address: "localhost:15002", token: "t", user: "u", agent: "gleed", headers: map[string]string{"authorization": "Bearer t"}},
	} {
		if got, err := parseURL(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v and %v", text, got, err)
		}
	}
	for _, text := range []string{"http://h/;token=", "sc://h/?token=", "sc://h/;", "sc://h/;token=%zz", "sc://h/;session_id=", "sc://h/;use_ssl=", "sc://h:"} {
		if _, err := Dial(text + token); err == nil || strings.Contains(fmt.Sprintf("%+v", err), token) {
			t.Errorf("%s gives %v", text, err)
		}
	}
}

func TestATokenGoesOnlyOverTLSAndIntoNoError(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("SSL_CERT_FILE does not name the trusted certificates here")
	}
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	must(0, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw}), 0o600))
	t.Setenv("SSL_CERT_FILE", authority)

	echo := func(stream grpc.ServerStream) error {
		return status.Errorf(codes.Unauthenticated, "%s is wrong", metadata.ValueFromIncomingContext(stream.Context(), "authorization"))
	}
	secure, plain := &scripted{answers: []answer{echo}}, &scripted{}
	if _, err := open(t, secure.listen(t, grpc.Creds(credentials.NewServerTLSFromCert(&certified.TLS.Certificates[0])))+";token="+token); !strings.Contains(fmt.Sprint(err), "[Bearer ***] is wrong") {
		t.Errorf("over TLS, got %v", err)
	}
	if _, err := open(t, plain.listen(t)+";token="+token); err == nil || plain.requests() != "" {
		t.Errorf("without TLS, got %v after the requests %q", err, plain.requests())
	}
}

func TestExecutions(t *testing.T) {
	resumed := func(stream grpc.ServerStream) error {
		var request wire.ReattachExecuteRequest
		if err := stream.RecvMsg(&request); err != nil || request.GetLastResponseId() != "a" {
			return status.Errorf(codes.Internal, "resumed after %q", request.GetLastResponseId())
		}
		return sending(chunk("b", 0, 1, 2), chunk("c", 1, 0, 1), complete)(stream)
	}
	unknown := failing("INVALID_HANDLE.OPERATION_NOT_FOUND")
	for name, c := range map[string]struct {
		answers           []answer
		batches           []string
		requests, failure string
	}{
		"a batch in two streams": {[]answer{sending(chunk("a", 0, 0, 2)), away, resumed}, []string{"ab", "c"}, "ExecutePlan ReattachExecute ReattachExecute ReleaseExecute", ""},
		"it never arrived":       {[]answer{away, unknown, sending(complete)}, nil, "ExecutePlan ReattachExecute ExecutePlan ReleaseExecute", ""},
		"it may have run":        {[]answer{sending(chunk("a", 0, 0, 1)), unknown}, []string{"a"}, "ExecutePlan ReattachExecute Interrupt ReleaseExecute", "INVALID_HANDLE"},
		"the server restarted":   {[]answer{away, failing("INVALID_HANDLE.SESSION_NOT_FOUND")}, nil, "ExecutePlan ReattachExecute Interrupt ReleaseExecute", ErrSessionLost.Error()},
		"rows are missing":       {[]answer{sending(chunk("a", 0, 0, 1), chunk("b", 2, 0, 1))}, []string{"a"}, "ExecutePlan Interrupt ReleaseExecute", "gap after row 1"},
		"the job fails":          {[]answer{failing("DIVIDE_BY_ZERO")}, nil, "ExecutePlan Interrupt ReleaseExecute", "[DIVIDE_BY_ZERO] no"},
	} {
		t.Run(name, func(t *testing.T) {
			server := &scripted{answers: append([]answer{empty}, c.answers...)}
			var batches []string
			err := must(open(t, server.listen(t))).Execute(t.Context(), &wire.Plan{}, Receiver{Batch: func(stream []byte) error {
				batches = append(batches, string(stream))
				return nil
			}})
			if (err == nil) != (c.failure == "") || !strings.Contains(fmt.Sprint(err), c.failure) || !slices.Equal(batches, c.batches) || server.requests() != "Config "+c.requests {
				t.Errorf("got %q and %v after %s", batches, err, server.requests())
			}
		})
	}
}
