package iceberg

import (
	"slices"

	"github.com/apache/iceberg-go"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
)

// primitives has the types without parameters that are both read and written.
var primitives = map[types.Kind]iceberg.Type{
	types.KindBoolean: iceberg.BooleanType{}, types.KindInt: iceberg.Int32Type{}, types.KindLong: iceberg.Int64Type{},
	types.KindFloat: iceberg.Float32Type{}, types.KindDouble: iceberg.Float64Type{}, types.KindDate: iceberg.DateType{},
	types.KindTimestamp: iceberg.TimestampTzType{}, types.KindTimestampNTZ: iceberg.TimestampType{},
	types.KindString: iceberg.StringType{}, types.KindBinary: iceberg.BinaryType{},
}

// storedFields returns Iceberg's fields as Gleed's, with their ids.
func storedFields(fields []iceberg.NestedField) ([]types.Field, error) {
	return lo.MapErr(fields, func(f iceberg.NestedField, _ int) (types.Field, error) {
		t, err := storedType(f)
		return types.Field{Name: f.Name, Type: t, NotNull: f.Required, ID: int32(f.ID), Comment: f.Doc}, err
	})
}

func storedType(f iceberg.NestedField) (types.Type, error) {
	nested := func(kind types.Kind) (types.Type, error) {
		fields, err := storedFields(f.Type.(iceberg.NestedType).Fields())
		return types.Type{Kind: kind, Fields: fields}, err
	}
	switch t := f.Type.(type) {
	case *iceberg.StructType:
		return nested(types.KindStruct)
	case *iceberg.ListType:
		return nested(types.KindArray)
	case *iceberg.MapType:
		return nested(types.KindMap)
	case iceberg.DecimalType:
		return types.Decimal(t.Precision(), t.Scale()), nil
	case iceberg.FixedType, iceberg.UUIDType:
		return types.Binary, nil
	case iceberg.VariantType:
		return types.Variant, nil
	case iceberg.UnknownType:
		return types.Void, nil
	}
	if kind, ok := lo.FindKeyBy(primitives, func(_ types.Kind, t iceberg.Type) bool { return t.Equals(f.Type) }); ok {
		return types.Type{Kind: kind}, nil
	}
	return types.Void, unsupported("the field `%s` has Iceberg's type %s, which is not supported", f.Name, f.Type)
}

// declared returns stored fields without their ids.
func declared(stored []types.Field) []types.Field {
	fields := slices.Clone(stored)
	for i := range fields {
		f := &fields[i]
		f.ID, f.Type.Fields = 0, declared(f.Type.Fields)
		if f.Type.Kind == types.KindMap {
			f.Type.Fields[0].NotNull = false // It goes without saying.
		}
	}
	return fields
}

// numbering gives new fields the ids after its own value.
type numbering int

func (n *numbering) fields(fields []types.Field) (numbered []iceberg.NestedField, err error) {
	numbered = make([]iceberg.NestedField, len(fields))
	for i, f := range fields {
		*n++
		numbered[i] = iceberg.NestedField{ID: int(*n), Name: f.Name, Required: f.NotNull, Doc: f.Comment}
	}
	for i, f := range fields {
		if numbered[i].Type, err = n.typeOf(f); err != nil {
			return nil, err
		}
	}
	return numbered, nil
}

func (n *numbering) typeOf(f types.Field) (iceberg.Type, error) {
	within, err := n.fields(f.Type.Fields)
	if err != nil {
		return nil, err
	}
	switch f.Type.Kind {
	case types.KindByte, types.KindShort:
		return iceberg.Int32Type{}, nil
	case types.KindDecimal:
		return iceberg.DecimalTypeOf(f.Type.Precision, f.Type.Scale), nil
	case types.KindStruct:
		return &iceberg.StructType{FieldList: within}, nil
	case types.KindArray:
		return &iceberg.ListType{ElementID: within[0].ID, Element: within[0].Type, ElementRequired: within[0].Required}, nil
	case types.KindMap:
		key, value := within[0], within[1]
		return &iceberg.MapType{
			KeyID: key.ID, KeyType: key.Type, ValueID: value.ID, ValueType: value.Type, ValueRequired: value.Required,
		}, nil
	}
	if t, ok := primitives[f.Type.Kind]; ok {
		return t, nil
	}
	return nil, unsupported("`%s` has the type %s, which version 2 of Iceberg cannot hold", f.Name, f.Type)
}

// pathTo returns the positions that lead through structs to a field, or nil.
func pathTo(fields []types.Field, id int) (path []int, field types.Field) {
	for i, f := range fields {
		if int(f.ID) == id {
			return []int{i}, f
		}
		if rest, found := pathTo(f.Type.Fields, id); rest != nil && f.Type.Kind == types.KindStruct {
			return append([]int{i}, rest...), found
		}
	}
	return nil, field
}

// eachField visits fields at any depth, until a visit fails.
func eachField(fields []iceberg.NestedField, visit func(iceberg.NestedField) error) error {
	for _, f := range fields {
		err := visit(f)
		if nested, ok := f.Type.(iceberg.NestedType); ok && err == nil {
			err = eachField(nested.Fields(), visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// aliasesOf adds the names that a name mapping has for each id.
func aliasesOf(mapping []iceberg.MappedField, aliases map[int32][]string) map[int32][]string {
	for _, f := range mapping {
		if f.FieldID != nil {
			aliases[int32(*f.FieldID)] = f.Names
		}
		aliasesOf(f.Fields, aliases)
	}
	return aliases
}
