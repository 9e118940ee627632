package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	dfio "github.com/gleed/gleed/io"
	"github.com/gleed/gleed/pandasudf"
)

// wideRows, of 100 bytes each, are 2.6 GB.
const wideRows = 26_000_000

type query struct {
	name, limit string
	// streams is set if the baseline is a tenth of the data, not the same data in memory.
	streams bool
	// prepare does what is not timed, and returns what is.
	prepare func(ctx context.Context, s *dataframe.Session, scale float64, dir string) (run func() (string, error), err error)
}

// wide has a unique id, a key k, and random numbers and text, which hardly compress.
func wide(s *dataframe.Session, rows float64, key string) *dataframe.DataFrame {
	return s.Range(0, int64(rows)).SelectExpr("id", key+" AS k", "xxhash64(id, 1) AS a", "xxhash64(id, 2) AS b", "xxhash64(id, 3) AS c",
		"xxhash64(id, 4) AS d", "xxhash64(id, 5) AS e", "xxhash64(id, 6) AS f", "concat(hex(xxhash64(id, 7)), hex(xxhash64(id, 8))) AS s")
}

// digest returns an action that reduces every value of df to one answer.
func digest(ctx context.Context, df *dataframe.DataFrame) func() (string, error) {
	return func() (string, error) {
		row, err := df.SelectExpr("count(*)", "bit_xor(xxhash64(*))").First(ctx)
		return fmt.Sprint(row.Values()), err
	}
}

// holding returns a query, and its twin with nine rows in ten on one key.
func holding(name, key string, build func(s *dataframe.Session, t *dataframe.DataFrame, rows float64, skewed bool) *dataframe.DataFrame) []query {
	with := func(name, key string, skewed bool) query {
		return query{name: name, limit: smallLimit, prepare: func(ctx context.Context, s *dataframe.Session, scale float64, _ string) (func() (string, error), error) {
			return digest(ctx, build(s, wide(s, wideRows*scale, key), wideRows*scale, skewed)), nil
		}}
	}
	return []query{with(name, key, false), with(name+"-skewed", "if(id % 10 = 0, "+key+", xxhash64(7L))", true)}
}

func inSQL(text string) func(*dataframe.Session, *dataframe.DataFrame, float64, bool) *dataframe.DataFrame {
	return func(s *dataframe.Session, t *dataframe.DataFrame, _ float64, _ bool) *dataframe.DataFrame {
		return s.SQL(text, t)
	}
}

const (
	uniqueKey   = "xxhash64(id)"
	repeatedKey = "xxhash64(id % 100000)"
	wideSchema  = "id long, k long, a long, b long, c long, d long, e long, f long, s string"
)

var queries = slices.Concat(
	holding("group", uniqueKey, inSQL("SELECT k, count(*), min(a), max(b), min(c), max(d), min(e), max(f), min(id), max(s) FROM ? GROUP BY k")),
	holding("join", uniqueKey, func(s *dataframe.Session, t *dataframe.DataFrame, rows float64, _ bool) *dataframe.DataFrame {
		return t.Join(wide(s, rows, uniqueKey), "k", dataframe.Inner)
	}),
	// The order shows in the answer through the function, which fails on a batch that is out of it.
	holding("sort", uniqueKey, func(_ *dataframe.Session, t *dataframe.DataFrame, _ float64, _ bool) *dataframe.DataFrame {
		return t.OrderBy("k").Filter(isAscending.Call("k"))
	}),
	holding("window", repeatedKey, inSQL("SELECT *, sum(a % 1000) OVER w, row_number() OVER w FROM ? WINDOW w AS (PARTITION BY k ORDER BY b)")),
	holding("apply", repeatedKey, func(_ *dataframe.Session, t *dataframe.DataFrame, _ float64, skewed bool) *dataframe.DataFrame {
		if !skewed {
			return t.GroupBy("k").ApplyInBatches(func(g pandasudf.Frame) pandasudf.Frame { return g }, wideSchema)
		}
		return t.GroupBy("k").ApplyInBatches(func(in iter.Seq[pandasudf.Frame], emit func(pandasudf.Frame) error) error {
			for f := range in {
				if err := emit(f); err != nil {
					return err
				}
			}
			return nil
		}, wideSchema)
	}),
	[]query{{"copy", smallLimit, true, scanFilterWrite}, {"fraud", "1GB", true, billionTransactions}},
)

var isAscending = pandasudf.Scalar("is_ascending", "boolean", func(keys []int64) ([]bool, error) {
	if !slices.IsSorted(keys) {
		return nil, errors.New("the rows are out of order")
	}
	return slices.Repeat([]bool{true}, len(keys)), nil
})

func scanFilterWrite(ctx context.Context, s *dataframe.Session, scale float64, dir string) (func() (string, error), error) {
	source := dfio.Parquet(filepath.Join(dir, "source"))
	return func() (string, error) {
		return "", s.Read(source).Filter("a % 5 <> 0").Write(ctx, dfio.Parquet(filepath.Join(dir, "copy")))
	}, wide(s, wideRows*scale, uniqueKey).Write(ctx, source)
}

var score = pandasudf.Scalar("score", "double", func(risk, amount []float64, memo []string) []float64 {
	for i := range risk {
		if risk[i] *= math.Log(amount[i]); strings.Contains(memo[i], "LOAN") {
			risk[i] += 5
		}
	}
	return risk
})

// billionTransactions scores transactions that are made as they are read, and totals them for a million customers.
func billionTransactions(ctx context.Context, s *dataframe.Session, scale float64, _ string) (func() (string, error), error) {
	memos := s.Range(0, 1000).SelectExpr("id AS memo_id", "concat(if(id % 50 = 0, 'urgent loan', 'rent'), ', ref #', id) AS memo")
	channels := s.Range(0, 500).SelectExpr("id AS channel_id", "id / 500 AS risk")
	transactions := s.Range(0, int64(1e9*scale)).SelectExpr("xxhash64(id) & 9223372036854775807 AS h").
		SelectExpr("h % 1000000 AS customer_id", "(h >> 20) % 500 AS channel_id", "(h >> 30) % 1000 AS memo_id", "double((h >> 40) + 1000) AS amount", "h % 7 > 0 AS ok").
		Join(memos, "memo_id", dataframe.Inner)
	return digest(ctx, transactions.Filter(F.Col("ok")).
		WithColumn("memo", F.RegexpReplace(F.Upper("memo"), "[^A-Z0-9]+", " ")).
		Join(channels.Broadcast(), "channel_id", dataframe.Inner).
		GroupBy("customer_id").Agg(F.Max(score.Call("risk", "amount", "memo")), F.Sum("amount"), F.Count("*"))), nil
}
