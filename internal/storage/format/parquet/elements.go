package parquet

import (
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/semantics/variantvalue"
	"github.com/gleed/gleed/internal/storage/format/parquet/meta"
)

const maxInt32Precision = 9

// elementsOf returns the schema of a file with the given columns.
func elementsOf(fields []types.Field) ([]meta.Element, error) {
	elements := []meta.Element{{Name: "schema", Children: int32(len(fields))}}
	for _, f := range fields {
		if !isWritable(f.Type) {
			return nil, errs.New("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "Parquet cannot hold the column %q of type %s", f.Name, f.Type)
		}
		elements = appendElements(elements, f, repetitionOf(f))
	}
	return elements, nil
}

func repetitionOf(f types.Field) meta.Repetition {
	if f.NotNull {
		return meta.Required
	}
	return meta.Optional
}

func isWritable(t types.Type) bool {
	for _, f := range t.Fields {
		if !isWritable(f.Type) {
			return false
		}
	}
	return t.Kind != types.KindCalendarInterval && (t.Kind != types.KindStruct || len(t.Fields) > 0)
}

func appendElements(elements []meta.Element, f types.Field, repetition meta.Repetition) []meta.Element {
	e, set := meta.Element{Name: f.Name, ID: f.ID, Repetition: &repetition}, &meta.Flag{}
	switch f.Type.Kind {
	case types.KindArray:
		e.Children, e.Converted, e.Logical.List = 1, new(meta.List), set
		return appendElements(append(elements, e), types.Field{Name: "list", Type: types.Struct(f.Type.Fields...)}, meta.Repeated)
	case types.KindMap:
		e.Children, e.Converted, e.Logical.Map = 1, new(meta.Map), set
		elements = append(elements, e, meta.Element{Name: "key_value", Repetition: new(meta.Repeated), Children: 2})
		return appendElements(appendElements(elements, f.Type.Fields[0], meta.Required), f.Type.Fields[1],
			repetitionOf(f.Type.Fields[1]))
	case types.KindVariant:
		e.Children, e.Logical.Variant = 2, &meta.VariantType{Version: 1}
		pair := variantvalue.Pair.Fields
		return appendElements(appendElements(append(elements, e), pair[0], meta.Required), pair[1], meta.Required)
	case types.KindStruct:
		e.Children = int32(len(f.Type.Fields))
		elements = append(elements, e)
		for _, member := range f.Type.Fields {
			elements = appendElements(elements, member, repetitionOf(member))
		}
		return elements
	}
	e.Physical = new(physicalOf(f.Type))
	annotate(&e, f.Type)
	return append(elements, e)
}

func physicalOf(t types.Type) meta.Physical {
	switch s := t.Storage(); {
	case t.Kind == types.KindBoolean:
		return meta.Boolean
	case s <= types.StoreInt32, t.Kind == types.KindDecimal && t.Precision <= maxInt32Precision:
		return meta.Int32
	case s == types.StoreInt64:
		return meta.Int64
	case s == types.StoreFloat32:
		return meta.Float
	case s == types.StoreFloat64:
		return meta.Double
	case s == types.StoreInt128:
		return meta.FixedByteArray
	}
	return meta.ByteArray
}

// annotate gives both forms of the annotation, since older readers know only the converted one.
func annotate(e *meta.Element, t types.Type) {
	set := &meta.Flag{}
	switch t.Kind {
	case types.KindVoid:
		e.Logical.Null = set
	case types.KindByte:
		e.Converted, e.Logical.Integer = new(meta.Signed8), &meta.IntegerType{Bits: 8, Signed: true}
	case types.KindShort:
		e.Converted, e.Logical.Integer = new(meta.Signed16), &meta.IntegerType{Bits: 16, Signed: true}
	case types.KindDecimal:
		decimal := &meta.DecimalType{Scale: int32(t.Scale), Precision: int32(t.Precision)}
		e.Converted, e.Logical.Decimal, e.Scale, e.Precision = new(meta.Decimal), decimal, &decimal.Scale, &decimal.Precision
		if *e.Physical == meta.FixedByteArray {
			e.Length = paddedDecimal
		}
	case types.KindString:
		e.Converted, e.Logical.String = new(meta.UTF8), set
	case types.KindDate:
		e.Converted, e.Logical.Date = new(meta.Date), set
	case types.KindTimestamp, types.KindTimestampNTZ:
		e.Converted = new(meta.TimestampMicros)
		e.Logical.Timestamp = &meta.TimeType{UTC: t.Kind == types.KindTimestamp, Unit: meta.TimeUnit{Micros: set}}
	}
}
