package iceberg

import (
	"slices"
	"strings"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

func (t *transaction) Alter(alteration versioned.Alteration) error {
	// The changes that iceberg-go calls incompatible are allowed, as NOT NULL is one, and types are checked here.
	update := open(t.staged, nil).NewTransaction().UpdateSchema(true, true, table.WithNameMapping(t.staged.NameMapping()))
	var err error
	switch a := alteration.(type) {
	case versioned.SetProperties:
		return t.setProperties(a)
	case versioned.AddColumn:
		var added iceberg.Type
		if added, err = new(numbering).typeOf(a.Field); err == nil {
			update.AddColumn(append(slices.Clone(a.Parent), a.Field.Name), added, a.Field.Comment, false, nil)
		}
	case versioned.RenameColumn:
		update.RenameColumn(a.Path, a.To)
	case versioned.DropColumn:
		err = checkDroppable(t.staged, t.field(a.Path))
		update.DeleteColumn(a.Path)
	case versioned.ChangeColumn:
		change := table.ColumnUpdate{Required: optional(a.NotNull), Doc: optional(a.Comment)}
		if a.Type != nil {
			change.FieldType.Valid = true
			change.FieldType.Val, err = widened(t.field(a.Path), *a.Type)
		}
		update.UpdateColumn(a.Path, change)
	default:
		return unsupported("Iceberg tables cannot have CHECK constraints")
	}
	if err != nil {
		return err
	}
	updates, _, err := update.BuildUpdates()
	if err != nil {
		return invalid(err)
	}
	return t.edit(updates...)
}

func (t *transaction) field(path []string) iceberg.NestedField {
	f, _ := t.staged.CurrentSchema().FindFieldByName(strings.Join(path, "."))
	return f
}

func optional[T any](value *T) iceberg.Optional[T] {
	return iceberg.Optional[T]{Val: lo.FromPtr(value), Valid: value != nil}
}

// widened returns a field's new type, if version 2 can promote its values to that.
func widened(f iceberg.NestedField, to types.Type) (iceberg.Type, error) {
	from, err := storedType(f)
	if err != nil {
		return nil, err
	}
	switch {
	case from.Equal(to):
		return f.Type, nil
	case from.Kind == types.KindInt && to.Kind == types.KindLong, from.Kind == types.KindFloat && to.Kind == types.KindDouble,
		from.Kind == types.KindDecimal && to.Kind == types.KindDecimal && from.Scale == to.Scale && from.Precision < to.Precision:
		return new(numbering).typeOf(types.Field{Type: to})
	}
	return nil, errs.New("NOT_SUPPORTED_CHANGE_COLUMN", "Iceberg cannot change `%s` from %s to %s", f.Name, from, to)
}
