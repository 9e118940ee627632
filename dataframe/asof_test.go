package dataframe_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/dev/frametest"
)

func TestJoinAsOf(t *testing.T) {
	s := frametest.Session(t)
	trades := s.FromRows("at timestamp, symbol string, shares int", [][]any{
		{"2024-01-01 10:00:07", "A", 1}, {"2024-01-01 10:00:00", "A", 2}, {"2024-01-01 10:00:05", "B", 3}, {nil, "A", 4},
		{"2024-01-01 10:00:09", nil, 5},
	})
	quotes := s.FromRows("symbol string, at timestamp, bid int", [][]any{
		{"A", "2024-01-01 10:00:08", 80}, {"B", "2024-01-01 10:00:05", 50}, {"A", "2024-01-01 10:00:02", 20},
		{"B", "2024-01-01 10:00:05", 51}, {nil, "2024-01-01 10:00:01", 10}, {"A", nil, 0},
	})
	joined := trades.JoinAsOf(quotes, "at", []string{"symbol"})
	frametest.WantTypes(t, joined, "at timestamp, symbol string, shares int, bid int")
	frametest.Want(t, joined.Select("shares", "bid", F.Second(quotes.Col("at"))),
		"1 20 2; 2 <nil> <nil>; 3 51 5; 4 <nil> <nil>; 5 <nil> <nil>")
	frametest.Want(t, joined.Filter("bid < 30 AND shares > 0").Select("shares"), "1")
	frametest.Want(t, joined.Agg(F.Count("*")), "5")

	bids := func(opts ...dataframe.AsOfOption) *dataframe.DataFrame {
		return trades.JoinAsOf(quotes, "at", []string{"symbol"}, opts...).Limit(3).Select("bid")
	}
	frametest.Want(t, bids(dataframe.Direction("forward")), "80; 20; 50")
	frametest.Want(t, bids(dataframe.Direction("nearest"), dataframe.Tolerance(time.Second)), "80; <nil>; 51")
	frametest.Want(t, bids(dataframe.AllowExactMatches(false)), "20; <nil>; <nil>")
	frametest.Want(t, trades.JoinAsOf(quotes.Limit(0), "at", []string{"symbol"}).Select("bid").Distinct(), "<nil>")

	_ = frametest.WantError(t, bids(dataframe.Direction("up")), "use backward, forward or nearest")
	_ = frametest.WantError(t, bids(dataframe.Tolerance(5)), "is a time.Duration, not INT")
	_ = frametest.WantError(t, bids(dataframe.Tolerance(-time.Second)), "not negative")
	_ = frametest.WantError(t, trades.JoinAsOf(quotes, "symbol", nil), "`symbol` is STRING: cast it")
	_ = frametest.WantError(t, trades.JoinAsOf(quotes, "at", []string{"shares"}), "on the right side", "`shares`")
}

func TestJoinAsOfOnEachTypeOfTime(t *testing.T) {
	s := frametest.Session(t)
	for _, c := range []struct {
		left, right     string
		within, outside any
	}{
		{"5", "3L", 2, 1.9}, {"5.25", "3.0", 2.25, 2.249}, {"5D", "float(3)", 2, 1.999},
		{"DATE '2024-03-01'", "DATE '2024-02-28'", 48 * time.Hour, 47 * time.Hour},
		{"TIMESTAMP_NTZ '2024-03-01 00:00:01'", "DATE '2024-03-01'", time.Second, time.Second - time.Microsecond},
		{"9223372036854775807", "-5", 1e19, int64(math.MaxInt64 - 1)},
	} {
		left, right := s.SQL("SELECT "+c.left+" AS t"), s.SQL("SELECT "+c.right+" AS t, 'hit' AS v")
		frametest.Want(t, left.JoinAsOf(right, "t", nil, dataframe.Tolerance(c.within)).Select("v"), "hit")
		frametest.Want(t, left.JoinAsOf(right, "t", nil, dataframe.Tolerance(c.outside)).Select("v"), "<nil>")
	}
	nan := s.SQL("SELECT double('nan') AS t")
	frametest.Want(t, nan.JoinAsOf(s.SQL("SELECT 1D AS t, 1 AS v"), "t", nil).Select("v"), "<nil>")
	frametest.Want(t, s.SQL("SELECT 1D AS t").JoinAsOf(nan.WithColumn("v", F.Lit(1)), "t", nil, dataframe.Direction("forward")),
		"1 <nil>")
}

type tick struct {
	Key, At *int64
	ID      int64
	Note    string
}

// closest is the rule of an as-of join as a plain loop over one key's rows. It returns -1 for no match.
func closest(left tick, right []tick, direction string, strict bool, tolerance int64) int64 {
	var before, after *tick
	for i, r := range right {
		if left.At == nil || r.At == nil || strict && *r.At == *left.At {
			continue
		}
		if direction != "forward" && *r.At <= *left.At && (before == nil || *r.At >= *before.At) {
			before = &right[i]
		}
		if direction != "backward" && *r.At >= *left.At && (after == nil || *r.At < *after.At) {
			after = &right[i]
		}
	}
	if before == nil || after != nil && *after.At-*left.At < *left.At-*before.At {
		before = after
	}
	if before == nil || max(*before.At-*left.At, *left.At-*before.At) > tolerance {
		return -1
	}
	return before.ID
}

func TestJoinAsOfEqualsAPlainLoop(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	orNull := func(x int64) *int64 {
		if random.IntN(30) == 0 {
			return nil
		}
		return &x
	}
	for round := range 12 {
		// Half of the rows have key 0, which under the low limit is too large for memory.
		span := []int64{8, 3000, 1 << 40}[round%3]
		ticks := func(n int) []tick {
			return lo.Times(n, func(i int) tick {
				return tick{orNull(max(0, random.Int64N(40)-20)), orNull(random.Int64N(span)), int64(i), strings.Repeat("x", 100)}
			})
		}
		left, right := ticks(300), ticks(20_000)
		direction := []string{"backward", "forward", "nearest"}[random.IntN(3)]
		strict, tolerance := random.IntN(2) == 0, []int64{span / 2000, span}[random.IntN(2)]
		var by []string
		if round%4 > 0 {
			by = []string{"Key"}
		}
		byKey := lo.GroupBy(right, func(r tick) int64 { return lo.FromPtrOr(r.Key, -1) })
		want := lo.Map(left, func(l tick, _ int) int64 {
			if by == nil {
				return closest(l, right, direction, strict, tolerance)
			}
			return closest(l, byKey[lo.FromPtrOr(l.Key, -2)], direction, strict, tolerance)
		})
		for _, limit := range []string{"1GB", "1MB"} {
			s := frametest.Session(t, dataframe.WithConf(conf.MemoryLimit, limit))
			lefts, rights := s.FromStructs(left), s.FromStructs(right)
			joined := lefts.JoinAsOf(rights, "At", by,
				dataframe.Direction(direction), dataframe.AllowExactMatches(!strict), dataframe.Tolerance(tolerance))
			matches := F.Coalesce(F.When(F.Length(rights.Col("Note")).Eq(100), rights.Col("ID")), F.Lit(-1))
			got, err := dataframe.Collect[int64](t.Context(), joined.Sort(lefts.Col("ID")).Select(matches))
			if err != nil || !slices.Equal(got, want) {
				t.Fatalf("round %d under %s: %v\ngot  %v\nwant %v", round, limit, err, got, want)
			}
			if spilled := spilledBytes(lo.Must(joined.Profile(t.Context())).Plan) > 0; spilled != (limit == "1MB") {
				t.Errorf("under %s, spilled is %v", limit, spilled)
			}
		}
	}
}

func spilledBytes(o *dataframe.OperatorProfile) int64 {
	return o.SpilledBytes + lo.SumBy(o.Inputs, spilledBytes)
}

func TestJoinAsOfWithManyRowsInOrder(t *testing.T) {
	s := frametest.Session(t)
	// Each time is there three times: 0, 10, 20 and so on.
	right := s.Range(0, 300_000).SelectExpr("id div 3 * 10 AS t", "id AS v", "string(id) AS text")
	inOrder := s.Range(-20, 1_000_020, 2).ToDF("t")
	for _, left := range []*dataframe.DataFrame{inOrder, inOrder.Sort(F.Hash("t")).Limit(20_000)} {
		for want, opts := range map[string][]dataframe.AsOfOption{
			"if(t < 0, NULL, least(t div 10 * 3 + 2, 299999))":        nil,
			"if(t <= 0, NULL, least((t - 1) div 10 * 3 + 2, 299999))": {dataframe.AllowExactMatches(false)},
			"if(t > 999990, NULL, greatest((t + 9) div 10 * 3, 0))":   {dataframe.Direction("forward")},
			"if(t >= 999990, NULL, greatest((t + 10) div 10 * 3, 0))": {dataframe.Direction("forward"),
				dataframe.AllowExactMatches(false)},
		} {
			frametest.Want(t, left.JoinAsOf(right, "t", nil, opts...).SelectExpr("every(v <=> "+want+" AND text <=> string(v))"),
				"true")
		}
	}
}
