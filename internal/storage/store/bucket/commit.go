package bucket

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"
	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/storage/store"
)

// Commit takes effect with one request: that which ends a single file, or that which changes the ignore list.
func (t *target) Commit(names []string, _ store.Presence) error {
	old := t.replaced(names)
	if t.Single {
		return t.commitSingle(old)
	}
	hideNew, hideOld := ignoreLists(names, old)
	if err := t.put(t.staging+ignoreName, hideNew); err != nil {
		return scrub(err)
	}
	err := t.remove(t.prefix, store.SuccessMarker)
	if err == nil {
		err = each(t.env.Ctx, names, t.publish)
	}
	if err = cmp.Or(t.env.Err(), err); err != nil {
		t.rollBack(names)
		return scrub(err)
	}
	if err := t.put(t.staging+ignoreName, hideOld); err != nil {
		// The request may have worked all the same, and then the new files must stay.
		if t.keepIgnoreList = t.put(t.staging+ignoreName, hideNew) != nil; t.keepIgnoreList {
			return fmt.Errorf("the commit may or may not have been made, and both old and new files are there: %w", scrub(err))
		}
		t.rollBack(names)
		return scrub(err)
	}
	return t.finish(old)
}

// replaced returns the names of the objects that the write takes the place of.
func (t *target) replaced(names []string) (old []string) {
	folders := lo.Keyify(store.FoldersOf(names))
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

func (t *target) commitSingle(old []string) error {
	err := t.uploads[""].finish()
	switch lost := gcerrors.Code(err) == gcerrors.FailedPrecondition; {
	case lost && t.Mode == store.Ignore:
		return nil
	case lost:
		return errs.New("PATH_ALREADY_EXISTS", "%s: %w; another write made it first", t.Save.Path, fs.ErrExist)
	case err != nil:
		return scrub(err)
	}
	return unfinished(t.remove(t.prefix, old...))
}

// finish follows the moment of the commit, and so is not cancelled.
func (t *target) finish(old []string) error {
	t.keepIgnoreList = true
	err := t.remove(t.prefix, old...)
	if err == nil && t.found.object != nil {
		err = t.remove("", t.name)
	}
	if t.keepIgnoreList = err != nil; err == nil {
		err = t.put(t.prefix+store.SuccessMarker, nil)
	}
	if err == nil {
		t.Abort()
	}
	return unfinished(err)
}

func unfinished(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the new data is committed, but old files may remain, and %s may be missing: %w", store.SuccessMarker, scrub(err))
}

func (t *target) rollBack(names []string) {
	err := t.remove(t.prefix, names...)
	wasComplete := slices.ContainsFunc(t.found.visible, func(o *blob.ListObject) bool { return o.Key == t.prefix+store.SuccessMarker })
	if t.keepIgnoreList = err != nil; err == nil && wasComplete {
		err = t.put(t.prefix+store.SuccessMarker, nil)
	}
	t.warn(err)
}

// Abort also tidies up after a commit.
func (t *target) Abort() {
	for _, u := range t.uploads {
		u.Abandon()
	}
	if t.Single {
		return
	}
	names := lo.Keys(t.uploads)
	if !t.keepIgnoreList {
		names = append(names, ignoreName)
	}
	t.warn(t.remove(t.staging, names...))
}

func (t *target) warn(err error) {
	if err != nil {
		t.env.Logger.Warn("a write left objects behind, which the next Overwrite removes", "path", t.Save.Path, "error", scrub(err).Error())
	}
}
