package jsonfn

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/jsonvalue"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

type xmlWriter struct {
	xmlDialect
	item, indent string
	times        *jsonvalue.Times
	out          []byte
	depth        int
}

var (
	xmlName          = regexp.MustCompile(`^[\pL_:][\pL\pN\pM_:.-]*$`)
	textEscaper      = strings.NewReplacer("&", "&amp;", "<", "&lt;", "]]>", "]]&gt;", "\r", "&#xd;")
	attributeEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&quot;", "\r", "&#xd;", "\n", "&#xa;", "\t", "&#x9;")
)

// checkName keeps a field's name or a map's key from becoming markup.
func (*xmlWriter) checkName(name string) error {
	if !xmlName.MatchString(name) {
		return errs.New("INVALID_XML", "%.100q cannot name an element or an attribute", name)
	}
	return nil
}

// xmlField is a field of a struct, or an entry of a map.
type xmlField struct {
	name string
	v    *vector.Vector
	row  int
}

func (w *xmlWriter) writeRow(out *vector.Vector, args []*vector.Vector, row int) error {
	w.out, w.depth = w.out[:0], 0
	err := w.element(xmlField{w.rowTag, args[0], row})
	out.AppendBytes(w.out)
	return err
}

func (w *xmlWriter) text(f xmlField) string {
	switch {
	case f.v.IsNull(f.row):
		return *w.null
	case f.v.Type.IsDatetime():
		return string(w.times.Append(nil, f.v, f.row))
	}
	return string(valuetext.AppendValue(nil, f.v, f.row, valuetext.Style{Zone: w.formats.Zone}))
}

// fieldsOf returns what is within an element. An array among them stands for an element for each of its values.
func (w *xmlWriter) fieldsOf(f xmlField) (fields []xmlField) {
	if f.v.IsNull(f.row) {
		return []xmlField{{w.valueTag, f.v, f.row}}
	}
	switch v, row := f.v.Resolve(f.row); v.Type.Kind {
	case types.KindStruct:
		fields = lo.Map(v.Children, func(child *vector.Vector, i int) xmlField {
			return xmlField{v.Type.Fields[i].Name, child, row}
		})
	case types.KindMap:
		for i, end := v.Span(row); i < end; i++ {
			key := xmlField{v: v.Children[0].Children[0], row: i}
			fields = append(fields, xmlField{w.text(key), v.Children[0].Children[1], i})
		}
	case types.KindArray:
		fields = []xmlField{{w.item, v, row}}
	default:
		fields = []xmlField{{w.valueTag, v, row}}
	}
	return lo.Filter(lo.FlatMap(fields, spreadArray), func(f xmlField, _ int) bool { return w.null != nil || !f.v.IsNull(f.row) })
}

func spreadArray(f xmlField, _ int) (elements []xmlField) {
	if f.v.Type.Kind != types.KindArray || f.v.IsNull(f.row) {
		return []xmlField{f}
	}
	v, row := f.v.Resolve(f.row)
	for i, end := v.Span(row); i < end; i++ {
		elements = append(elements, xmlField{f.name, v.Children[0], i})
	}
	return elements
}

func (w *xmlWriter) newLine() {
	if w.indent != "" {
		w.out = append(w.out, "\n"+strings.Repeat(w.indent, w.depth)...)
	}
}

func (w *xmlWriter) element(f xmlField) error {
	attributes, contents := lo.FilterReject(w.fieldsOf(f), func(f xmlField, _ int) bool {
		return f.name != w.valueTag && w.prefix != "" && strings.HasPrefix(f.name, w.prefix)
	})
	err := w.checkName(f.name)
	w.out = append(w.out, "<"+f.name...)
	for _, a := range attributes {
		name := strings.TrimPrefix(a.name, w.prefix)
		err = cmp.Or(err, w.checkName(name))
		w.out = fmt.Appendf(w.out, ` %s="%s"`, name, attributeEscaper.Replace(w.text(a)))
	}
	if len(contents) == 0 {
		w.out = append(w.out, "/>"...)
		return err
	}
	w.out = append(w.out, '>')
	w.depth++
	for _, content := range contents {
		if content.name == w.valueTag {
			w.out = append(w.out, textEscaper.Replace(w.text(content))...)
		} else {
			w.newLine()
			err = cmp.Or(err, w.element(content))
		}
	}
	w.depth--
	if contents[len(contents)-1].name != w.valueTag {
		w.newLine()
	}
	w.out = append(w.out, "</"+f.name+">"...)
	return err
}
