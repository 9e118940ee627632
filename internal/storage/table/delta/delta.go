// Package delta reads and writes the log of a Delta Lake table, as delta-io/delta's PROTOCOL.md describes it. Package versioned
// reads and writes the rows.
//
// A snapshot reads the commits since the last checkpoint, but of that checkpoint only the few actions that name no file. The
// files are read when they are listed, and their statistics are parsed when a filter asks.
package delta

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/storage/store"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

func init() { versioned.Register("delta", open) }

type table struct {
	env    *runenv.Env
	folder *store.Folder
}

// open passes over the place's Home, as the paths that it writes are relative.
func open(env *runenv.Env, place versioned.Place) (versioned.Table, error) {
	folder, err := store.OpenFolder(env, place.Path)
	if err != nil {
		return nil, err
	}
	return &table{env, folder}, nil
}

func (t *table) Snapshot(at versioned.At) (versioned.Snapshot, error) {
	s, err := t.snapshotAt(at)
	if s == nil {
		return nil, err
	}
	return s, nil
}

// snapshotAt returns nil if there is no table.
func (t *table) snapshotAt(at versioned.At) (*snapshot, error) {
	version := at.Version
	if version == nil && at.Time != nil {
		line, err := t.timeline()
		if line == nil {
			return nil, err
		}
		found, err := line.versionAt(*at.Time)
		if err != nil {
			return nil, err
		}
		version = &found
	}
	state, err := t.loadState(version)
	if state == nil {
		return nil, err
	}
	return newSnapshot(state)
}

// existing is snapshotAt that fails if there is no table.
func (t *table) existing(at versioned.At) (*snapshot, error) {
	s, err := t.snapshotAt(at)
	if s == nil && err == nil {
		return nil, t.missing()
	}
	return s, err
}

func (t *table) missing() error {
	return errs.New("DELTA_MISSING_DELTA_TABLE", "%s is not a Delta table, as it has no commit in %s",
		t.folder.Location(), logFolder)
}

// damaged returns the error for a file that does not follow the protocol.
func (t *table) damaged(name string, cause error) error {
	return errs.New("DELTA_TABLE_DAMAGED", "cannot read %s: %w", t.folder.Path(name), cause)
}

// each runs tasks in parallel. Unlike with Env.Each, a failure does not end the action, which must outlive a failed checkpoint.
func (t *table) each(n int, run func(task int) error) error {
	failures := make([]error, n)
	err := t.env.Each(n, func(task int) error {
		defer errs.Recover(&failures[task])
		failures[task] = run(task)
		return nil
	})
	return cmp.Or(err, cmp.Or(failures...))
}

var hasScheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*:/`)

// nameOf turns a path of the log into a name for the folder. The spellings of one file get the same name.
func (t *table) nameOf(uri string) string {
	name, err := url.PathUnescape(uri)
	if err != nil {
		name = uri // Some early writers did not encode their paths.
	}
	if !strings.HasPrefix(uri, "/") && (!strings.Contains(uri, ":/") || !hasScheme.MatchString(uri)) {
		return name
	}
	if relative, isInside := t.folder.Relative(name); isInside {
		return relative
	}
	return t.folder.Path(name)
}

func uriOf(name string) string {
	return strings.ReplaceAll((&url.URL{Path: name}).EscapedPath(), ":", "%3A")
}
