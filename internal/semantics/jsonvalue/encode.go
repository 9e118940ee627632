package jsonvalue

import (
	"encoding/base64"
	"strconv"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/valuetext"
	"github.com/gleed/gleed/internal/semantics/variantvalue"
)

// Encoder writes rows of vectors as JSON.
type Encoder struct {
	Times *Times
	// KeepNullFields writes the null fields of a struct, which are otherwise left out.
	KeepNullFields bool
	// Pretty puts each member of an object on a line of its own.
	Pretty bool

	depth   int
	scratch []byte
}

// Append writes a row of v, which has any type and encoding.
func (e *Encoder) Append(dst []byte, v *vector.Vector, row int) []byte {
	if v.IsNull(row) {
		return append(dst, "null"...)
	}
	v, row = v.Resolve(row)
	switch t := &v.Type; {
	case t.Kind == types.KindString:
		return valuetext.AppendJSONString(dst, v.Bytes(row), valuetext.Minimal)
	case t.Kind == types.KindBinary:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v.Bytes(row)), '"')
	case t.Kind == types.KindVariant:
		return valuetext.AppendVariant(dst, variantvalue.Of(v.Bytes(row)), e.Times.Zone)
	case t.Kind == types.KindFloat:
		return valuetext.AppendJSONFloat(dst, float64(vector.Values[float32](v)[row]), 32)
	case t.Kind == types.KindDouble:
		return valuetext.AppendJSONFloat(dst, vector.Values[float64](v)[row], 64)
	case t.IsDatetime() || t.IsInterval():
		e.scratch = e.Times.Append(e.scratch[:0], v, row)
		return valuetext.AppendJSONString(dst, e.scratch, valuetext.Minimal)
	case t.Kind == types.KindArray:
		dst = append(dst, '[')
		for i, end := v.Span(row); i < end; i++ {
			dst = e.Append(e.space(separate(dst)), v.Children[0], i)
		}
		return append(e.space(dst), ']')
	case t.IsNested():
		return e.appendObject(dst, v, row)
	}
	return valuetext.AppendValue(dst, v, row, valuetext.Style{Scientific: true})
}

func (e *Encoder) appendObject(dst []byte, v *vector.Vector, row int) []byte {
	dst = append(dst, '{')
	e.depth++
	if v.Type.Kind == types.KindMap {
		keys, values := v.Children[0].Children[0], v.Children[0].Children[1]
		for i, end := v.Span(row); i < end; i++ {
			dst = e.Append(e.appendName(dst, e.keyText(keys, i)), values, i)
		}
	} else {
		for i, field := range v.Children {
			if e.KeepNullFields || !field.IsNull(row) {
				dst = e.Append(e.appendName(dst, vector.Bytes(v.Type.Fields[i].Name)), field, row)
			}
		}
	}
	if e.depth--; dst[len(dst)-1] == '{' {
		return append(e.space(dst), '}')
	}
	return append(e.newLine(dst), '}')
}

// keyText returns a map's key as a name.
func (e *Encoder) keyText(keys *vector.Vector, row int) []byte {
	e.scratch = appendKey(e.scratch[:0], keys, row)
	return e.scratch
}

// appendKey writes a value as Spark stores it: dates, times and intervals as numbers, and structs as lists.
func appendKey(dst []byte, v *vector.Vector, row int) []byte {
	if v.IsNull(row) {
		return append(dst, "null"...)
	}
	v, row = v.Resolve(row)
	switch kind := v.Type.Kind; {
	case kind >= types.KindDate && kind <= types.KindYearMonth:
		return strconv.AppendInt(dst, v.Integer(row), 10)
	case kind == types.KindArray:
		start, end := v.Span(row)
		return appendKeyList(dst, end-start, func(i int) (*vector.Vector, int) { return v.Children[0], start + i })
	case kind == types.KindStruct:
		return appendKeyList(dst, len(v.Children), func(i int) (*vector.Vector, int) { return v.Children[i], row })
	}
	return valuetext.AppendValue(dst, v, row, valuetext.Style{Scientific: true})
}

func appendKeyList(dst []byte, length int, item func(i int) (v *vector.Vector, row int)) []byte {
	dst = append(dst, '[')
	for i := range length {
		if i > 0 {
			dst = append(dst, ',')
		}
		v, row := item(i)
		dst = appendKey(dst, v, row)
	}
	return append(dst, ']')
}

func (e *Encoder) appendName(dst, name []byte) []byte {
	return e.space(append(e.space(valuetext.AppendJSONString(e.newLine(separate(dst)), name, valuetext.Minimal)), ':'))
}

func (e *Encoder) space(dst []byte) []byte {
	if e.Pretty {
		return append(dst, ' ')
	}
	return dst
}

func (e *Encoder) newLine(dst []byte) []byte {
	if !e.Pretty {
		return dst
	}
	dst = append(dst, '\n')
	for range e.depth {
		dst = append(dst, "  "...)
	}
	return dst
}
