package bucket

import (
	"errors"
	"io/fs"
	"net/http"
	"regexp"

	"gocloud.dev/gcerrors"
)

var statusOfCode = map[gcerrors.ErrorCode]int{
	gcerrors.NotFound:           http.StatusNotFound,
	gcerrors.PermissionDenied:   http.StatusForbidden,
	gcerrors.FailedPrecondition: http.StatusPreconditionFailed,
}

// statusOf prefers the store's own answer to the portable code, which calls a 403 from GCS NotFound.
func (d Driver) statusOf(err error) int {
	if d.Status != nil {
		if status := d.Status(err); status != 0 {
			return status
		}
	}
	return statusOfCode[gcerrors.Code(err)]
}

func (d Driver) isMissing(err error) bool { return d.statusOf(err) == http.StatusNotFound }

func (d Driver) isDenied(err error) bool {
	status := d.statusOf(err)
	return status == http.StatusForbidden || status == http.StatusUnauthorized
}

// isTaken reports whether an upload that must not replace an object has found one.
func (d Driver) isTaken(err error) bool {
	return d.statusOf(err) == http.StatusPreconditionFailed || gcerrors.Code(err) == gcerrors.FailedPrecondition
}

// isUnanswered reports whether a request failed with no word from the store, which may then carry it out at any time.
func (d Driver) isUnanswered(err error) bool {
	status := d.statusOf(err)
	return err != nil && (status == 0 || status == http.StatusBadGateway || status == http.StatusGatewayTimeout)
}

// secrets matches the parameters and the user of a URL, which drivers and SDKs quote in their errors.
var secrets = regexp.MustCompile(`\?[\w.-]+=[^\s"]*|(://)[^\s/"]*@`)

// scrubbed answers errors.Is, but does not give away the error that it stands for.
type scrubbed struct {
	hidden   error
	isDenied bool
}

func (d Driver) scrub(err error) error {
	if err == nil {
		return nil
	}
	return scrubbed{err, d.isDenied(err)}
}

func (s scrubbed) Error() string {
	message := secrets.ReplaceAllString(s.hidden.Error(), "$1")
	if s.isDenied {
		return "access was denied: " + message
	}
	return message
}

func (s scrubbed) Is(target error) bool {
	return errors.Is(s.hidden, target) || s.isDenied && errors.Is(target, fs.ErrPermission)
}
