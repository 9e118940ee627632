package parquet

import (
	"encoding/json"
	"strings"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/storage/format/parquet/meta"
	"github.com/gleed/gleed/internal/storage/format/sparkschema"
)

// sparkSchemaKey names the footer property in which Spark keeps its schema, as JSON. Intervals are stored as bare
// integers, so only this says what they are.
const sparkSchemaKey = "org.apache.spark.sql.parquet.row.metadata"

// restoreSparkTypes finds the intervals, and the variants that Spark 4.0 wrote without an annotation, by Spark's schema. Like
// Spark, it passes over a schema that it cannot parse.
func restoreSparkTypes(columns []*node, properties []meta.Property) {
	for _, property := range properties {
		var root sparkschema.Type
		matters := strings.Contains(property.Value, `"interval `) || strings.Contains(property.Value, `"variant"`)
		if property.Key == sparkSchemaKey && matters && json.Unmarshal([]byte(property.Value), &root) == nil {
			restoreSparkType(root, &node{Field: types.Field{Type: types.Struct(fieldsOf(columns)...)}, children: columns})
		}
	}
}

func restoreSparkType(t sparkschema.Type, n *node) {
	parts, children := t.Parts(), n.children
	switch {
	case n.Type.Kind == types.KindVariant:
		return
	case t.Name == "variant" && n.Type.Kind == types.KindStruct:
		n.makeVariant()
	case t.Nested == nil:
		declared, err := types.Parse(t.Name)
		if err == nil && (declared.Kind == types.KindDayTime && n.Type.Kind == types.KindLong || declared.Kind == types.KindYearMonth && n.Type.Kind == types.KindInt) {
			n.Type = declared
		}
	case n.Type.Kind == types.KindMap:
		// The map's type shares its fields with that of its entries.
		children = children[0].children
	}
	if len(parts) != len(children) {
		return
	}
	for i, part := range parts {
		restoreSparkType(part, children[i])
		n.Type.Fields[i].Type = children[i].Type
	}
}
