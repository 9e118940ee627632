// Package bucket reads and writes datasets in object stores, through gocloud.dev/blob. It links no driver.
package bucket

import (
	"context"
	"sync"
	"time"

	"gocloud.dev/blob"
	"golang.org/x/sync/errgroup"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/storage/store"
)

// maxRequests are in flight for one read or one commit.
const maxRequests = 8

// Driver is what only a store's own SDK can tell or do. Only Version is required.
type Driver struct {
	// Open takes the place of blob.OpenBucket. A store that has real folders lists each as IsDir, without a slash at
	// the end, even if no delimiter is given, and gives it the ContentType FolderType.
	Open func(ctx context.Context, url string) (*blob.Bucket, error)
	// Version returns what changes whenever the object that is being read is replaced, such as its ETag.
	Version func(*blob.Reader) string
	// Status returns the HTTP status with which the store refused a request, or 0 if the error has none.
	Status func(error) int
	// ChangeInterval is the time that the store wants between two changes of one object.
	ChangeInterval time.Duration

	Reading blob.ReaderOptions
	Writing blob.WriterOptions
	Copying blob.CopyOptions
}

// FolderType is the ContentType of a real folder.
const FolderType = "inode/directory"

// Register makes the URLs of a scheme usable as paths. Call it from an init function.
func Register(scheme string, driver Driver) {
	if driver.Open == nil {
		driver.Open = blob.OpenBucket
	}
	store.RegisterScheme(scheme, func(env *runenv.Env, url string) (store.Bucket, error) {
		return keep(env, url, env.OnClose, func() (*view, error) {
			connect := func() (*blob.Bucket, error) { return driver.connect(env, url) }
			client, err := keep(env.Session, url, env.OnSessionClose, connect)
			return newView(env, client, store.Redact(url), driver), err
		})
	})
}

// connect is done once for a session, since finding credentials and opening connections take requests of their own.
func (d Driver) connect(env *runenv.Env, url string) (*blob.Bucket, error) {
	// Credentials keep the context, to renew themselves.
	client, err := d.Open(context.WithoutCancel(env.Ctx), url)
	if err != nil {
		return nil, d.scrub(err)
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

// each makes a request for every item, several at a time, until one fails. It returns when all have ended.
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
