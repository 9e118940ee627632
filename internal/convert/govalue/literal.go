package govalue

import (
	"reflect"

	"github.com/shopspring/decimal"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/row"
)

// maxLiteralDepth stops a value that contains itself.
const maxLiteralDepth = 100

// Literal returns value as a flat, frozen vector of one row. An int is an int if it fits, a decimal has its own
// digits, and the elements of a slice or map take the widest of their types.
func Literal(value any) (_ *vector.Vector, err error) {
	switch value := value.(type) {
	case float64:
		return vector.Of(types.Double, value), nil
	case int64:
		return vector.Of(types.Long, value), nil
	case string:
		return vector.OfStrings(value), nil
	case int:
		if small, ok := fit[int32](value); ok {
			return vector.Of(types.Int, small), nil
		}
	}
	defer errs.Recover(&err)
	t, err := typeOfValue(reflect.ValueOf(value), 0)
	if err != nil {
		return nil, err
	}
	v, err := boxEncoder(t)(nil, CellsOf([]any{value}))
	if err != nil {
		return nil, err
	}
	return v.Freeze(), nil
}

func typeOfValue(v reflect.Value, depth int) (types.Type, error) {
	if !v.IsValid() {
		return types.Void, nil
	}
	if depth > maxLiteralDepth {
		return types.Void, errs.New("UNSUPPORTED_DATATYPE", "a literal is nested more than %d deep", maxLiteralDepth)
	}
	t := v.Type()
	own, isScalar := scalarType(t)
	switch {
	case t.Kind() == reflect.Int:
		if _, ok := fit[int32](v.Int()); ok {
			return types.Int, nil
		}
	case v.CanUint() && own.Kind == types.KindDecimal:
		if _, ok := fit[int64](v.Uint()); ok {
			return types.Long, nil
		}
	case own.Kind == types.KindDecimal:
		return typeOfDecimal(v.Convert(decimalType).Interface().(decimal.Decimal))
	case isScalar:
	case t.Kind() == reflect.Interface, t.Kind() == reflect.Pointer && !v.IsNil():
		return typeOfValue(v.Elem(), depth+1)
	case isOpaque(t):
		return opaqueType(t, v)
	case t == rowType:
		return typeOfRow(v.Convert(reflect.TypeFor[row.Row]()).Interface().(row.Row), depth+1)
	case t.Kind() == reflect.Slice && (v.Len() > 0 || isAny(t.Elem())):
		element, err := widest(v.Len(), v.Index, depth+1)
		return types.Array(element), err
	case t.Kind() == reflect.Map && v.Len() > 0:
		keys := v.MapKeys()
		key, err := widest(len(keys), func(i int) reflect.Value { return keys[i] }, depth+1)
		if err != nil {
			return types.Void, err
		}
		value, err := widest(len(keys), func(i int) reflect.Value { return v.MapIndex(keys[i]) }, depth+1)
		return types.Map(key, value), err
	}
	return TypeOf(t)
}

func typeOfDecimal(d decimal.Decimal) (types.Type, error) {
	scale := max(-int(d.Exponent()), 0)
	whole := max(len(d.Abs().Coefficient().String())+int(d.Exponent()), 0)
	if whole+scale > types.MaxPrecision {
		return types.Void, errs.New("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", "a decimal has %d digits, and the most is %d", whole+scale, types.MaxPrecision)
	}
	return types.Decimal(whole+scale, scale), nil
}

func typeOfRow(r row.Row, depth int) (_ types.Type, err error) {
	fields := make([]types.Field, len(r.Values()))
	for i, value := range r.Values() {
		fields[i].Name = row.Names(r)[i]
		if fields[i].Type, err = typeOfValue(reflect.ValueOf(value), depth); err != nil {
			return types.Void, err
		}
	}
	return types.Struct(fields...), nil
}

// widest returns the type that holds n values.
func widest(n int, value func(int) reflect.Value, depth int) (types.Type, error) {
	result := types.Void
	for i := range n {
		t, err := typeOfValue(value(i), depth)
		if err != nil {
			return types.Void, err
		}
		result = wider(result, t)
	}
	return result, nil
}

// wider returns the type that holds both, or else a, to which the encoder then refuses to convert.
func wider(a, b types.Type) types.Type {
	switch {
	case a.Kind == types.KindVoid, a.IsIntegral() && b.IsIntegral() && b.Kind > a.Kind:
		return b
	case a.Kind == types.KindDecimal && b.Kind == types.KindDecimal:
		scale := max(a.Scale, b.Scale)
		return types.Decimal(min(max(a.Precision-a.Scale, b.Precision-b.Scale)+scale, types.MaxPrecision), scale)
	case a.IsNumeric() && b.IsNumeric() && a.Kind != b.Kind && (a.IsFloating() || b.IsFloating()):
		return types.Double
	case a.IsIntegral() && b.Kind == types.KindDecimal:
		return b
	case a.IsNested() && a.Kind == b.Kind && len(a.Fields) == len(b.Fields):
		merged := types.Type{Kind: a.Kind}
		for i, f := range a.Fields {
			merged.Fields = append(merged.Fields, types.Field{Name: f.Name, Type: wider(f.Type, b.Fields[i].Type)})
		}
		return merged
	}
	return a
}
