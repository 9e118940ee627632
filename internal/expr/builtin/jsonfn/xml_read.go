package jsonfn

import (
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/jsonvalue"
	"github.com/gleed/gleed/internal/semantics/variantvalue"
	"github.com/gleed/gleed/internal/semantics/xmlvalue"
)

type xmlReader struct {
	xmlDialect
	// scalars reads a text as a value, as it would a field of CSV.
	scalars  *csvReader
	variants variantvalue.Builder
}

func newXMLReader(d xmlDialect) *xmlReader {
	return &xmlReader{xmlDialect: d, scalars: newCSVReader(csvDialect{formats: d.formats})}
}

// xmlMember is an attribute, a text or an element within an element. Only the last has a node.
type xmlMember struct {
	name, text string
	node       *xmlvalue.Node
}

func (r *xmlReader) nameOf(prefix, name string) string {
	if r.skipsNamespaces {
		return name
	}
	return xmlvalue.FullName(prefix, name)
}

func (r *xmlReader) trimmed(text string) string {
	if r.trims {
		return strings.TrimSpace(text)
	}
	return text
}

func (r *xmlReader) membersOf(m xmlMember) (members []xmlMember) {
	if m.node == nil {
		return []xmlMember{{name: r.valueTag, text: m.text}}
	}
	for _, a := range m.node.Attributes {
		if !r.skipsAttributes {
			members = append(members, xmlMember{name: r.prefix + r.nameOf(a.Name.Space, a.Name.Local), text: r.trimmed(a.Value)})
		}
	}
	for _, child := range m.node.Elements() {
		text := child.Text
		if len(child.Elements()) == 0 {
			text = strings.Join(child.Texts(), "")
		}
		members = append(members, xmlMember{r.nameOf(child.Prefix, child.Name), r.trimmed(text), child})
	}
	for _, text := range m.node.Texts() {
		if strings.TrimSpace(text) != "" {
			members = append(members, xmlMember{name: r.valueTag, text: r.trimmed(text)})
		}
	}
	return members
}

// isLeaf reports whether a member is only a text.
func (r *xmlReader) isLeaf(m xmlMember) bool {
	return m.node == nil || len(m.node.Elements()) == 0 && (r.skipsAttributes || len(m.node.Attributes) == 0)
}

func (r *xmlReader) read(out *vector.Vector, text []byte) bool {
	document, err := xmlvalue.Parse(vector.Str(text))
	if err != nil {
		out.AppendNull()
		return false
	}
	root := document.Elements()[0]
	// As in Spark, one value that does not suit its type spoils the record.
	record := vector.New(out.Type, 0)
	if !r.appendValue(record, xmlMember{node: root, text: r.trimmed(strings.Join(root.Texts(), ""))}) {
		out.AppendNull()
		return false
	}
	out.AppendRow(record, 0)
	return true
}

// appendField appends the members that have one name: all of them to an array, and otherwise the last.
func (r *xmlReader) appendField(out *vector.Vector, members []xmlMember) bool {
	switch {
	case len(members) == 0:
		out.AppendNull()
		return true
	case out.Type.Kind == types.KindArray:
		defer out.EndList()
		return lo.EveryBy(members, func(m xmlMember) bool { return r.appendValue(out.Children[0], m) })
	}
	return r.appendValue(out, members[len(members)-1])
}

func (r *xmlReader) appendValue(out *vector.Vector, m xmlMember) bool {
	switch kind := out.Type.Kind; {
	case kind == types.KindStruct:
		defer out.EndRow()
		byName := lo.GroupBy(r.membersOf(m), func(m xmlMember) string { return strings.ToLower(m.name) })
		return lo.EveryBy(lo.Range(len(out.Children)), func(i int) bool {
			return r.appendField(out.Children[i], byName[strings.ToLower(out.Type.Fields[i].Name)])
		})
	case kind == types.KindMap:
		defer out.EndList()
		entries := out.Children[0]
		return lo.EveryBy(lo.PartitionBy(r.membersOf(m), memberName), func(members []xmlMember) bool {
			defer entries.EndRow()
			entries.Children[0].AppendString(members[0].name)
			return r.appendField(entries.Children[1], members)
		})
	case kind == types.KindArray:
		return r.appendField(out, r.membersOf(m))
	case kind == types.KindVariant:
		r.addVariant(m)
		out.Data = r.variants.Finish(out.Data)
		out.EndString()
	case r.null != nil && m.text == *r.null, m.text == "" && kind != types.KindString:
		out.AppendNull()
	case kind == types.KindBoolean && (m.text == "0" || m.text == "1"):
		vector.Append(out, m.text == "1")
	default:
		return r.scalars.appendField(out, vector.Bytes(m.text))
	}
	return true
}

func memberName(m xmlMember) string { return m.name }

func (r *xmlReader) addVariant(m xmlMember) {
	b := &r.variants
	if r.isLeaf(m) {
		value := vector.New(r.typeOf(m), 0)
		r.appendValue(value, m)
		_ = b.Row(value, 0) // Only an object can fail.
		return
	}
	object := b.Begin()
	for _, members := range lo.PartitionBy(r.membersOf(m), memberName) {
		b.Key([]byte(members[0].name))
		if len(members) == 1 {
			r.addVariant(members[0])
			continue
		}
		array := b.Begin()
		for _, element := range members {
			b.Element()
			r.addVariant(element)
		}
		b.EndArray(array)
	}
	_ = b.EndObject(object) // Each name is there once.
}

func (r *xmlReader) typeOf(m xmlMember) types.Type {
	switch {
	case !r.isLeaf(m):
		return r.structOf(m.node)
	case m.text == "" || r.null != nil && m.text == *r.null:
		return types.Void
	}
	switch t := r.scalars.typeOf(vector.Bytes(m.text)); t.Kind {
	case types.KindInt:
		return types.Long
	case types.KindDecimal:
		return types.Double
	default:
		return t
	}
}

func (r *xmlReader) structOf(node *xmlvalue.Node) types.Type {
	fields := lo.Map(lo.PartitionBy(r.membersOf(xmlMember{node: node}), memberName),
		func(members []xmlMember, _ int) types.Field {
			t := types.Void
			for _, member := range members {
				t = r.merge(t, r.typeOf(member))
			}
			if len(members) > 1 {
				t = types.Array(t)
			}
			return types.Field{Name: members[0].name, Type: t}
		})
	slices.SortFunc(fields, func(a, b types.Field) int { return strings.Compare(a.Name, b.Name) })
	return types.Struct(fields...)
}

// merge is JSON's, but a value is an array of one, and a text is a struct of just that.
func (r *xmlReader) merge(a, b types.Type) types.Type {
	switch {
	case a.Kind == types.KindVoid || b.Kind == types.KindVoid || !a.IsNested() && !b.IsNested():
		return jsonvalue.Merge(a, b)
	case a.Kind == types.KindArray || b.Kind == types.KindArray:
		return types.Array(r.merge(elementOf(a), elementOf(b)))
	}
	byName := map[string]types.Type{}
	for _, t := range []types.Type{a, b} {
		if !t.IsNested() {
			t = types.Struct(types.Field{Name: r.valueTag, Type: t})
		}
		for _, f := range t.Fields {
			byName[f.Name] = r.merge(byName[f.Name], f.Type)
		}
	}
	return types.Struct(lo.Map(slices.Sorted(maps.Keys(byName)), func(name string, _ int) types.Field {
		return types.Field{Name: name, Type: byName[name]}
	})...)
}

func elementOf(t types.Type) types.Type {
	if t.Kind == types.KindArray {
		return t.Elem()
	}
	return t
}
