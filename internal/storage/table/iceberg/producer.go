package iceberg

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/google/uuid"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// producer has iceberg-go write the manifests of a new snapshot, and returns the updates that make that the table's.
type producer struct {
	ctx    context.Context //nolint:containedctx // It lives for one try of a commit.
	on     table.Metadata
	files  *fileIO
	change *versioned.Change
	added  []iceberg.DataFile
}

// removal has the files that leave a table.
type removal struct{ data, deletes []iceberg.DataFile }

func (p producer) replace(removed *removal) ([]table.Update, error) {
	if removed == nil && len(p.added) == 0 {
		return nil, nil
	}
	s, err := p.stage(removed)
	if err != nil {
		return nil, err
	}
	kept := -len(lo.FromPtr(removed).data)
	if parent := p.on.CurrentSnapshot(); parent != nil {
		manifests, err := p.files.manifests(parent)
		if err != nil {
			return nil, err
		}
		if kept += countDataFiles(manifests); !hasCounts(manifests) {
			kept = 0
		}
	}
	return p.publish(s, kept)
}

// stage works on a copy of the metadata, of which only the snapshot is kept.
func (p producer) stage(removed *removal, first ...table.Update) (*table.Snapshot, error) {
	if !lo.HasKey(p.on.Properties(), table.ManifestMergeEnabledKey) {
		// That is Iceberg's own default, without which each append leaves one more manifest for every scan to read.
		first = append(first, table.NewSetPropertiesUpdate(iceberg.Properties{table.ManifestMergeEnabledKey: "true"}))
	}
	scratch, err := table.UpdateTableMetadata(p.on, first, "")
	if err == nil {
		scratch, err = withAvroNames(scratch)
	}
	if err != nil {
		return nil, err
	}
	switch tx, summary := open(scratch, p.files).NewTransaction(), summaryOf(p.change); {
	case removed == nil:
		return snapshotAfter(tx, tx.AddDataFiles(p.ctx, p.added, summary, table.WithoutDuplicateCheck()))
	case p.change.Compacts:
		rewrite := tx.NewRewrite(summary)
		for _, file := range slices.Concat(removed.data, removed.deletes) {
			rewrite.DeleteFile(file)
		}
		for _, file := range p.added {
			rewrite.AddDataFile(file)
		}
		return snapshotAfter(tx, rewrite.Commit(p.ctx))
	default:
		return snapshotAfter(tx, tx.ReplaceFiles(p.ctx, removed.data, p.added, removed.deletes, summary))
	}
}

func snapshotAfter(tx *table.Transaction, err error) (*table.Snapshot, error) {
	if err != nil {
		return nil, err
	}
	staged, err := tx.StagedTable()
	if err != nil {
		return nil, err
	}
	return staged.CurrentSnapshot(), nil
}

// replaceAll starts from no files at all, as the old manifests may not fit a new definition.
func (p producer) replaceAll() (updates []table.Update, err error) {
	parent := p.on.CurrentSnapshot()
	if parent == nil {
		return p.replace(nil)
	}
	var s *table.Snapshot
	if len(p.added) > 0 {
		s, err = p.stage(nil, table.NewRemoveSnapshotRefUpdate(table.MainBranch))
	} else {
		s, err = p.empty()
	}
	if err != nil {
		return nil, err
	}
	s.ParentSnapshotID, s.Summary.Operation = &parent.SnapshotID, table.OpOverwrite
	return p.publish(s, 0)
}

func (p producer) empty() (*table.Snapshot, error) {
	s := &table.Snapshot{
		SnapshotID: rand.Int64(), SequenceNumber: p.on.LastSequenceNumber() + 1, TimestampMs: time.Now().UnixMilli(),
		SchemaID: new(p.on.CurrentSchema().ID), Summary: &table.Summary{Properties: summaryOf(p.change)},
	}
	s.ManifestList = fmt.Sprintf("%s/%s/snap-%d-0-%s.avro", p.files.Home, metadataFolder, s.SnapshotID, uuid.New())
	return s, p.writeList(s, nil)
}

func (p producer) writeList(s *table.Snapshot, manifests []iceberg.ManifestFile) error {
	var list bytes.Buffer
	err := iceberg.WriteManifestList(writtenVersion, &list, s.SnapshotID, s.ParentSnapshotID, &s.SequenceNumber, 0, manifests)
	if err != nil {
		return err
	}
	return p.files.WriteFile(s.ManifestList, list.Bytes())
}

// publish fails unless a snapshot has the added files and at least so many others. iceberg-go takes a manifest that was cut
// between two blocks for whole, and would leave the rest of its files out for good.
func (p producer) publish(s *table.Snapshot, kept int) ([]table.Update, error) {
	manifests, err := p.files.manifests(s)
	if err != nil {
		return nil, err
	}
	if missing := kept + len(p.added) - countDataFiles(manifests); missing > 0 && hasCounts(manifests) {
		return nil, fmt.Errorf("the new snapshot would lack %d files", missing)
	}
	if mended := withEmptyBounds(p.on, manifests); !slices.Equal(mended, manifests) {
		if err := p.writeList(s, mended); err != nil {
			return nil, err
		}
	}
	s.Summary.Properties[manifestCountKey] = strconv.Itoa(len(manifests))
	move, err := moveMain(p.on, s.SnapshotID)
	return []table.Update{table.NewAddSnapshotUpdate(s), move}, err
}

// moveMain returns the update that makes a snapshot the current one, and keeps the branch's retention.
func moveMain(metadata table.Metadata, id int64) (table.Update, error) {
	builder, err := table.MetadataBuilderFromBase(metadata, "")
	if err != nil {
		return nil, err
	}
	return builder.NewRetainingSnapshotRefUpdate(table.MainBranch, id, table.BranchRef), nil
}
