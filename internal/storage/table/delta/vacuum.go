package delta

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	"golang.org/x/text/unicode/norm"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/storage/store"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

func (t *table) Vacuum(v versioned.Vacuum) ([]string, error) {
	start := time.Now()
	s, err := t.existing(versioned.At{})
	if err != nil {
		return nil, err
	}
	own := s.properties().duration(fileRetention)
	retention := lo.FromPtrOr(v.Retain, own)
	if retention < 0 || retention < own && !v.Unguarded {
		return nil, errs.New("VACUUM_RETENTION_TOO_SHORT",
			"a retention of %g hours is less than the %g of %s, and could delete files that a reader or a writer is using: "+
				"lower its property %s, if none is", retention.Hours(), own.Hours(), t.folder.Location(), fileRetention)
	}
	cutoff := start.Add(-retention)
	entries, err := t.folder.Walk("")
	if err != nil {
		return nil, err
	}
	// The walk may have taken long, and a restore may have brought files back meanwhile.
	if s, err = t.existing(versioned.At{}); err != nil {
		return nil, err
	}
	if err := s.protocol.checkWritable(t.folder.Location()); err != nil {
		return nil, err
	}
	isNeeded, err := s.neededSince(cutoff)
	if err != nil {
		return nil, err
	}
	isForeign := s.foreignAmong(entries)
	names := lo.FilterMap(entries, func(e store.Entry, _ int) (string, bool) {
		return e.Name, e.Modified.Before(cutoff) && !isForeign(e.Name) && !isNeeded(e.Name)
	})
	if !v.DryRun {
		err = t.folder.Remove(names...)
	}
	return lo.Map(names, func(name string, _ int) string { return t.folder.Path(name) }), err
}

// neededSince returns a test for the files of the versions since a time, and of their changes.
func (s *snapshot) neededSince(cutoff time.Time) (func(name string) bool, error) {
	files, err := s.filesSince(cutoff)
	if err != nil {
		return nil, err
	}
	inside, outside := map[string]bool{}, map[string]bool{}
	for _, f := range files {
		names, err := s.filesOf(f)
		if err != nil {
			return nil, err
		}
		for _, name := range append(names, f.path) {
			if relative, isInside := s.folder.Relative(name); isInside {
				inside[fold(relative)] = true
			} else {
				outside[path.Base(name)] = true // The path may lead back into the table, through a link or another scheme.
			}
		}
	}
	return func(name string) bool { return inside[fold(name)] || outside[path.Base(name)] }, nil
}

// fold gives one spelling to the names that some file systems take for the same.
func fold(name string) string { return strings.ToLower(norm.NFD.String(name)) }

func (s *snapshot) filesSince(cutoff time.Time) ([]*fileAction, error) {
	live, err := s.live()
	if err != nil {
		return nil, err
	}
	tombstones, err := s.reconcile(removeFile)
	if err != nil {
		return nil, err
	}
	files := slices.Concat(live, lo.Filter(tombstones, func(f *fileAction, _ int) bool { return f.time > cutoff.UnixMilli() }))
	// Only commits name the change data, and the tombstones that are older than the table's own retention.
	l, err := s.listLog(0)
	if err != nil {
		return nil, err
	}
	commits, err := s.readCommits(versionsOf(lo.Filter(l.commits, func(c stamp, _ int) bool { return c.time.After(cutoff) })))
	if err != nil {
		return nil, err
	}
	for _, commit := range commits {
		files = append(files, lo.ToSlicePtr(commit.files)...)
	}
	return files, nil
}

// foreignAmong returns a test for the files that are hidden, or that belong to another table within the folder.
func (s *snapshot) foreignAmong(entries []store.Entry) func(name string) bool {
	nested := map[string]bool{}
	for _, e := range entries {
		if root, _, ok := strings.Cut(e.Name, "/"+logFolder+"/"); ok {
			nested[root] = true
		} else if folder := path.Dir(e.Name); path.Base(folder) == "metadata" && strings.HasSuffix(e.Name, ".metadata.json") {
			// That is Iceberg's. At the top, it describes the same data files.
			nested[folder], nested[path.Dir(folder)] = true, true
		}
	}
	return func(name string) bool {
		for at := name; at != "."; at = path.Dir(at) {
			if nested[at] || at != changeFolder && s.isHidden(path.Base(at)) {
				return true
			}
		}
		return false
	}
}

func (l *layout) isHidden(name string) bool {
	if !strings.HasPrefix(name, "_") && !strings.HasPrefix(name, ".") {
		return false
	}
	return !slices.ContainsFunc(l.keys, func(key int) bool { return strings.HasPrefix(name, l.stored[key].Name+"=") })
}
