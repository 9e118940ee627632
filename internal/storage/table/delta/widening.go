package delta

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/storage/format/fileschema"
	"github.com/gleed/gleed/internal/storage/format/sparkschema"
)

// typeChange is an item of delta.typeChanges.
type typeChange struct {
	From string `json:"fromType"`
	To   string `json:"toType"`
	// Path leads from the field through arrays and maps.
	Path string `json:"fieldPath,omitempty"`
}

// widens reports whether files with one type can be read as another. The feature's preview allowed more than canWiden does.
func widens(from, to types.Type) bool {
	if from.IsNumeric() {
		return fileschema.Convertible(from, to)
	}
	return from.Equal(to) || from.Kind == types.KindDate && to.Kind == types.KindTimestampNTZ
}

// canWiden reports whether the protocol allows a change of type.
func canWiden(from, to types.Type) bool {
	switch {
	case from.Kind == types.KindLong && to.Kind == types.KindDecimal:
		return to.Precision-to.Scale >= 20
	case from.IsIntegral() && to.Kind == types.KindDecimal:
		return to.Precision-to.Scale >= 10
	}
	return !from.Equal(to) && widens(from, to)
}

func (f *field) checkTypeChanges() error {
	if !f.has(typeChangesKey) {
		return nil
	}
	var changes []typeChange
	if err := json.Unmarshal(f.metadata[typeChangesKey], &changes); err != nil {
		return fmt.Errorf("the %s of %q are not valid: %w", typeChangesKey, f.name, err)
	}
	for _, c := range changes {
		from, fromErr := types.Parse(c.From)
		to, toErr := types.Parse(c.To)
		if fromErr != nil || toErr != nil || !widens(from, to) {
			return fmt.Errorf("%q was changed from %s to %s, which %s does not allow", f.name, c.From, c.To, typeWidening)
		}
	}
	return nil
}

// changeType gives a field another type. holder is the struct's field that f is, or that within leads down from to f.
func (tx *transaction) changeType(f *field, to types.Type, holder *field, within []string) error {
	from := f.declared().Type
	switch {
	case from.Kind == types.KindVoid:
		replacement := newField(types.Field{Type: to})
		f.own, f.children = replacement.own, replacement.children
		return nil
	case from.IsNested() && from.Kind == to.Kind && slices.Equal(types.Names(from.Fields), types.Names(to.Fields)):
		for i, child := range f.children {
			childHolder, childWithin := holder, append(slices.Clone(within), child.name)
			if from.Kind == types.KindStruct {
				childHolder, childWithin = child, nil
			}
			if err := tx.changeType(child, to.Fields[i].Type, childHolder, childWithin); err != nil {
				return err
			}
		}
		return nil
	case from.Equal(to) && holdsTextOf(to, from):
		f.own = to
		return nil
	case !canWiden(from, to):
		return errs.New("DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP",
			"cannot change %q from %s to %s without rewriting the table", holder.name, from.Declared(), to.Declared())
	case !tx.metadata.Configuration.flag(widensTypes):
		return errs.New("DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP",
			"to change %q from %s to %s, first run ALTER TABLE ... SET TBLPROPERTIES ('%s' = 'true')",
			holder.name, from, to, widensTypes)
	}
	var changes []json.RawMessage
	_ = json.Unmarshal(holder.metadata[typeChangesKey], &changes) // They are absent, or have been checked.
	latest := typeChange{sparkschema.Of(from).Name, sparkschema.Of(to).Name, strings.Join(within, ".")}
	holder.metadata[typeChangesKey] = lo.Must(json.Marshal(append(changes, lo.Must(json.Marshal(latest)))))
	f.own = to
	return nil
}

// holdsTextOf reports whether a type takes the strings of another as they are.
func holdsTextOf(to, from types.Type) bool {
	switch to.Bound {
	case types.Varchar:
		return from.Bound != types.Unbounded && from.Length <= to.Length
	case types.Char:
		return from.Bound == types.Char && from.Length == to.Length
	}
	return true
}
