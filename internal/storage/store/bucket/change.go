package bucket

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/samber/lo"
)

// The changes here go on after the action has ended. To give up on a request would not stop the store from carrying it
// out, and it could then land after the one that was meant to undo it.

const (
	// answerTimeout bounds a request, from its start or, for a copy or an upload, from the failure of the write.
	answerTimeout = time.Minute
	// maxCopyBytes is the most that S3 copies with one request.
	maxCopyBytes = 5 << 30
)

func (t *target) uncancelled() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(t.env.Ctx), answerTimeout)
}

func (t *target) noteChange(key string) { t.changed.Store(key, time.Now()) }

// awaitTurn returns when the store allows another change of an object.
func (t *target) awaitTurn(key string) {
	if last, ok := t.changed.Load(key); ok {
		time.Sleep(t.driver.ChangeInterval - time.Since(last.(time.Time)))
	}
}

func (t *target) change(key string, request func(context.Context) error) error {
	t.awaitTurn(key)
	defer t.noteChange(key)
	ctx, cancel := t.uncancelled()
	defer cancel()
	return request(ctx)
}

func (t *target) put(key string, content []byte) error {
	return t.change(key, func(ctx context.Context) error { return t.client.WriteAll(ctx, key, content, &t.driver.Writing) })
}

// remove returns the keys that the store says it does not have.
func (t *target) remove(keys ...string) (missing []string, err error) {
	var mutex sync.Mutex
	err = each(context.Background(), keys, func(_ context.Context, key string) error {
		err := t.change(key, func(ctx context.Context) error { return t.client.Delete(ctx, key) })
		if !t.driver.isMissing(err) {
			return err
		}
		mutex.Lock()
		defer mutex.Unlock()
		missing = append(missing, key)
		return nil
	})
	return missing, err
}

// removeListed is remove for objects that a listing has shown. The store may list one under a key by which the driver
// cannot reach it, so "not found" is not taken on trust.
func (t *target) removeListed(keys []string) error {
	missing, err := t.remove(keys...)
	if err != nil || len(missing) == 0 {
		return err
	}
	ctx, cancel := t.uncancelled()
	defer cancel()
	remaining, _, err := t.listTree(ctx, t.prefix)
	isMissing := lo.Keyify(missing)
	for _, o := range remaining {
		if lo.HasKey(isMissing, o.Key) {
			return fmt.Errorf("%s is still listed, but cannot be deleted under that name", t.view.Path(o.Key))
		}
	}
	return err
}

// cancelLateAfter gives a request answerTimeout to be done once stop has ended. Its result withdraws that.
func cancelLateAfter(stop context.Context, done <-chan struct{}, cancel context.CancelFunc) (withdraw func() bool) {
	return context.AfterFunc(stop, func() {
		select {
		case <-time.After(answerTimeout):
			cancel()
		case <-done:
		}
	})
}

// publish copies a staged file into place.
func (t *target) publish(stop context.Context, name string) error {
	ctx, cancel := context.WithCancel(context.WithoutCancel(stop))
	defer cancel()
	defer cancelLateAfter(stop, ctx.Done(), cancel)()
	from, to := t.staging+name, t.prefix+name
	defer t.noteChange(to)
	if t.uploads[name].size <= maxCopyBytes {
		return t.client.Copy(ctx, to, from, &t.driver.Copying)
	}
	staged, err := t.client.NewReader(stop, from, &t.driver.Reading)
	if err != nil {
		return err
	}
	defer func() { _ = staged.Close() }()
	options := t.driver.Writing
	options.ContentType = partType
	return t.client.Upload(ctx, to, staged, &options)
}
