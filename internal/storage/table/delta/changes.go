package delta

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

const changeFolder = "_change_data"

// changeColumns follow the table's own in the change feed.
var changeColumns = []types.Field{
	{Name: "_change_type", Type: types.String},
	{Name: "_commit_version", Type: types.Long},
	{Name: "_commit_timestamp", Type: types.Timestamp},
}

var inserted, deleted = vector.OfStrings("insert"), vector.OfStrings("delete")

// Changes implements versioned.ChangeFeed. The columns are those of the last version.
func (t *table) Changes(from, to versioned.At) (*versioned.Listing, error) {
	line, err := t.timeline()
	if line == nil {
		return nil, cmp.Or(err, t.missing())
	}
	first, last, err := line.rangeOf(from, to)
	if err != nil {
		return nil, err
	}
	start, err := t.existing(versioned.At{Version: &first})
	if err != nil {
		return nil, err
	}
	end, err := t.existing(versioned.At{Version: &last})
	if err != nil {
		return nil, err
	}
	if err := end.checkFeed(first, start.metadata); err != nil {
		return nil, err
	}
	versions, err := t.versionsBetween(&logListing{commits: line.stamps}, first, last)
	if err != nil {
		return nil, err
	}
	commits, err := t.readCommits(versions)
	if err != nil {
		return nil, err
	}
	var changes []*change
	numbers, times := vector.New(types.Long, 0), vector.New(types.Timestamp, 0)
	for i, commit := range commits {
		at, err := line.timeAt(line.position(versions[i]), commit)
		if err != nil {
			return nil, err
		}
		some, err := end.changesOf(versions[i], commit)
		if err != nil {
			return nil, err
		}
		for range some {
			vector.Append(numbers, versions[i])
			vector.Append(times, at.UnixMicro())
		}
		changes = append(changes, some...)
	}
	return end.listChanges(changes, numbers.Freeze(), times.Freeze())
}

func (l *timeline) rangeOf(from, to versioned.At) (first, last int64, err error) {
	latest := lo.LastOrEmpty(l.stamps).version
	first, last = lo.FromPtrOr(from.Version, latest), min(lo.FromPtrOr(to.Version, latest), latest)
	if from.Time != nil {
		first, err = l.firstVersionFrom(*from.Time)
	}
	if to.Time != nil && err == nil {
		last, err = l.lastVersionUpTo(*to.Time)
	}
	switch {
	case err != nil:
	case first > latest:
		err = l.noSuchVersion(first)
	case first > last:
		err = errs.New("DELTA_INVALID_CDC_RANGE", "the changes of %s cannot start at version %d and end at version %d",
			l.folder.Location(), first, last)
	}
	return first, last, err
}

// checkFeed fails unless the changes that were made under some metadata were recorded, and can be read as the snapshot's columns.
func (s *snapshot) checkFeed(version int64, m *metadata) error {
	if !m.Configuration.flag(hasChangeFeed) {
		return errs.New("DELTA_MISSING_CHANGE_DATA", "%s did not record its changes in version %d, as %s was not true",
			s.folder.Location(), version, hasChangeFeed)
	}
	earlier, err := readableLayout(m, s.protocol)
	if err != nil {
		return s.damaged(commitName(version), err)
	}
	if !s.readsFilesOf(earlier, m) {
		return s.incompatibleChanges(version)
	}
	return nil
}

func (s *snapshot) incompatibleChanges(version int64) error {
	return errs.New("DELTA_CHANGE_DATA_FEED_INCOMPATIBLE_SCHEMA_CHANGE",
		"the changes of %s in version %d do not fit the columns of version %d: "+
			"read those before and after the change of columns apart",
		s.folder.Location(), version, s.version)
}

// readsFilesOf reports whether the files of an earlier version can be read with the columns of this one.
func (s *snapshot) readsFilesOf(earlier *layout, m *metadata) bool {
	return isReadableAs(earlier, s.layout) && slices.Equal(m.PartitionColumns, s.metadata.PartitionColumns)
}

// isReadableAs reports whether a later layout has only added fields and widened types.
func isReadableAs(earlier, later *layout) bool {
	var fits func(a, b *field) bool
	fits = func(a, b *field) bool {
		if b == nil || a.storedName(earlier.mode) != b.storedName(later.mode) {
			return false
		}
		if !a.own.IsNested() {
			return a.own.Kind == types.KindVoid || widens(a.own, b.own)
		}
		stillFits := func(child *field) bool { return fits(child, b.find([]string{child.name})) }
		return a.own.Kind == b.own.Kind && lo.EveryBy(a.children, stillFits)
	}
	return fits(earlier.root, later.root)
}

func (s *snapshot) listChanges(changes []*change, versions, times *vector.Vector) (*versioned.Listing, error) {
	l, err := s.list(lo.Map(changes, func(c *change, _ int) *fileAction { return c.rows }))
	if err != nil {
		return nil, err
	}
	typeColumn := len(s.columns)
	l.Columns, l.Stored = slices.Concat(types.PlainFields(s.columns), changeColumns), slices.Concat(s.stored, changeColumns)
	l.Keys = slices.Concat(l.Keys, []int{typeColumn + 1, typeColumn + 2})
	l.Values = slices.Concat(l.Values, []*vector.Vector{versions, times})
	l.Overridden = []int{typeColumn} // Spark leaves it in data files, full of nulls.
	for i, file := range l.Files {
		changes[i].entry = file.Entry.(*entry)
		file.Entry = changes[i]
	}
	return l, nil
}
