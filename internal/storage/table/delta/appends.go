package delta

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

var _ versioned.Followed = (*table)(nil)

// Head implements versioned.Followed.
func (t *table) Head() (id string, version int64, err error) {
	s, err := t.existing(versioned.At{})
	if err != nil {
		return "", 0, err
	}
	return s.metadata.ID, s.version, nil
}

// HasVersion implements versioned.Followed.
func (t *table) HasVersion(version int64) (bool, error) {
	_, err := t.folder.Stat(commitName(version))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Appended implements versioned.Followed. The columns are those of the latest version, as a stream's are.
func (t *table) Appended(first, last int64, skipChanges bool) (_ *versioned.Listing, versions []int64, reached int64, err error) {
	numbers, err := t.versionsBetween(new(logListing), first, last)
	if err != nil {
		return nil, nil, 0, err
	}
	commits, err := t.readCommits(numbers)
	if err != nil {
		return nil, nil, 0, err
	}
	var added []*fileAction
	for i, commit := range commits {
		files := lo.Filter(lo.ToSlicePtr(commit.files), func(f *fileAction, _ int) bool {
			return f.kind != changeFile && f.dataChange
		})
		isAppend := !slices.ContainsFunc(files, func(f *fileAction) bool { return f.kind == removeFile })
		if !isAppend && !skipChanges {
			last = numbers[i] - 1
			break
		}
		if isAppend {
			added = append(added, files...)
			versions = append(versions, slices.Repeat(numbers[i:i+1], len(files))...)
		}
	}
	if last < first {
		return nil, nil, 0, errs.New("DELTA_SOURCE_TABLE_IGNORE_CHANGES",
			"version %d of %s changed or deleted rows, which a stream "+
				"of new rows cannot take back: read its ChangeFeed, or give SkipChangeCommits", first, t.folder.Location())
	}
	l, err := t.listAsLatest(added, last)
	return l, versions, last, err
}

// listAsLatest lists files that were part of a version, with the columns that the table has now.
func (t *table) listAsLatest(files []*fileAction, version int64) (*versioned.Listing, error) {
	latest, err := t.existing(versioned.At{})
	if err != nil {
		return nil, err
	}
	if version < latest.version {
		then, err := t.existing(versioned.At{Version: &version})
		if err != nil {
			return nil, err
		}
		if !latest.readsFilesOf(then.layout, then.metadata) {
			return then.list(files)
		}
	}
	return latest.list(files)
}
