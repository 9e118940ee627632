package main

import (
	"math"
	"strings"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/groupby"
	"github.com/gleed/gleed/pandasudf"
	"github.com/gleed/gleed/udf"
)

// score is a batch function: it gets thousands of rows at a time, as plain slices.
var score = pandasudf.Scalar("score", "double", func(amount, risk []float64, memo []string) []float64 {
	for i := range amount {
		amount[i] = risk[i] * math.Log(amount[i]) // The slices are the function's own, to overwrite.
		if strings.Contains(memo[i], "URGENT") || strings.Contains(memo[i], "LOAN") {
			amount[i] += 5
		}
	}
	return amount
})

// mask is a row function. A null account gives null without a call.
var mask = udf.Func1("mask", func(account string) string {
	runes := []rune(strings.TrimSpace(account))
	if len(runes) < 8 {
		return "****"
	}
	return string(runes[:2]) + "****" + string(runes[len(runes)-3:])
})

// addZ gets all the rows of one customer. With a single row, z is null.
var addZ = groupby.Func("add_z", func(g pandasudf.Frame) pandasudf.Frame {
	scores := g.Col("score")
	return g.With("z", scores.Sub(scores.Mean()).Div(scores.Std()))
})

// withRisk keeps the transactions that succeeded, with a clean memo and the risk of their channel.
func withRisk(transactions, channels *dataframe.DataFrame) *dataframe.DataFrame {
	return transactions.
		Filter(F.Col("status").Eq("SUCCESS")).
		WithColumn("memo", F.RegexpReplace(F.Upper(F.Coalesce("memo", F.Lit(""))), "[^A-Z0-9]+", " ")).
		Join(channels.Broadcast(), "channel_id", dataframe.Inner)
}

// suspects returns a row for each customer. It only builds a plan: nothing is read until an action runs.
func suspects(transactions, channels *dataframe.DataFrame) *dataframe.DataFrame {
	return withRisk(transactions, channels).
		Select(
			F.Col("customer_id").Cast("long"),
			mask.Call(F.Col("account_no").Cast("string")).Alias("account"),
			F.Col("amount").Cast("double"),
			score.Call("amount", "risk", "memo").Alias("score"),
		).
		GroupBy("customer_id").
		ApplyInBatches(addZ, "customer_id long, account string, amount double, score double, z double").
		GroupBy("customer_id").
		Agg(
			F.Min("account").Alias("account"),
			F.Count("*").Alias("transactions"),
			F.Sum("amount").Cast("decimal(18,0)").Alias("total"),
			F.Max("score").Alias("worst_score"),
			F.Max("z").Alias("worst_z"),
		)
}
