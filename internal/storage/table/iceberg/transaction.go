package iceberg

import (
	"cmp"
	"maps"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// writtenVersion is the only format version that is written.
const writtenVersion = 2

// transaction implements versioned.Transaction.
type transaction struct {
	*Table
	// base is nil in a creation.
	base *snapshot
	site Site
	// staged is the base's metadata after the edits, and stored has its columns.
	staged   table.Metadata
	stored   []types.Field
	edits    []table.Update
	replaces bool
}

// Begin implements versioned.Table.
func (t *Table) Begin(base versioned.Snapshot) (versioned.Transaction, error) {
	if base == nil {
		site, err := t.keeper.Site()
		return &transaction{Table: t, site: site}, err
	}
	s := base.(*snapshot)
	tx := &transaction{Table: t, base: s, site: s.head.Site, staged: s.head.Metadata, stored: s.stored}
	return tx, s.head.checkWritable()
}

func (h *Head) checkWritable() error {
	if h.readOnly == nil && h.Version() != writtenVersion {
		return unsupported("the table at %s has format version %d, which is read but not written", h.Location(), h.Version())
	}
	return cmp.Or(h.readOnly, h.checkNotEncrypted())
}

// invalid returns the error for an edit that iceberg-go turned down.
func invalid(err error) error {
	if err == nil || errs.ClassOf(err) != "" {
		return err
	}
	return errs.New("INVALID_TABLE_CHANGE", "Iceberg does not allow this: %w", err)
}

func (t *transaction) edit(updates ...table.Update) error {
	staged, err := table.UpdateTableMetadata(t.staged, updates, "")
	if err != nil {
		return invalid(err)
	}
	t.staged, t.edits = staged, append(t.edits, updates...)
	t.stored, err = storedFields(staged.CurrentSchema().Fields())
	return err
}

func (t *transaction) Define(d *versioned.Definition) error {
	for feature, used := range map[string]map[string]string{
		"CHECK constraints": d.Checks, "defaults": d.Defaults, "generated columns": d.Generated,
	} {
		if len(used) > 0 {
			return unsupported("Iceberg tables cannot have %s", feature)
		}
	}
	// A replacement numbers its fields on, so that earlier snapshots keep their meaning.
	ids, lastPartitionID := numbering(0), iceberg.PartitionDataIDStart-1
	if t.base != nil {
		ids = numbering(t.staged.LastColumnID())
		lastPartitionID = max(lastPartitionID, lo.FromPtr(t.staged.LastPartitionSpecID()))
	}
	fields, err := ids.fields(d.Columns)
	if err != nil {
		return err
	}
	schema := iceberg.NewSchema(0, fields...)
	spec, err := newSpec(d.PartitionBy, schema, lastPartitionID)
	if err != nil {
		return err
	}
	properties := versioned.SetProperties{Set: d.Properties, Comment: &d.Comment}
	if t.base == nil {
		t.staged, err = table.NewMetadata(schema, spec, table.UnsortedSortOrder, t.site.Home, nil)
	} else {
		t.replaces = true
		properties.Unset = lo.Keys(lo.OmitByKeys(t.base.definition.Properties, lo.Keys(d.Properties)))
		err = t.edit(reshape(schema, spec)...)
	}
	if err != nil {
		return invalid(err)
	}
	return t.setProperties(properties)
}

// reshape returns the updates that give a table a schema and a spec, and no sort order.
func reshape(schema *iceberg.Schema, spec *iceberg.PartitionSpec) []table.Update {
	const lastAdded = -1
	return []table.Update{
		table.NewAddSchemaUpdate(schema), table.NewSetCurrentSchemaUpdate(lastAdded),
		table.NewAddPartitionSpecUpdate(spec, false), table.NewSetDefaultSpecUpdate(lastAdded),
		table.NewAddSortOrderUpdate(new(table.UnsortedSortOrder)), table.NewSetDefaultSortOrderUpdate(lastAdded),
	}
}

func (t *transaction) setProperties(p versioned.SetProperties) error {
	set, unset := lo.Assign(p.Set), p.Unset
	if version, ok := set[table.PropertyFormatVersion]; ok && version != strconv.Itoa(writtenVersion) {
		return unsupported("only format version %d of Iceberg is written, and not %q", writtenVersion, version)
	}
	if set[encryptionKey] != "" {
		return unsupported("%s cannot be set, as encryption is not supported", encryptionKey)
	}
	maps.DeleteFunc(set, func(key, _ string) bool { return key == table.PropertyFormatVersion })
	switch {
	case lo.FromPtr(p.Comment) != "":
		set[commentKey] = *p.Comment
	case p.Comment != nil && !lo.HasKey(set, commentKey):
		unset = append([]string{commentKey}, unset...)
	}
	var updates []table.Update
	if len(set) > 0 {
		updates = append(updates, table.NewSetPropertiesUpdate(set))
	}
	if len(unset) > 0 {
		updates = append(updates, table.NewRemovePropertiesUpdate(unset))
	}
	return t.edit(updates...)
}

func (t *transaction) Definition() *versioned.Definition {
	return definitionOf(t.staged, t.staged.CurrentSchema(), t.stored)
}

func (t *transaction) partitioning() (*partitioning, error) {
	return newPartitioning(t.staged.PartitionSpec(), t.staged.CurrentSchema(), t.stored)
}

func (t *transaction) Layout() (*versioned.Layout, error) {
	err := eachField(t.staged.CurrentSchema().Fields(), func(f iceberg.NestedField) error {
		switch f.Type.(type) {
		case iceberg.FixedType, iceberg.UUIDType:
			return unsupported("the field `%s` has Iceberg's type %s, which is read but not written", f.Name, f.Type)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	p, err := t.partitioning()
	if err != nil {
		return nil, err
	}
	codec := lo.EmptyableToPtr(strings.ToLower(t.staged.Properties()[table.ParquetCompressionKey]))
	return &versioned.Layout{Folder: t.site.Folder, Stored: t.stored, Keys: p.keys, FolderOf: p.folderOf, Compression: codec}, nil
}
