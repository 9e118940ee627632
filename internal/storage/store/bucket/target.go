package bucket

import (
	"context"
	"crypto/rand"
	"errors"
	"iter"
	"strings"
	"sync"
	"time"

	"gocloud.dev/blob"

	"github.com/gleed/gleed/internal/storage/store"
)

// cleanUpTimeout bounds each request that must be made even if the action was cancelled.
const cleanUpTimeout = time.Minute

// target uploads parts to a hidden folder within the dataset, and commits by copying them within the bucket.
// A single file is uploaded in place, and committed by ending the upload.
type target struct {
	*view
	store.Save
	name, prefix, staging string
	found                 snapshot // by the last Stat

	mutex   sync.Mutex
	uploads map[string]*upload
	// keepIgnoreList is set while some objects are hidden only by that list.
	keepIgnoreList bool
}

func (s *view) Target(name string, save store.Save) store.Target {
	prefix := prefixOf(name)
	staging := prefix + store.StagePrefix + strings.ToLower(rand.Text()) + "/"
	return &target{view: s, Save: save, name: name, prefix: prefix, staging: staging, uploads: map[string]*upload{}}
}

func (t *target) Stat() (_ store.Presence, err error) {
	switch t.found, err = t.look(t.env.Ctx, t.name); {
	case t.found.object != nil:
		return store.IsFile, scrub(err)
	case len(t.found.visible) > 0:
		return store.IsFolder, scrub(err)
	}
	return store.Absent, scrub(err)
}

func (t *target) Walk() iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for _, o := range t.found.visible {
			if !yield(strings.TrimPrefix(o.Key, t.prefix), nil) {
				return
			}
		}
	}
}

func (t *target) Begin(store.Presence) error {
	if t.Single && t.name == "" {
		return errors.New("a SingleFile needs a name within the bucket")
	}
	return nil
}

func (t *target) Create(name string) (store.Part, error) {
	key, options := t.staging+name, &blob.WriterOptions{ContentType: "application/octet-stream"}
	if t.Single {
		key, options.IfNotExist = t.name, t.Mode != store.Overwrite
	}
	ctx, cancel := context.WithCancel(t.env.Ctx)
	writer, err := t.client.NewWriter(ctx, key, options)
	if err != nil {
		cancel()
		return nil, scrub(err)
	}
	u := &upload{writer: writer, cancel: cancel, held: t.Single}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.uploads[name] = u
	return u, nil
}

// upload is an object that appears, whole, when it is finished.
type upload struct {
	writer *blob.Writer // nil once it has ended
	cancel context.CancelFunc
	size   int64
	held   bool // back until the commit
}

func (u *upload) Write(data []byte) (int, error) {
	n, err := u.writer.Write(data)
	u.size += int64(n)
	return n, scrub(err)
}

func (u *upload) Close() error {
	if u.held {
		return nil
	}
	return scrub(u.finish())
}

func (u *upload) finish() error {
	defer u.cancel()
	writer := u.writer
	u.writer = nil
	return writer.Close()
}

func (u *upload) Abandon() {
	if u.cancel(); u.writer != nil {
		_ = u.finish() // It reports the cancellation.
	}
}

// maxCopyBytes is the most that S3 copies with one request.
const maxCopyBytes = 5 << 30

func (t *target) publish(ctx context.Context, name string) error {
	if t.uploads[name].size <= maxCopyBytes {
		return t.client.Copy(ctx, t.prefix+name, t.staging+name, &t.driver.Copying)
	}
	staged, err := t.client.NewReader(ctx, t.staging+name, &t.driver.Reading)
	if err != nil {
		return err
	}
	defer func() { _ = staged.Close() }()
	return t.client.Upload(ctx, t.prefix+name, staged, &blob.WriterOptions{ContentType: staged.ContentType()})
}

// put and remove go on after the action has ended.
func (t *target) put(key string, content []byte) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.env.Ctx), cleanUpTimeout)
	defer cancel()
	return t.client.WriteAll(ctx, key, content, nil)
}

func (t *target) remove(prefix string, names ...string) error {
	return each(context.WithoutCancel(t.env.Ctx), names, func(ctx context.Context, name string) error {
		ctx, cancel := context.WithTimeout(ctx, cleanUpTimeout)
		defer cancel()
		if err := t.client.Delete(ctx, prefix+name); !isMissing(err) {
			return err
		}
		return nil
	})
}
