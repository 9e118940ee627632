package delta

import (
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/storage/store"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

const day = 24 * time.Hour

// maintain follows a commit whose version is due for a checkpoint.
func (t *table) maintain(version int64) error {
	s, err := t.existing(versioned.At{Version: &version})
	if err != nil {
		return err
	}
	now := time.Now()
	if err := s.writeCheckpoint(now); err != nil || !s.properties().flag(logCleanup) {
		return err
	}
	return s.cleanLog(now)
}

// cleanLog deletes what is before the last checkpoint that has passed the log's retention.
func (s *snapshot) cleanLog(now time.Time) error {
	cutoff := now.Add(-s.properties().duration(logRetention)).Truncate(day)
	if first, err := s.folder.Stat(commitName(0)); err == nil && first.Modified.After(cutoff) {
		return nil // This spares a young table the listing of its whole log.
	}
	l, err := s.listLog(0)
	if err != nil {
		return err
	}
	expired := lo.TakeWhile(l.commits, func(c stamp) bool { return !c.time.After(cutoff) })
	if len(expired) == 0 {
		return nil
	}
	kept := l.checkpointUpTo(lo.LastOrEmpty(expired).version)
	var names []string
	for _, entry := range l.entries {
		version, rest, ok := splitLogName(entry.Name)
		if ok && (version < kept.version || version == kept.version && strings.HasSuffix(rest, ".compacted.json")) {
			names = append(names, logFolder+"/"+entry.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	// The commits are the only other copy of what the checkpoint has.
	if _, err := s.openCheckpoint(kept); err != nil {
		return err
	}
	if err := s.folder.Remove(names...); err != nil {
		return err
	}
	return s.cleanSidecars(lo.Filter(l.checkpoints, func(c checkpoint, _ int) bool { return c.version >= kept.version }), now)
}

// cleanSidecars deletes those that none of the checkpoints refers to, unless one that is being written may.
func (t *table) cleanSidecars(checkpoints []checkpoint, now time.Time) error {
	entries, err := t.folder.List(sidecarFolder, "")
	unused := lo.FilterMap(entries, func(e store.Entry, _ int) (string, bool) {
		return sidecarFolder + "/" + e.Name, e.Modified.Before(now.Add(-day).Truncate(day))
	})
	if len(unused) == 0 {
		return err
	}
	for _, c := range checkpoints {
		parts, err := t.openCheckpoint(c)
		if err != nil {
			return err
		}
		for _, part := range parts {
			unused = lo.Without(unused, t.sidecarsOf(part)...)
		}
	}
	return t.folder.Remove(unused...)
}
