package bucket

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"
	"gocloud.dev/blob"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/storage/store"
)

// phase is how far the commit of a folder has come.
type phase int

const (
	staging   phase = iota // There is no ignore list.
	copying                // The list hides the new files.
	undecided              // It hides either the new files or the old.
	committed              // It hides the old files.
	finished               // The old files are gone.
)

// progress is what Abort must know of a commit.
type progress struct {
	// step is under way even after a cancelled action has returned.
	step  sync.WaitGroup
	phase phase
	// isUnmarked says that the SuccessMarker may have been deleted.
	isUnmarked bool

	noting sync.Mutex
	// copied has the names of the files whose copies were sent, whatever came of them.
	copied       []string
	mayStillCopy bool
}

func (p *progress) noteCopy(name string, isUnanswered bool) {
	p.noting.Lock()
	defer p.noting.Unlock()
	p.copied = append(p.copied, name)
	p.mayStillCopy = p.mayStillCopy || isUnanswered
}

// unsettled has the commits that go on, or are being undone, after their actions have returned. Each *target has a
// channel, which its Abort closes.
var unsettled sync.Map

// await runs a step of the commit. If the action is cancelled it soon returns, and the step goes on.
func (t *target) await(step func() error) error {
	result := make(chan error, 1)
	t.step.Add(1)
	t.env.CleanUp(func() {
		var err error
		defer t.step.Done()
		defer func() { result <- err }()
		defer errs.Recover(&err)
		err = t.driver.scrub(step())
	})
	var err error
	select {
	case err = <-result:
	default:
		err = t.env.Err()
	}
	if err != nil {
		unsettled.Store(t, make(chan struct{}))
	}
	return err
}

// awaitEarlierWrites keeps a write that follows a cancelled one from running into what that still does.
func (t *target) awaitEarlierWrites() error {
	own := t.folderURL()
	for earlier, settled := range unsettled.Range {
		other := earlier.(*target).folderURL()
		if !strings.HasPrefix(own, other) && !strings.HasPrefix(other, own) {
			continue
		}
		select {
		case <-settled.(chan struct{}):
		case <-t.env.Ctx.Done():
			return t.env.Err()
		}
	}
	return nil
}

// Abort also tidies up after a commit.
func (t *target) Abort() {
	defer func() {
		if settled, ok := unsettled.LoadAndDelete(t); ok {
			close(settled.(chan struct{}))
		}
	}()
	t.step.Wait()
	for _, u := range t.uploads {
		u.Abandon()
	}
	if t.Single {
		return
	}
	if err := t.tidy(); err != nil {
		t.env.Logger.Warn("a write left objects behind, which the next Overwrite removes",
			"path", t.Save.Path, "error", err.Error())
	}
}

func (t *target) tidy() error {
	// The staged files go first, so that a copy that the store has not begun finds nothing.
	_, stagedErr := t.remove(keysOf(t.staging, lo.Keys(t.uploads))...)
	var err error
	switch t.phase {
	case copying:
		err = t.rollBack()
	case finished:
		_, err = t.remove(t.staging + ignoreName)
	}
	// A write that has failed early has not seen whether its uploads made any folders.
	mayHaveFolders := t.found.hasRealFolders || t.phase == staging && len(t.uploads) > 0
	if mayHaveFolders && stagedErr == nil {
		_ = t.removeEmptiedFolders() // An empty folder does no harm, and another write may be filling it.
	}
	return errors.Join(t.driver.scrub(stagedErr), t.driver.scrub(err))
}

// rollBack keeps the ignore list, and the folder without its SuccessMarker, unless the new files are gone for good.
func (t *target) rollBack() error {
	if _, err := t.remove(keysOf(t.prefix, t.copied)...); err != nil {
		return err
	}
	if t.mayStillCopy {
		return errors.New("a copy got no answer, and may still arrive")
	}
	marker := t.prefix + store.SuccessMarker
	wasComplete := slices.ContainsFunc(t.found.visible, func(o *blob.ListObject) bool { return o.Key == marker })
	var markErr error
	if wasComplete && t.isUnmarked {
		markErr = t.put(marker, nil)
	}
	_, err := t.remove(t.staging + ignoreName)
	return errors.Join(markErr, err)
}
