// Package checkpoint keeps a stream's progress in a folder, on disk or in an object store. docs/checkpoints.md describes the
// files, which later releases must still read.
package checkpoint

import (
	"cmp"
	"encoding/json"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/storage/store"
	"github.com/gleed/gleed/internal/streaming/state"
)

// Version is that of the format.
const Version = 1

// snapshotInterval is after how many batches the sources' positions are stored whole, so that the ranges before can go.
const snapshotInterval = 100

// Query is what a checkpoint belongs to.
type Query struct {
	Version int `json:"version"`
	// ID tells this stream's writes from those of others.
	ID        string   `json:"id"`
	Sources   []string `json:"sources"`
	Operators []string `json:"operators"`
}

// Plan is all that decides the result of a batch. It is stored before the batch runs. Times are microseconds since 1970.
type Plan struct {
	Batch int64 `json:"batch"`
	Time  int64 `json:"time"`
	// Watermark closes windows. Rows are late by that of the batch before.
	Watermark     int64 `json:"watermark"`
	LateWatermark int64 `json:"lateWatermark"`
	// Spans has a range of rows for each source, or null.
	Spans []json.RawMessage `json:"spans"`
}

// Commit is stored once the sink has the rows of a batch.
type Commit struct {
	Batch int64 `json:"batch"`
	// Watermark is the batch's own, and NextWatermarks has what each WithWatermark has reached since.
	Watermark      int64   `json:"watermark"`
	NextWatermarks []int64 `json:"nextWatermarks"`
	States         []State `json:"states"`
}

// State is that of one operator.
type State struct {
	Keys int64       `json:"keys"`
	Runs []state.Run `json:"runs"`
}

// snapshot has the sources' positions before a batch.
type snapshot struct {
	Batch     int64             `json:"batch"`
	Positions []json.RawMessage `json:"positions"`
}

// Log is an open checkpoint. Each of its methods takes the Env of the action that calls it.
type Log struct {
	Query
	location string
	// last is nil before the first commit.
	last *Commit
	// snapshot is the batch of the latest one. isTidy is set once what earlier runs left behind has been removed.
	snapshot int64
	isTidy   bool
}

// WritePlan fails if another process has planned the batch, or has gone past it.
func (l *Log) WritePlan(env *runenv.Env, plan Plan) error {
	f, err := l.open(env)
	if err != nil {
		return err
	}
	if err := f.checkIsLatest(plan.Batch - 1); err != nil {
		return err
	}
	return write(f, numbered(offsets, plan.Batch), plan)
}

// WriteSnapshot stores the sources' positions before a batch, if it is time to. The first batch needs one.
func (l *Log) WriteSnapshot(env *runenv.Env, batch int64, positions func() ([]json.RawMessage, error)) error {
	if l.snapshot >= 0 && batch < l.snapshot+snapshotInterval {
		return nil
	}
	f, err := l.open(env)
	if err != nil {
		return err
	}
	s := snapshot{Batch: batch}
	if s.Positions, err = positions(); err != nil {
		return err
	}
	if err := write(f, numbered(snapshots, batch), s); err != nil {
		return err
	}
	l.snapshot, l.isTidy = batch, false
	return nil
}

// WriteCommit saves the stores' new runs, commits the batch, and removes the files that are no longer needed.
func (l *Log) WriteCommit(env *runenv.Env, commit Commit, stores []*state.Store) error {
	f, err := l.open(env)
	if err != nil {
		return err
	}
	newName := func() string { return numbered(states, commit.Batch) + "-" + store.NewID() }
	for i, s := range stores {
		if commit.States[i].Runs, err = s.Save(f.Folder, newName); err != nil {
			return err
		}
	}
	if err := cmp.Or(f.checkIsLatest(commit.Batch-1), env.Err()); err != nil {
		return err
	}
	if err := write(f, numbered(commits, commit.Batch), commit); err != nil {
		return err
	}
	if err := l.tidy(f, &commit); err != nil {
		l.isTidy = false
		env.Logger.WarnContext(env.Ctx, "gleed: the next batch will try again to remove old files of the checkpoint", "error",
			err)
	}
	l.last = &commit
	return nil
}

func (c *Commit) runNames() (names []string) {
	for _, s := range c.States {
		names = append(names, lo.Map(s.Runs, func(r state.Run, _ int) string { return r.Name })...)
	}
	return names
}

// tidy removes the older commits first, so that a process that has fallen behind sees that before it misses any other file.
func (l *Log) tidy(f files, latest *Commit) error {
	if l.isTidy && l.last != nil {
		err := f.Remove(numbered(commits, l.last.Batch))
		return cmp.Or(err, f.Remove(lo.Without(l.last.runNames(), latest.runNames()...)...))
	}
	firstNeeded := map[string]int64{commits: latest.Batch, states: latest.Batch + 1, offsets: l.snapshot, snapshots: l.snapshot}
	for _, kind := range []string{commits, states, offsets, snapshots} {
		found, err := f.list(kind)
		if err != nil {
			return err
		}
		old := lo.FilterMap(found, func(e entry, _ int) (string, bool) { return e.name, e.batch < firstNeeded[kind] })
		if err := f.Remove(lo.Without(old, latest.runNames()...)...); err != nil {
			return err
		}
	}
	l.isTidy = true
	return nil
}
