// Package sparkschema has the JSON in which Spark writes a schema, in Parquet's footers and in Delta Lake's log.
package sparkschema

import (
	"encoding/json"

	"github.com/gleed/gleed/internal/columnar/types"
)

// Type is a name, or an object for a nested type.
type Type struct {
	Name   string
	Nested *Nested
}

// Nested is an array, a map or a struct.
type Nested struct {
	Kind              string  `json:"type"`
	Fields            []Field `json:"fields,omitzero"`
	Element           Type    `json:"elementType,omitzero"`
	ContainsNull      *bool   `json:"containsNull,omitzero"`
	Key               Type    `json:"keyType,omitzero"`
	Value             Type    `json:"valueType,omitzero"`
	ValueContainsNull *bool   `json:"valueContainsNull,omitzero"`
}

// Field is a field of a struct. Spark needs its Metadata to be set, even if it is empty.
type Field struct {
	Name     string                     `json:"name"`
	Type     Type                       `json:"type"`
	Nullable bool                       `json:"nullable"`
	Metadata map[string]json.RawMessage `json:"metadata"`
}

// MarshalJSON implements json.Marshaler.
func (t Type) MarshalJSON() ([]byte, error) {
	if t.Nested != nil {
		return json.Marshal(t.Nested)
	}
	return json.Marshal(t.Name)
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *Type) UnmarshalJSON(text []byte) error {
	if text[0] == '{' {
		return json.Unmarshal(text, &t.Nested)
	}
	return json.Unmarshal(text, &t.Name)
}

// Parts returns the types that are directly within t, in the order of a types.Type's Fields.
func (t Type) Parts() (parts []Type) {
	switch {
	case t.Nested == nil:
		return nil
	case t.Nested.Kind == "array":
		return []Type{t.Nested.Element}
	case t.Nested.Kind == "map":
		return []Type{t.Nested.Key, t.Nested.Value}
	}
	for _, f := range t.Nested.Fields {
		parts = append(parts, f.Type)
	}
	return parts
}

var names = map[types.Kind]string{
	types.KindByte: "byte", types.KindShort: "short", types.KindInt: "integer", types.KindLong: "long",
}

// Of returns a type's JSON, without the lengths of strings and without metadata.
func Of(t types.Type) Type {
	switch t.Kind {
	case types.KindArray:
		return Type{Nested: &Nested{Kind: "array", Element: Of(t.Elem()), ContainsNull: new(!t.Fields[0].NotNull)}}
	case types.KindMap:
		hasNulls := !t.Fields[1].NotNull
		return Type{Nested: &Nested{Kind: "map", Key: Of(t.Key()), Value: Of(t.Value()), ValueContainsNull: &hasNulls}}
	case types.KindStruct:
		fields := make([]Field, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = Field{Name: f.Name, Type: Of(f.Type), Nullable: !f.NotNull, Metadata: map[string]json.RawMessage{}}
		}
		return Type{Nested: &Nested{Kind: "struct", Fields: fields}}
	}
	if name, ok := names[t.Kind]; ok {
		return Type{Name: name}
	}
	return Type{Name: t.String()}
}
