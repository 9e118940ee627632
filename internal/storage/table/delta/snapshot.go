package delta

import (
	"fmt"
	"strings"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// layout is what a table's metadata says of its columns.
type layout struct {
	root *field
	// mode is that of column mapping.
	mode            string
	columns, stored []types.Field
	// keys has the positions of the partition columns.
	keys []int
}

func newLayout(root *field, m *metadata, p *protocol) (*layout, error) {
	l := &layout{root: root, mode: unmapped, columns: root.declared().Type.Fields}
	if mode, isSet := m.Configuration[mappingMode]; isSet && p.has(columnMapping) {
		if !rules[mappingMode].has(mode) {
			return nil, fmt.Errorf("it has the column mapping mode %q, which Gleed lacks", mode)
		}
		l.mode = m.Configuration.mappingMode()
	}
	for _, f := range root.all() {
		if l.mode != unmapped && !f.has(physicalNameKey) || l.mode == byID && f.id() == 0 {
			return nil, fmt.Errorf("its columns are mapped, but %q lacks its physical name or its id", f.name)
		}
	}
	l.stored = root.stored(l.mode).Type.Fields
	for _, name := range m.PartitionColumns {
		key := root.position(name)
		if key < 0 || l.columns[key].Type.IsNested() || l.columns[key].Type.Kind == types.KindVariant {
			return nil, fmt.Errorf("it is partitioned by %q, which is not a column of a simple type", name)
		}
		l.keys = append(l.keys, key)
	}
	return l, nil
}

func (l *layout) definition(m *metadata) *versioned.Definition {
	d := &versioned.Definition{
		Columns:    l.columns,
		Comment:    m.Description,
		Properties: lo.OmitBy(m.Configuration, func(key, _ string) bool { return strings.HasPrefix(key, checkPrefix) }),
		Checks:     m.Configuration.checks(),
		Defaults:   map[string]string{},
		Generated:  map[string]string{},
	}
	for _, key := range l.keys {
		d.PartitionBy = append(d.PartitionBy, versioned.Transform{Column: l.columns[key].Name})
	}
	for _, column := range l.root.children {
		if column.has(defaultKey) {
			d.Defaults[column.name] = column.text(defaultKey)
		}
		if column.has(generationKey) {
			d.Generated[column.name] = column.text(generationKey)
		}
	}
	for i, f := range l.root.all() {
		if condition := f.invariant(); condition != "" {
			d.Checks[fmt.Sprintf("invariant_%d_%s", i+1, f.name)] = condition
		}
	}
	return d
}

// snapshot is a state that Gleed can read.
type snapshot struct {
	*state
	*layout
	live    func() ([]*fileAction, error)
	listing func() (*versioned.Listing, error)
}

func newSnapshot(st *state) (*snapshot, error) {
	if err := st.protocol.checkReadable(st.folder.Location()); err != nil {
		return nil, err
	}
	l, err := readableLayout(st.metadata, st.protocol)
	if err != nil {
		return nil, st.damaged(st.metadataFile, err)
	}
	s := &snapshot{state: st, layout: l}
	s.live = sync.OnceValues(func() ([]*fileAction, error) { return s.reconcile(addFile) })
	s.listing = sync.OnceValues(func() (*versioned.Listing, error) {
		files, err := s.live()
		if err != nil {
			return nil, err
		}
		return s.list(files)
	})
	return s, nil
}

func readableLayout(m *metadata, p *protocol) (*layout, error) {
	if provider := m.Format.Provider; provider != "" && !strings.EqualFold(provider, "parquet") {
		return nil, fmt.Errorf("the table's files are in the format %q, and not in Parquet", provider)
	}
	root, err := parseSchema(m.Schema)
	if err != nil {
		return nil, err
	}
	for _, f := range root.all() {
		if err := f.checkTypeChanges(); err != nil {
			return nil, err
		}
	}
	return newLayout(root, m, p)
}

func (s *snapshot) Version() int64 { return s.version }

func (s *snapshot) Definition() *versioned.Definition { return s.definition(s.metadata) }

func (s *snapshot) Listing() (*versioned.Listing, error) { return s.listing() }

func (s *snapshot) LastTxn(app string) (int64, bool) {
	last, ok := s.txns[app]
	return lo.FromPtr(last).Version, ok
}

func (s *state) properties() properties { return s.metadata.Configuration }

func (s *snapshot) checkWritable() error {
	if err := s.protocol.checkWritable(s.folder.Location()); err != nil {
		return err
	}
	for _, column := range s.root.children {
		if column.has(identityKey) {
			return unwritable(s.folder.Location(), fmt.Sprintf("%s, for the column %q", identityColumns, column.name))
		}
	}
	return nil
}

// list describes some files that were written for the snapshot's columns.
func (s *snapshot) list(files []*fileAction) (*versioned.Listing, error) {
	values, err := s.partitionValues(files)
	if err != nil {
		return nil, err
	}
	l := &versioned.Listing{Folder: s.folder, Columns: s.columns, Keys: s.keys, Values: values}
	if l.ByID = s.mode == byID; s.mode != unmapped {
		l.Stored = s.stored
	}
	l.Files = make([]*versioned.File, len(files))
	entries := make([]entry, len(files))
	for i, f := range files {
		e := &entries[i]
		*e = entry{snapshot: s, action: f, values: values, position: i}
		e.file = versioned.File{Name: s.nameOf(f.path), Size: f.size, Entry: e}
		l.Files[i] = &e.file
	}
	return l, nil
}

// entry implements versioned.Entry.
type entry struct {
	file     versioned.File
	snapshot *snapshot
	action   *fileAction
	// values has the listing's partition values, and position is the file's row in them.
	values   []*vector.Vector
	position int
}

func (e *entry) Rows() int64 { return e.action.rows() }

func (e *entry) Bounds(column int) versioned.Bounds {
	return e.action.bounds(e.snapshot.stored[column], e.snapshot.root.children[column].has(typeChangesKey))
}

func (e *entry) HasDeletions() bool { return e.action.deletions != nil }

func (e *entry) Deleted() (*roaring64.Bitmap, error) { return e.snapshot.deletedRows(e.action) }

func (*entry) Missing(int) *vector.Vector { return nil }

func (e *entry) Partition() (string, bool) {
	keys := lo.Map(e.values, func(v *vector.Vector, _ int) *vector.Vector { return v.Slice(e.position, e.position+1) })
	return e.snapshot.folderOf(keys), true
}
