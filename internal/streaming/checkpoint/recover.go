package checkpoint

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/storage/store"
	"github.com/gleed/gleed/internal/streaming/state"
)

// Recovered is where an earlier run has left off.
type Recovered struct {
	// Positions has that of each source, or is nil in a new checkpoint. Done has the batches since then that were committed.
	Positions []json.RawMessage
	Done      []Plan
	// Commit is nil if there is none, and Pending is a batch that was begun and must be run again.
	Commit  *Commit
	Pending *Plan
}

// Open opens the checkpoint of a query, or creates it, for as long as the stream's Env lasts. It fills the stores.
func Open(env *runenv.Env, location string, query Query, stores []*state.Store) (*Log, *Recovered, error) {
	l := &Log{Query: query, location: location, snapshot: -1}
	f, err := l.open(env)
	if err != nil {
		return nil, nil, err
	}
	if err := f.lock(env.Outermost()); err != nil {
		return nil, nil, err
	}
	if err := l.identify(f); err != nil {
		return nil, nil, err
	}
	r, err := l.recover(f)
	if err != nil {
		return nil, nil, err
	}
	return l, r, l.load(f, stores)
}

// identify reads the metadata, or writes that of a new checkpoint.
func (l *Log) identify(f files) error {
	_, err := f.Read(metadata)
	if errors.Is(err, fs.ErrNotExist) {
		return l.create(f)
	}
	stored, err := read[Query](f, metadata)
	switch {
	case err != nil:
		return err
	case stored.Version != Version:
		return errs.New("STREAM_CHECKPOINT_INCOMPATIBLE",
			"the checkpoint %s is not of version %d, which this release of Gleed reads: "+
				"it is Spark's, or from a later release", f.Location(), Version)
	case !slices.Equal(stored.Sources, l.Sources):
		return f.misfit("reads", stored.Sources, l.Sources)
	case !slices.Equal(stored.Operators, l.Operators):
		return f.misfit("keeps the state of", stored.Operators, l.Operators)
	}
	l.ID = stored.ID
	return nil
}

func (f files) misfit(verb string, stored, wanted []string) error {
	list := func(items []string) string { return cmp.Or(strings.Join(items, " and "), "nothing") }
	return errs.New("STREAM_CHECKPOINT_INCOMPATIBLE", "the checkpoint %s is of a query that %s %s, but this one %[2]s %[4]s: "+
		"undo the change, or start again with an empty folder", f.Location(), verb, list(stored), list(wanted))
}

func (l *Log) create(f files) error {
	others, err := f.Walk("")
	if err != nil {
		return err
	}
	if other, ok := lo.Find(others, func(e store.Entry) bool { return !strings.HasPrefix(path.Base(e.Name), ".") }); ok {
		return f.damaged(metadata, "it is missing, though the folder has "+other.Name)
	}
	l.Version = Version
	return write(f, metadata, l.Query)
}

func (l *Log) recover(f files) (r *Recovered, err error) {
	planned, plansErr := f.latest(offsets)
	committed, commitsErr := f.latest(commits)
	l.snapshot, err = f.latest(snapshots)
	switch err = cmp.Or(err, plansErr, commitsErr); {
	case err != nil:
		return nil, err
	case planned > committed+1 || l.snapshot > committed+1:
		return nil, f.damaged(numbered(commits, max(planned, l.snapshot)-1), "it is missing")
	case l.snapshot < 0 && max(planned, committed) < 0:
		return new(Recovered), nil
	}
	s, err := read[snapshot](f, numbered(snapshots, max(l.snapshot, 0)))
	r = &Recovered{Positions: s.Positions}
	for batch := l.snapshot; batch <= max(planned, committed) && err == nil; batch++ {
		var plan Plan
		if plan, err = read[Plan](f, numbered(offsets, batch)); batch > committed {
			r.Pending = &plan
		} else {
			r.Done = append(r.Done, plan)
		}
	}
	if committed >= 0 && err == nil {
		l.last = new(Commit)
		*l.last, err = read[Commit](f, numbered(commits, committed))
	}
	r.Commit = l.last
	return r, err
}

func (l *Log) load(f files, stores []*state.Store) error {
	if l.last == nil {
		return nil
	}
	for i, s := range stores {
		for _, run := range l.last.States[i].Runs {
			err := s.Load(f.Folder, run)
			switch {
			case errors.Is(err, fs.ErrNotExist):
				return f.damaged(run.Name, "it is missing")
			case errors.Is(err, state.ErrDamaged) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
				return f.damaged(run.Name, state.ErrDamaged.Error())
			case err != nil:
				return err
			}
		}
	}
	return nil
}
