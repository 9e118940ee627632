// Package coerce holds Spark's rules for converting types without being asked.
package coerce

import (
	"slices"
	"strings"

	"github.com/gleed/gleed/internal/columnar/types"
)

// Common returns the type that holds values of both types, as for UNION, CASE and coalesce.
func Common(a, b types.Type, ansi bool) (types.Type, bool) {
	return rules{ansi: ansi, decimals: true, strings: true}.widen(a, b)
}

// CommonWithoutStrings is Common that converts nothing to or from string, as for greatest and array_contains.
func CommonWithoutStrings(a, b types.Type, ansi bool) (types.Type, bool) {
	return rules{ansi: ansi, decimals: true}.widen(a, b)
}

// Tightest is CommonWithoutStrings that makes no new decimal type.
func Tightest(a, b types.Type, ansi bool) (types.Type, bool) { return rules{ansi: ansi}.widen(a, b) }

// Rule is Common, CommonWithoutStrings, Tightest or Comparison.
type Rule func(a, b types.Type, ansi bool) (types.Type, bool)

// All applies a rule to any number of types. With none it gives void.
func All(rule Rule, all []types.Type, ansi bool) (types.Type, bool) {
	common, ok := types.Void, true
	// With ANSI mode off, a string goes first, since it unites types that have nothing else in common.
	if i := slices.IndexFunc(all, func(t types.Type) bool { return t.Contains(types.KindString) }); i >= 0 && !ansi {
		common = all[i]
	}
	for _, t := range all {
		if common, ok = rule(common, t, ansi); !ok {
			break
		}
	}
	return common, ok
}

// Comparison returns the type in which =, < and the like compare their operands.
func Comparison(a, b types.Type, ansi bool) (types.Type, bool) {
	if a.Kind == types.KindString {
		a, b = b, a
	}
	switch {
	case a.IsNested():
		return Tightest(a, b, ansi)
	case ansi || b.Kind != types.KindString || a.Kind == types.KindVoid:
		return Common(a, b, ansi)
	case a.Kind == types.KindDecimal:
		return types.Double, true
	}
	return a, true
}

type rules struct{ ansi, decimals, strings bool }

func (r rules) widen(a, b types.Type) (types.Type, bool) {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.Kind == types.KindVoid || a.Equal(b):
		return b, true
	case a.IsNumeric() && b.IsNumeric():
		return r.widenNumbers(a, b)
	case a.IsDatetime() && b.IsDatetime():
		if a.Kind == types.KindDate {
			return b, true
		}
		return types.Timestamp, true
	case a.Kind == b.Kind && a.IsInterval():
		return types.Interval(min(a.Start, b.Start), max(a.End, b.End)), true
	case a.Kind == b.Kind:
		return r.widenNested(a, b)
	case a.Kind == types.KindString:
		return r.promoteString(b)
	case b.Kind == types.KindString:
		return r.promoteString(a)
	}
	return types.Void, false
}

func (r rules) widenNumbers(a, b types.Type) (types.Type, bool) {
	switch {
	case b.Kind == types.KindDecimal:
		wider := WiderDecimal(AsDecimal(a), b)
		return wider, r.decimals || a.IsIntegral() && wider.Equal(b)
	case a.Kind == types.KindDecimal:
		return types.Double, r.decimals
	case b.Kind == types.KindFloat && r.ansi:
		return types.Double, true
	}
	return b, true
}

func (r rules) promoteString(other types.Type) (types.Type, bool) {
	switch {
	case !r.strings || other.IsNested() || other.Kind == types.KindCalendarInterval:
		return types.Void, false
	case !r.ansi:
		return types.String, other.Kind != types.KindBoolean && other.Kind != types.KindBinary
	case other.IsIntegral():
		return types.Long, true
	case other.IsNumeric():
		return types.Double, true
	}
	return other, !other.IsInterval()
}

func (r rules) widenNested(a, b types.Type) (types.Type, bool) {
	if len(a.Fields) != len(b.Fields) {
		return types.Void, false
	}
	a.Fields = slices.Clone(a.Fields)
	for i, field := range a.Fields {
		wider, ok := r.widen(field.Type, b.Fields[i].Type)
		if !ok || !strings.EqualFold(field.Name, b.Fields[i].Name) {
			return types.Void, false
		}
		a.Fields[i].Type = wider
	}
	return a, true
}

var integerDigits = [...]int{types.KindByte: 3, types.KindShort: 5, types.KindInt: 10, types.KindLong: 20}

// AsDecimal returns the decimal type that Spark uses for a numeric type.
func AsDecimal(t types.Type) types.Type {
	switch {
	case t.IsIntegral():
		return types.Decimal(integerDigits[t.Kind], 0)
	case t.Kind == types.KindFloat:
		return types.Decimal(14, 7)
	case t.Kind == types.KindDouble:
		return types.Decimal(30, 15)
	}
	return t
}

// WiderDecimal returns the type that holds both. Past 38 digits, it gives up those of the fraction.
func WiderDecimal(a, b types.Type) types.Type {
	whole := max(a.Precision-a.Scale, b.Precision-b.Scale)
	scale := min(max(a.Scale, b.Scale), types.MaxPrecision-whole)
	return types.Decimal(whole+scale, scale)
}

// AdjustedDecimal returns the type of an arithmetic result that needs the given digits. Past 38, it gives up those
// of the fraction, down to six.
func AdjustedDecimal(precision, scale int) types.Type {
	if precision <= types.MaxPrecision {
		return types.Decimal(precision, scale)
	}
	return types.Decimal(types.MaxPrecision, max(types.MaxPrecision-(precision-scale), min(scale, 6)))
}

// Implicit reports whether an argument of type from is converted for a parameter of type to.
func Implicit(from, to types.Type, ansi bool) bool {
	switch {
	case from.Kind == types.KindVoid || from.Equal(to):
		return true
	case from.IsNested() || to.IsNested():
		return from.Kind == to.Kind &&
			slices.EqualFunc(from.Fields, to.Fields, func(a, b types.Field) bool { return Implicit(a.Type, b.Type, ansi) })
	case to.Kind == types.KindString:
		return ansi || from.Kind != types.KindCalendarInterval
	case from.Kind == types.KindString:
		return to.IsNumeric() || to.IsDatetime() || to.Kind == types.KindBinary || ansi && to.Kind != types.KindCalendarInterval
	}
	return from.IsNumeric() && to.IsNumeric() || from.IsDatetime() && to.IsDatetime() || from.IsInterval() && from.Kind == to.Kind
}

// Storable reports whether a value of type from may be stored in a column of type to, under the ANSI policy.
func Storable(from, to types.Type) bool {
	switch {
	case from.Kind == types.KindVoid || from.Equal(to):
		return true
	case from.IsNested() || to.IsNested():
		return from.Kind == to.Kind &&
			slices.EqualFunc(from.Fields, to.Fields, func(a, b types.Field) bool { return Storable(a.Type, b.Type) })
	}
	return to.Kind == types.KindString || from.IsNumeric() && to.IsNumeric() || from.IsDatetime() && to.IsDatetime() ||
		from.Kind == to.Kind
}
