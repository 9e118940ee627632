package iceberg

import (
	"path"
	"slices"
	"time"

	"github.com/apache/iceberg-go/table"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/storage/store"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// Vacuum implements versioned.Table. It expires snapshots, and then deletes what is unused in the folders data and metadata.
func (t *Table) Vacuum(v versioned.Vacuum) (paths []string, err error) {
	var unused []string
	var folder *store.Folder
	err = t.commit(func(head *Head, _ *fileIO) ([]table.Update, error) {
		retention, err := retentionOf(head, v)
		if err != nil {
			return nil, err
		}
		cutoff := time.Now().Add(-retention)
		updates, err := expire(head, cutoff)
		if err != nil {
			return nil, err
		}
		folder = head.Folder
		unused, err = t.unusedFiles(head, updates, cutoff)
		if v.DryRun {
			return nil, err
		}
		return updates, err
	})
	if err == nil && !v.DryRun {
		err = folder.Remove(unused...)
	}
	if err != nil {
		return nil, err
	}
	return lo.Map(unused, func(name string, _ int) string { return folder.Path(name) }), nil
}

func retentionOf(head *Head, v versioned.Vacuum) (time.Duration, error) {
	const longest = int64(100 * 365 * 24 * time.Hour / time.Millisecond)
	millis := head.Properties().GetInt64(table.MaxSnapshotAgeMsKey, table.MaxSnapshotAgeMsDefault)
	own := time.Duration(min(max(millis, 0), longest)) * time.Millisecond
	retention := lo.FromPtrOr(v.Retain, own)
	if retention < own && !v.Unguarded {
		return 0, errs.New("VACUUM_RETENTION_TOO_SHORT", "%s is less than the retention of the table at %s, which is %s by %s",
			retention, head.Location(), own, table.MaxSnapshotAgeMsKey)
	}
	return retention, nil
}

// expire returns the updates that remove old snapshots. Those that someone may have read since the cutoff stay.
func expire(head *Head, cutoff time.Time) ([]table.Update, error) {
	tx := open(head.Metadata, nil).NewTransaction()
	err := tx.ExpireSnapshots(table.WithOlderThan(max(time.Since(cutoff), 0)), table.WithPostCommit(false))
	if err != nil {
		return nil, invalid(err)
	}
	commit, err := tx.TableCommit()
	if err != nil {
		return nil, invalid(err)
	}
	next, err := table.UpdateTableMetadata(head.Metadata, commit.Updates, "")
	if err != nil {
		return nil, invalid(err)
	}
	updates := lo.Reject(commit.Updates, func(u table.Update, _ int) bool { return u.Action() == table.UpdateRemoveSnapshots })
	isRecent := currentSince(head, cutoff)
	expired := lo.FilterMap(head.Snapshots(), func(s table.Snapshot, _ int) (int64, bool) {
		return s.SnapshotID, next.SnapshotByID(s.SnapshotID) == nil && !isRecent[s.SnapshotID]
	})
	if len(expired) > 0 {
		updates = append(updates, table.NewRemoveSnapshotsUpdate(expired, false))
	}
	return updates, nil
}

// currentSince returns the snapshots that have been the current one at some time since the cutoff. After a restore they need be
// neither young nor ancestors.
func currentSince(head *Head, cutoff time.Time) map[int64]bool {
	ids := map[int64]bool{}
	for entry := range head.SnapshotLogs() {
		if entry.TimestampMs <= cutoff.UnixMilli() {
			clear(ids)
		}
		ids[entry.SnapshotID] = true
	}
	return ids
}

// unusedFiles returns the files from before the cutoff that the table will not need after the updates.
func (t *Table) unusedFiles(head *Head, updates []table.Update, cutoff time.Time) ([]string, error) {
	next, err := table.UpdateTableMetadata(head.Metadata, updates, "")
	if err != nil {
		return nil, invalid(err)
	}
	used, err := t.usedNames(head, next)
	if err != nil {
		return nil, err
	}
	var unused []string
	isShared := false
	for _, folder := range []string{dataFolder, metadataFolder} {
		entries, err := head.Folder.Walk(folder)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if name := folder + "/" + entry.Name; !used[path.Base(name)] {
				isShared = isShared || metadataName.MatchString(name) && head.isForeign(name)
				if !entry.Modified.After(cutoff) {
					unused = append(unused, name)
				}
			}
		}
	}
	if !isShared {
		return unused, nil
	}
	// Another table may use the folder too, so only what this one has just let go of is surely free.
	own, err := t.usedNames(head, head.Metadata)
	return slices.DeleteFunc(unused, func(name string) bool { return !own[path.Base(name)] }), err
}

// isForeign reports whether a metadata file may be another table's, or from a commit that came after head.
func (h *Head) isForeign(name string) bool {
	other, err := readMetadata(h.Site, name)
	return err != nil || other.TableUUID() != h.TableUUID() || other.LastUpdatedMillis() >= h.LastUpdatedMillis() ||
		hadoopName.MatchString(name) != hadoopName.MatchString(h.File)
}

// usedNames returns the last parts of the paths in some metadata. Writers make those unique, and may spell the rest in many ways.
func (t *Table) usedNames(head *Head, metadata table.Metadata) (map[string]bool, error) {
	used := map[string]bool{path.Base(head.File): true, path.Base(hintFile): true}
	for entry := range metadata.PreviousFiles() {
		used[path.Base(entry.MetadataFile)] = true
	}
	for file := range metadata.Statistics() {
		used[path.Base(file.StatisticsPath)] = true
	}
	for file := range metadata.PartitionStatistics() {
		used[path.Base(file.StatisticsPath)] = true
	}
	seen := map[string]bool{}
	for _, s := range metadata.Snapshots() {
		used[path.Base(s.ManifestList)] = true
		manifests, err := head.manifests(&s)
		if err = lo.CoalesceOrEmpty(t.env.Err(), err); err != nil {
			return nil, err
		}
		for _, m := range manifests {
			if seen[m.FilePath()] {
				continue
			}
			seen[m.FilePath()], used[path.Base(m.FilePath())] = true, true
			entries, err := head.entries(m)
			if err != nil {
				return nil, err
			}
			for _, entry := range entries {
				used[path.Base(entry.DataFile().FilePath())] = true
			}
		}
	}
	return used, nil
}
