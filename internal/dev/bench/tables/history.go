package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	dfio "github.com/gleed/gleed/io"
)

const (
	fullDays, commitsPerDay, filesPerCommit, rowsPerFile = 1000, 10, 10, 100
	filesPerDay                                          = commitsPerDay * filesPerCommit
)

// history is a table of many small commits, partitioned by day, whose metadata is written directly. Its files are all alike.
type history struct {
	session *dataframe.Session
	commits int
	start   time.Time
	// content is that of each file. It lacks the day, and its other columns have the field ids 1 to 4.
	content []byte
	// low and high are the bounds of those columns.
	low, high values
}

type values struct {
	ID       int64  `json:"id"`
	Customer int64  `json:"customer"`
	Cents    int64  `json:"cents"`
	Note     string `json:"note"`
}

func (b *bench) newHistory(ctx context.Context) (*history, error) {
	h := &history{session: b.session, commits: b.scaled(fullDays) * commitsPerDay, start: time.Now().Add(-24 * time.Hour)}
	rows := orders(b.session.Range(0, rowsPerFile), 0).Drop("day")
	if err := rows.Coalesce(1).Write(ctx, dfio.Iceberg(b.path("one-file"))); err != nil {
		return nil, err
	}
	files, err := os.ReadDir(b.path("one-file", "data"))
	if err != nil {
		return nil, err
	}
	if h.content, err = os.ReadFile(b.path("one-file", "data", files[0].Name())); err != nil {
		return nil, err
	}
	for function, bounds := range map[string]*values{"min": &h.low, "max": &h.high} {
		const query = "SELECT %s(id) AS id, %[1]s(customer) AS customer, %[1]s(cents) AS cents, %[1]s(note) AS note FROM ?"
		found, err := dataframe.Collect[values](ctx, b.session.SQL(fmt.Sprintf(query, function), rows))
		if err != nil {
			return nil, err
		}
		*bounds = found[0]
	}
	return h, nil
}

func (h *history) days() int { return h.commits / commitsPerDay }

func (h *history) rowsOf(day int) *dataframe.DataFrame {
	ids := h.session.Range(0, filesPerDay*rowsPerFile).SelectExpr(fmt.Sprint("id % ", rowsPerFile, " AS id"))
	return orders(ids, 0).WithColumn("day", F.Lit(day))
}

func (h *history) millisOf(commit int) int64 { return h.start.UnixMilli() + int64(commit)*1000 }

func nameOf(file int) string { return fmt.Sprintf("day=%d/part-%06d.parquet", file/filesPerDay, file) }

// writeFiles stores the first of each day, and links the others to it.
func (h *history) writeFiles(folder string) (err error) {
	for file := 0; file < h.commits*filesPerCommit && err == nil; file++ {
		path, first := filepath.Join(folder, nameOf(file)), filepath.Join(folder, nameOf(file-file%filesPerDay))
		if path == first {
			err = writeFile(path, h.content)
		} else {
			err = os.Link(first, path)
		}
	}
	return err
}

func writeFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o600)
}
