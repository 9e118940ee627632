package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/samber/lo"
)

// table prints lines as they are measured.
type table struct {
	out     io.Writer
	columns []column
}

type column struct {
	title string
	shown bool
	value func(line) float64 // 0 leaves the cell empty
	// digits is how many follow the decimal point.
	digits int
}

func newTable(c config, out io.Writer) table {
	t := table{out, lo.Filter([]column{
		{"Gleed ms", true, func(l line) float64 { return 1000 * l.gleed.Seconds }, 0},
		{"Polars ms", true, func(l line) float64 { return 1000 * l.polars.Seconds }, 0},
		{"DuckDB ms", true, func(l line) float64 { return 1000 * l.duckdb.Seconds }, 0},
		{"Spark ms", c.spark, func(l line) float64 { return 1000 * l.spark.Seconds }, 0},
		{"Ratio", true, func(l line) float64 { return l.ratio }, 2},
		{"Speed-up", c.oneCore, func(l line) float64 { return l.gleed.SpeedUp }, 2},
		{"Gleed MB", true, func(l line) float64 { return peakOf(l.gleed) }, 0},
		{"Polars MB", true, func(l line) float64 { return peakOf(l.polars) }, 0},
	}, func(c column, _ int) bool { return c.shown })}
	t.print("Query", func(c column) string { return c.title })
	t.print("---", func(column) string { return "--:" })
	return t
}

// peakOf gives only the built-ins' memory, as the other forms run after them in the same process.
func peakOf(r result) float64 { return lo.Ternary(r.Form == builtin, float64(r.PeakMB), 0) }

func (l line) title() string { return strings.TrimSuffix(l.Name+", "+l.gleed.Form, ", "+builtin) }

func (t table) add(l line) {
	t.print(l.title(), func(c column) string {
		return lo.Ternary(c.value(l) == 0, "", fmt.Sprintf("%.*f", c.digits, c.value(l)))
	})
}

func (t table) print(first string, cell func(column) string) {
	_, _ = fmt.Fprintf(t.out, "| %s | %s |\n", first, strings.Join(lo.Map(t.columns, func(c column, _ int) string { return cell(c) }), " | "))
}
