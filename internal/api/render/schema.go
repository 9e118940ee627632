package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/gleed/gleed/internal/columnar/types"
)

// Schema returns what Spark's printSchema prints, down to the given level.
func Schema(schema []types.Field, levels int) string {
	var out strings.Builder
	out.WriteString("root\n")
	writeFields(&out, types.Struct(schema...), " |", levels)
	return out.String() + "\n"
}

var treeNames = map[types.Kind]string{
	types.KindByte: "byte", types.KindShort: "short", types.KindInt: "integer", types.KindLong: "long",
	types.KindArray: "array", types.KindMap: "map", types.KindStruct: "struct",
}

func writeFields(out *strings.Builder, parent types.Type, indent string, levels int) {
	if levels == 0 {
		return
	}
	for i, f := range parent.Fields {
		name, nulls := cmp.Or(treeNames[f.Type.Kind], f.Type.String()), fmt.Sprintf(" (nullable = %t)", !f.NotNull)
		switch parent.Kind {
		case types.KindArray:
			nulls = fmt.Sprintf(" (containsNull = %t)", !f.NotNull)
		case types.KindMap:
			nulls = [2]string{"", fmt.Sprintf(" (valueContainsNull = %t)", !f.NotNull)}[i]
		}
		fmt.Fprintf(out, "%s-- %s: %s%s\n", indent, escape(f.Name), name, nulls)
		writeFields(out, f.Type, indent+"    |", levels-1)
	}
}
