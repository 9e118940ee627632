package bucket

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/storage/store"
)

// Commit takes effect with one request: that which ends a single file, or that which changes the ignore list. If it
// fails before that, Abort undoes it.
func (t *target) Commit(names, emptied []string, _ store.Presence) error {
	old := t.replaced(append(store.FoldersOf(names), emptied...))
	if t.Single {
		return t.commitSingle(old)
	}
	hideNew, hideOld := ignoreLists(names, old)
	if err := t.await(func() error { return t.prepare(names, hideNew) }); err != nil {
		return err
	}
	if err := t.decide(hideNew, hideOld); err != nil {
		return err
	}
	if err := t.await(func() error { return t.finish(old) }); err != nil {
		return unfinished(err)
	}
	t.env.CleanUp(t.Abort)
	return nil
}

// replaced returns the names of the objects that the write takes the place of.
func (t *target) replaced(partitions []string) (old []string) {
	folders := lo.Keyify(partitions)
	for _, o := range t.found.all {
		name := strings.TrimPrefix(o.Key, t.prefix)
		isReplaced := t.Mode == store.Overwrite && (t.Single || name != store.SuccessMarker) && !strings.HasPrefix(o.Key, t.staging)
		for folder := path.Dir(name); t.Mode == store.OverwritePartitions && len(folder) > 1; folder = path.Dir(folder) {
			isReplaced = isReplaced || lo.HasKey(folders, folder)
		}
		if isReplaced {
			old = append(old, name)
		}
	}
	return old
}

func keysOf(prefix string, names []string) []string {
	return lo.Map(names, func(name string, _ int) string { return prefix + name })
}

func (t *target) commitSingle(old []string) error {
	err := t.uploads[""].finish()
	switch {
	case t.driver.isTaken(err) && t.Mode == store.Ignore && !t.found.isRealFolder:
		return nil
	case t.driver.isTaken(err):
		return errs.New("PATH_ALREADY_EXISTS", "%s: %w; another write made it first", t.Save.Path, fs.ErrExist)
	case t.driver.isUnanswered(err):
		return fmt.Errorf("the file may or may not have been written: %w", t.driver.scrub(err))
	case err != nil:
		return t.driver.scrub(err)
	case len(old) == 0:
		return nil
	}
	if err := t.await(func() error { return t.removeListed(keysOf(t.prefix, old)) }); err != nil {
		return unfinished(err)
	}
	return nil
}

// prepare copies the new files into place, where the ignore list hides them.
func (t *target) prepare(names []string, hideNew []byte) error {
	t.phase = copying
	if err := t.put(t.staging+ignoreName, hideNew); err != nil {
		return err
	}
	if _, err := t.remove(t.prefix + store.SuccessMarker); err != nil {
		t.isUnmarked = !t.driver.isDenied(err)
		return err
	}
	t.isUnmarked = true
	err := each(t.env.Ctx, names, func(ctx context.Context, name string) error {
		err := t.publish(ctx, name)
		t.noteCopy(name, t.driver.isUnanswered(err))
		return err
	})
	if err != nil && t.mayStillCopy {
		return fmt.Errorf("a copy got no answer and may still arrive, so the folder is left without %s: %w",
			store.SuccessMarker, err)
	}
	if err == nil {
		t.awaitTurn(t.staging + ignoreName)
	}
	return cmp.Or(t.env.Err(), err)
}

// decide is the commit. Even a cancelled action waits for it, to say which data the folder has.
func (t *target) decide(hideNew, hideOld []byte) error {
	list := t.staging + ignoreName
	t.phase = undecided
	err := t.put(list, hideOld)
	switch {
	case t.driver.isUnanswered(err):
		// It may still arrive, and would then hide the old files. So the only way is forward.
		err = t.put(list, hideOld)
	case err != nil && t.put(list, hideNew) == nil: // An earlier try of the SDK's may have worked.
		t.phase = copying
		return t.driver.scrub(err)
	}
	if err != nil {
		return fmt.Errorf("the commit may or may not have been made, and both old and new files are there: %w",
			t.driver.scrub(err))
	}
	t.phase = committed
	return nil
}

// finish follows the commit.
func (t *target) finish(old []string) error {
	replaced := keysOf(t.prefix, old)
	if t.found.object != nil {
		replaced = append(replaced, t.name)
	}
	if err := t.removeListed(replaced); err != nil {
		return err
	}
	t.phase = finished
	return t.put(t.prefix+store.SuccessMarker, nil)
}

func unfinished(err error) error {
	return fmt.Errorf("the new data is committed, but old files may remain, and %s may be missing: %w", store.SuccessMarker, err)
}
