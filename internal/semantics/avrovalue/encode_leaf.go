package avrovalue

import (
	"encoding/binary"
	"strings"

	"github.com/twmb/avro/atype"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// encodingLeaf returns nil if Spark does not write the type as the schema.
func encodingLeaf(t types.Type, s *Schema, at place) Encoder {
	switch from, to := t.Kind, s.kind(); {
	case from == types.KindDecimal && t.Equal(s.Type):
		return encodingDecimal(s)
	case from == types.KindTimestamp || from == types.KindTimestampNTZ:
		return encodingTimestamp(t, s)
	case from == types.KindByte && to == atype.Int:
		return encodeInteger[int8]
	case from == types.KindShort && to == atype.Int:
		return encodeInteger[int16]
	case t.Storage() == types.StoreInt32 && to == atype.Int:
		return encodeInteger[int32]
	case (from == types.KindLong || from == types.KindDayTime) && to == atype.Long:
		return encodeInteger[int64]
	case from != primitives[to].Kind:
		return nil
	case to == atype.Boolean:
		return encodeBoolean
	case to == atype.Float:
		return encodeFloat
	case to == atype.Double:
		return encodeDouble
	case to == atype.Enum:
		return encodingEnum(s, at)
	case to == atype.Fixed:
		return encodingFixed(s, at)
	}
	return func(dst []byte, v *vector.Vector, row int) ([]byte, error) {
		return appendBytes(dst, v.Bytes(row)), nil
	}
}

func appendBytes(dst, b []byte) []byte { return append(binary.AppendVarint(dst, int64(len(b))), b...) }

func encodeInteger[T vector.Integer](dst []byte, v *vector.Vector, row int) ([]byte, error) {
	return binary.AppendVarint(dst, int64(vector.Values[T](v)[row])), nil
}

func encodeBoolean(dst []byte, v *vector.Vector, row int) ([]byte, error) {
	return append(dst, byte(vector.Bit(vector.Values[bool](v)[row]))), nil
}

func encodeFloat(dst []byte, v *vector.Vector, row int) ([]byte, error) {
	return binary.LittleEndian.AppendUint32(dst, vector.Values[uint32](v)[row]), nil
}

func encodeDouble(dst []byte, v *vector.Vector, row int) ([]byte, error) {
	return binary.LittleEndian.AppendUint64(dst, vector.Values[uint64](v)[row]), nil
}

// encodingTimestamp writes milliseconds to a plain long, as Spark does.
func encodingTimestamp(t types.Type, s *Schema) Encoder {
	switch isPlain := s.kind() == atype.Long && s.node.LogicalType == ""; {
	case !isPlain && s.Type.Kind != t.Kind:
		return nil
	case s.microsPerUnit() == 1:
		return encodeInteger[int64]
	}
	return func(dst []byte, v *vector.Vector, row int) ([]byte, error) {
		micros := vector.Values[int64](v)[row]
		return binary.AppendVarint(dst, micros/microsPerMilli-int64(vector.Bit(micros%microsPerMilli < 0))), nil
	}
}

func encodingDecimal(s *Schema) Encoder {
	isFixed, size := s.kind() == atype.Fixed, s.node.Size
	return func(dst []byte, v *vector.Vector, row int) ([]byte, error) {
		x := v.Unscaled(row)
		if isFixed {
			return appendDecimal(dst, x, size), nil
		}
		least := decimalBytes(x)
		return appendDecimal(binary.AppendVarint(dst, int64(least)), x, least), nil
	}
}

func encodingEnum(s *Schema, at place) Encoder {
	indices := make(map[string]int64, len(s.node.Symbols))
	for i, symbol := range s.node.Symbols {
		indices[symbol] = int64(i)
	}
	return func(dst []byte, v *vector.Vector, row int) ([]byte, error) {
		index, known := indices[v.Str(row)]
		if !known {
			return nil, at.refuse("%.100q is not among the symbols %.200s", v.Str(row), strings.Join(s.node.Symbols, ", "))
		}
		return binary.AppendVarint(dst, index), nil
	}
}

func encodingFixed(s *Schema, at place) Encoder {
	return func(dst []byte, v *vector.Vector, row int) ([]byte, error) {
		b := v.Bytes(row)
		if len(b) != s.node.Size {
			return nil, at.refuse("it has %d bytes, and the schema has %s", len(b), s)
		}
		return append(dst, b...), nil
	}
}
