// Tuning reads partitions, shuffles, joins and the cache from Explain and the profile. README.md explains it.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
)

func main() {
	ctx := context.Background()
	s, err := dataframe.NewSession(dataframe.WithConf(conf.AutoBroadcastJoinThreshold, -1))
	check(err)
	defer func() { check(s.Close()) }()
	explain := func(title string, df *dataframe.DataFrame) {
		plan, err := df.Explain(ctx, dataframe.Simple)
		check(err)
		fmt.Printf("# %s\n%s\n", title, plan)
	}

	sales := s.Range(0, 1_000_000, 1, 8).SelectExpr("id % 50 AS shop", "id % 997 AS amount")
	explain("Narrow", sales.Filter("amount > 900").WithColumn("tax", F.Col("amount").Div(10)))
	explain("Wide", sales.GroupBy("shop").Sum("amount"))

	explain("Repartition", sales.Repartition(4, "shop"))
	explain("Coalesce", sales.Coalesce(4))
	profile, err := sales.Repartition(4, "shop").Profile(ctx)
	check(err)
	fmt.Printf("# Sizes\n%s\n", profile)

	shops := s.Range(0, 50).SelectExpr("id AS shop", "concat('region ', id % 3) AS region")
	explain("Shuffled join", sales.Join(shops, "shop", dataframe.Inner))
	explain("Broadcast join", sales.Join(shops.Broadcast(), "shop", dataframe.Inner))

	totals := sales.GroupBy("shop").Agg(F.Sum("amount").Alias("total")).Cache()
	defer totals.Unpersist()
	_, err = totals.Count(ctx)
	check(err)
	explain("Cached", totals.Filter("total > 0"))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
