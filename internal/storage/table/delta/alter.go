package delta

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

func (tx *transaction) Alter(alteration versioned.Alteration) (err error) {
	switch a := alteration.(type) {
	case versioned.AddColumn:
		err = tx.addColumn(a)
	case versioned.RenameColumn:
		err = tx.renameColumn(a)
	case versioned.DropColumn:
		err = tx.dropColumn(a)
	case versioned.ChangeColumn:
		err = tx.changeColumn(a)
	case versioned.SetProperties:
		err = tx.setProperties(a)
	case versioned.SetCheck:
		err = tx.setCheck(a)
	}
	if err != nil {
		return err
	}
	return tx.settle()
}

func (tx *transaction) addColumn(a versioned.AddColumn) error {
	parent := tx.root.find(a.Parent)
	parent.children = append(parent.children, newField(a.Field))
	return tx.checkNewFields(newField(types.Field{Type: types.Struct(a.Field)}))
}

func (tx *transaction) renameColumn(a versioned.RenameColumn) error {
	if err := cmp.Or(tx.checkMapped("rename", a.Path), tx.checkUnused("rename", a.Path)); err != nil {
		return err
	}
	if key := slices.Index(tx.keys, tx.root.position(a.Path[0])); key >= 0 {
		tx.metadata.PartitionColumns[key] = a.To
	}
	tx.root.find(a.Path).name = a.To
	tx.editStatsColumns(a.Path, func(names []string) []string {
		names[len(a.Path)-1] = a.To
		return names
	})
	return nil
}

func (tx *transaction) dropColumn(a versioned.DropColumn) error {
	if err := cmp.Or(tx.checkMapped("drop", a.Path), tx.checkUnused("drop", a.Path)); err != nil {
		return err
	}
	parent, name := tx.root.find(a.Path[:len(a.Path)-1]), types.JoinName(a.Path...)
	switch {
	case slices.Contains(tx.keys, tx.root.position(a.Path[0])):
		return errs.New("DELTA_UNSUPPORTED_DROP_PARTITION_COLUMN", "cannot drop %s, as the table is partitioned by it", name)
	case len(parent.children) == 1 || parent.own.Kind != types.KindStruct:
		return errs.New("DELTA_UNSUPPORTED_DROP_COLUMN", "cannot drop %s, as what it is in cannot be without it", name)
	}
	parent.children = lo.Without(parent.children, tx.root.find(a.Path))
	tx.editStatsColumns(a.Path, func([]string) []string { return nil })
	return nil
}

// editStatsColumns changes the items of delta.dataSkippingStatsColumns that are at or below a path. An edit to nil drops one.
func (tx *transaction) editStatsColumns(at []string, edit func(names []string) []string) {
	p := tx.metadata.Configuration
	if !lo.HasKey(p, statsColumns) {
		return
	}
	p[statsColumns] = strings.Join(lo.FilterMap(p.statsPaths(), func(names []string, _ int) (string, bool) {
		if len(names) >= len(at) && overlap(names, at) {
			names = edit(names)
		}
		return types.JoinName(names...), names != nil
	}), ",")
}

func (tx *transaction) changeColumn(a versioned.ChangeColumn) error {
	f := tx.root.find(a.Path)
	if a.NotNull != nil {
		f.notNull = *a.NotNull
		tx.readsAll = tx.readsAll || f.notNull
	}
	if a.Comment != nil {
		f.setText(commentKey, *a.Comment)
	}
	if a.Type == nil {
		return nil
	}
	if !a.Type.Equal(f.declared().Type) {
		if err := tx.checkUnused("change the type of", a.Path); err != nil {
			return err
		}
		if f.has(generationKey) || f.own.Kind == types.KindFloat && slices.Contains(tx.keys, tx.root.position(a.Path[0])) {
			// The values that the table has would not be those that it computes, or parses from the log.
			return errs.New("DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP",
				"cannot change the type of %q, as it is a generated column or a partition column of floats", f.name)
		}
	}
	holder := len(a.Path)
	for tx.root.find(a.Path[:holder-1]).own.Kind != types.KindStruct {
		holder--
	}
	if err := tx.checkNewFields(&field{children: []*field{newField(types.Field{Name: "value", Type: *a.Type})}}); err != nil {
		return err
	}
	return tx.changeType(f, *a.Type, tx.root.find(a.Path[:holder]), a.Path[holder:])
}

func (tx *transaction) setProperties(a versioned.SetProperties) error {
	p := tx.metadata.Configuration
	for key, value := range a.Set {
		if err := tx.setProperty(key, value); err != nil {
			return err
		}
	}
	for _, key := range a.Unset {
		if strings.HasPrefix(key, checkPrefix) || key == maxColumnID || key == commitTimesSince || key == firstCommitTime {
			return errs.New("DELTA_CANNOT_MODIFY_TABLE_PROPERTY", "cannot unset %s, which the table keeps for itself", key)
		}
		delete(p, canonicalKey(key))
	}
	tx.metadata.Description = lo.FromPtrOr(a.Comment, tx.metadata.Description)
	switch mode := p.mappingMode(); {
	case mode == tx.mode:
	case tx.mode == unmapped && mode == byName:
		// The files that exist have the columns under their present names.
		for _, f := range tx.root.all() {
			f.setText(physicalNameKey, "")
		}
		tx.mapNewFields(func(f *field) string { return f.name })
	default:
		return errs.New("DELTA_UNSUPPORTED_COLUMN_MAPPING_MODE_CHANGE",
			"cannot change %s from %s to %s: an existing table can only go from none to name", mappingMode, tx.mode, mode)
	}
	return nil
}

func (tx *transaction) setCheck(a versioned.SetCheck) error {
	p := tx.metadata.Configuration
	key, exists := lo.FindKeyBy(p, func(key, _ string) bool { return strings.EqualFold(key, checkPrefix+a.Name) })
	switch {
	case a.Condition == "" && !exists:
		return errs.New("DELTA_CONSTRAINT_DOES_NOT_EXIST", "the table has no CHECK constraint named %s", a.Name)
	case a.Condition == "":
		delete(p, key)
	case exists:
		return errs.New("DELTA_CONSTRAINT_ALREADY_EXISTS", "the table has a constraint named %s already: %s", a.Name, p[key])
	default:
		p[checkPrefix+strings.ToLower(a.Name)] = a.Condition
		tx.readsAll = true
	}
	return nil
}

func (tx *transaction) checkMapped(verb string, names []string) error {
	if tx.mode != unmapped {
		return nil
	}
	return errs.New("DELTA_UNSUPPORTED_"+strings.ToUpper(verb)+"_COLUMN",
		"to %s %s, first run ALTER TABLE ... SET TBLPROPERTIES ('%s' = 'name'), after which readers need column mapping",
		verb, types.JoinName(names...), mappingMode)
}

func (tx *transaction) checkUnused(verb string, names []string) error {
	d := tx.Definition()
	if name, ok := lo.FindKeyBy(d.Checks, func(_, condition string) bool { return mentions(condition, names) }); ok {
		return errs.New("DELTA_CONSTRAINT_DEPENDENT_COLUMN_CHANGE", "cannot %s %s, as the constraint %s uses it: %s",
			verb, types.JoinName(names...), name, d.Checks[name])
	}
	if name, ok := lo.FindKeyBy(d.Generated, func(_, expression string) bool { return mentions(expression, names) }); ok {
		return errs.New("DELTA_GENERATED_COLUMNS_DEPENDENT_COLUMN_CHANGE", "cannot %s %s, as the generated column %s uses it: %s",
			verb, types.JoinName(names...), name, d.Generated[name])
	}
	return nil
}

const identifier = "(?:(?:`[^`]*`)+|[\\pL\\pN_]+)"

// sqlToken matches a string, or a name with dots and the parenthesis that makes it a function's.
var sqlToken = regexp.MustCompile(
	`(?s)'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|(` + identifier + `(?:\s*\.\s*` + identifier + `)*)(\s*\()?`)

var namePart = regexp.MustCompile(identifier)

// mentions reports whether SQL uses a field, a part of it, or something that it is in.
func mentions(sql string, names []string) bool {
	names = slices.Concat(names[:1], lo.Without(names[1:], "element")) // SQL reaches the fields of elements without that step.
	return slices.ContainsFunc(sqlToken.FindAllStringSubmatch(sql, -1), func(token []string) bool {
		used, _, err := types.SplitName(strings.Join(namePart.FindAllString(token[1], -1), "."))
		return token[1] != "" && token[2] == "" && err == nil && overlap(used, names)
	})
}

// overlap reports whether one path starts with the other.
func overlap(a, b []string) bool {
	n := min(len(a), len(b))
	return slices.EqualFunc(a[:n], b[:n], strings.EqualFold)
}
