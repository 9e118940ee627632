package delta

import (
	"cmp"
	"errors"
	"io/fs"
	"strconv"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// Restore brings back the files and the definition of a version. The protocol is never lowered.
func (t *table) Restore(to versioned.At) error {
	current, err := t.existing(versioned.At{})
	if err != nil {
		return err
	}
	tx, err := t.begin(current)
	if err != nil {
		return err
	}
	target, err := t.existing(to)
	if err != nil {
		return err
	}
	if err := cmp.Or(target.checkWritable(), tx.restoreDefinition(target)); err != nil {
		return err
	}
	present, err := current.Listing()
	if err != nil {
		return err
	}
	wanted, err := target.live()
	if err != nil {
		return err
	}
	live := lo.Map(present.Files, func(f *versioned.File, _ int) *fileAction { return f.Entry.(*entry).action })
	removed, added := t.without(live, wanted), t.without(wanted, live)
	if err := t.each(len(added), func(i int) error { return target.checkStillThere(added[i]) }); err != nil {
		return err
	}
	// Readers of the change feed take the added and removed rows from these actions, so it needs no files of its own.
	now := time.Now()
	files := lo.Map(removed, func(f *fileAction, _ int) fileAction { return f.removal(now, true) })
	for _, f := range lo.FromSlicePtr(added) {
		f.dataChange = true
		files = append(files, f)
	}
	return tx.commit(&versioned.Change{
		Operation:  "RESTORE",
		Parameters: map[string]string{"version": strconv.FormatInt(target.version, 10)},
		Metrics: map[string]string{
			"numRemovedFiles":        strconv.Itoa(len(removed)),
			"numRestoredFiles":       strconv.Itoa(len(added)),
			"numOfFilesAfterRestore": strconv.Itoa(len(wanted)),
		},
		Read: &versioned.Read{Files: present.Files},
	}, files)
}

// restoreDefinition keeps the properties that describe the log itself, since that goes on.
func (tx *transaction) restoreDefinition(target *snapshot) (err error) {
	lasting := []string{hasChangeFeed, hasCommitTimes, commitTimesSince, firstCommitTime, maxColumnID}
	current := tx.metadata.Configuration
	tx.metadata = target.metadata.clone()
	tx.metadata.Configuration = lo.Assign(lo.OmitByKeys(target.properties(), lasting), lo.PickByKeys(current, lasting))
	if tx.root, err = parseSchema(tx.metadata.Schema); err != nil {
		return err
	}
	tx.requested.WriterFeatures = target.protocol.WriterFeatures
	return tx.settle()
}

func (t *table) without(files, others []*fileAction) []*fileAction {
	keys := lo.KeyBy(others, t.keyOf)
	return lo.Reject(files, func(f *fileAction, _ int) bool { return lo.HasKey(keys, t.keyOf(f)) })
}

// filesOf returns the names of an action's data file and, if there is one, of the file with its deletion vector.
func (t *table) filesOf(f *fileAction) ([]string, error) {
	name, err := t.vectorFile(f)
	return lo.Compact([]string{t.nameOf(f.path), name}), err
}

func (s *snapshot) checkStillThere(f *fileAction) error {
	names, err := s.filesOf(f)
	for i := 0; i < len(names) && err == nil; i++ {
		if _, err = s.folder.Stat(names[i]); errors.Is(err, fs.ErrNotExist) {
			return errs.New("DELTA_RESTORE_MISSING_FILES", "cannot restore version %d, as %s has been deleted, perhaps by VACUUM",
				s.version, s.folder.Path(names[i]))
		}
	}
	return err
}
