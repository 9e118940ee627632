package main

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/golang-sql/civil"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	dfio "github.com/gleed/gleed/io"
	"github.com/gleed/gleed/udf"
)

// job enriches one day's orders. Running it again for that day is harmless.
type job struct {
	db     *sql.DB
	region *udf.Function
}

func (j job) run(ctx context.Context, orders *dataframe.DataFrame, day civil.Date) error {
	counts := dataframe.NewObservation("counts")
	tried, err := orders.
		WithColumn("result", j.region.TryCall("postcode")).
		Observe(counts, F.Count("*").Alias("orders"), F.Count("result.error").Alias("failed")).
		Checkpoint(ctx)
	if err != nil {
		return err
	}
	if err := checkQuality(counts); err != nil {
		return err
	}

	enriched := tried.Filter("result.error IS NULL").Select("id", "day", "postcode", F.Col("result.value").Alias("region"))
	if err := enriched.Write(ctx, dfio.Database(j.db, "orders", dfio.Mode(dfio.Upsert), dfio.Key("id"))); err != nil {
		return err
	}

	failed := tried.Filter("result.error IS NOT NULL").Select("id", "day", "postcode", "result.error")
	thatDay := dfio.ReplaceWhere(fmt.Sprintf("day = '%s'", day))
	return failed.Write(ctx, dfio.Database(j.db, "dead_letters", dfio.Mode(dfio.Overwrite), thatDay))
}

// checkQuality stops the job before it has stored anything, if the directory seems to be down.
func checkQuality(counts *dataframe.Observation) error {
	row, err := counts.Get()
	if err != nil {
		return err
	}
	values := row.AsMap()
	if orders, failed := values["orders"].(int64), values["failed"].(int64); failed > orders/5 {
		return fmt.Errorf("%d of %d lookups failed", failed, orders)
	}
	return nil
}
