// Package iceberg is the table format of Apache Iceberg. It stands on iceberg-go for metadata, manifests and scan planning.
package iceberg

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	iceio "github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/table"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/storage/store"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// Format is the name of the format.
const Format = "iceberg"

func init() {
	versioned.Register(Format, func(env *runenv.Env, place versioned.Place) (versioned.Table, error) {
		keeper, err := NewFolderKeeper(env, place)
		return New(env, keeper), err
	})
}

// Keeper knows which metadata file of a table is the latest, and swaps it for the next: a folder does, or a catalog.
// A change that lost to another fails with table.ErrCommitFailed, and one that surely had no effect is versioned.Refused.
type Keeper interface {
	// String names the table in messages.
	String() string
	// Load returns nil if there is no table.
	Load() (*Head, error)
	// Site returns where the files of a new table go.
	Site() (Site, error)
	Create(metadata table.Metadata) error
	Commit(base *Head, requirements []table.Requirement, updates []table.Update) error
}

// Site is where a table's files are.
type Site struct {
	Folder *store.Folder
	// Home is the Folder as the metadata spells it.
	Home string
}

// name returns a path of the metadata as a name for the Folder.
func (s Site) name(path string) string { return strings.TrimPrefix(path, s.Home+"/") }

// Head is the content of a metadata file.
type Head struct {
	table.Metadata
	Site
	File string
	// readOnly says why nothing can be committed on top of it.
	readOnly error
}

// Table implements versioned.Table.
type Table struct {
	env    *runenv.Env
	keeper Keeper
}

// New returns the table of a keeper.
func New(env *runenv.Env, keeper Keeper) *Table { return &Table{env, keeper} }

// open returns iceberg-go's view of some metadata. It is never asked to commit, so it has no catalog.
func open(metadata table.Metadata, files *fileIO) *table.Table {
	return table.New([]string{"table"}, metadata, "", func(context.Context) (iceio.IO, error) { return files, nil }, nil)
}

func unsupported(format string, args ...any) error {
	return errs.New("UNSUPPORTED_FEATURE", format, args...)
}

// corrupt returns the error for a file of the metadata that makes no sense.
func corrupt(path string, cause error) error {
	return store.File{Path: store.Redact(path)}.Failed(cause)
}

// load is Keeper.Load of a table that must exist.
func (t *Table) load() (*Head, error) {
	head, err := t.keeper.Load()
	if head == nil && err == nil {
		err = errs.New("TABLE_OR_VIEW_NOT_FOUND", "there is no Iceberg table at %s", t.keeper)
	}
	return head, err
}

// Snapshot implements versioned.Table.
func (t *Table) Snapshot(at versioned.At) (versioned.Snapshot, error) {
	head, err := t.keeper.Load()
	if head == nil {
		return nil, err
	}
	s, err := newSnapshot(t.env, head, at)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// The keys of a snapshot's summary that keep what a versioned.Change says of itself.
const (
	operationKey    = "gleed.operation"
	parameterPrefix = "gleed.parameter."
	metricPrefix    = "gleed.metric."
)

// History implements versioned.Table. A snapshot that was restored appears again.
func (t *Table) History() (commits []versioned.Commit, err error) {
	head, err := t.load()
	if err != nil {
		return nil, err
	}
	seen := map[int64]bool{}
	for entry := range head.SnapshotLogs() {
		commit := versioned.Commit{Version: entry.SnapshotID, Time: time.UnixMilli(entry.TimestampMs)}
		switch s := head.SnapshotByID(entry.SnapshotID); {
		case s == nil:
			continue
		case seen[entry.SnapshotID]:
			commit.Operation = "RESTORE"
		case s.Summary != nil:
			describe(&commit, s.Summary)
		}
		seen[entry.SnapshotID] = true
		commits = append(commits, commit)
	}
	slices.Reverse(commits)
	return commits, nil
}

func describe(commit *versioned.Commit, summary *table.Summary) {
	commit.Operation = strings.ToUpper(string(summary.Operation))
	commit.Parameters, commit.Metrics = map[string]string{}, map[string]string{}
	for key, value := range summary.Properties {
		switch name, isParameter := strings.CutPrefix(key, parameterPrefix); {
		case key == operationKey:
			commit.Operation = value
		case isParameter:
			commit.Parameters[name] = value
		default:
			commit.Metrics[strings.TrimPrefix(key, metricPrefix)] = value
		}
	}
}

func summaryOf(c *versioned.Change) map[string]string {
	summary := map[string]string{operationKey: c.Operation}
	for name, value := range c.Parameters {
		summary[parameterPrefix+name] = value
	}
	for name, value := range c.Metrics {
		summary[metricPrefix+name] = value
	}
	maps.DeleteFunc(summary, func(_, value string) bool { return value == "" })
	return summary
}
