package versioned

import (
	"io/fs"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// Source reads a version of a table. Each action looks at the metadata again, so it sees the columns as they are then.
type Source struct {
	// Format and Location are for plans and messages.
	Format, Location string
	Table            func(*runenv.Env) (Table, error)
	At               At
	// ChangesFrom, if set, asks for the change feed from there to At.
	ChangesFrom *At
}

// Describe implements datasource.Files.
func (s Source) Describe() (format, location string) { return s.Format, s.Location }

func (s Source) String() string { return s.Format + " [" + s.Location + "]" }

// Open implements datasource.Source.
func (s Source) Open(env *runenv.Env) (datasource.Table, error) {
	t, err := s.Table(env)
	if err != nil {
		return nil, err
	}
	if s.ChangesFrom != nil {
		return s.openChanges(env, t)
	}
	snapshot, err := existing(t, s.At, s.Format, s.Location)
	if err != nil {
		return nil, err
	}
	listing, err := snapshot.Listing()
	if err != nil {
		return nil, err
	}
	rows := listing.table(env, listing.Columns)
	if m := watcherOf(env).Load(); m != nil && s.At == (At{}) {
		err = m.watch(rows, snapshot.Version())
	}
	return rows, err
}

func (s Source) openChanges(env *runenv.Env, t Table) (datasource.Table, error) {
	feed, ok := t.(ChangeFeed)
	if !ok {
		return nil, errs.New("UNSUPPORTED_FEATURE", "%s has no change feed: only Delta tables do", s)
	}
	listing, err := feed.Changes(*s.ChangesFrom, s.At)
	if err != nil {
		return nil, err
	}
	return listing.Table(env), nil
}

// existing returns a snapshot of a table that must be there.
func existing(t Table, at At, format, location string) (Snapshot, error) {
	snapshot, err := t.Snapshot(at)
	if snapshot == nil && err == nil {
		return nil, NoTable(format, location)
	}
	return snapshot, err
}

// NoTable returns the error for a place that has none.
func NoTable(format, location string) error {
	return errs.New("PATH_NOT_FOUND", "there is no %s table at %s: %w", format, location, fs.ErrNotExist)
}
