package conformance_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/frametest"
)

// The recorded cases are small. These tests take the partitioned, parallel paths, and compare with plain loops.

type record struct {
	ID, Wide int64
	Narrow   *int32
	Text     string
	X        float64
}

func largeTable(t *testing.T) (*dataframe.Session, []record) {
	rows := 700_000
	if testing.Short() {
		rows = 80_000
	}
	random, records := rand.New(rand.NewPCG(1, 2)), make([]record, rows)
	for i := range records {
		key := random.Int64N(4 * int64(rows))
		records[i] = record{ID: int64(i), Wide: key * 0x9E3779B97F4A7C1, Text: fmt.Sprint("a long shared prefix ", key%5000), X: float64(random.IntN(2000) - 1000)}
		if key%10 != 0 {
			records[i].Narrow = new(int32(key%1000) + int32(i/50_000)*300) // Its range drifts.
		}
	}
	s := frametest.Session(t, dataframe.WithConf(conf.Threads, 2), dataframe.WithConf(conf.AdaptiveEnabled, false))
	check(t, s.FromStructs(records).Cache().CreateTempView("r"))
	return s, records
}

func (r record) narrow() int64 {
	if r.Narrow == nil {
		return -1
	}
	return int64(*r.Narrow)
}

func expectNumbers(t *testing.T, s *dataframe.Session, query string, want []int64) {
	t.Helper()
	var got []int64
	if check(t, s.SQL(query).CollectInto(t.Context(), &got)); !slices.Equal(got, want) {
		t.Errorf("%s: got %d numbers, want %d, or they differ", query, len(got), len(want))
	}
}

func TestLargeInputs(t *testing.T) {
	s, records := largeTable(t)

	t.Run("group", func(t *testing.T) {
		for keys, keyOf := range map[string]func(record) string{
			"Wide":         func(r record) string { return fmt.Sprint(r.Wide) },
			"Narrow":       func(r record) string { return fmt.Sprint(r.narrow()) },
			"Text, Narrow": func(r record) string { return fmt.Sprint(r.Text, "/", r.narrow()) },
		} {
			groups, want := map[string]int{}, []int64{}
			for _, r := range records {
				if _, seen := groups[keyOf(r)]; !seen {
					groups[keyOf(r)], want = len(want), append(want, r.ID)
				}
				want[groups[keyOf(r)]] += int64(r.X) * 1e7
			}
			expectNumbers(t, s, "SELECT first(ID) + bigint(sum(X)) * 10000000 FROM r GROUP BY "+keys+" ORDER BY min(ID)", want)
		}
	})

	t.Run("sort", func(t *testing.T) {
		for order, compare := range map[string]func(a, b record) int{
			"X DESC":       func(a, b record) int { return cmp.Compare(b.X, a.X) },
			"Narrow, Wide": func(a, b record) int { return cmp.Or(cmp.Compare(a.narrow(), b.narrow()), cmp.Compare(a.Wide, b.Wide)) },
			"Text DESC, X": func(a, b record) int { return cmp.Or(strings.Compare(b.Text, a.Text), cmp.Compare(a.X, b.X)) },
		} {
			var want []int64
			for _, r := range slices.SortedFunc(slices.Values(records), func(a, b record) int { return cmp.Or(compare(a, b), cmp.Compare(a.ID, b.ID)) }) {
				want = append(want, r.ID)
			}
			expectNumbers(t, s, "SELECT ID FROM r ORDER BY "+order, want)
			expectNumbers(t, s, "SELECT ID FROM r ORDER BY "+order+" LIMIT 1000 OFFSET 5", want[5:1005])
		}
	})

	t.Run("join", func(t *testing.T) {
		lastOf, want := map[int64]int64{}, make([]int64, len(records))
		for _, r := range records {
			lastOf[r.Wide] = r.ID
		}
		for i, r := range records {
			if want[i] = lastOf[r.Wide]; want[i] == r.ID {
				want[i] = -1
			}
		}
		for _, hint := range []string{"BROADCAST(a)", "BROADCAST(b)", "SHUFFLE_HASH(a)", "SHUFFLE_HASH(b)"} {
			expectNumbers(t, s, "SELECT /*+ "+hint+" */ nvl(max(b.ID), -1L) FROM r a LEFT JOIN r b ON a.Wide = b.Wide AND a.ID < b.ID GROUP BY a.ID ORDER BY a.ID", want)
		}
	})

	t.Run("window", func(t *testing.T) {
		earlier, want := map[string][]int64{}, make([]int64, len(records))
		for i, r := range records {
			earlier[r.Text] = append(earlier[r.Text], int64(r.X))
			want[i] = slices.Max(earlier[r.Text][max(0, len(earlier[r.Text])-6):])
		}
		expectNumbers(t, s, "SELECT bigint(max(X) OVER (PARTITION BY Text ORDER BY ID ROWS 5 PRECEDING)) FROM r ORDER BY ID", want)
	})
}
