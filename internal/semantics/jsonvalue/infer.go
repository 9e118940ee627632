package jsonvalue

import (
	"bytes"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/valyala/fastjson"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/semantics/coerce"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

// Inference finds types for values. The type of several is the Merge of the results of TypeOf, after Finish.
type Inference struct {
	PrimitivesAsString bool
	PrefersDecimal     bool // for a number with a fraction
	DropFieldIfAllNull bool
	KeepEmptyName      bool
}

// TypeOf returns a value's type, which is void where the value does not tell. Fields are sorted by name.
func (n Inference) TypeOf(value *fastjson.Value) types.Type {
	switch kind := value.Type(); {
	case kind == fastjson.TypeNull || kind == fastjson.TypeString && len(value.GetStringBytes()) == 0:
		return types.Void
	case kind == fastjson.TypeArray:
		element := types.Void
		for _, v := range value.GetArray() {
			element = Merge(element, n.TypeOf(v))
		}
		return types.Array(element)
	case kind == fastjson.TypeObject:
		var fields []types.Field
		value.GetObject().Visit(func(key []byte, member *fastjson.Value) {
			fields = append(fields, types.Field{Name: string(key), Type: n.TypeOf(member)})
		})
		slices.SortStableFunc(fields, byName)
		return types.Struct(fields...)
	case kind == fastjson.TypeString || n.PrimitivesAsString:
		return types.String
	case kind == fastjson.TypeNumber:
		return n.NumberType(value.MarshalTo(nil))
	}
	return types.Boolean
}

func byName(a, b types.Field) int { return strings.Compare(a.Name, b.Name) }

// NumberType returns the type of a JSON number.
func (n Inference) NumberType(number []byte) types.Type {
	if _, ok := valuetext.ParseInt(number); ok {
		return types.Long
	}
	whole, fraction, _ := bytes.Cut(number, []byte("."))
	digits := len(bytes.TrimLeft(whole, "-0")) + len(fraction)
	if digits <= types.MaxPrecision && isWhole(whole) && isWhole(fraction) && (len(fraction) == 0 || n.PrefersDecimal) {
		return types.Decimal(digits, len(fraction))
	}
	return types.Double
}

// Merge returns the type for values of two inferred types. String holds whatever has nothing else in common.
func Merge(a, b types.Type) types.Type { return MergeOr(a, b, types.String) }

// MergeOr is Merge with another type in the place of string.
func MergeOr(a, b, otherwise types.Type) types.Type {
	switch {
	case a.Kind == types.KindVoid:
		return b
	case b.Kind == types.KindVoid || a.Equal(b):
		return a
	case a.IsNumeric() && b.IsNumeric():
		x, y := coerce.AsDecimal(a), coerce.AsDecimal(b)
		wider := coerce.WiderDecimal(x, y)
		return lo.Ternary(a.IsFloating() || b.IsFloating() || wider.Scale < max(x.Scale, y.Scale), types.Double, wider)
	case a.Kind == types.KindArray && b.Kind == types.KindArray:
		return types.Array(MergeOr(a.Elem(), b.Elem(), otherwise))
	case a.Kind == types.KindStruct && b.Kind == types.KindStruct:
		return types.Struct(mergeFields(a.Fields, b.Fields, otherwise)...)
	case a.IsDatetime() && b.IsDatetime():
		common, _ := coerce.Common(a, b, true)
		return common
	}
	return otherwise
}

func mergeFields(a, b []types.Field, otherwise types.Type) (merged []types.Field) {
	all := slices.Concat(a, b)
	slices.SortStableFunc(all, byName)
	for _, f := range all {
		if last := len(merged) - 1; last >= 0 && merged[last].Name == f.Name {
			merged[last].Type = MergeOr(merged[last].Type, f.Type, otherwise)
		} else {
			merged = append(merged, f)
		}
	}
	return merged
}

// Finish makes string of void, and drops fields without a name and structs without fields. It reports whether anything is left.
func (n Inference) Finish(t types.Type) (types.Type, bool) {
	switch t.Kind {
	case types.KindVoid:
		return types.String, !n.DropFieldIfAllNull
	case types.KindArray:
		element, ok := n.Finish(t.Elem())
		return types.Array(element), ok
	case types.KindStruct:
		var fields []types.Field
		for _, f := range t.Fields {
			if finished, ok := n.Finish(f.Type); ok && (f.Name != "" || n.KeepEmptyName) {
				fields = append(fields, types.Field{Name: f.Name, Type: finished})
			}
		}
		return types.Struct(fields...), len(fields) > 0
	}
	return t, true
}
