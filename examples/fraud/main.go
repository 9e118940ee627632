// Fraud scores bank transactions with all three tiers of functions, and reports the most suspicious customers.
//
// With no flags it makes up three million transactions. To use your own files:
//
//	go run ./examples/fraud -transactions tx/ -channels channels.csv -out report/
//
// The transactions are Parquet with the columns customer_id, account_no, channel_id, status, amount and memo.
// The channels are CSV with channel_id and risk.
//
// With -cluster sc://host:15002 it runs on Spark, whose machines must see the same paths.
//
// With -live folder it scores a stream of made-up transactions into a Delta table there, and goes on where it was if it is run
// again.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"time"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/dataframe/spark"
	F "github.com/gleed/gleed/functions"
	dfio "github.com/gleed/gleed/io"
)

type config struct {
	transactions, channels, out, cluster, live string
	rows                                       int64
}

func main() {
	spark.Serve(score, mask, addZ)

	var c config
	flag.StringVar(&c.transactions, "transactions", "", "Parquet file or folder of transactions (default: made up)")
	flag.StringVar(&c.channels, "channels", "", "CSV file of channels (default: made up)")
	flag.StringVar(&c.out, "out", filepath.Join(os.TempDir(), "gleed-fraud-report"), "folder for the report, which is overwritten")
	flag.StringVar(&c.cluster, "cluster", "", "Spark Connect URL (default: the embedded engine)")
	flag.StringVar(&c.live, "live", "", "folder for a stream's files, checkpoint and table (default: a batch job)")
	flag.Int64Var(&c.rows, "rows", 3_000_000, "number of transactions to make up")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, c, os.Stdout, progressBar(os.Stderr))
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "fraud:", err)
		os.Exit(1)
	}
}

func open(ctx context.Context, cluster string, opts ...dataframe.Option) (*dataframe.Session, error) {
	if cluster == "" {
		return dataframe.NewSession(opts...)
	}
	return spark.Connect(ctx, cluster, opts...)
}

func run(ctx context.Context, c config, out io.Writer, opts ...dataframe.Option) (err error) {
	if c.live != "" {
		return runLive(ctx, c.live, c.rows, out)
	}
	if (c.transactions == "") != (c.channels == "") {
		return errors.New("give both -transactions and -channels, or neither")
	}
	s, err := open(ctx, c.cluster, opts...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()

	if c.transactions == "" {
		dir, err := os.MkdirTemp("", "gleed-fraud-data")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		c.transactions, c.channels = filepath.Join(dir, "transactions"), filepath.Join(dir, "channels.csv")
		_, _ = fmt.Fprintf(out, "Making up %d transactions.\n", c.rows)
		if err := generate(ctx, c, opts...); err != nil {
			return err
		}
	}

	start := time.Now()
	report := suspects(s.Read(dfio.Parquet(c.transactions)), s.Read(dfio.CSV(c.channels)))
	if err := report.Write(ctx, dfio.Parquet(c.out, dfio.Mode(dfio.Overwrite))); err != nil {
		return err
	}
	_, _ = fmt.Fprintf(out, "Wrote %s in %.2f s. The most suspicious customers:\n", c.out, time.Since(start).Seconds())

	return s.Read(dfio.Parquet(c.out)).
		OrderBy(F.Col("worst_z").Desc(), "customer_id").
		Select("customer_id", "account", "transactions", "total", F.Round("worst_score", 2).Alias("worst_score"), F.Round("worst_z", 2).Alias("worst_z")).
		Show(ctx, dataframe.NumRows(10), dataframe.Output(out))
}
