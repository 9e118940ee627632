package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	dfio "github.com/gleed/gleed/io"
)

const (
	transactionSchema = "id long, customer_id long, account_no string, channel_id int, status string, amount double, memo string"
	rowsEachFile      = 10_000
	timeEachFile      = 20 * time.Millisecond
)

// history is what the stream remembers of a customer: enough for the mean and the deviation of their scores.
type history struct{ Count, Mean, Squares float64 }

type scored struct {
	ID         int64   `gleed:"id"`
	CustomerID int64   `gleed:"customer_id"`
	Account    string  `gleed:"account"`
	Score      float64 `gleed:"score"`
}

type judged struct {
	scored
	Z *float64 `gleed:"z"`
}

// judge compares each new score of a customer with those before it.
func judge(h *history, rows []scored) []judged {
	out := make([]judged, len(rows))
	for i, row := range rows {
		out[i].scored = row
		distance := row.Score - h.Mean
		if h.Count >= 10 {
			out[i].Z = new(distance / math.Sqrt(h.Squares/(h.Count-1)))
		}
		h.Count++
		h.Mean += distance / h.Count
		h.Squares += distance * (row.Score - h.Mean)
	}
	return out
}

// judgements works on a stream of transactions, and on a frame of them.
func judgements(transactions, channels *dataframe.DataFrame) *dataframe.DataFrame {
	return withRisk(transactions, channels).
		Select(
			"id", "customer_id",
			mask.Call("account_no").Alias("account"),
			score.Call("amount", "risk", "memo").Alias("score"),
		).
		GroupBy("customer_id").
		ApplyWithState(judge, "")
}

func runLive(ctx context.Context, folder string, rows int64, out io.Writer) (err error) {
	s, err := dataframe.NewSession()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	incoming, table := filepath.Join(folder, "incoming"), dfio.Delta(filepath.Join(folder, "judged"))
	if err := os.MkdirAll(incoming, 0o777); err != nil {
		return err
	}

	transactions := s.ReadStream(dfio.Parquet(incoming, dfio.Schema(transactionSchema)))
	stream, err := judgements(transactions, s.FromStructs(makeChannels())).
		WriteStream(ctx, table, dataframe.CheckpointLocation(filepath.Join(folder, "checkpoint")))
	if err != nil {
		return err
	}
	if err := feed(ctx, s, incoming, rows, func() { printProgress(out, stream.LastProgress()) }); err != nil {
		return err
	}
	if err := errors.Join(stream.ProcessAllAvailable(ctx), stream.Stop()); err != nil {
		return err
	}

	totals, err := s.Read(table).Agg(F.Count("*"), F.CountDistinct("id"), F.CountIf(F.Col("z").Gt(10))).Collect(ctx)
	if err == nil {
		_, err = fmt.Fprintf(out, "\nThe table has %d rows of %d transactions, and %d of them stand out.\n",
			totals[0].Values()...)
	}
	return err
}

// feed stands for the bank. It adds the files that the folder does not have yet, each of which appears whole.
func feed(ctx context.Context, s *dataframe.Session, folder string, rows int64, afterEach func()) error {
	for first := int64(0); first < rows; first += rowsEachFile {
		path := filepath.Join(folder, fmt.Sprintf("%012d.parquet", first))
		if _, err := os.Stat(path); err == nil {
			continue
		}
		var made []transaction
		for id := first; id < min(first+rowsEachFile, rows); id++ {
			made = append(made, makeTransaction(id, rows))
		}
		if err := s.FromStructs(made).Write(ctx, dfio.Parquet(path, dfio.SingleFile())); err != nil {
			return err
		}
		time.Sleep(timeEachFile)
		afterEach()
	}
	return nil
}

func printProgress(out io.Writer, p *dataframe.StreamProgress) {
	if p != nil {
		_, _ = fmt.Fprintf(out, "\rBatch %d: %d transactions in %s, and %d customers so far.   ",
			p.Batch, p.InputRows, p.Duration.Round(time.Millisecond), p.StateKeys)
	}
}
