// Package fileschema reconciles the columns of files with each other, and with the schema that they are read as.
package fileschema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/storage/store"
)

// Match returns, for each wanted name, its position among the names that a file has, or -1. Case matters only
// where names differ in nothing else.
func Match(wanted, names []string) []int {
	positions, taken := slices.Repeat([]int{-1}, len(wanted)), make([]bool, len(names))
	for _, key := range []func(string) string{func(name string) string { return name }, strings.ToLower} {
		free := map[string][]int{}
		for position, name := range names {
			if !taken[position] {
				free[key(name)] = append(free[key(name)], position)
			}
		}
		for i, name := range wanted {
			if candidates := free[key(name)]; positions[i] < 0 && len(candidates) > 0 {
				positions[i], taken[candidates[0]], free[key(name)] = candidates[0], true, candidates[1:]
			}
		}
	}
	return positions
}

// CheckDistinct fails if two fields have one name, at any depth.
func CheckDistinct(fields []types.Field) error {
	seen := make(map[string]bool, len(fields))
	for _, f := range fields {
		name := strings.ToLower(f.Name)
		if seen[name] {
			return errs.New("COLUMN_ALREADY_EXISTS", "two columns are named %q: rename or drop one", f.Name)
		}
		seen[name] = true
		if err := CheckDistinct(f.Type.Fields); err != nil {
			return err
		}
	}
	return nil
}

// Merge returns the fields of both lists. Those in both get a type that holds the values of each.
func Merge(fields, more []types.Field) ([]types.Field, error) {
	merged := append(make([]types.Field, 0, len(fields)), fields...)
	for i, position := range Match(types.Names(more), types.Names(fields)) {
		if position < 0 {
			merged = append(merged, more[i])
			continue
		}
		wider, ok := Widen(fields[position].Type, more[i].Type)
		if !ok {
			return nil, fmt.Errorf("column %q is %s in it, and %s in them", more[i].Name, more[i].Type, fields[position].Type)
		}
		merged[position].Type = wider
	}
	return merged, nil
}

// Widen returns the narrowest type that holds the values of both.
func Widen(a, b types.Type) (types.Type, bool) {
	switch {
	case a.Kind == b.Kind && a.IsNested():
		fields, err := Merge(a.Fields, b.Fields)
		return types.Type{Kind: a.Kind, Fields: fields}, err == nil
	case a.Kind == types.KindTimestamp && b.Kind == types.KindTimestampNTZ, a.Kind == types.KindTimestampNTZ && b.Kind == types.KindTimestamp:
		return a, false // Only a Schema may say that these are the same.
	case Convertible(b, a):
		return a, true
	case Convertible(a, b):
		return b, true
	case isExact(a) && isExact(b):
		scale := max(a.Scale, b.Scale)
		precision := max(wholeDigits(a), wholeDigits(b)) + scale
		return types.Decimal(precision, scale), precision <= types.MaxPrecision
	}
	return types.Double, Convertible(a, types.Double) && Convertible(b, types.Double)
}

func isExact(t types.Type) bool { return t.IsIntegral() || t.Kind == types.KindDecimal }

var integerDigits = map[types.Kind]int{types.KindByte: 3, types.KindShort: 5, types.KindInt: 10, types.KindLong: 19}

func wholeDigits(t types.Type) int { return t.Precision - t.Scale + integerDigits[t.Kind] }

// Convertible reports whether values that a file has as one type can be read as another, with none changed.
// A struct's fields are matched by name.
func Convertible(from, to types.Type) bool {
	switch {
	case from.Kind == types.KindVoid:
		return true
	case from.IsNested():
		if from.Kind != to.Kind {
			return false
		}
		for i, position := range Match(types.Names(to.Fields), types.Names(from.Fields)) {
			if position >= 0 && !Convertible(from.Fields[position].Type, to.Fields[i].Type) {
				return false
			}
		}
		return true
	}
	switch to.Kind {
	case types.KindShort, types.KindInt, types.KindLong:
		return from.IsIntegral() && from.Kind <= to.Kind
	case types.KindDecimal:
		return isExact(from) && from.Scale <= to.Scale && wholeDigits(from) <= wholeDigits(to)
	case types.KindDouble:
		return from.IsFloating() || from.IsIntegral() && from.Kind <= types.KindInt
	case types.KindString, types.KindBinary:
		return from.Kind == types.KindString || from.Kind == types.KindBinary
	case types.KindTimestamp, types.KindTimestampNTZ:
		widensDate := from.Kind == types.KindDate && to.Kind == types.KindTimestampNTZ
		return widensDate || from.Kind == types.KindTimestamp || from.Kind == types.KindTimestampNTZ
	}
	return from.Kind == to.Kind
}

// Unify returns the columns of files that each store their own: those that are known, unless nil, or else all of
// them merged. If a file's column cannot be read as that, the error has the class mismatch.
func Unify(known []types.Field, listed []store.File, stored [][]types.Field, mismatch string) ([]types.Field, error) {
	fields := known
	for i := 0; known == nil && i < len(stored); i++ {
		var err error
		if fields, err = Merge(fields, stored[i]); err != nil {
			return nil, errs.New("CANNOT_MERGE_SCHEMAS", "%s does not fit the files before it: %w", listed[i].Path, err)
		}
	}
	for f, has := range stored {
		for i, position := range Match(types.Names(fields), types.Names(has)) {
			if want := fields[i]; position >= 0 && !Convertible(has[position].Type, want.Type) {
				return nil, errs.New(mismatch, "column %q is %s in %s, which cannot be read as %s: read it as it is, and cast it",
					want.Name, has[position].Type, listed[f].Path, want.Type)
			}
		}
	}
	return fields, nil
}
