package delta

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/storage/format/fileschema"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// transaction implements versioned.Transaction.
type transaction struct {
	*table
	// base is nil in a creation.
	base *snapshot

	// These take in the edits so far.
	*layout
	protocol *protocol
	metadata *metadata
	// requested has the versions and features that properties have asked for.
	requested protocol

	isRedefined bool
	// readsAll says that an edit was checked against all the rows.
	readsAll bool
}

func (t *table) Begin(base versioned.Snapshot) (versioned.Transaction, error) {
	s, _ := base.(*snapshot)
	tx, err := t.begin(s)
	if err != nil {
		return nil, err
	}
	return tx, nil
}

func (t *table) begin(base *snapshot) (*transaction, error) {
	if base == nil {
		m := metadata{ID: uuid.NewString(), CreatedTime: time.Now().UnixMilli()}
		m.Format.Provider = "parquet"
		empty := &layout{root: newField(types.Field{Type: types.Struct()})}
		return &transaction{table: t, layout: empty, metadata: m.clone()}, nil
	}
	if err := base.checkWritable(); err != nil {
		return nil, err
	}
	tx := &transaction{table: t, base: base, protocol: base.protocol, metadata: base.metadata.clone()}
	var err error
	tx.layout, err = readableLayout(tx.metadata, tx.protocol)
	return tx, err
}

func (tx *transaction) Definition() *versioned.Definition { return tx.definition(tx.metadata) }

func (tx *transaction) Layout() (*versioned.Layout, error) {
	for _, column := range tx.columns {
		if column.Type.Contains(types.KindVoid) {
			return nil, unwritable(tx.folder.Location(), fmt.Sprintf("the type void, for the column %q", column.Name))
		}
	}
	l := &versioned.Layout{
		Folder:      tx.folder,
		Stored:      tx.stored,
		OmitsKeys:   !tx.protocol.has(materializedKeys),
		FolderOf:    tx.folderOf,
		Compression: tx.metadata.Configuration.compression(),
	}
	for _, key := range tx.keys {
		l.Keys = append(l.Keys, versioned.Key{Path: []int{key}, Type: tx.stored[key].Type})
	}
	if tx.metadata.Configuration.flag(hasChangeFeed) {
		l.ChangeFolder = changeFolder
	}
	return l, nil
}

func (tx *transaction) Define(d *versioned.Definition) error {
	old := tx.metadata.Configuration
	tx.isRedefined = true
	tx.root = newField(types.Field{Type: types.Struct(d.Columns...)})
	tx.metadata.Description, tx.metadata.PartitionColumns = d.Comment, []string{}
	tx.metadata.Configuration = lo.PickByKeys(old, []string{maxColumnID})
	for key, value := range d.Properties {
		// What another engine has set may stay, although Gleed could not set it.
		if kept, ok := old[key]; ok && kept == value {
			tx.metadata.Configuration[key] = value
		} else if err := tx.setProperty(key, value); err != nil {
			return err
		}
	}
	for name, condition := range d.Checks {
		tx.metadata.Configuration[checkPrefix+strings.ToLower(name)] = condition
	}
	for _, column := range tx.root.children {
		column.setText(defaultKey, d.Defaults[column.name])
		column.setText(generationKey, d.Generated[column.name])
	}
	for _, by := range d.PartitionBy {
		if err := tx.partitionBy(by); err != nil {
			return err
		}
	}
	return cmp.Or(tx.checkNewFields(tx.root), tx.settle())
}

func (tx *transaction) partitionBy(by versioned.Transform) error {
	switch column := tx.root.find([]string{by.Column}); {
	case by.Function != "":
		return errs.New("DELTA_OPERATION_NOT_ALLOWED",
			"Delta Lake cannot partition by %s: add a generated column, and partition by that", by)
	case column == nil:
		return errs.New("DELTA_PARTITION_COLUMN_NOT_FOUND", "the table has no column %q to partition by", by.Column)
	case column.own.IsNested() || column.own.Kind == types.KindVariant:
		return errs.New("DELTA_INVALID_PARTITION_COLUMN_TYPE",
			"cannot partition by %q, which is of type %s", by.Column, column.declared().Type)
	case slices.Contains(tx.metadata.PartitionColumns, column.name):
		return errs.New("DELTA_DUPLICATE_COLUMNS_FOUND", "the table is partitioned by %q twice", by.Column)
	default:
		tx.metadata.PartitionColumns = append(tx.metadata.PartitionColumns, column.name)
		return nil
	}
}

func (tx *transaction) setProperty(key, value string) error {
	key = canonicalKey(key)
	if name, ok := strings.CutPrefix(key, featurePrefix); ok {
		known, ok := lo.FindKeyBy(features, func(f string, _ versions) bool { return strings.EqualFold(f, name) })
		if !ok {
			return unwritable(tx.folder.Location(), name)
		}
		if !oneOf("supported", "enabled").has(value) {
			return errs.New("DELTA_INVALID_PROPERTY_VALUE", "%s must be 'supported', and is %q", key, value)
		}
		tx.requested.WriterFeatures = append(tx.requested.WriterFeatures, known)
		return nil
	}
	if err := validateProperty(key, value); err != nil {
		return err
	}
	switch version, _ := strconv.Atoi(value); key {
	case minReader:
		tx.requested.Reader = version
	case minWriter:
		tx.requested.Writer = version
	case isAppendOnly, hasChangeFeed, mappingMode:
		tx.metadata.Configuration[key] = strings.ToLower(value) // Not every engine ignores the case.
	default:
		tx.metadata.Configuration[key] = value
	}
	return nil
}

// checkNewFields refuses the types and names within a field that Delta Lake cannot hold.
func (tx *transaction) checkNewFields(parent *field) error {
	const special = " ,;{}()\n\t="
	for _, f := range parent.children {
		switch t := f.own; {
		case t.IsInterval() || t.Kind == types.KindVoid || t.Kind == types.KindStruct && len(f.children) == 0:
			return errs.New("DELTA_UNSUPPORTED_DATA_TYPES", "Delta Lake cannot hold %q, which is of type %s: cast it", f.name, t)
		case strings.ContainsAny(f.name, special) && tx.metadata.Configuration.mappingMode() == unmapped:
			return errs.New("DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES",
				"the name %q has one of the characters %q: rename it, or give the table the property '%s' = 'name'",
				f.name, special, mappingMode)
		}
		if err := tx.checkNewFields(f); err != nil {
			return err
		}
	}
	return nil
}

// settle follows each edit. It checks the definition as a whole, and derives the rest of the transaction from it.
func (tx *transaction) settle() (err error) {
	p := tx.metadata.Configuration
	if err := tx.checkDefinition(); err != nil {
		return err
	}
	if p.mappingMode() != unmapped {
		tx.mapNewFields(func(*field) string { return "col-" + uuid.NewString() })
	}
	tx.metadata.Schema = tx.root.schemaString()
	needed := append(neededFeatures(tx.root, p), tx.requested.WriterFeatures...)
	tx.protocol = tx.protocol.serving(needed, tx.requested.Reader, tx.requested.Writer)
	settled, err := newLayout(tx.root, tx.metadata, tx.protocol)
	if err == nil {
		tx.layout = settled
	}
	return err
}

func (tx *transaction) checkDefinition() error {
	p := tx.metadata.Configuration
	if len(tx.root.children) == len(tx.metadata.PartitionColumns) {
		return errs.New("DELTA_CANNOT_USE_ALL_COLUMNS_FOR_PARTITION",
			"a Delta table needs a column that is not a partition column")
	}
	for _, reserved := range changeColumns {
		if p.flag(hasChangeFeed) && tx.root.position(reserved.Name) >= 0 {
			return errs.New("DELTA_TABLE_ALREADY_CONTAINS_CDC_COLUMNS",
				"a table with a change feed cannot have a column named %s", reserved.Name)
		}
	}
	for _, names := range p.statsPaths() {
		if tx.root.find(names) == nil {
			return errs.New("DELTA_INVALID_PROPERTY_VALUE",
				"%s names %s, which the table lacks", statsColumns, types.JoinName(names...))
		}
	}
	return fileschema.CheckDistinct(tx.root.declared().Type.Fields)
}

// mapNewFields gives an id and a physical name to each field that has none.
func (tx *transaction) mapNewFields(physicalName func(*field) string) {
	fields, last := tx.root.all(), tx.metadata.Configuration.counter(maxColumnID)
	for _, f := range fields {
		last = max(last, int64(f.id()))
	}
	for _, f := range fields {
		if !f.has(physicalNameKey) {
			last++
			f.metadata[idKey] = strconv.AppendInt(nil, last, 10)
			f.setText(physicalNameKey, physicalName(f))
		}
	}
	tx.metadata.Configuration[maxColumnID] = strconv.FormatInt(last, 10)
}
