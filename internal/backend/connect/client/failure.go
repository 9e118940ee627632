package client

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/base/errs"
)

// With these, a server that stays away is given up after about a minute.
const (
	firstDelay   = 50 * time.Millisecond
	longestDelay = 5 * time.Second
	mostRetries  = 18
)

// ErrSessionLost is in the error of a request whose session has expired, or whose server has restarted.
var ErrSessionLost = errors.New("the cluster no longer has the session")

func detail[D any](err error) (found D) {
	for _, d := range status.Convert(err).Details() {
		if wanted, ok := d.(D); ok {
			return wanted
		}
	}
	return found
}

func classOf(err error) string { return detail[*errdetails.ErrorInfo](err).GetMetadata()["errorClass"] }

func isSessionLost(err error) bool {
	lost := []string{"INVALID_HANDLE.SESSION_CLOSED", "INVALID_HANDLE.SESSION_CHANGED", "INVALID_HANDLE.SESSION_NOT_FOUND"}
	return slices.Contains(lost, classOf(err))
}

// isPassing reports whether a failure may not happen again.
func isPassing(err error) bool {
	isAsked := detail[*errdetails.RetryInfo](err) != nil
	return isAsked || status.Code(err) == codes.Unavailable || classOf(err) == "INVALID_CURSOR.DISCONNECTED"
}

// patience counts the retries since something last worked.
type patience int

// waitToRetry reports whether a failed request is worth another try, once it is time for that.
func (p *patience) waitToRetry(ctx context.Context, err error) bool {
	asked := detail[*errdetails.RetryInfo](err)
	if *p++; !isPassing(err) || *p > mostRetries {
		return false
	}
	delay := min(firstDelay<<(*p-1), longestDelay)
	return pause(ctx, max(delay/2+rand.N(delay), min(asked.GetRetryDelay().AsDuration(), time.Minute)))
}

// pause reports whether the time has passed before the context ended.
func pause(ctx context.Context, delay time.Duration) bool {
	select {
	case <-time.After(delay):
		return true
	case <-ctx.Done():
		return false
	}
}

func retrying(ctx context.Context, request func() error) error {
	for tries := patience(0); ; {
		if err := request(); err == nil || !tries.waitToRetry(ctx, err) {
			return err
		}
	}
}

// explain turns the failure of a request into an error with Spark's class and whole message.
func (s *Session) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return errs.Wrap(context.Cause(ctx))
	}
	info, message := detail[*errdetails.ErrorInfo](err), status.Convert(err).Message()
	if info == nil {
		return errs.New("", "the cluster at %s: %s: %s", s.conn.address, status.Code(err), s.withoutSecrets(message))
	}
	if id := info.Metadata["errorId"]; id != "" {
		var details wire.FetchErrorDetailsResponse
		request := &wire.FetchErrorDetailsRequest{SessionId: s.id, UserContext: s.user(), ErrorId: id}
		if s.conn.grpc.Invoke(ctx, method("FetchErrorDetails"), request, &details) == nil && len(details.Errors) > 0 {
			message = details.Errors[0].Message
		}
	}
	full := classOf(err)
	class, _, _ := strings.Cut(full, ".")
	if strings.HasPrefix(class, "_LEGACY") {
		class = ""
	}
	message = s.withoutSecrets(strings.TrimSpace(strings.TrimPrefix(message, "["+full+"] ")))
	if isSessionLost(err) {
		s.lost.Store(true)
		return errs.New(class, "%w: %s", ErrSessionLost, message)
	}
	return errs.New(class, "%s", message)
}

func (s *Session) withoutSecrets(message string) string {
	if s.conn.token == "" {
		return message
	}
	return strings.ReplaceAll(message, s.conn.token, "***")
}
