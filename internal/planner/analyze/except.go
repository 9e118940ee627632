package analyze

import (
	"slices"
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// fieldPath leads into a struct. An empty one stands for the whole value.
type fieldPath = []string

// except returns the values of a star's members, without the members and the fields within them that it excludes.
func except(members []*attribute, values []unresolved.Expr, excluded []*unresolved.Name) ([]unresolved.Expr, error) {
	if len(excluded) == 0 {
		return values, nil
	}
	paths := map[*attribute][]fieldPath{}
	for _, name := range excluded {
		member, path, err := match(members, name.Parts)
		if err != nil {
			return nil, err
		}
		if member == nil {
			return nil, (&scope{attributes: members}).unresolved(strings.Join(name.Parts, "."))
		}
		paths[member.origin] = append(paths[member.origin], path)
	}
	var kept []unresolved.Expr
	for i, member := range members {
		value, err := without(values[i], types.Field{Name: member.name, Type: member.column.Of}, paths[member.origin])
		if err != nil {
			return nil, err
		}
		if value != nil {
			kept = append(kept, value)
		}
	}
	return kept, nil
}

// without returns the value of a field without what the paths lead to, or nil if that is all of it.
// As in Spark, a null struct becomes a struct of nulls.
func without(value unresolved.Expr, field types.Field, paths []fieldPath) (unresolved.Expr, error) {
	isWhole := slices.ContainsFunc(paths, func(path fieldPath) bool { return len(path) == 0 })
	switch {
	case len(paths) == 0:
		return value, nil
	case isWhole && len(paths) > 1:
		return nil, errs.New("EXCEPT_OVERLAPPING_COLUMNS", "EXCEPT has `%s` twice, or together with a field of it", field.Name)
	case isWhole:
		return nil, nil
	}
	if err := checkFieldsExist(field, paths); err != nil {
		return nil, err
	}
	var args []unresolved.Expr
	for _, inner := range field.Type.Fields {
		var innerPaths []fieldPath
		for _, path := range paths {
			if sameName(path[0], inner.Name) {
				innerPaths = append(innerPaths, path[1:])
			}
		}
		kept, err := without(&unresolved.Field{Input: value, Name: inner.Name}, inner, innerPaths)
		if err != nil {
			return nil, err
		}
		if kept != nil {
			args = append(args, &unresolved.Literal{Value: expr.String(inner.Name).Value}, kept)
		}
	}
	return &unresolved.Alias{Input: unresolved.NewCall("named_struct", args...), Names: []string{field.Name}}, nil
}

func checkFieldsExist(field types.Field, paths []fieldPath) error {
	if t := field.Type; t.Kind != types.KindStruct {
		class := "INVALID_EXTRACT_BASE_FIELD_TYPE"
		if t.IsNested() {
			class = "EXCEPT_NESTED_COLUMN_INVALID_TYPE"
		}
		return errs.New(class, "EXCEPT cannot leave a field out of `%s`, which is %s and not a struct", field.Name, t.SQL())
	}
	names := types.Names(field.Type.Fields)
	for _, path := range paths {
		if !slices.ContainsFunc(names, func(name string) bool { return sameName(name, path[0]) }) {
			return errs.New("FIELD_NOT_FOUND",
				"there is no field `%s` in `%s`.%s", path[0], field.Name, errs.Suggest(path[0], names))
		}
	}
	return nil
}
