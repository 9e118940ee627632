package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gleed/gleed/dataframe"
	dfio "github.com/gleed/gleed/io"
)

const fullRows, fullChanges, filesOfOrders = 10_000_000, 100_000, 10

// orders makes a row for each id. Its values differ with the seed.
func orders(ids *dataframe.DataFrame, seed int) *dataframe.DataFrame {
	return ids.SelectExpr("id", "int(id div 10000) AS day", fmt.Sprintf("bigint(pmod(hash(id, %d), 100000)) AS customer", seed),
		fmt.Sprintf("bigint(pmod(hash(id, %d, 1), 50000)) AS cents", seed), fmt.Sprintf("hex(hash(id, %d, 2)) AS note", seed))
}

func (b *bench) allOrders() *dataframe.DataFrame {
	return orders(b.session.Range(0, int64(b.scaled(fullRows))), 0)
}

// writeOrders makes a table of each format, unless an earlier case has.
func (b *bench) writeOrders(ctx context.Context) error {
	fileSize := dfio.MaxRecordsPerFile(b.scaled(fullRows / filesOfOrders))
	for _, format := range []string{deltaFormat, icebergFormat} {
		table := datasets[format](b.path(format), dfio.Mode(dfio.Ignore), fileSize)
		if err := b.allOrders().Coalesce(1).Write(ctx, table); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) scan(ctx context.Context) error {
	answer, err := totals(ctx, b.allOrders())
	if err = errors.Join(err, b.writeOrders(ctx)); err != nil {
		return err
	}
	for _, c := range []struct{ name, format, files string }{
		{"Delta", deltaFormat, "*.parquet"}, {"Iceberg", icebergFormat, "data"},
	} {
		read := job{Op: "read", Format: c.format, Path: b.path(c.format)}
		table, peer := ours(c.name, read), theirs(read)
		files := ours("its Parquet files", job{Op: "read", Format: "parquet", Path: b.path(c.format, c.files)})
		if err := b.contest(ctx, answer, table, files, peer); err != nil {
			return err
		}
		b.report("scan", table, files, "1.1")
		b.report("scan", table, peer, "")
	}
	return nil
}

// merge updates rows all over the table with half of the source, so every file is rewritten, and inserts the other half.
func (b *bench) merge(ctx context.Context) error {
	rows, half, source := b.scaled(fullRows), b.scaled(fullChanges/2), b.path("changes.parquet")
	ids := b.session.Range(0, int64(2*half)).SelectExpr(fmt.Sprintf("if(id < %d, id * %d, id + %d) AS id", half, rows/half, rows))
	changes := orders(ids, 1).OrderBy("note")
	answer, err := totals(ctx, b.allOrders().Join(changes, "id", "left_anti").UnionByName(changes))
	if err = errors.Join(err, b.writeOrders(ctx), changes.Write(ctx, dfio.Parquet(source, dfio.SingleFile()))); err != nil {
		return err
	}
	var all []*entrant
	enter := func(name, format string) (free, limited, peer *entrant) {
		merge := job{Op: "merge", Format: format, Path: b.path(format), Source: source}
		free, limited, peer = ours(name, merge), ours(name+", 256MB limit", merge), theirs(merge)
		limited.Limit = "256MB"
		all = append(all, free, limited, peer)
		return free, limited, peer
	}
	delta, limitedDelta, deltaRS := enter("Delta", deltaFormat)
	iceberg, limitedIceberg, pyIceberg := enter("Iceberg", icebergFormat)
	for _, e := range all {
		if e.reset, err = remember(e.Path); err != nil {
			return err
		}
	}
	if err := b.contest(ctx, answer, all...); err != nil {
		return err
	}
	b.report("merge", delta, deltaRS, "0.5")
	b.report("merge", limitedDelta, deltaRS, "")
	b.report("merge", iceberg, deltaRS, "0.5")
	b.report("merge", limitedIceberg, deltaRS, "")
	b.report("merge", iceberg, pyIceberg, "")
	return nil
}

// remember returns a function that takes a table back to how it is now.
func remember(table string) (reset func() error, err error) {
	isOld := map[string]bool{}
	err = filepath.WalkDir(table, func(path string, _ fs.DirEntry, err error) error {
		// That file is the only one that changes, and Gleed does without it.
		isOld[path] = filepath.Base(path) != "version-hint.text"
		return err
	})
	return func() error {
		return filepath.WalkDir(table, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || isOld[path] || entry.IsDir() {
				return err
			}
			return os.Remove(path)
		})
	}, err
}

func (b *bench) open(ctx context.Context) error {
	h, err := b.newHistory(ctx)
	if err != nil {
		return err
	}
	day := h.days() / 2
	answer, err := totals(ctx, h.rowsOf(day))
	readDelta := job{Op: "read", Format: deltaFormat, Path: b.path("long-delta"), Day: &day}
	readIceberg := job{Op: "read", Format: icebergFormat, Path: b.path("long-iceberg"), Day: &day}
	if err = errors.Join(err, h.writeDelta(readDelta.Path), h.writeIceberg(readIceberg.Path)); err != nil {
		return err
	}
	delta, deltaRS := ours("Delta, no checkpoint", readDelta), theirs(readDelta)
	if err := b.contest(ctx, answer, delta, deltaRS); err != nil {
		return err
	}
	b.report("open", delta, deltaRS, "1")

	const laterCommits = 9
	checkpoint := job{Op: "checkpoint", Format: deltaFormat, Path: readDelta.Path, Version: h.commits - 1 - laterCommits}
	if _, err := b.start(ctx, theirs(checkpoint)); err != nil {
		return fmt.Errorf("writing the checkpoint: %w", err)
	}
	delta, deltaRS = ours("Delta", readDelta), theirs(readDelta)
	iceberg, pyIceberg := ours("Iceberg", readIceberg), theirs(readIceberg)
	if err := b.contest(ctx, answer, delta, deltaRS, iceberg, pyIceberg); err != nil {
		return err
	}
	b.report("open", delta, deltaRS, "1")
	b.report("open", iceberg, deltaRS, "1")
	b.report("open", iceberg, pyIceberg, "")
	return nil
}
