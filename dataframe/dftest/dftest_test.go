package dftest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/dataframe/dftest"
	"github.com/gleed/gleed/internal/dev/frametest"
)

// recorder takes the failures that a test would get.
type recorder struct {
	testing.TB
	failure string
}

func (r *recorder) Errorf(format string, args ...any) { r.failure += fmt.Sprintf(format, args...) }

func TestEqual(t *testing.T) {
	s := frametest.Session(t)
	rows := func(values string) *dataframe.DataFrame { return s.SQL("SELECT * FROM VALUES " + values) }
	for _, c := range []struct {
		got, want, failure string
		option             dftest.Option
	}{
		{got: "(1, 'a'), (2, NULL)", want: "(2, NULL), (1, 'a')"},
		{got: "(1), (2)", want: "(2), (1)", option: dftest.CheckRowOrder(), failure: "got      0    1\nwant     0    2"},
		{got: "(1), (1), (2)", want: "(1), (2), (2)", failure: "only in  row  col1\ngot      1    1\nwant     2    2\n"},
		{got: "('NULL')", want: "(string(NULL))", failure: "\"NULL\"\nwant     0    NULL"},
		{got: "(1), (2)", want: "(1)", option: dftest.CheckRowOrder(), failure: "got has 2, and want has 1"},
		{got: "(1)", want: "(1L)", failure: "the columns differ:\ngot   col1 int\nwant  col1 bigint"},
		{got: "(1)", want: "(1 / 0)", failure: "want failed: [DIVIDE_BY_ZERO]"},
		{got: "(array(1.000001D), double('nan'), map('k', 1.000001))", want: "(array(1D), double('nan'), map('k', 1.000000))"},
		{got: "(1.0001D)", want: "(1D)", failure: "1.0001"},
		{got: "(1.0001D)", want: "(1D)", option: dftest.Tolerance(0, 0.01)},
		{got: "(1000000), (1)", want: "(1000001), (1)", failure: "1000001"},
		{got: "(1D)", want: "(double('inf'))", failure: "+Inf"},
		{got: "(1.000001D, 1D), (1D, 2D)", want: "(1D, 1D), (1.000001D, 2D)"},
	} {
		r := &recorder{TB: t}
		dftest.Equal(r, rows(c.got), rows(c.want), c.option)
		if !strings.Contains(r.failure, c.failure) || c.failure == "" && r.failure != "" {
			t.Errorf("%s and %s: got\n%s\nwant %q", c.got, c.want, r.failure, c.failure)
		}
	}

	r := &recorder{TB: t}
	dftest.Equal(r, s.Range(0, 100), s.Range(0, 0))
	if !strings.HasSuffix(r.failure, "19\nand 80 more that are only in got\n") {
		t.Error(r.failure)
	}
}
