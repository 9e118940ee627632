package groupby_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/groupby"
	"github.com/gleed/gleed/internal/dev/frametest"
)

type denseRow struct {
	K *int64
	V *int32
}

// ends tells the order of a group's values, and how many there are.
func ends(values []int32) string { return fmt.Sprint(len(values), values[0], values[len(values)-1]) }

// Large inputs whose one key is a narrow range of integers are grouped by a counting sort. An outlier that the planner's sample
// misses makes it give way to hashing after the rows have come, and a low memory limit before.
func TestWholeGroupsOfDenseKeysEqualAPlainLoop(t *testing.T) {
	const count = 140_000
	for name, c := range map[string]struct {
		first, outlier int64
		keyType, limit string
	}{
		"around zero":  {-500, 0, "int", "1GB"},
		"at the top":   {math.MaxInt64 - 1<<11, math.MaxInt64, "bigint", "1GB"},
		"near outlier": {0, 1100, "bigint", "1GB"},
		"far outlier":  {0, 1 << 40, "bigint", "1GB"},
		"short memory": {0, 0, "bigint", "8MB"},
	} {
		rows := make([]denseRow, count)
		for i := range rows {
			if i%97 > 0 {
				rows[i].K = new(c.first + int64(i*7919%1000))
			}
			if i%11 > 0 {
				rows[i].V = new(int32(i))
			}
		}
		rows[count/2+1].K = &c.outlier
		s := frametest.Session(t, dataframe.WithConf(conf.MemoryLimit, c.limit), dataframe.WithConf(conf.Threads, 3))
		lo.Must0(s.Register(groupby.Aggregate("ends", "", ends)))
		df := s.FromStructs(rows)
		if c.keyType == "int" {
			df = s.FromStructs(lo.Map(rows, func(r denseRow, _ int) (narrow struct{ K, V *int32 }) {
				if narrow.V = r.V; r.K != nil {
					narrow.K = new(int32(*r.K))
				}
				return narrow
			}))
		}
		got, err := dataframe.Collect[string](t.Context(),
			s.SQL(`SELECT concat_ws(' ', ifnull(string(k), 'null'), ends(v), count(*),
			first(v, true), ends(v) FILTER (WHERE v % 3 > 0), size(collect_list(k)),
			array_max(collect_list(smallint(v % 999))), array_min(collect_list(v::decimal(30, 0)))) FROM ? GROUP BY k`, df))
		if err != nil {
			t.Fatal(name, err)
		}
		if slices.Sort(got); !slices.Equal(got, denseByLoop(rows)) {
			t.Errorf("%s: got %d groups, starting with %q", name, len(got), got[:3])
		}
	}
}

func denseByLoop(rows []denseRow) (lines []string) {
	keyOf := func(r denseRow) string {
		if r.K == nil {
			return "null"
		}
		return fmt.Sprint(*r.K)
	}
	for key, group := range lo.GroupBy(rows, keyOf) {
		values := lo.FilterMap(group, func(r denseRow, _ int) (int32, bool) { return lo.FromPtr(r.V), r.V != nil })
		filtered := lo.Filter(values, func(v int32, _ int) bool { return v%3 > 0 })
		keys := lo.CountBy(group, func(r denseRow) bool { return r.K != nil })
		remainder := lo.Max(lo.Map(values, func(v int32, _ int) int32 { return v % 999 }))
		line := fmt.Sprintln(key, ends(values), len(group), values[0], ends(filtered), keys, remainder, values[0])
		lines = append(lines, strings.TrimSpace(line))
	}
	return slices.Sorted(slices.Values(lines))
}
