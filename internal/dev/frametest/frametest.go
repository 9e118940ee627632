// Package frametest has what tests of the public API share.
package frametest

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/gleed/gleed/dataframe"
)

// Session returns a session that is closed when the test ends.
func Session(t testing.TB, opts ...dataframe.Option) *dataframe.Session {
	t.Helper()
	s, err := dataframe.NewSession(opts...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// Column returns a frame of one column, such as "x int".
func Column(s *dataframe.Session, ddl string, values ...any) *dataframe.DataFrame {
	rows := make([][]any, len(values))
	for i := range values {
		rows[i] = values[i : i+1]
	}
	return s.FromRows(ddl, rows)
}

// Want checks df's rows, written as "1 a; 2 <nil>".
func Want(t testing.TB, df *dataframe.DataFrame, want string) {
	t.Helper()
	rows, err := df.Collect(t.Context())
	if err != nil {
		t.Errorf("%+v", err)
		return
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = strings.TrimSuffix(fmt.Sprintln(row.Values()...), "\n")
	}
	if got := strings.Join(lines, "; "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// WantTypes checks df's columns, written as "id bigint, name string".
func WantTypes(t testing.TB, df *dataframe.DataFrame, want string) {
	t.Helper()
	fields, err := df.Dtypes(t.Context())
	columns := make([]string, len(fields))
	for i, f := range fields {
		columns[i] = f.Name + " " + f.Type
	}
	if got := strings.Join(columns, ", "); got != want {
		t.Errorf("got  %s (%v)\nwant %s", got, err, want)
	}
}

// WantError checks that collecting df fails with an error that has all the phrases, and returns it.
func WantError(t testing.TB, df *dataframe.DataFrame, phrases ...string) *dataframe.Error {
	t.Helper()
	_, err := df.Collect(t.Context())
	return Failure(t, err, phrases...)
}

// Failure checks that err is an engine error that has all the phrases, and returns it.
func Failure(t testing.TB, err error, phrases ...string) *dataframe.Error {
	t.Helper()
	failure, ok := errors.AsType[*dataframe.Error](err)
	if !ok {
		t.Fatalf("got %v, want an error with %q", err, phrases)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("%q is not in: %v", phrase, err)
		}
	}
	return failure
}
