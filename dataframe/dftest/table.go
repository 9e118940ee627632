package dftest

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/samber/lo"

	"github.com/gleed/gleed/dataframe"
)

// shownRows is the most rows of each side in a table.
const shownRows = 20

func columnsText(columns []dataframe.Field) string {
	return strings.Join(lo.Map(columns, func(f dataframe.Field, _ int) string { return f.Name + " " + f.Type }), ", ")
}

func table(columns []dataframe.Field, differences []difference) string {
	var out strings.Builder
	aligned := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	writeLine := func(cells ...string) { _, _ = fmt.Fprintln(aligned, strings.Join(cells, "\t")) }
	writeLine(append([]string{"only in", "row"}, lo.Map(columns, func(f dataframe.Field, _ int) string { return f.Name })...)...)
	var counts [2]int
	for _, d := range differences {
		counts[d.side]++
		if counts[d.side] <= shownRows {
			writeLine(append([]string{sides[d.side], strconv.Itoa(d.position)}, lo.Map(d.row.Values(), cell)...)...)
		}
	}
	_ = aligned.Flush() // A strings.Builder takes every write.
	for side, count := range counts {
		if count > shownRows {
			fmt.Fprintf(&out, "and %d more that are only in %s\n", count-shownRows, sides[side])
		}
	}
	return out.String()
}

func cell(value any, _ int) string {
	switch value := value.(type) {
	case nil:
		return "NULL"
	case string:
		return strconv.Quote(value)
	}
	return fmt.Sprint(value)
}
