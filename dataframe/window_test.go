package dataframe_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"

	"github.com/samber/lo"
)

// windowRow is a row of a partition, in order, with what a query computed for it.
type windowRow struct {
	ID, Key                  int64
	Sum, Rank, Dense, Last   int64
	Cume                     float64
	Lead, Wide, Ahead, First *int64
}

func TestStreamedWindowEqualsAPlainLoop(t *testing.T) {
	const rows, before, after = 30_000, 9000, 700
	// The runs of ties have from 1 to 12,000 rows, and two long ones touch.
	const query = `SELECT id, key, sum(id) OVER t AS sum, rank() OVER t AS rank, dense_rank() OVER t AS dense,
		last(id) OVER t AS last,
		cume_dist() OVER t AS cume, lead(id, 50) OVER t AS lead,
		sum(id) OVER (ORDER BY key ROWS BETWEEN 9000 PRECEDING AND 700 FOLLOWING) AS wide,
		min(id) OVER (ORDER BY key ROWS BETWEEN 700 FOLLOWING AND 9000 FOLLOWING) AS ahead,
		first(id) OVER (ORDER BY key ROWS BETWEEN 9000 PRECEDING AND 700 PRECEDING) AS first
		FROM (SELECT id, CASE WHEN id < 3000 THEN id div 7 WHEN id < 15000 THEN 3000 WHEN id < 20000 THEN 3001
			WHEN id < 26000 THEN id ELSE 26000 END AS key FROM range(30000))
		WINDOW t AS (ORDER BY key)`
	var got []windowRow
	for r, err := range limitedSession(t, "1MB").SQL(query).Rows(t.Context()) {
		check(t, err)
		got = append(got, windowRowOf(r.Values()))
	}
	if len(got) != rows {
		t.Fatalf("got %d rows", len(got))
	}
	sumBelow := func(id int64) int64 { return id * (id - 1) / 2 }
	ifAny := func(exists bool, value int64) *int64 {
		if exists {
			return &value
		}
		return nil
	}
	var start, end, run int64
	for id := range int64(rows) {
		if id == end {
			for start, run = id, run+1; end < rows && got[end].Key == got[id].Key; {
				end++
			}
		}
		want := windowRow{
			ID: id, Key: got[id].Key, Sum: sumBelow(end), Rank: start + 1, Dense: run, Last: end - 1, Cume: float64(end) / rows,
			Lead:  ifAny(id+50 < rows, id+50),
			Wide:  new(sumBelow(min(id+after+1, rows)) - sumBelow(max(id-before, 0))),
			Ahead: ifAny(id+after < rows, id+after),
			First: ifAny(id >= after, max(id-before, 0)),
		}
		if !reflect.DeepEqual(got[id], want) {
			t.Fatalf("got  %s\nwant %s", lo.Must(json.Marshal(got[id])), lo.Must(json.Marshal(want)))
		}
	}
}

func windowRowOf(values []any) windowRow {
	orNil := func(value any) *int64 {
		if number, ok := value.(int64); ok {
			return &number
		}
		return nil
	}
	return windowRow{
		ID: values[0].(int64), Key: values[1].(int64), Sum: values[2].(int64), Rank: int64(values[3].(int32)),
		Dense: int64(values[4].(int32)), Last: values[5].(int64), Cume: values[6].(float64),
		Lead: orNil(values[7]), Wide: orNil(values[8]), Ahead: orNil(values[9]), First: orNil(values[10]),
	}
}

func TestListsOverFramesEqualAPlainLoop(t *testing.T) {
	var got []struct {
		ID            int64
		Whole, Moving []int64
	}
	check(t, limitedSession(t, "64MB").Range(0, 1500).SelectExpr("id",
		"collect_list(id) OVER (PARTITION BY id div 500) AS whole",
		"collect_list(id) OVER (PARTITION BY id div 500 ORDER BY id ROWS BETWEEN 400 PRECEDING AND 1 PRECEDING) AS moving",
	).CollectInto(t.Context(), &got))
	for _, row := range got {
		first := row.ID / 500 * 500
		from := max(first, row.ID-400)
		if !slices.Equal(row.Whole, lo.RangeFrom(first, 500)) || !slices.Equal(row.Moving, lo.RangeFrom(from, int(row.ID-from))) {
			t.Fatalf("got %+v", row)
		}
	}
	if len(got) != 1500 {
		t.Errorf("got %d rows", len(got))
	}
}
