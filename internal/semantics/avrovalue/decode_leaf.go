package avrovalue

import (
	"cmp"
	"math"

	"github.com/samber/lo"
	"github.com/twmb/avro/atype"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// decodingLeaf takes schemas of one kind, or a writer's that can be promoted to the reader's.
func decodingLeaf(writer, reader *Schema) (decode, error) {
	switch writer.kind() {
	case atype.Boolean:
		return decodeBoolean, nil
	case atype.Int, atype.Long:
		return decodingInteger(writer, reader), nil
	case atype.Float:
		if reader.kind() == atype.Double {
			return func(in *Input, v *vector.Vector) { vector.Append(v, float64(in.float())) }, nil
		}
		return func(in *Input, v *vector.Vector) { vector.Append(v, in.float()) }, nil
	case atype.Double:
		return func(in *Input, v *vector.Vector) { vector.Append(v, in.double()) }, nil
	case atype.Enum:
		return decodingEnum(writer, reader), nil
	}
	next, size := (*Input).Bytes, int64(writer.node.Size)
	if writer.kind() == atype.Fixed {
		next = func(in *Input) []byte { return in.Fixed(size) }
	}
	switch t := reader.Type; {
	case writer.kind() == atype.Fixed && writer.node.Size != reader.node.Size,
		t.Kind == types.KindDecimal && writer.Type.Kind == types.KindDecimal && writer.Type.Scale != t.Scale:
		return nil, mismatch(writer, reader)
	case t.Kind == types.KindDecimal:
		return decodingDecimal(next, t), nil
	}
	return func(in *Input, v *vector.Vector) { v.AppendBytes(next(in)) }, nil
}

func decodeBoolean(in *Input, v *vector.Vector) {
	b := in.Fixed(1)
	if b != nil && b[0] > 1 {
		in.failf("a boolean is %d", b[0])
	}
	vector.Append(v, b != nil && b[0] == 1)
}

func decodingInteger(writer, reader *Schema) decode {
	switch reader.Type.Storage() {
	case types.StoreInt8:
		return decodeNarrow[int8]
	case types.StoreInt16:
		return decodeNarrow[int16]
	case types.StoreInt32:
		return func(in *Input, v *vector.Vector) { vector.Append(v, in.int()) }
	case types.StoreFloat32:
		return func(in *Input, v *vector.Vector) { vector.Append(v, float32(in.Long())) }
	case types.StoreFloat64:
		return func(in *Input, v *vector.Vector) { vector.Append(v, float64(in.Long())) }
	}
	// The unit of a timestamp is the writer's, if that names one.
	if reader.microsPerUnit() > 0 && cmp.Or(writer.microsPerUnit(), reader.microsPerUnit()) == microsPerMilli {
		return decodeMillis
	}
	return func(in *Input, v *vector.Vector) { vector.Append(v, in.Long()) }
}

func decodeNarrow[T int8 | int16](in *Input, v *vector.Vector) {
	x := in.Long()
	if int64(T(x)) != x {
		in.failf("%d is too large for %s", x, v.Type.SQL())
	}
	vector.Append(v, T(x))
}

func decodeMillis(in *Input, v *vector.Vector) {
	millis := in.Long()
	if millis > math.MaxInt64/microsPerMilli || millis < math.MinInt64/microsPerMilli {
		in.failf("%d milliseconds are too many for a timestamp", millis)
	}
	vector.Append(v, millis*microsPerMilli)
}

func decodingDecimal(next func(*Input) []byte, t types.Type) decode {
	isShort := t.Storage() == types.StoreInt64
	return func(in *Input, v *vector.Vector) {
		x, fits := decimalOf(next(in))
		if !fits || !x.Fits(t.Precision) {
			in.failf("a number has too many digits for %s", t)
		}
		if isShort {
			vector.Append(v, int64(x.Lo))
		} else {
			vector.Append(v, x)
		}
	}
}

func decodingEnum(writer, reader *Schema) decode {
	known := lo.Keyify(reader.node.Symbols)
	symbols := lo.Map(writer.node.Symbols, func(symbol string, _ int) string {
		if lo.HasKey(known, symbol) {
			return symbol
		}
		return reader.node.EnumDefault
	})
	return func(in *Input, v *vector.Vector) {
		switch index := in.index(len(symbols), "an enum"); {
		case index >= 0 && symbols[index] == "":
			in.failf("%s lacks the symbol %s, and has no default", reader, writer.node.Symbols[index])
		case index >= 0 && in.grow(int64(len(symbols[index]))):
			v.AppendString(symbols[index])
			return
		}
		v.AppendNull()
	}
}
