package dataframe_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/columnar/spill"
	"github.com/gleed/gleed/udf"
)

// Each query would take hours after its first call of stop, in one stretch that no scan interrupts.
func TestCancellationReachesEveryLoop(t *testing.T) {
	const stopped = "(SELECT stop(id) id FROM range(4000))"
	const text = "concat(repeat('a', 20000), id)"
	for _, query := range []string{
		"SELECT max(a.id + b.id + c.id) FROM " + stopped + " a, range(50000) b, range(50000) c",
		"SELECT max(id + x + y) FROM " + stopped + " LATERAL VIEW explode(sequence(1, 99999)) AS x " +
			"LATERAL VIEW explode(sequence(1, 9999)) AS y",
		"SELECT max(levenshtein(" + text + ", reverse(" + text + "))) FROM " + stopped,
		"SELECT count_if(" + text + " LIKE concat('%', repeat('a_', 5000), 'b%')) FROM " + stopped,
		"SELECT count_if(" + text + " RLIKE '(?=a)a*b') FROM " + stopped,
	} {
		s := newSession(t, dataframe.WithConf(conf.Threads, 1))
		ctx, cancel := context.WithCancel(t.Context())
		check(t, s.Register(udf.Func1("stop", func(id int64) int64 {
			if id == 0 {
				time.AfterFunc(20*time.Millisecond, cancel)
			}
			return id
		})))
		if _, err := s.SQL(query).Collect(ctx); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", query, err)
		}
		cancel()
	}
}

func TestPanicInACallbackIsTheActionsError(t *testing.T) {
	for name, option := range map[string]dataframe.Option{
		"WithProgress": dataframe.WithProgress(func(context.Context, dataframe.Progress) { panic("no luck") }),
		"WithProfiles": dataframe.WithProfiles(func(context.Context, *dataframe.Profile) { panic("no luck") }),
	} {
		s := newSession(t, option)
		expectError(t, failure(t, s.Range(0, 5)), "", name, "no luck")
		expectError(t, s.Range(0, 5).Foreach(t.Context(), func(dataframe.Row) error { return nil }), "", name, "no luck")
	}
	s := newSession(t, dataframe.WithProgress(func(context.Context, dataframe.Progress) { panic("no luck") }))
	expectError(t, failure(t, s.Range(0, 1<<60).Filter("id < 0")), "", "WithProgress", "no luck")
}

// openFilesIn counts the process's descriptors of files in a folder, also of those that have no name any more.
func openFilesIn(t *testing.T, dir string) (count int) {
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	if len(descriptors) == 0 {
		t.Skip("the system does not list descriptors")
	}
	for _, descriptor := range descriptors {
		if target, _ := os.Readlink(descriptor); strings.HasPrefix(target, dir) {
			count++
		}
	}
	return count
}

func TestCloseReturnsOnceSpillFilesAreGone(t *testing.T) {
	s, dir := smallSession(t)
	spilling, ended := make(chan struct{}), make(chan error)
	announce := sync.OnceFunc(func() { close(spilling) })
	ctx := spill.WithFault(t.Context(), func() error {
		announce()
		return nil
	})
	go func() {
		_, err := s.Range(0, 1<<40).Distinct().Count(ctx)
		ended <- err
	}()
	<-spilling
	check(t, s.Close())
	expectNoFiles(t, dir)
	if open := openFilesIn(t, dir); open > 0 {
		t.Errorf("%d files are still open", open)
	}
	expectError(t, <-ended, "", "closed")
}

func TestClosedChildSessionFreesItsCache(t *testing.T) {
	s, dir := smallSession(t)
	fill := func(s *dataframe.Session) {
		expectRows(t, s.Range(0, 9).Persist(dataframe.DiskOnly).SelectExpr("max(id)"), "8")
	}
	child := s.NewSession()
	for _, owner := range []*dataframe.Session{s, child, child.NewSession()} {
		fill(owner)
	}
	before := openFilesIn(t, dir)
	check(t, child.Close())
	if after := openFilesIn(t, dir); before != 3 || after != 1 {
		t.Errorf("%d files were open before, and %d after", before, after)
	}
}
