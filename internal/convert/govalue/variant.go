package govalue

import (
	"reflect"
	"time"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/jsonvalue"
	"github.com/gleed/gleed/internal/semantics/valuetext"
	"github.com/gleed/gleed/internal/semantics/variantvalue"
)

// A variant is JSON in Go: a json.RawMessage, or any other type of string or of bytes.

func holdsJSON(t reflect.Type) bool {
	own, isScalar := scalarType(t)
	return isScalar && (own.Kind == types.KindString || own.Kind == types.KindBinary)
}

func variantDecoder(to reflect.Type, zone *time.Location) Decoder {
	decode := decodeBinaries
	if to.Kind() == reflect.String {
		decode = decodeStrings
	}
	return func(v *vector.Vector, dst Cells) error {
		texts := (*vector.Arena)(nil).New(types.String, 0)
		for i := range v.Len {
			if !v.IsNull(i) {
				texts.Data = valuetext.AppendVariant(texts.Data, variantvalue.Of(v.Bytes(i)), zone)
			}
			texts.EndString()
		}
		return decode(texts, dst)
	}
}

func variantEncoder(from reflect.Type) Encoder {
	encode := encodeText[[]byte](types.Binary)
	if from.Kind() == reflect.String {
		encode = encodeText[string](types.String)
	}
	return func(a *vector.Arena, src Cells) (*vector.Vector, error) {
		texts, err := encode(a, src)
		if err != nil {
			return nil, err
		}
		var parser jsonvalue.Variants
		out := a.New(types.Variant, 0)
		for i := range texts.Len {
			if texts.IsNull(i) {
				out.AppendNull()
				continue
			}
			if out.Data, err = parser.Parse(out.Data, texts.Bytes(i)); err != nil {
				return nil, err
			}
			out.EndString()
		}
		return out, nil
	}
}
