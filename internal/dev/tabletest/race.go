package tabletest

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

const writers, appendsEach, incrementsEach = 8, 5, 2

// RaceWriters starts eight processes at a place that has no table yet. Each appends rows, which must never fail, and adds to a
// counter, which may be a named conflict and is then tried again. Nothing may be lost, and nothing may count twice.
func (f Format) RaceWriters(t *testing.T, path string) {
	start, signal, err := os.Pipe()
	check(t, err)
	var children []*exec.Cmd
	for writer := range writers {
		child := f.command(t, job{Path: path, Writer: writer})
		child.Stdin = start
		if err := child.Start(); err != nil {
			t.Error(err)
			break
		}
		children = append(children, child)
	}
	check(t, errors.Join(start.Close(), signal.Close()))
	for _, child := range children {
		if err := child.Wait(); err != nil {
			t.Errorf("a writer failed: %v", err)
		}
	}
	s := frametest.Session(t)
	rows, appends := s.Read(f.Dataset(path)), writers*appendsEach
	frametest.Want(t, rows.Where("id >= 0").SelectExpr("count(*)", "count(DISTINCT id)"), fmt.Sprint(appends, appends))
	frametest.Want(t, rows.Where("id < 0").Select("n"), fmt.Sprint(writers*incrementsEach))
}

func (f Format) race(t *testing.T, s *dataframe.Session, j job) {
	_, err := io.ReadAll(os.Stdin) // It ends for all the writers at once.
	check(t, err)
	add := func(id int, opts ...dfio.Option) {
		row := s.Range(int64(id), int64(id)+1).SelectExpr("id", "0 AS n")
		check(t, row.Write(t.Context(), f.Dataset(j.Path, append(opts, dfio.Mode(dfio.Append))...)))
	}
	for i := range appendsEach {
		add(j.Writer*appendsEach + i)
		if i == 0 {
			add(-1, dfio.Txn("counter", 1)) // All try to add the counter, and one does.
		}
		for isDone := i >= incrementsEach; !isDone; {
			_, err := s.Exec(t.Context(), "UPDATE "+f.table(j.Path)+" SET n = n + 1 WHERE id = -1")
			if isDone = !strings.HasPrefix(classOf(err), "CONCURRENT_"); isDone {
				check(t, err)
			}
		}
	}
}
