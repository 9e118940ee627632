// Service answers HTTP queries over a cached frame of orders. README.md explains it.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"net/http"
	"os"
	"os/signal"
	"time"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
)

func main() {
	address := flag.String("listen", "127.0.0.1:8080", "the address to serve on")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *address)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, address string) (err error) {
	var queries metrics
	s, err := dataframe.NewSession(dataframe.WithConf(conf.MemoryLimit, "1GB"), dataframe.WithProfiles(queries.record))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()

	shop, err := newShop(ctx, s, madeUpOrders(s, 2_000_000))
	if err != nil {
		return err
	}
	server := &http.Server{Addr: address, Handler: routes(shop, &queries), ReadHeaderTimeout: 5 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	log.Printf("serving on http://%s", address)
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// madeUpOrders stands for s.Read(dfio.Parquet("orders/")).
func madeUpOrders(s *dataframe.Session, count int64) *dataframe.DataFrame {
	return s.Range(0, count).SelectExpr(
		"id",
		"array('Hanoi', 'Hue', 'Da Nang')[id % 3] AS city",
		"date_add(DATE '2024-01-01', int(id % 366)) AS day",
		"CAST(id % 1000 / 4 AS DECIMAL(8,2)) AS amount",
	)
}
