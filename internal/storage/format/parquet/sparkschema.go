package parquet

import (
	"encoding/json"
	"strings"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/storage/format/parquet/meta"
)

// sparkSchemaKey names the footer property in which Spark keeps its schema, as JSON. Intervals are stored as bare
// integers, so only this says what they are.
const sparkSchemaKey = "org.apache.spark.sql.parquet.row.metadata"

// sparkType is a type in that JSON: a name, or an object for a nested type.
type sparkType struct {
	name   string
	nested *sparkNested
}

type sparkNested struct {
	Kind              string       `json:"type"`
	Fields            []sparkField `json:"fields,omitzero"`
	Element           sparkType    `json:"elementType,omitzero"`
	ContainsNull      *bool        `json:"containsNull,omitzero"`
	Key               sparkType    `json:"keyType,omitzero"`
	Value             sparkType    `json:"valueType,omitzero"`
	ValueContainsNull *bool        `json:"valueContainsNull,omitzero"`
}

type sparkField struct {
	Name     string    `json:"name"`
	Type     sparkType `json:"type"`
	Nullable bool      `json:"nullable"`
	Metadata struct{}  `json:"metadata"`
}

func (t sparkType) MarshalJSON() ([]byte, error) {
	if t.nested != nil {
		return json.Marshal(t.nested)
	}
	return json.Marshal(t.name)
}

func (t *sparkType) UnmarshalJSON(text []byte) error {
	if text[0] == '{' {
		return json.Unmarshal(text, &t.nested)
	}
	return json.Unmarshal(text, &t.name)
}

var sparkNames = map[types.Kind]string{types.KindByte: "byte", types.KindShort: "short", types.KindInt: "integer", types.KindLong: "long"}

func sparkTypeOf(t types.Type) sparkType {
	switch t.Kind {
	case types.KindArray:
		return sparkType{nested: &sparkNested{Kind: "array", Element: sparkTypeOf(t.Elem()),
			ContainsNull: new(!t.Fields[0].NotNull)}}
	case types.KindMap:
		key, value := sparkTypeOf(t.Key()), sparkTypeOf(t.Value())
		return sparkType{nested: &sparkNested{Kind: "map", Key: key, Value: value, ValueContainsNull: new(!t.Fields[1].NotNull)}}
	case types.KindStruct:
		fields := make([]sparkField, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = sparkField{Name: f.Name, Type: sparkTypeOf(f.Type), Nullable: !f.NotNull}
		}
		return sparkType{nested: &sparkNested{Kind: "struct", Fields: fields}}
	}
	if name, ok := sparkNames[t.Kind]; ok {
		return sparkType{name: name}
	}
	return sparkType{name: t.String()}
}

// restoreSparkTypes finds the intervals, and the variants that Spark 4.0 wrote without an annotation, by Spark's schema. Like
// Spark, it passes over a schema that it cannot parse.
func restoreSparkTypes(columns []*node, properties []meta.Property) {
	for _, property := range properties {
		var root sparkType
		matters := strings.Contains(property.Value, `"interval `) || strings.Contains(property.Value, `"variant"`)
		if property.Key == sparkSchemaKey && matters && json.Unmarshal([]byte(property.Value), &root) == nil {
			root.restore(&node{Field: types.Field{Type: types.Struct(fieldsOf(columns)...)}, children: columns})
		}
	}
}

func (t sparkType) restore(n *node) {
	var parts []sparkType
	children := n.children
	switch {
	case n.Type.Kind == types.KindVariant:
		return
	case t.name == "variant" && n.Type.Kind == types.KindStruct:
		n.makeVariant()
	case t.nested == nil:
		declared, err := types.Parse(t.name)
		if err == nil && (declared.Kind == types.KindDayTime && n.Type.Kind == types.KindLong || declared.Kind == types.KindYearMonth && n.Type.Kind == types.KindInt) {
			n.Type = declared
		}
	case n.Type.Kind == types.KindArray:
		parts = []sparkType{t.nested.Element}
	case n.Type.Kind == types.KindMap:
		// The map's type shares its fields with that of its entries.
		parts, children = []sparkType{t.nested.Key, t.nested.Value}, children[0].children
	default:
		for _, f := range t.nested.Fields {
			parts = append(parts, f.Type)
		}
	}
	if len(parts) != len(children) {
		return
	}
	for i, part := range parts {
		part.restore(children[i])
		n.Type.Fields[i].Type = children[i].Type
	}
}
