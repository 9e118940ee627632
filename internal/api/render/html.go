package render

import (
	"fmt"
	"html"
	"strings"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// HTML is Text as an HTML fragment, with each column's type under its name.
func (t Table) HTML(schema []types.Field, batches []*vector.Batch) string {
	var out strings.Builder
	cell := func(tag string, column int, text, style string) {
		side := "left"
		if schema[column].Type.IsNumeric() {
			side = "right"
		}
		// Notebooks would typeset the text between two dollar signs, except in code.
		fmt.Fprintf(&out, `<%s style="text-align:%s;white-space:pre;padding:.2em .6em;%s"><code style="all:unset">%s</code></%[1]s>`, tag, side, style, html.EscapeString(text))
	}
	out.WriteString("<div><table>\n<thead><tr>")
	for c, f := range schema {
		cell("th", c, escape(f.Name), "")
	}
	out.WriteString("</tr>\n<tr>")
	for c, f := range schema {
		cell("th", c, truncate(f.Type.String(), t.Truncate), "font-weight:normal;opacity:.6")
	}
	out.WriteString("</tr></thead>\n<tbody>")
	shown, more := 0, ""
	for _, b := range batches {
		for row := range b.Rows {
			if shown++; shown > t.Rows {
				more = fmt.Sprintf("<p>only showing top %d rows</p>", t.Rows)
				break
			}
			out.WriteString("<tr>")
			for c, text := range t.cells(b, row) {
				cell("td", c, text, [2]string{"", "opacity:.5"}[vector.Bit(b.Columns[c].IsNull(row))])
			}
			out.WriteString("</tr>\n")
		}
	}
	return out.String() + "</tbody></table>" + more + "</div>"
}
