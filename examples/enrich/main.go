// Enrich adds a region to each order by calling an unreliable service, and stores the result in SQLite. README.md explains it.
package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/golang-sql/civil"
	_ "modernc.org/sqlite"

	"github.com/gleed/gleed/dataframe"
	dfio "github.com/gleed/gleed/io"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) (err error) {
	folder, err := os.MkdirTemp("", "enrich")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	db, err := sql.Open("sqlite", filepath.Join(folder, "shop.db"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	s, err := dataframe.NewSession(dataframe.WithProfiles(reportCalls))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()

	directory := startDirectory()
	defer directory.Close()
	job := job{db: db, region: newRegionFunction(directory.Client(), directory.URL)}
	day := civil.Date{Year: 2024, Month: time.May, Day: 17}
	for _, attempt := range []string{"First run", "Second run, after the directory has learnt the postcode P19"} {
		fmt.Println(attempt)
		if err := job.run(ctx, madeUpOrders(s, day), day); err != nil {
			return err
		}
		if err := showTables(ctx, s, db); err != nil {
			return err
		}
		directory.isComplete.Store(true)
	}
	return nil
}

// madeUpOrders has a thousand orders from twenty postcodes.
func madeUpOrders(s *dataframe.Session, day civil.Date) *dataframe.DataFrame {
	return s.SQL("SELECT id, ? AS day, concat('P', id % 20) AS postcode FROM range(1000)", day)
}

func reportCalls(_ context.Context, p *dataframe.Profile) {
	for _, f := range p.Functions {
		fmt.Printf("%s: %d calls, %d retries, %d timeouts, %d memo hits\n", f.Name, f.Calls, f.Retries, f.Timeouts, f.MemoHits)
	}
}

func showTables(ctx context.Context, s *dataframe.Session, db *sql.DB) error {
	return s.SQL(`
		SELECT 'orders' AS table, region AS value, count(*) AS rows FROM ? GROUP BY region
		UNION ALL
		SELECT 'dead_letters', error, count(*) FROM ? GROUP BY error
		ORDER BY 1 DESC, 2`,
		s.Read(dfio.Database(db, "orders")), s.Read(dfio.Database(db, "dead_letters")),
	).Show(ctx, dataframe.Truncate(0))
}
