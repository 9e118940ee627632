package main

import (
	"context"
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/gleed/gleed/dataframe"
	dfio "github.com/gleed/gleed/io"
)

const (
	channelCount     = 200
	rowsEachCustomer = 100
)

type transaction struct {
	ID         int64   `gleed:"id"`
	CustomerID int64   `gleed:"customer_id"`
	AccountNo  string  `gleed:"account_no"`
	ChannelID  int32   `gleed:"channel_id"`
	Status     string  `gleed:"status"`
	Amount     float64 `gleed:"amount"`
	Memo       *string `gleed:"memo"`
}

type channel struct {
	ChannelID int32   `gleed:"channel_id"`
	Kind      string  `gleed:"kind"`
	Risk      float64 `gleed:"risk"`
}

var (
	words    = []string{"rent", "salary", "invoice", "gift", "tuition", "refund", "groceries", "fuel", "savings", "transfer", "insurance", "dinner"}
	statuses = []string{"SUCCESS", "SUCCESS", "SUCCESS", "SUCCESS", "SUCCESS", "SUCCESS", "FAILED", "PENDING"}
	kinds    = []string{"ATM", "POS", "WEB", "APP", "BRANCH"}
)

func pick(r *rand.Rand, choices []string) string { return choices[r.IntN(len(choices))] }

// makeTransaction returns the same transaction for the same id, whichever worker asks.
func makeTransaction(id, rows int64) transaction {
	r := rand.New(rand.NewPCG(uint64(id), 1))
	customer := r.Int64N(rows/rowsEachCustomer + 1)
	t := transaction{
		ID: id, CustomerID: customer, AccountNo: " AC" + strconv.FormatInt(1e9+customer*7919, 10), ChannelID: r.Int32N(channelCount),
		Status: pick(r, statuses), Amount: math.Round(1000 + math.Exp(12+1.5*r.NormFloat64())),
	}
	memo := pick(r, words) + ", ref #" + strconv.Itoa(r.IntN(1e6))
	switch n := r.IntN(1000); {
	case n < 20:
		return t
	case n < 23:
		memo = "Urgent!! loan - " + memo
	}
	t.Memo = &memo
	return t
}

// makeChannels leaves the last channel out, so that the join has rows to drop.
func makeChannels() []channel {
	r := rand.New(rand.NewPCG(0, 2))
	channels := make([]channel, channelCount-1)
	for i := range channels {
		channels[i] = channel{int32(i), pick(r, kinds), float64(100+r.IntN(200)) / 1000}
	}
	return channels
}

// generate writes the transactions, which all cores make, and the channels.
func generate(ctx context.Context, c config, opts ...dataframe.Option) error {
	s, err := dataframe.NewSession(opts...)
	if err != nil {
		return err
	}
	defer func() { _ = s.Close() }()
	err = s.Range(0, c.rows).
		MapInBatches(func(ids []struct{ ID int64 }) []transaction {
			made := make([]transaction, len(ids))
			for i, row := range ids {
				made[i] = makeTransaction(row.ID, c.rows)
			}
			return made
		}, "").
		Write(ctx, dfio.Parquet(c.transactions))
	if err != nil {
		return err
	}
	return s.FromStructs(makeChannels()).Write(ctx, dfio.CSV(c.channels, dfio.SingleFile()))
}
