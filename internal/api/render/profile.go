package render

import (
	"fmt"
	"html"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/base/profile"
)

// maxOperatorText keeps a profile's lines readable. Explain has them whole.
const maxOperatorText = 100

// section is a table of a profile. The last column of a row says what the others measure.
type section struct {
	header []string
	rows   [][]string
	// shares has each row's part of the time.
	shares []float64
}

func duration(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

func partitionSizes(rows []int64) string {
	if len(rows) == 0 {
		return ""
	}
	sorted := slices.Sorted(slices.Values(rows))
	return fmt.Sprintf("; %d partitions of %d to %d rows, median %d", len(rows), sorted[0], sorted[len(rows)-1], sorted[len(rows)/2])
}

func sections(p *profile.Profile) []section {
	operators := section{header: []string{"time", "rows in", "rows out", "estimated", "memory", "spilled", "operator"}}
	var total time.Duration
	if p.Plan != nil {
		walk(p.Plan, "", "", func(o *profile.Operator, _ string) { total += o.Time })
		walk(p.Plan, "", "", func(o *profile.Operator, branch string) {
			operators.rows = append(operators.rows, []string{
				duration(o.Time), fmt.Sprint(o.RowsIn), fmt.Sprint(o.RowsOut), estimated(o),
				memory.Format(o.PeakMemory), memory.Format(o.SpilledBytes),
				branch + truncate(line(o), maxOperatorText) + partitionSizes(o.PartitionRows),
			})
			operators.shares = append(operators.shares, float64(o.Time)/float64(max(total, 1)))
		})
	}
	if len(p.Functions) == 0 {
		return []section{operators}
	}
	functions := section{header: []string{
		"time", "waiting", "retries", "timeouts", "memo hits", "calls", "rows", "errors to null", "tier", "function",
	}}
	for _, f := range p.Functions {
		functions.rows = append(functions.rows, []string{
			duration(f.Time), duration(f.Waiting), fmt.Sprint(f.Retries), fmt.Sprint(f.Timeouts), fmt.Sprint(f.MemoHits),
			fmt.Sprint(f.Calls), fmt.Sprint(f.Rows), fmt.Sprint(f.ErrorsToNull), f.Tier, escape(f.Name),
		})
		functions.shares = append(functions.shares, min(1, float64(f.Time)/float64(max(total, 1))))
	}
	return []section{operators, functions}
}

// summary returns the lines above a profile's tables.
func summary(p *profile.Profile) []string {
	lines := []string{"Elapsed: " + duration(p.Elapsed)}
	if p.Err != nil {
		lines = append(lines, "Failed: "+p.Err.Error())
	}
	if p.BytesRead > 0 {
		lines = append(lines, fmt.Sprintf("Read: %s, with %d malformed rows", memory.Format(p.BytesRead), p.MalformedRows))
	}
	if p.RowsWritten > 0 || p.FilesWritten > 0 {
		size := memory.Format(p.BytesWritten)
		lines = append(lines, fmt.Sprintf("Written: %d rows, %d files, %s", p.RowsWritten, p.FilesWritten, size))
	}
	return lines
}

// ProfileText returns a profile as tables of text.
func ProfileText(p *profile.Profile) string {
	var out strings.Builder
	out.WriteString(strings.Join(summary(p), "\n") + "\n")
	for _, s := range sections(p) {
		out.WriteString("\n")
		aligned := tabwriter.NewWriter(&out, 0, 0, 2, ' ', tabwriter.AlignRight)
		for _, row := range append([][]string{s.header}, s.rows...) {
			last := len(row) - 1
			_, _ = fmt.Fprintf(aligned, "%s\t  %s\n", strings.Join(row[:last], "\t"), row[last])
		}
		_ = aligned.Flush() // A strings.Builder takes every write.
	}
	if len(p.Advice) > 0 {
		out.WriteString("\nAdvice:\n- " + strings.Join(p.Advice, "\n- ") + "\n")
	}
	return out.String()
}

// ProfileHTML returns a profile as an HTML fragment, with a bar for each time.
func ProfileHTML(p *profile.Profile) string {
	var out strings.Builder
	writeCells := func(tag string, row []string) {
		for c, cell := range row {
			style := "text-align:right;white-space:nowrap"
			if c == len(row)-1 {
				style = "text-align:left;white-space:pre;font-family:monospace"
			}
			fmt.Fprintf(&out, `<%s style="padding:0 .5em;%s">%s</%[1]s>`, tag, style, html.EscapeString(cell))
		}
		out.WriteString("</tr>\n")
	}
	out.WriteString("<div>")
	for _, line := range summary(p) {
		fmt.Fprintf(&out, "<p>%s</p>\n", html.EscapeString(line))
	}
	for _, s := range sections(p) {
		out.WriteString("<table>\n<tr><th></th>")
		writeCells("th", s.header)
		for r, row := range s.rows {
			fmt.Fprintf(&out, `<tr><td style="min-width:100px"><div style="height:.8em;background:#4c78a8;width:%.0fpx"></div></td>`, 100*s.shares[r])
			writeCells("td", row)
		}
		out.WriteString("</table>\n")
	}
	for _, advice := range p.Advice {
		fmt.Fprintf(&out, "<p>Advice: %s</p>\n", html.EscapeString(advice))
	}
	return out.String() + "</div>"
}
