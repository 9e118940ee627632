package versioned

import (
	"maps"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// touchedFile has the positions of the rows that a mutation has matched, and of those among them that it changes.
type touchedFile struct{ matched, updated, deleted *roaring64.Bitmap }

// opened is the source of a table that is open already.
type opened struct {
	*table
	format string
}

// Describe implements datasource.Files.
func (o opened) Describe() (format, location string) { return o.format, o.Folder.Location() }

func (o opened) String() string { return o.format + " [" + o.Folder.Location() + "]" }

func (o opened) Open(env *runenv.Env) (datasource.Table, error) {
	t := *o.table
	t.env = env
	return &t, nil
}

// Target returns the rows of the base snapshot, with FileColumn and RowColumn after their columns. The commit then depends on
// what is scanned of them.
func (m *Mutation) Target() (datasource.Source, error) {
	listing, err := m.Listing()
	if err != nil {
		return nil, err
	}
	t := listing.table(m.env, slices.Concat(listing.Columns, addressFields))
	m.dependOnScans(t)
	return opened{t, "table"}, nil
}

// Copy is rows of the base snapshot that must be written again.
type Copy struct {
	// Source has the base snapshot's columns. Sink takes the transaction's, and then its keys.
	Source datasource.Source
	Sink   datasource.Sink
}

// Rewrite follows the plans that change rows. It removes the files in which they did, and returns what is left to write: the
// other rows of those files and, for a change feed, the old values of the changed ones.
func (m *Mutation) Rewrite() (copies []Copy) {
	var kept, updated, deleted []int32
	for _, file := range slices.Sorted(maps.Keys(m.touched)) {
		t := m.touched[file]
		changed := t.updated.GetCardinality() + t.deleted.GetCardinality()
		if changed == 0 {
			continue
		}
		m.Removed = append(m.Removed, m.listing.Files[file])
		if int64(changed) != m.listing.Files[file].Rows() {
			kept = append(kept, file)
		}
		if !t.updated.IsEmpty() {
			updated = append(updated, file)
		}
		if !t.deleted.IsEmpty() {
			deleted = append(deleted, file)
		}
	}
	copies = m.copyOf(kept, "", m.unchangedRows)
	if m.layout.ChangeFolder == "" {
		return copies
	}
	return slices.Concat(copies, m.copyOf(updated, "update_preimage", m.updatedRows), m.copyOf(deleted, "delete", m.deletedRows))
}

func (m *Mutation) updatedRows(file int32) (mask, error) {
	return mask{rows: m.touched[file].updated, isKept: true}, nil
}

func (m *Mutation) deletedRows(file int32) (mask, error) {
	return mask{rows: m.touched[file].deleted, isKept: true}, nil
}

func (m *Mutation) unchangedRows(file int32) (mask, error) {
	gone := roaring64.Or(m.touched[file].updated, m.touched[file].deleted)
	if f := m.listing.Files[file]; f.HasDeletions() {
		earlier, err := f.Deleted()
		if err != nil {
			return mask{}, err
		}
		if earlier != nil {
			gone.Or(earlier)
		}
	}
	return mask{rows: gone}, nil
}

// copyOf returns no copy for no files. It orders them by partition, so that the rows need no sort.
func (m *Mutation) copyOf(files []int32, changeType string, masks func(int32) (mask, error)) []Copy {
	if len(files) == 0 {
		return nil
	}
	s := &sink{Mutation: m, isCopy: true, changeType: changeType, isGrouped: true}
	folders := map[int32]string{}
	for _, file := range files {
		folder, ok := m.listing.Files[file].Partition()
		folders[file], s.isGrouped = folder, s.isGrouped && ok
	}
	slices.SortStableFunc(files, func(a, b int32) int { return strings.Compare(folders[a], folders[b]) })
	t := m.listing.table(m.env, m.listing.Columns)
	t.files, t.masks = files, masks
	return []Copy{{opened{t, "table"}, s}}
}

// smallFileBytes is the size below which a file is worth joining with others.
const smallFileBytes = 32 << 20

// Compact removes the small files that share a partition, and those that have deleted rows or an older partitioning, and returns
// their rows to write again. It looks only at files in which a row may pass the filters.
func (m *Mutation) Compact(filters []datasource.Filter) ([]Copy, error) {
	listing, err := m.Listing()
	if err != nil {
		return nil, err
	}
	candidates, err := listing.Matching(filters)
	if err != nil {
		return nil, err
	}
	groups, isWorthIt := map[string][]int32{}, map[string]bool{}
	for _, file := range candidates {
		f := listing.Files[file]
		folder, isCurrent := f.Partition()
		if isStale := !isCurrent || f.HasDeletions(); isStale || f.Size < smallFileBytes {
			groups[folder] = append(groups[folder], file)
			isWorthIt[folder] = isStale || len(groups[folder]) > 1
		}
	}
	files := lo.Flatten(lo.Values(lo.PickBy(groups, func(folder string, _ []int32) bool { return isWorthIt[folder] })))
	slices.Sort(files)
	m.Compacts, m.Removed = true, listing.filesAt(files)
	return m.copyOf(files, "", nil), nil
}
