package dataframe_test

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%+v", err)
	}
}

func newSession(t testing.TB, opts ...dataframe.Option) *dataframe.Session {
	t.Helper()
	return frametest.Session(t, append(opts, dataframe.WithLogger(slog.New(slog.DiscardHandler)))...)
}

func students(s *dataframe.Session) *dataframe.DataFrame {
	return s.FromRows("id long, nama string, nilai int", [][]any{{1, "Ali", 85}, {2, "Budi", 90}, {3, "Citra", 78}, {4, "Dewi", 92}})
}

func textOf(rows []dataframe.Row) []string {
	lines := make([]string, len(rows))
	for i, r := range rows {
		lines[i] = strings.ReplaceAll(strings.TrimSuffix(fmt.Sprintln(r.Values()...), "\n"), "<nil>", "null")
	}
	return lines
}

// lines returns each row as its values with spaces between.
func lines(t testing.TB, df *dataframe.DataFrame) []string {
	t.Helper()
	rows, err := df.Collect(t.Context())
	check(t, err)
	return textOf(rows)
}

func expectRows(t *testing.T, df *dataframe.DataFrame, want ...string) {
	t.Helper()
	if got := lines(t, df); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func expectRowsInAnyOrder(t *testing.T, df *dataframe.DataFrame, want ...string) {
	t.Helper()
	if got := slices.Sorted(slices.Values(lines(t, df))); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func expectColumns(t *testing.T, df *dataframe.DataFrame, want ...string) {
	t.Helper()
	got, err := df.Columns(t.Context())
	if check(t, err); !slices.Equal(got, want) {
		t.Errorf("got the columns %q, want %q", got, want)
	}
}

func expectError(t *testing.T, err error, class string, mentions ...string) {
	t.Helper()
	if frametest.Failure(t, err, mentions...).Class != class {
		t.Errorf("got %+v, want an error of class %q", err, class)
	}
}

func expectMentions(t *testing.T, text string, mentions ...string) {
	t.Helper()
	for _, mention := range mentions {
		if !strings.Contains(text, mention) {
			t.Errorf("%q is not in:\n%s", mention, text)
		}
	}
}

func failure(t *testing.T, df *dataframe.DataFrame) error {
	_, err := df.Collect(t.Context())
	return err
}

func explain(t *testing.T, df *dataframe.DataFrame, mode dataframe.ExplainMode) string {
	t.Helper()
	text, err := df.Explain(t.Context(), mode)
	check(t, err)
	return text
}
