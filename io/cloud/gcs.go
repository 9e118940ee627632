package cloud

import (
	"context"
	"errors"
	"strconv"
	"sync/atomic"
	"time"

	"cloud.google.com/go/storage"
	"github.com/googleapis/gax-go/v2"
	"gocloud.dev/blob"
	"google.golang.org/api/googleapi"

	"github.com/gleed/gleed/internal/storage/store/bucket"
)

var gcsDriver = bucket.Driver{
	Open:           openGCS,
	Version:        gcsVersion,
	Status:         gcsStatus,
	ChangeInterval: time.Second,
	Writing:        blob.WriterOptions{BeforeWrite: limitGCSUploadTries},
}

// With these, a request is tried for five seconds or so, which outlasts a refusal for changing an object too soon.
const gcsTries = 7

var gcsBackoff = gax.Backoff{Initial: 500 * time.Millisecond, Max: 2 * time.Second, Multiplier: 2}

// openGCS sets the retries. Left alone, the SDK tries a read for ever, and a change without a precondition only once.
// Gleed's changes may all be repeated.
func openGCS(ctx context.Context, url string) (*blob.Bucket, error) {
	opened, err := blob.OpenBucket(ctx, url)
	var client *storage.Client
	if err == nil && opened.As(&client) {
		client.SetRetry(
			storage.WithPolicy(storage.RetryAlways), storage.WithMaxAttempts(gcsTries), storage.WithBackoff(gcsBackoff))
	}
	return opened, err
}

// limitGCSUploadTries counts the failures in a row, as the SDK's uploads over HTTP ignore WithMaxAttempts.
func limitGCSUploadTries(as func(any) bool) error {
	var object **storage.ObjectHandle
	if !as(&object) {
		return nil
	}
	var failures atomic.Int32
	*object = (*object).Retryer(storage.WithErrorFunc(func(err error) bool {
		if !storage.ShouldRetry(err) {
			failures.Store(0)
			return false
		}
		return failures.Add(1) < gcsTries
	}))
	return nil
}

func gcsVersion(r *blob.Reader) string {
	var answer *storage.Reader
	if r.As(&answer) {
		return strconv.FormatInt(answer.Attrs.Generation, 10)
	}
	return r.ModTime().String()
}

func gcsStatus(err error) int {
	if answer, ok := errors.AsType[*googleapi.Error](err); ok {
		return answer.Code
	}
	return 0
}
