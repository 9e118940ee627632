package iceberg

import (
	"fmt"
	"slices"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

func (h *Head) hasCommitted(txn *versioned.Txn) bool {
	if txn == nil {
		return false
	}
	version, ok := h.lastTxn(txn.App)
	return ok && version >= txn.Version
}

func (t *transaction) conflict(class, format string, args ...any) error {
	return versioned.Conflict(class, t.keeper.String(), fmt.Sprintf(format, args...))
}

// rebase fails if a change does not hold on top of head. Otherwise it returns the files that go, or nil.
func (t *transaction) rebase(head *Head, c *versioned.Change) (*removal, error) {
	base := t.base.head
	switch {
	case head.TableUUID() != base.TableUUID():
		return nil, t.conflict(versioned.ConcurrentMetadata, "another table took its place")
	case head.hasCommitted(c.Txn):
		return nil, versioned.ErrAlreadyCommitted
	case head.CurrentSchema().ID != base.CurrentSchema().ID || head.LastColumnID() != base.LastColumnID():
		return nil, t.conflict(versioned.ConcurrentMetadata, "another writer changed its columns")
	case head.DefaultPartitionSpec() != base.DefaultPartitionSpec():
		return nil, t.conflict(versioned.ConcurrentMetadata, "another writer changed its partitioning")
	}
	needed := slices.Concat(c.Removed, lo.FromPtr(c.Read).Files)
	var remaining map[string]*table.FileScanTask
	if len(needed) > 0 {
		tasks, err := t.tasksAt(head)
		if err != nil {
			return nil, err
		}
		remaining = byPath(tasks)
	}
	for _, file := range needed {
		if err := t.checkUnchanged(taskOf(file), remaining); err != nil {
			return nil, err
		}
	}
	if c.Read != nil {
		if err := t.checkNothingAdded(head, c.Read.Filters); err != nil {
			return nil, err
		}
	}
	return remove(c.Removed, remaining), nil
}

func (t *transaction) tasksAt(head *Head) ([]table.FileScanTask, error) {
	if idOf(head.CurrentSnapshot()) == t.base.Version() {
		listing, err := t.base.Listing()
		if err != nil {
			return nil, err
		}
		return lo.Map(listing.Files, func(file *versioned.File, _ int) table.FileScanTask { return *taskOf(file) }), nil
	}
	latest, err := newSnapshot(t.env, head, versioned.At{})
	if err != nil {
		return nil, err
	}
	return latest.plan(nil)
}

func deletePaths(task *table.FileScanTask) []string {
	return lo.Map(deleteFilesOf(task), func(file iceberg.DataFile, _ int) string { return file.FilePath() })
}

// checkUnchanged fails if a file has gone, or has other deletes than when it was read. So the files that take its place can have
// a new sequence number: every delete that they escape by that has been applied to them.
func (t *transaction) checkUnchanged(then *table.FileScanTask, latest map[string]*table.FileScanTask) error {
	path := then.File.FilePath()
	switch now := latest[path]; {
	case now == nil:
		return t.conflict(versioned.ConcurrentDelete, "another writer removed %s", path)
	case !lo.ElementsMatch(deletePaths(then), deletePaths(now)):
		return t.conflict(versioned.ConcurrentDelete, "another writer deleted rows of %s", path)
	}
	return nil
}

// checkNothingAdded looks at each snapshot since the base, as a compaction may have hidden what an earlier one added.
func (t *transaction) checkNothingAdded(head *Head, filters []datasource.Filter) error {
	for id := idOf(head.CurrentSnapshot()); id != t.base.Version(); {
		s := head.SnapshotByID(id)
		if s == nil {
			return t.conflict(versioned.ConcurrentAppend, "another writer restored or expired snapshots")
		}
		if s.Summary == nil || s.Summary.Operation != table.OpReplace {
			if err := t.checkAddedBy(head, s, filters); err != nil {
				return err
			}
		}
		id = lo.FromPtrOr(s.ParentSnapshotID, noSnapshot)
	}
	return nil
}

func (t *transaction) checkAddedBy(head *Head, s *table.Snapshot, filters []datasource.Filter) error {
	then, err := newSnapshot(t.env, head, versioned.At{Version: &s.SnapshotID})
	if err != nil {
		return err
	}
	if then.schema.ID != t.base.schema.ID {
		filters = nil
	}
	tasks, err := then.plan(filters)
	for _, task := range tasks {
		if lo.FromPtr(task.DataSequenceNumber) == s.SequenceNumber {
			return t.conflict(versioned.ConcurrentAppend, "snapshot %d added %s", s.SnapshotID, task.File.FilePath())
		}
	}
	return err
}

// remove takes files out of those that remain, and returns them with the delete files that apply to no other.
func remove(files []*versioned.File, remaining map[string]*table.FileScanTask) *removal {
	if len(files) == 0 {
		return nil
	}
	removed, dead := new(removal), map[string]iceberg.DataFile{}
	for _, file := range files {
		task := taskOf(file)
		removed.data = append(removed.data, task.File)
		delete(remaining, task.File.FilePath())
		for _, deletes := range deleteFilesOf(task) {
			dead[deletes.FilePath()] = deletes
		}
	}
	for _, task := range remaining {
		for _, deletes := range deleteFilesOf(task) {
			delete(dead, deletes.FilePath())
		}
	}
	removed.deletes = lo.Values(dead)
	return removed
}
