// Pitfalls makes five common mistakes with user functions, and mends each. README.md explains it.
package main

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/pandasudf"
	"github.com/gleed/gleed/udf"
)

var (
	ctx  = context.Background()
	last *dataframe.Profile

	label = udf.Func1("label", func(id int64) string { return fmt.Sprintf("order-%06d", id) })
)

func main() {
	s, err := dataframe.NewSession(dataframe.WithProfiles(func(_ context.Context, p *dataframe.Profile) { last = p }))
	check(err)
	defer func() { check(s.Close()) }()
	orders := s.Range(0, 500_000)
	filterOnAResult(orders)
	wrongReturnType(orders)
	nulls(s)
	lookup(s, orders)
	timingShow(orders)
}

// calls returns how often the last action called Go functions.
func calls() (n int64) {
	for _, function := range last.Functions {
		n += function.Calls
	}
	return n
}

func filterOnAResult(orders *dataframe.DataFrame) {
	labelled := orders.WithColumn("label", label.Call("id"))
	_, err := labelled.Filter(F.Col("label").Eq("order-000042")).Collect(ctx)
	check(err)
	fmt.Println("1. filter on the result:", calls(), "calls")
	_, err = labelled.Filter(F.Col("id").Eq(42)).Collect(ctx)
	check(err)
	fmt.Println("   filter on the input:", calls(), "call")
}

func wrongReturnType(orders *dataframe.DataFrame) {
	half := func(id pandasudf.Series) pandasudf.Series { return id.Div(2) }
	_, err := orders.Select(pandasudf.Scalar("half", "long", half).Call("id")).Tail(ctx, 1)
	fmt.Println("2.", err)
	rows, err := orders.Select(pandasudf.Scalar("half", "double", half).Call("id")).Tail(ctx, 1)
	check(err)
	fmt.Println("  ", rows)
}

func nulls(s *dataframe.Session) {
	skipping := udf.Func1("skipping", func(name string) string { return "Dear " + name })
	seeing := udf.Func1("seeing", func(name *string) string {
		if name == nil {
			return "Dear customer"
		}
		return "Dear " + *name
	})
	rows, err := s.FromRows("name string", [][]any{{nil}}).Select(skipping.Call("name"), seeing.Call("name")).Collect(ctx)
	check(err)
	fmt.Println("3.", rows)
}

type customer struct {
	ID   int64
	Tier string
}

func lookup(s *dataframe.Session, orders *dataframe.DataFrame) {
	var customers []customer
	tiers := map[int64]string{}
	for id := range int64(100_000) {
		tiers[id] = []string{"gold", "silver"}[id%2]
		customers = append(customers, customer{id, tiers[id]})
	}

	tierOf := udf.Func1("tier_of", func(id int64) string { return tiers[id] })
	gold, err := orders.Filter(tierOf.Call("id").Eq("gold")).Count(ctx)
	check(err)
	fmt.Println("4. map:", gold, "rows,", calls(), "calls")
	gold, err = orders.Join(s.FromStructs(customers), "id", dataframe.Inner).Filter("tier = 'gold'").Count(ctx)
	check(err)
	fmt.Println("   join:", gold, "rows,", calls(), "calls")
}

func timingShow(orders *dataframe.DataFrame) {
	labelled := orders.Select(label.Call("id"))
	check(labelled.Show(ctx, dataframe.Output(new(strings.Builder))))
	fmt.Println("5. Show:", calls(), "calls")
	_, err := labelled.Count(ctx)
	check(err)
	fmt.Println("   Count:", calls(), "calls")
	_, err = labelled.Profile(ctx)
	check(err)
	fmt.Println("   Profile:", calls(), "calls")
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
