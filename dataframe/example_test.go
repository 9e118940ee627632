package dataframe_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
)

func Example() {
	s, err := dataframe.NewSession()
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = s.Close() }()

	type sale struct {
		City   string
		Amount float64
	}
	var totals []sale
	err = s.FromStructs([]sale{{"Hanoi", 25}, {"Hue", 4.5}, {"Hanoi", 13}}).
		GroupBy("city").
		Agg(F.Sum("amount").Alias("amount")).
		OrderBy("city").
		CollectInto(context.Background(), &totals)
	fmt.Println(totals, err)
	// Output: [{Hanoi 38} {Hue 4.5}] <nil>
}

func ExampleSession_SQL() {
	s, err := dataframe.NewSession()
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = s.Close() }()

	fmt.Println(s.SQL("SELECT sum(id) AS total FROM ? WHERE id > ?", s.Range(0, 10), 6).First(context.Background()))
	// Output: Row(total=24) <nil>
}
