package iceberg

import (
	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// Restore implements versioned.Table. It makes the earlier snapshot the current one again, with the schema that it had.
func (t *Table) Restore(to versioned.At) error {
	return t.commit(func(head *Head, _ *fileIO) ([]table.Update, error) {
		s, err := newSnapshot(t.env, head, to)
		if err != nil || s.own == nil {
			return nil, err
		}
		if err = s.checkPresent(); err != nil {
			return nil, err
		}
		move, err := moveMain(head.Metadata, s.own.SnapshotID)
		if err != nil || s.schema.ID == head.CurrentSchema().ID {
			return []table.Update{move}, err
		}
		specs := append(head.PartitionSpecs(), head.PartitionSpec())
		spec, _, ok := lo.FindLastIndexOf(specs, func(spec iceberg.PartitionSpec) bool {
			return len(transformsOf(spec, s.schema)) == spec.NumFields()
		})
		if !ok {
			return nil, unsupported("no partitioning of %s fits the columns of snapshot %d", t.keeper, s.own.SnapshotID)
		}
		updates := []table.Update{move, table.NewSetCurrentSchemaUpdate(s.schema.ID), table.NewSetDefaultSpecUpdate(spec.ID())}
		_, err = table.UpdateTableMetadata(head.Metadata, updates, "")
		return updates, invalid(err)
	})
}

// checkPresent fails if a file of the snapshot has been deleted.
func (s *snapshot) checkPresent() error {
	tasks, err := s.plan(nil)
	if err != nil {
		return err
	}
	paths := lo.Uniq(lo.FlatMap(tasks, func(task table.FileScanTask, _ int) []string {
		return append(deletePaths(&task), task.File.FilePath())
	}))
	return s.env.Each(len(paths), func(i int) error {
		_, err := s.head.Folder.Stat(s.head.name(paths[i]))
		return err
	})
}
