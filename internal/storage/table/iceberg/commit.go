package iceberg

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

const (
	longestPause = 500 * time.Millisecond
	// maxIdleRetries bounds the commits that lose although nobody else wins.
	maxIdleRetries = 30
)

// commit applies the updates that prepare makes for the latest metadata, and starts again for as long as others come first.
func (t *Table) commit(prepare func(*Head, *fileIO) ([]table.Update, error)) error {
	lastFile, idle := "", 0
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, longestPause) {
		head, err := t.load()
		if err != nil {
			return versioned.Refused(err)
		}
		if err = t.try(head, prepare); !errors.Is(err, table.ErrCommitFailed) {
			return err
		}
		if idle++; head.File != lastFile {
			lastFile, idle = head.File, 0
		}
		if idle == maxIdleRetries {
			return versioned.Refused(errs.New("TASK_WRITE_FAILED", "cannot commit to %s: %w", t.keeper, err))
		}
		select {
		case <-time.After(rand.N(pause)):
		case <-t.env.Ctx.Done():
			return versioned.Refused(t.env.Err())
		}
	}
}

func (t *Table) try(head *Head, prepare func(*Head, *fileIO) ([]table.Update, error)) error {
	if err := head.checkWritable(); err != nil {
		return versioned.Refused(err)
	}
	files := &fileIO{Site: head.Site}
	updates, err := prepare(head, files)
	if err != nil {
		files.discard()
		return versioned.Refused(err)
	}
	if len(updates) == 0 {
		return nil
	}
	if err = t.keeper.Commit(head, requirementsOf(head), updates); errors.Is(err, table.ErrCommitFailed) {
		files.discard()
	}
	return err
}

// requirementsOf makes a catalog refuse a commit if anything that it was checked against has changed.
func requirementsOf(head *Head) []table.Requirement {
	requirements := []table.Requirement{
		table.AssertTableUUID(head.TableUUID()), table.AssertCurrentSchemaID(head.CurrentSchema().ID),
		table.AssertLastAssignedFieldID(head.LastColumnID()), table.AssertDefaultSpecID(head.DefaultPartitionSpec()),
	}
	if head.CurrentSnapshot() == nil {
		requirements = append(requirements, table.AssertRefSnapshotID(table.MainBranch, nil))
	}
	for name, ref := range head.Refs() {
		requirements = append(requirements, table.AssertRefSnapshotID(name, &ref.SnapshotID))
	}
	return requirements
}

func (t *transaction) Commit(c *versioned.Change) error {
	added, err := t.dataFiles(c.Added)
	if err == nil && c.Txn != nil {
		version := strconv.FormatInt(c.Txn.Version, 10)
		err = t.edit(table.NewSetPropertiesUpdate(iceberg.Properties{txnPrefix + c.Txn.App: version}))
	}
	switch {
	case err != nil:
		return versioned.Refused(err)
	case t.base == nil:
		return t.create(c, added)
	}
	return t.commit(func(head *Head, files *fileIO) ([]table.Update, error) {
		removed, err := t.rebase(head, c)
		if err != nil {
			return nil, err
		}
		edited, err := table.UpdateTableMetadata(head.Metadata, t.edits, "")
		if err != nil {
			return nil, invalid(err)
		}
		p := producer{t.env.Ctx, edited, files, c, added}
		var updates []table.Update
		if t.replaces {
			updates, err = p.replaceAll()
		} else {
			updates, err = p.replace(removed)
		}
		return slices.Concat(t.edits, updates), t.failed(err)
	})
}

// failed names a damaged manifest if that is why no snapshot could be made.
func (t *transaction) failed(err error) error {
	if err == nil || errs.ClassOf(err) != "" {
		return errs.Wrap(err)
	}
	if t.base != nil {
		if damage := t.base.checkManifests(-1); damage != nil {
			return damage
		}
	}
	return errs.New("TASK_WRITE_FAILED", "cannot commit to %s: %w", t.keeper, err)
}

func (t *transaction) dataFiles(files []versioned.NewFile) ([]iceberg.DataFile, error) {
	if len(files) == 0 {
		return nil, nil
	}
	p, err := t.partitioning()
	if err != nil {
		return nil, err
	}
	return lo.MapErr(files, func(f versioned.NewFile, _ int) (iceberg.DataFile, error) { return t.dataFile(p, f) })
}

func (t *transaction) create(c *versioned.Change, added []iceberg.DataFile) error {
	files := &fileIO{Site: t.site}
	updates, err := producer{t.env.Ctx, t.staged, files, c, added}.replace(nil)
	if err == nil {
		err = t.edit(updates...)
	}
	if err != nil {
		files.discard()
		return versioned.Refused(t.failed(err))
	}
	if err = t.keeper.Create(t.staged); !errors.Is(err, table.ErrCommitFailed) {
		return err
	}
	files.discard()
	if head, _ := t.keeper.Load(); head != nil && head.hasCommitted(c.Txn) {
		return versioned.ErrAlreadyCommitted
	}
	return versioned.Conflict(versioned.ConcurrentCreate, t.keeper.String(), "another writer created it")
}
