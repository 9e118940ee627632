// Package conformance holds queries with the answers that Apache Spark 4.1 gave, and the test that holds Gleed to them.
//
// testdata/tables has the tables t, orders and customers, as Spark wrote them. Each line of a file in testdata/cases is
// a [Case]. record.py asks Spark for more; docs/contributing.md says how.
package conformance

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Case is a query and Spark's answer.
type Case struct {
	// Before has statements that run first, in an empty database.
	Before []string
	SQL    string
	// Conf has the settings that differ from the defaults.
	Conf map[string]string
	// Columns has the name and the type of each. A null name is not compared.
	Columns [][2]*string
	// Rows has each value cast to a string, or null.
	Rows [][]*string
	// Ordered is set if the order of the rows counts.
	Ordered bool
	// Error, in place of a result, is the class of the error. An empty one matches any error.
	Error *string
}

// Read parses cases, one on each line.
func Read(r io.Reader) ([]Case, error) {
	var cases []Case
	for decoder := json.NewDecoder(bufio.NewReader(r)); decoder.More(); {
		var c Case
		if err := decoder.Decode(&c); err != nil {
			return nil, err
		}
		cases = append(cases, c)
	}
	return cases, nil
}

// Mismatch describes how rows differ from the recorded ones, or returns "".
func (c *Case) Mismatch(rows [][]*string) string {
	if len(rows) != len(c.Rows) {
		return fmt.Sprintf("got %d rows, want %d", len(rows), len(c.Rows))
	}
	unmatched := slices.Clone(rows)
	for _, want := range c.Rows {
		at := slices.IndexFunc(unmatched, func(got []*string) bool { return c.sameRow(got, want) })
		if at < 0 || c.Ordered && at > 0 {
			return fmt.Sprintf("got  %s\nwant %s", show(unmatched[0]), show(want))
		}
		unmatched = slices.Delete(unmatched, at, at+1)
	}
	return ""
}

func show(row []*string) string {
	cells := make([]string, len(row))
	for i, cell := range row {
		if cells[i] = "null"; cell != nil {
			cells[i] = strconv.Quote(*cell)
		}
	}
	return strings.Join(cells, ", ")
}

func (c *Case) sameRow(got, want []*string) bool {
	for i, w := range want {
		if g := got[i]; (g == nil) != (w == nil) || g != nil && *g != *w && !closeNumbers(*g, *w, *c.Columns[i][1]) {
			return false
		}
	}
	return true
}

// closeNumbers compares floats, alone or in an array, within a relative tolerance.
func closeNumbers(got, want, columnType string) bool {
	tolerance := map[string]float64{"float": 1e-6, "double": 1e-9, "array<float>": 1e-6, "array<double>": 1e-9}[columnType]
	numbers := func(text string) []string { return strings.Split(strings.Trim(text, "[]"), ", ") }
	return tolerance > 0 && slices.EqualFunc(numbers(got), numbers(want), func(got, want string) bool {
		g, gotErr := strconv.ParseFloat(got, 64)
		w, wantErr := strconv.ParseFloat(want, 64)
		return got == want || gotErr == nil && wantErr == nil && !math.IsInf(w, 0) && math.Abs(g-w) <= tolerance*math.Abs(w)+1e-12
	})
}
