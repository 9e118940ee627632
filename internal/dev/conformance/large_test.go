package conformance_test

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/dev/bench/resident"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/pandasudf"
)

// The recorded cases are small. These tests take the partitioned, parallel paths, and compare with plain loops.

type record struct {
	ID, Wide int64
	Narrow   *int32
	Text     string
	X        float64
}

// largeTable makes the view r. With skew, nine rows in ten have one key.
func largeTable(t *testing.T, rows int, skew bool, opts ...dataframe.Option) (*dataframe.Session, []record) {
	random, records := rand.New(rand.NewPCG(1, 2)), make([]record, rows)
	for i := range records {
		key := random.Int64N(4 * int64(rows))
		if skew && i%10 != 0 {
			key = 7
		}
		records[i] = record{ID: int64(i), Wide: key * 0x9E3779B97F4A7C1, Text: fmt.Sprint("a long shared prefix ", key%5000), X: float64(random.IntN(2000) - 1000)}
		if key%10 != 0 {
			records[i].Narrow = new(int32(key%1000) + int32(i/50_000)*300) // Its range drifts.
		}
	}
	s := frametest.Session(t, append(opts, dataframe.WithConf(conf.Threads, 2), dataframe.WithConf(conf.AutoBroadcastJoinThreshold, -1))...)
	df := s.FromStructs(records)
	if len(opts) == 0 {
		df.Cache() // for its dictionaries
	}
	check(t, df.CreateTempView("r"))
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
	check(t, s.SQL(query).Foreach(t.Context(), func(r dataframe.Row) error {
		got = append(got, r.Values()[0].(int64))
		return nil
	}))
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %d numbers, want %d, or they differ", query, len(got), len(want))
	}
}

func TestLargeInputs(t *testing.T) {
	rows := 700_000
	if testing.Short() {
		rows = 80_000
	}
	s, records := largeTable(t, rows, false)
	compareWithLoops(t, s, records)
}

func TestLargerThanMemory(t *testing.T) {
	for name, skew := range map[string]bool{"even": false, "skewed": true} {
		t.Run(name, func(t *testing.T) {
			dir, spilled := t.TempDir(), false
			s, records := largeTable(t, 60_000, skew, dataframe.WithConf(conf.MemoryLimit, "512k"), dataframe.WithConf(conf.LocalDir, dir),
				dataframe.WithProfiles(func(_ context.Context, p *dataframe.Profile) { spilled = spilled || spills(p.Plan) }))
			compareWithLoops(t, s, records)
			check(t, s.Close())
			if left := resident.OpenFiles(dir); !spilled || len(left) > 0 {
				t.Errorf("spilled: %t; left: %v", spilled, left)
			}
		})
	}
}

func spills(o *dataframe.OperatorProfile) bool {
	return o.SpilledBytes > 0 || slices.ContainsFunc(o.Inputs, spills)
}

func compareWithLoops(t *testing.T, s *dataframe.Session, records []record) {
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

	t.Run("distinct", func(t *testing.T) {
		wides, texts := map[int64]bool{}, map[string]bool{}
		for _, r := range records {
			wides[r.Wide], texts[r.Text] = true, true
		}
		expectNumbers(t, s, "SELECT count(DISTINCT Wide) * 1000000000000 + count(DISTINCT Text) * 1000000 + count(*) FROM r",
			[]int64{int64(len(wides))*1e12 + int64(len(texts))*1e6 + int64(len(records))})
	})

	t.Run("join", func(t *testing.T) {
		const few = "(SELECT Wide, max(ID) AS ID FROM r GROUP BY Wide) b"
		lastOf, later := map[int64]int64{}, make([]int64, len(records))
		for _, r := range records {
			lastOf[r.Wide] = r.ID
		}
		var lasts, earlier []int64
		for i, r := range records {
			if later[i] = lastOf[r.Wide]; later[i] == r.ID {
				later[i], lasts = -1, append(lasts, r.ID)
			} else {
				earlier = append(earlier, r.ID)
			}
		}
		for _, hint := range []string{"BROADCAST(a)", "BROADCAST(b)", "SHUFFLE_HASH(a)", "SHUFFLE_HASH(b)", "MERGE(a)"} {
			joined := func(column, join string) string {
				return "SELECT /*+ " + hint + " */ " + column + " FROM " + join + " ON a.Wide = b.Wide AND a.ID < b.ID"
			}
			expectNumbers(t, s, joined("nvl(b.ID, -1L)", "r a LEFT JOIN "+few)+" ORDER BY a.ID", later)
			expectNumbers(t, s, joined("a.ID", "r a LEFT ANTI JOIN "+few)+" ORDER BY 1", lasts)
			expectNumbers(t, s, joined("count(*)", few+" FULL JOIN r a")+" WHERE b.ID IS NOT NULL AND a.ID IS NOT NULL", []int64{int64(len(earlier))})
		}
		expectNumbers(t, s, "SELECT count(*) FROM r a WHERE Wide IN (SELECT Wide FROM r) AND ID NOT IN (SELECT ID + 1 FROM r)", []int64{1})
	})

	t.Run("window", func(t *testing.T) {
		groups, totals := map[string][]record{}, map[string]int64{}
		for _, r := range records {
			totals[r.Text] += int64(r.X)
		}
		sums, want := map[string]int64{}, make([]int64, len(records))
		for i, r := range records {
			groups[r.Text], sums[r.Text] = append(groups[r.Text], r), sums[r.Text]+int64(r.X)
			group := groups[r.Text]
			greatest := slices.MaxFunc(group[max(0, len(group)-6):], func(a, b record) int { return cmp.Compare(a.X, b.X) })
			want[i] = int64(greatest.X) + 3*sums[r.Text] + 5*totals[r.Text] + 7*int64(len(group)) + group[max(0, len(group)-3)].ID*int64(min(len(group)/3, 1))
		}
		expectNumbers(t, s, `SELECT bigint(max(X) OVER (PARTITION BY Text ORDER BY ID ROWS 5 PRECEDING) + 3 * sum(X) OVER w
			+ 5 * sum(X) OVER (PARTITION BY Text) + 4 * row_number() OVER w + 3 * dense_rank() OVER w + lag(ID, 2, 0) OVER w)
			FROM r WINDOW w AS (PARTITION BY Text ORDER BY ID) ORDER BY ID`, want)
	})

	t.Run("streaming function", func(t *testing.T) {
		firstOf := map[string]int64{}
		for _, r := range records {
			firstOf[r.Text] = r.ID
		}
		first := func(key []any, in iter.Seq[pandasudf.Frame], emit func(pandasudf.Frame) error) error {
			var ids []int64
			for f := range in {
				ids = append(ids, f.Col("ID").Int64s()...)
			}
			if !slices.IsSortedFunc(ids, func(a, b int64) int { return cmp.Compare(b, a) }) || ids[0] != firstOf[key[0].(string)] {
				return fmt.Errorf("the rows of %v are out of order", key)
			}
			return emit(pandasudf.Frame{}.With("n", len(ids)))
		}
		check(t, s.Table("r").GroupBy("Text").OrderBy(F.Col("ID").Desc()).ApplyInBatches(first, "n long").CreateTempView("sizes"))
		expectNumbers(t, s, "SELECT sum(n) * 10000 + count(*) FROM sizes", []int64{int64(len(records)*10000 + len(firstOf))})
	})
}
