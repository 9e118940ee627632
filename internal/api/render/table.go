package render

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

const minColumnWidth = 3

var escape = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`, "\f", `\f`, "\b", `\b`, "\v", `\v`, "\a", `\a`).Replace

// Table says how to show rows.
type Table struct {
	Rows int
	// Truncate is the most characters in a cell, or 0 for all.
	Truncate int
	Vertical bool
	Zone     *time.Location
}

// Text returns what Spark's show prints. The batches have one row more than t.Rows if there are more.
func (t Table) Text(schema []types.Field, batches []*vector.Batch) string {
	header := make([]string, len(schema))
	for i, f := range schema {
		header[i] = escape(f.Name)
	}
	var rows [][]string
	more := false
	for _, b := range batches {
		for row := range b.Rows {
			if more = len(rows) == t.Rows; !more {
				rows = append(rows, t.cells(b, row))
			}
		}
	}
	text := t.grid(header, rows)
	if t.Vertical {
		text = records(header, rows)
	}
	switch {
	case more && t.Rows == 1:
		text += "only showing top 1 row"
	case more:
		text += fmt.Sprintf("only showing top %d rows", t.Rows)
	case t.Vertical && len(rows) == 0:
		text += "(0 rows)"
	}
	return text + "\n"
}

func (t Table) cells(b *vector.Batch, row int) []string {
	cells := make([]string, len(b.Columns))
	for i, column := range b.Columns {
		text := "NULL"
		if !column.IsNull(row) {
			text = escape(string(valuetext.AppendValue(nil, column, row, valuetext.Style{Zone: t.Zone, Show: true})))
		}
		cells[i] = truncate(text, t.Truncate)
	}
	return cells
}

func truncate(text string, limit int) string {
	switch {
	case limit <= 0 || utf8.RuneCountInString(text) <= limit:
		return text
	case limit < 4:
		return string([]rune(text)[:limit])
	}
	return string([]rune(text)[:limit-3]) + "..."
}

// displayWidth returns how wide text is on a terminal.
func displayWidth(text string) int {
	n := 0
	for _, r := range text {
		kind := width.LookupRune(r).Kind()
		n += 1 + vector.Bit(kind == width.EastAsianWide || kind == width.EastAsianFullwidth || r > 0xFFFF)
	}
	return n
}

func padding(text string, to int) string { return strings.Repeat(" ", max(0, to-displayWidth(text))) }

func (t Table) grid(header []string, rows [][]string) string {
	rows = append([][]string{header}, rows...)
	widths, dashes := make([]int, len(header)), make([]string, len(header))
	for c := range header {
		for _, row := range rows {
			widths[c] = max(widths[c], minColumnWidth, displayWidth(row[c]))
		}
		dashes[c] = strings.Repeat("-", widths[c])
	}
	rule := "+" + strings.Join(dashes, "+") + "+\n"
	var out strings.Builder
	out.WriteString(rule)
	for r, row := range rows {
		cells := make([]string, len(row))
		for c, cell := range row {
			if cells[c] = cell + padding(cell, widths[c]); t.Truncate > 0 {
				cells[c] = padding(cell, widths[c]) + cell
			}
		}
		if out.WriteString("|" + strings.Join(cells, "|") + "|\n"); r == 0 {
			out.WriteString(rule)
		}
	}
	return out.String() + rule
}

func records(header []string, rows [][]string) string {
	nameWidth, valueWidth := minColumnWidth, minColumnWidth
	for c, name := range header {
		nameWidth = max(nameWidth, displayWidth(name))
		for _, row := range rows {
			valueWidth = max(valueWidth, displayWidth(row[c]))
		}
	}
	var out strings.Builder
	for r, row := range rows {
		title := fmt.Sprintf("-RECORD %d", r)
		out.WriteString(title + strings.Repeat("-", max(0, nameWidth+valueWidth+5-len(title))) + "\n")
		for c, cell := range row {
			fmt.Fprintf(&out, " %s%s | %s%s \n", header[c], padding(header[c], nameWidth), cell, padding(cell, valueWidth))
		}
	}
	return out.String()
}
