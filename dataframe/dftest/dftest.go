// Package dftest compares frames in tests.
package dftest

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/convert/govalue"
)

// Option changes how Equal compares.
type Option func(*options)

type options struct {
	inOrder   bool
	tolerance govalue.Tolerance
}

// CheckRowOrder makes the order of the rows count.
func CheckRowOrder() Option { return func(o *options) { o.inOrder = true } }

// Tolerance sets how far floats, doubles and decimals may differ: by absolute, plus relative times the wanted value. The defaults
// are 1e-5 for relative and 1e-8 for absolute.
func Tolerance(relative, absolute float64) Option {
	return func(o *options) { o.tolerance = govalue.Tolerance{Relative: relative, Absolute: absolute} }
}

// Equal fails the test, with a table of the rows that differ, unless the frames have the same columns and rows. Its defaults are
// those of PySpark's assertDataFrameEqual: the names, types and order of the columns count, the order of the rows does not, and
// numbers are compared with a [Tolerance]. The test goes on after a failure.
func Equal(t testing.TB, got, want *dataframe.DataFrame, opts ...Option) {
	t.Helper()
	o := options{tolerance: govalue.Tolerance{Relative: 1e-5, Absolute: 1e-8}}
	for _, option := range opts {
		if option != nil {
			option(&o)
		}
	}
	// The test's own context has ended when its clean-ups run.
	if problem := o.compare(context.Background(), got, want); problem != "" {
		t.Errorf("%s", problem)
	}
}

// compare returns what is wrong, or "".
func (o options) compare(ctx context.Context, got, want *dataframe.DataFrame) string {
	var columns [2][]dataframe.Field
	var rows [2][]dataframe.Row
	for i, df := range []*dataframe.DataFrame{got, want} {
		var err error
		if columns[i], err = df.Dtypes(ctx); err == nil {
			rows[i], err = df.Collect(ctx)
		}
		if err != nil {
			return fmt.Sprintf("%s failed: %v", sides[i], err)
		}
	}
	if !slices.Equal(columns[0], columns[1]) {
		return fmt.Sprintf("the columns differ:\ngot   %s\nwant  %s", columnsText(columns[0]), columnsText(columns[1]))
	}
	differences := o.unmatched(rows)
	if o.inOrder {
		differences = o.misplaced(rows)
	}
	if len(differences) == 0 {
		return ""
	}
	return fmt.Sprintf("the rows differ; got has %d, and want has %d:\n%s", len(rows[0]), len(rows[1]),
		table(columns[0], differences))
}

var sides = [2]string{"got", "want"}

// difference is a row that the other side lacks.
type difference struct {
	side, position int
	row            dataframe.Row
}

func (o options) misplaced(rows [2][]dataframe.Row) (differences []difference) {
	for i := range max(len(rows[0]), len(rows[1])) {
		if i < min(len(rows[0]), len(rows[1])) && o.tolerance.Equal(rows[0][i], rows[1][i]) {
			continue
		}
		for side := range rows {
			if i < len(rows[side]) {
				differences = append(differences, difference{side, i, rows[side][i]})
			}
		}
	}
	return differences
}
