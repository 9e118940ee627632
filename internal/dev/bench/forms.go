package main

import (
	"math"
	"path/filepath"
	"strings"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/groupby"
	dfio "github.com/gleed/gleed/io"
	"github.com/gleed/gleed/pandasudf"
	"github.com/gleed/gleed/udf"
)

// form is one way to write a query.
type form struct {
	name  string
	build func() *dataframe.DataFrame
}

var (
	normRow   = udf.Func1("norm", func(account string) string { return "VN-" + strings.ToUpper(strings.Trim(account, " ")) })
	normBatch = pandasudf.Scalar("norm", "string", func(s pandasudf.Series) pandasudf.Series { return s.Trim().Upper().Prepend("VN-") })
	usdRow    = udf.Func1("usd", func(amount float64) float64 { return amount / 24000 })
	usdBatch  = pandasudf.Scalar("usd", "double", func(s pandasudf.Series) pandasudf.Series { return s.Div(24000) })
	geomean   = groupby.Aggregate("geomean", "double", func(s pandasudf.Series) float64 { return math.Exp(s.Log().Mean()) })

	scoreRow   = udf.Func3("score", score)
	scoreBatch = pandasudf.Scalar("score", "double", func(risk, amount []float64, memo []string) []float64 {
		for i := range risk {
			risk[i] = score(risk[i], amount[i], memo[i])
		}
		return risk
	})
)

func score(risk, amount float64, memo string) float64 {
	if strings.Contains(memo, "GAP") || strings.Contains(memo, "VAY") {
		return risk*math.Log(amount) + 5
	}
	return risk * math.Log(amount)
}

func zscore(g pandasudf.Frame) pandasudf.Frame {
	amount := g.Col("amount")
	return g.With("z", amount.Sub(amount.Mean()).Div(amount.Std()))
}

// formsOf returns the query as built-ins and, in the udf suite, as user functions.
func formsOf(s *dataframe.Session, data string, q query) []form {
	tx := s.Table("tx")
	scalar := func(name string, f *udf.Function, column string) form {
		return form{name, func() *dataframe.DataFrame { return tx.Select(f.Call(column).Alias("result")) }}
	}
	fraud := func(name string, f *udf.Function) form {
		return form{name, func() *dataframe.DataFrame {
			return tx.Filter(F.Col("status").Eq("SUCCESS")).
				WithColumn("memo", F.RegexpReplace(F.Upper(F.Coalesce("memo", F.Lit(""))), "[^A-Z0-9]+", " ")).
				Join(s.Table("channels"), "channel_id", dataframe.Inner).
				GroupBy("customer_id").Agg(F.Max(f.Call("risk", "amount", "memo")).Alias("worst"), F.Count("*").Alias("n"))
		}}
	}
	return append([]form{{"builtin", func() *dataframe.DataFrame { return s.SQL(q.SQL) }}}, map[string][]form{
		"norm":  {scalar("batch", normBatch, "account_no"), scalar("row", normRow, "account_no")},
		"usd":   {scalar("batch", usdBatch, "amount"), scalar("row", usdRow, "amount")},
		"fraud": {fraud("batch", scoreBatch), fraud("row", scoreRow)},
		"zscore": {{"batch", func() *dataframe.DataFrame {
			return tx.Select("customer_id", "amount").GroupBy("customer_id").ApplyInBatches(zscore, "customer_id long, amount double, z double")
		}}},
		"geomean": {{"batch", func() *dataframe.DataFrame { return tx.GroupBy("customer_id").Agg(geomean.Call("amount").Alias("gm")) }}},
		"csv": {{"inferred", func() *dataframe.DataFrame {
			return s.SQL(strings.Replace(q.SQL, "x_csv", "?", 1), s.Read(dfio.CSV(filepath.Join(data, "x.csv"))))
		}}},
	}[q.Name]...)
}
