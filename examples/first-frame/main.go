// First-frame reads a CSV file, sums it up and writes Parquet. README.md explains it.
package main

import (
	"context"
	"log"
	"os"
	"path/filepath"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	dfio "github.com/gleed/gleed/io"
)

const ordersCSV = `order,placed,city,quantity,price
001,2025-03-01,Hanoi,2,12.50
002,2025-03-01,Da Nang,1,80.00
003,2025-03-02,Hanoi,4,3.25
004,2025-03-04,Hue,,19.90
005,2025-03-05,Da Nang,3,7.00
`

func main() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "first-frame")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	input, output := filepath.Join(dir, "orders.csv"), filepath.Join(dir, "cities")
	check(os.WriteFile(input, []byte(ordersCSV), 0o666))

	s, err := dataframe.NewSession()
	check(err)
	defer func() { check(s.Close()) }()

	orders := s.Read(dfio.CSV(input))
	check(orders.PrintSchema(ctx))

	cities := orders.
		Filter(F.Col("quantity").IsNotNull()).
		WithColumn("amount", F.Col("quantity").Mul(F.Col("price"))).
		GroupBy("city").
		Agg(F.Count("*").Alias("orders"), F.Sum("amount").Alias("total"))
	check(cities.Write(ctx, dfio.Parquet(output)))

	check(s.Read(dfio.Parquet(output)).OrderBy(F.Desc("total")).Show(ctx))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
