package jsonfn

import (
	"bytes"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/jsonvalue"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

type csvWriter struct {
	csvDialect
	times    *jsonvalue.Times
	quoteAll bool
	text     []byte
}

func (w *csvWriter) write(dst []byte, structs *vector.Vector, row int) []byte {
	for i, field := range structs.Children {
		if i > 0 {
			dst = append(dst, w.sep...)
		}
		w.text = w.appendValue(w.text[:0], field, structs.Index(row))
		switch text := w.trim(w.text); {
		case len(text) == 0 && w.quoteAll:
			dst = append(dst, w.quote, w.quote)
		case len(text) == 0 && !field.IsNull(structs.Index(row)):
			dst = append(dst, w.empty...)
		// As in Spark, a line break counts even at the end, where it is trimmed.
		case w.quoteAll || len(text) > 0 && w.needsQuotes(w.text[bytes.Index(w.text, text):], i == 0):
			dst = w.appendQuoted(dst, text)
		default:
			dst = append(dst, text...)
		}
	}
	return dst
}

func (w *csvWriter) needsQuotes(text []byte, startsLine bool) bool {
	return w.quote != 0 && (bytes.Contains(text, w.sep) || bytes.IndexByte(text, w.quote) >= 0 || bytes.ContainsAny(text, "\r\n") ||
		startsLine && bytes.HasPrefix(text, []byte("#")))
}

func (w *csvWriter) appendQuoted(dst, text []byte) []byte {
	dst = append(dst, w.quote)
	for _, c := range text {
		if c == w.quote || c == w.escape {
			dst = append(dst, w.escape)
		}
		dst = append(dst, c)
	}
	return append(dst, w.quote)
}

func (w *csvWriter) appendValue(dst []byte, v *vector.Vector, row int) []byte {
	switch t := &v.Type; {
	case v.IsNull(row):
		return append(dst, w.null...)
	case t.IsDatetime():
		return w.times.Append(dst, v, row)
	case t.Kind == types.KindStruct:
		dst = append(dst, '{')
		for i, field := range v.Children {
			dst = w.appendPart(dst, lo.Ternary(i > 0, ",", ""), field, row)
		}
		return append(dst, '}')
	case t.IsNested():
		return w.appendList(dst, v, row)
	}
	return valuetext.AppendValue(dst, v, row, valuetext.Style{Show: true, Scientific: true})
}

func (w *csvWriter) appendList(dst []byte, list *vector.Vector, row int) []byte {
	isMap, elements := list.Type.Kind == types.KindMap, list.Children[0]
	brackets, comma := lo.Ternary(isMap, "{}", "[]"), ""
	dst = append(dst, brackets[0])
	for i, end := list.Span(row); i < end; i, comma = i+1, "," {
		if isMap {
			dst = w.appendPart(w.appendPart(dst, comma, elements.Children[0], i), " ->", elements.Children[1], i)
		} else {
			dst = w.appendPart(dst, comma, elements, i)
		}
	}
	return append(dst, brackets[1])
}

// appendPart writes a part of a nested value after a separator, and a space if there are both.
func (w *csvWriter) appendPart(dst []byte, separator string, v *vector.Vector, row int) []byte {
	if dst = append(dst, separator...); separator != "" && (w.null != "" || !v.IsNull(row)) {
		dst = append(dst, ' ')
	}
	return w.appendValue(dst, v, row)
}
