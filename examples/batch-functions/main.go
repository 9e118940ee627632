// Batch-functions converts currencies with a Series, and scores rows with a model that is loaded once. README.md explains it.
package main

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/pandasudf"
)

var toUSD = pandasudf.Scalar("to_usd", "double", func(amount, perDollar pandasudf.Series) pandasudf.Series {
	return amount.Div(perDollar).Round(2)
})

// model stands for something that is slow to load.
type model struct{ weight, bias float64 }

func loadModel() model {
	fmt.Println("loading the model")
	return model{weight: 0.004, bias: -3}
}

func (m model) predict(dollars []float64) []float64 {
	for i, amount := range dollars {
		dollars[i] = 1 / (1 + math.Exp(-m.weight*amount-m.bias))
	}
	return dollars
}

var risk = pandasudf.Iterator("risk", "double", func(context.Context) (func([]float64) []float64, func() error, error) {
	unload := func() error {
		fmt.Println("unloading the model")
		return nil
	}
	return loadModel().predict, unload, nil
})

func main() {
	ctx := context.Background()
	// One worker and tiny batches show that the model is loaded for a worker, not for a batch.
	s, err := dataframe.NewSession(dataframe.WithConf(conf.Threads, 1), dataframe.WithConf(conf.MaxRecordsPerBatch, 2))
	check(err)
	defer func() { check(s.Close()) }()

	payments := s.FromRows("id int, amount double, currency string", [][]any{
		{1, 2_400_000, "VND"}, {2, 900, "EUR"}, {3, nil, "EUR"}, {4, 36_000_000, "VND"}, {5, 45, "EUR"},
	})
	rates := s.FromRows("currency string, per_dollar double", [][]any{{"VND", 24_000}, {"EUR", 0.9}})

	scored := payments.
		Join(rates, "currency", dataframe.Left).
		WithColumn("usd", toUSD.Call("amount", "per_dollar")).
		WithColumn("risk", F.Round(risk.Call("usd"), 2))
	check(scored.Select("id", "usd", "risk").OrderBy("id").Show(ctx))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
