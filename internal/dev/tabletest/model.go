package tabletest

import (
	"encoding/json"
	"maps"
	"testing"

	"github.com/samber/lo"
)

// Record is a row of the tables that are shared with a peer. At is in microseconds.
type Record struct {
	ID int64   `json:"id"`
	P  *string `json:"p"`
	N  *int64  `json:"n"`
	S  *string `json:"s"`
	At int64   `json:"at"`
	// Change is set in a change feed.
	Change string `json:"_change_type,omitempty"`
}

func (r Record) String() string { return string(lo.Must(json.Marshal(r))) }

// WantRecords ends the test unless the rows are the same, in any order.
func WantRecords(t *testing.T, what string, got, want []Record) {
	t.Helper()
	texts := func(rows []Record) []string { return lo.Map(rows, func(r Record, _ int) string { return r.String() }) }
	if extra, missing := lo.Difference(texts(got), texts(want)); len(extra) > 0 || len(missing) > 0 || len(got) != len(want) {
		t.Fatalf("%s has %d rows, want %d\nextra:   %v\nmissing: %v", what, len(got), len(want), extra, missing)
	}
}

// Model has the rows that a table should have, by their ID.
type Model map[int64]Record

// Delete removes the rows that meet a condition.
func (m Model) Delete(meets func(Record) bool) {
	maps.DeleteFunc(m, func(_ int64, r Record) bool { return meets(r) })
}

// Increment adds one to N in the rows that meet a condition.
func (m Model) Increment(meets func(Record) bool) {
	for id, r := range m {
		if meets(r) && r.N != nil {
			r.N = new(*r.N + 1)
			m[id] = r
		}
	}
}

// Overwrite removes the rows that an overwrite replaces, and returns its condition and the candidates that it writes. If none of
// them meets the condition, it is an overwrite of the whole table, with all of them.
func (m Model) Overwrite(candidates []Record, where string, meets func(Record) bool) (string, []Record) {
	some := lo.Filter(candidates, func(r Record, _ int) bool { return meets(r) })
	if len(some) == 0 {
		clear(m)
		return "", candidates
	}
	m.Delete(meets)
	return where, some
}
