// Package bucket reads and writes datasets in object stores, through gocloud.dev/blob. It links no driver.
package bucket

import (
	"context"
	"errors"
	"io/fs"
	"regexp"
	"sync"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"
	"golang.org/x/sync/errgroup"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/storage/store"
)

// maxRequests are in flight for one read or one commit.
const maxRequests = 8

// Driver is what only a store's own SDK can tell or do.
type Driver struct {
	// Version returns what changes whenever the object that is being read is replaced, such as its ETag.
	Version func(*blob.Reader) string
	Reading blob.ReaderOptions
	Copying blob.CopyOptions
}

// Register makes the URLs of a scheme that blob.OpenBucket knows usable as paths. Call it from an init function.
func Register(scheme string, driver Driver) {
	store.RegisterScheme(scheme, func(env *runenv.Env, url string) (store.Bucket, error) {
		return keep(env, url, env.OnClose, func() (*view, error) {
			client, err := keep(env.Session, url, env.OnSessionClose, func() (*blob.Bucket, error) { return connect(env, url) })
			return newView(env, client, store.Redact(url), driver), err
		})
	})
}

// connect is done once for a session, since finding credentials and opening connections take requests of their own.
func connect(env *runenv.Env, url string) (*blob.Bucket, error) {
	// Credentials keep the context, to renew themselves.
	client, err := blob.OpenBucket(context.WithoutCancel(env.Ctx), url)
	if err != nil {
		return nil, scrub(err)
	}
	env.OnSessionClose(client.Close)
	return client, nil
}

type keptKey struct {
	owner any // a session's lifetime, or an action
	url   string
}

var kept sync.Map

// keep returns what open gave for an owner and a URL, until onClose. A failure is not kept.
func keep[T any](owner any, url string, onClose func(func() error), open func() (T, error)) (T, error) {
	key := keptKey{owner, url}
	entry, known := kept.LoadOrStore(key, sync.OnceValues(open))
	value, err := entry.(func() (T, error))()
	switch {
	case known:
	case err != nil:
		kept.Delete(key)
	default:
		onClose(func() error {
			kept.Delete(key)
			return nil
		})
	}
	return value, err
}

// secrets matches the parameters and the user of a URL, which drivers and SDKs quote in their errors.
var secrets = regexp.MustCompile(`\?[\w.-]+=[^\s"]*|(://)[^\s/"]*@`)

// scrubbed answers errors.Is, but does not give away the error that it stands for.
type scrubbed struct{ hidden error }

func scrub(err error) error {
	if err == nil {
		return nil
	}
	return scrubbed{err}
}

func (s scrubbed) Error() string { return secrets.ReplaceAllString(s.hidden.Error(), "$1") }

func (s scrubbed) Is(target error) bool {
	return errors.Is(s.hidden, target) || errors.Is(target, fs.ErrPermission) && gcerrors.Code(s.hidden) == gcerrors.PermissionDenied
}

func isMissing(err error) bool { return gcerrors.Code(err) == gcerrors.NotFound }

// each makes a request for every item, several at a time, until one fails.
func each[T any](ctx context.Context, items []T, request func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxRequests)
	for _, item := range items {
		group.Go(func() (err error) {
			defer errs.Recover(&err)
			if err := ctx.Err(); err != nil {
				return err
			}
			return request(ctx, item)
		})
	}
	return group.Wait()
}
