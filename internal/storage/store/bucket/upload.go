package bucket

import (
	"context"

	"gocloud.dev/blob"

	"github.com/gleed/gleed/internal/storage/store"
)

const (
	partType = "application/octet-stream"
	// writerKey names the metadata that says which write made an object.
	writerKey = "gleedwrite"
)

// upload is an object that appears, whole, when it is finished.
type upload struct {
	target *target
	key    string
	writer *blob.Writer // nil once it has ended
	size   int64

	cancel context.CancelFunc
	done   <-chan struct{}
	// detach stops the end of the action from cancelling the upload.
	detach func() bool
}

func (t *target) Create(name string) (store.Part, error) {
	key, options := t.staging+name, t.driver.Writing
	options.ContentType = partType
	options.Metadata = map[string]string{writerKey: t.id}
	if t.Single {
		key = t.name
		options.IfNotExist = t.Mode != store.Overwrite
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(t.env.Ctx))
	writer, err := t.client.NewWriter(ctx, key, &options)
	if err != nil {
		cancel()
		return nil, t.driver.scrub(err)
	}
	u := &upload{target: t, key: key, writer: writer, cancel: cancel, done: ctx.Done()}
	u.detach = context.AfterFunc(t.env.Ctx, cancel)
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.uploads[name] = u
	return u, nil
}

func (u *upload) Write(data []byte) (int, error) {
	n, err := u.writer.Write(data)
	u.size += int64(n)
	return n, u.target.driver.scrub(err)
}

// Close holds a single file back until the commit. It sees a staged one through even if the write fails meanwhile, or the
// object could appear after Abort has deleted it.
func (u *upload) Close() error {
	if u.target.Single {
		return nil
	}
	return u.target.driver.scrub(u.seeThrough())
}

func (u *upload) seeThrough() error {
	u.detach()
	defer cancelLateAfter(u.target.env.Ctx, u.done, u.cancel)()
	return u.finish()
}

// finish checks a failure against the store. If the answer to an upload is lost, the SDK sends it again, and the store
// refuses that because the first has worked.
func (u *upload) finish() error {
	t := u.target
	if err := t.env.Err(); err != nil {
		u.Abandon()
		return err
	}
	err := u.end()
	if err == nil {
		return nil
	}
	stored, headErr := t.client.Attributes(t.env.Ctx, u.key)
	switch {
	case headErr == nil && stored.Metadata[writerKey] == t.id:
		return nil
	case headErr != nil && t.driver.isTaken(err) && !t.driver.isDenied(headErr) && !t.driver.isMissing(headErr):
		return headErr // Whose the object is, is not known.
	}
	return err
}

func (u *upload) end() error {
	defer u.cancel()
	defer u.detach()
	defer u.target.noteChange(u.key)
	writer := u.writer
	u.writer = nil
	return writer.Close()
}

func (u *upload) Abandon() {
	u.cancel()
	if u.writer != nil {
		_ = u.end() // It reports the cancellation.
	}
}
