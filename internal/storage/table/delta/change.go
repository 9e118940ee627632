package delta

import (
	"fmt"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// change is a file of the change feed. It implements versioned.Entry.
type change struct {
	*entry
	// The changed rows are those of rows that, if except is set, are deleted in that other state of the same data file.
	rows, except *fileAction
	// changeType is nil if the file has it in a column.
	changeType *vector.Vector
}

// changesOf returns the change data of a commit or, if it has none, its added and removed rows.
func (s *snapshot) changesOf(version int64, commit *actions) (changes []*change, err error) {
	if m := commit.metadata(); m != nil {
		if err := s.checkFeed(version, m); err != nil {
			return nil, err
		}
	}
	var files []*fileAction
	for i := range commit.files {
		if f := &commit.files[i]; f.kind == changeFile {
			changes = append(changes, &change{rows: f})
		} else if f.dataChange {
			files = append(files, f)
		}
	}
	if len(changes) > 0 {
		return changes, nil
	}
	if err := s.completeRemovals(version, commit, files); err != nil {
		return nil, err
	}
	type side struct {
		kind fileKind
		name string
	}
	sides := lo.KeyBy(files, func(f *fileAction) side { return side{f.kind, s.nameOf(f.path)} })
	for _, f := range files {
		c := &change{rows: f, except: sides[side{removeFile, s.nameOf(f.path)}], changeType: inserted}
		if f.kind == removeFile {
			c.except, c.changeType = sides[side{addFile, s.nameOf(f.path)}], deleted
		}
		if c.except == nil || c.except.deletions != nil {
			changes = append(changes, c)
		}
	}
	return changes, nil
}

// completeRemovals looks at the version before a commit, if the files that it removes need that: they may have been written for
// other columns, and their actions need not have sizes and partition values.
func (s *snapshot) completeRemovals(version int64, commit *actions, files []*fileAction) error {
	removed := lo.Filter(files, func(f *fileAction, _ int) bool { return f.kind == removeFile })
	bare := lo.Filter(removed, func(f *fileAction, _ int) bool { return f.size == unknownSize })
	if len(bare) == 0 && (len(removed) == 0 || commit.metadata() == nil) {
		return nil
	}
	before, err := s.existing(versioned.At{Version: new(version - 1)})
	if err != nil {
		return err
	}
	if !s.readsFilesOf(before.layout, before.metadata) {
		return s.incompatibleChanges(version)
	}
	live, err := before.live()
	if err != nil {
		return err
	}
	byKey := lo.KeyBy(live, s.keyOf)
	for _, f := range bare {
		added := byKey[s.keyOf(f)]
		if added == nil {
			return s.damaged(commit.name, fmt.Errorf("it removes %s, which was not in the table", f.path))
		}
		f.size, f.partition = added.size, added.partition
	}
	return nil
}

func (c *change) Bounds(column int) versioned.Bounds {
	switch {
	case column < len(c.snapshot.columns):
		return c.entry.Bounds(column)
	case column == len(c.snapshot.columns):
		return versioned.Bounds{Low: c.changeType, High: c.changeType}
	}
	return versioned.Bounds{}
}

func (c *change) Missing(column int) *vector.Vector {
	if column == len(c.snapshot.columns) {
		return c.changeType
	}
	return nil
}

func (c *change) HasDeletions() bool { return c.rows.deletions != nil || c.except != nil }

func (c *change) Deleted() (*roaring64.Bitmap, error) {
	left, err := c.entry.Deleted()
	if err != nil || c.except == nil {
		return left, err
	}
	unchanged, err := c.snapshot.deletedRows(c.except)
	if err != nil {
		return nil, err
	}
	rows, err := c.countRows()
	if err != nil {
		return nil, err
	}
	unchanged.Flip(0, uint64(rows))
	return roaring64.Or(left, unchanged), nil
}

func (c *change) countRows() (int64, error) {
	if rows := max(c.rows.rows(), c.except.rows()); rows >= 0 {
		return rows, nil
	}
	file, err := c.snapshot.folder.File(c.file.Name, c.file.Size)
	if err != nil {
		return 0, err
	}
	opened, err := c.snapshot.openParquet(file)
	if err != nil {
		return 0, err
	}
	rows, _ := opened.Estimate(nil) // That of a Parquet file is exact.
	return rows, nil
}
