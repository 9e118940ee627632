package versioned

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format"
)

// Followed is a Table whose versions a stream can read one after another.
type Followed interface {
	Table
	ChangeFeed
	// Head returns the table's identity, which a table that takes its place does not share, and its latest version.
	Head() (id string, version int64, err error)
	// HasVersion is a cheap look for one that may just have come.
	HasVersion(version int64) (bool, error)
	// Appended returns the files that some versions added, with the version of each. A version that also changed or removed
	// rows is left out if skipChanges is set, and otherwise ends the list or, if it comes first, is an error. reached is the
	// last one covered.
	Appended(first, last int64, skipChanges bool) (l *Listing, versions []int64, reached int64, err error)
}

// Stream is a table as ReadStream describes it.
type Stream struct {
	format.Streaming
	Location    string
	Table       func(*runenv.Env) (Table, error)
	ChangesFrom *int64
}

func (s Stream) open(env *runenv.Env) (Followed, error) {
	t, err := s.Table(env)
	if err != nil {
		return nil, err
	}
	return t.(Followed), nil
}

// Fields returns the columns of the latest version.
func (s Stream) Fields(env *runenv.Env) ([]types.Field, error) {
	t, err := s.open(env)
	if err != nil {
		return nil, err
	}
	_, latest, err := t.Head()
	if err != nil {
		return nil, err
	}
	if s.ChangesFrom != nil {
		feed, err := t.Changes(At{Version: &latest}, At{Version: &latest})
		return types.PlainFields(lo.FromPtr(feed).Columns), err
	}
	snapshot, err := existing(t, At{Version: &latest}, "delta", s.Location)
	if err != nil {
		return nil, err
	}
	return types.PlainFields(snapshot.Definition().Columns), nil
}

// offset is the next file to read.
type offset struct {
	// Table is empty until the stream has looked at it.
	Table   string `json:"table"`
	Version int64  `json:"version"`
	// File counts among those that the version added or, if Whole is set, among all its files in the order of their names.
	File  int  `json:"file"`
	Whole bool `json:"whole"`
}

type span struct {
	From offset `json:"from"`
	To   offset `json:"to"`
}

type follower struct {
	Stream
	next offset
	// latest is the last version that is known, and bound the last to read.
	latest, bound int64
}

// Follow is as in datasource.Stream.
func (s Stream) Follow(position json.RawMessage) (datasource.Follower, error) {
	f := &follower{Stream: s, latest: -1, bound: math.MaxInt64}
	if position == nil {
		return f, nil
	}
	return f, json.Unmarshal(position, &f.next)
}

// look finds the latest version, and where a new stream starts.
func (f *follower) look(t Followed) error {
	id, latest, err := t.Head()
	if err != nil {
		return err
	}
	if f.next.Table == "" {
		first := cmp.Or(f.ChangesFrom, f.StartingVersion)
		f.next = offset{Table: id, Version: lo.FromPtrOr(first, latest), Whole: first == nil}
	}
	f.latest = min(latest, f.bound)
	return f.checkIsSame(id)
}

func (f *follower) checkIsSame(id string) error {
	if id == f.next.Table {
		return nil
	}
	return errs.New("DIFFERENT_DELTA_TABLE_READ_BY_STREAMING_SOURCE", "%s is not the table that the stream began with, which "+
		"has been deleted: start again with an empty checkpoint", f.Location)
}

// isIdle spares most polls the reading of the log. A table that is gone lacks the last version too.
func (f *follower) isIdle(t Followed) (bool, error) {
	if f.latest < 0 || f.next.Version <= f.latest {
		return false, nil
	}
	hasNext, err := t.HasVersion(f.latest + 1)
	if hasNext || err != nil {
		return false, err
	}
	return t.HasVersion(f.latest)
}

func (f *follower) Next(env *runenv.Env) (json.RawMessage, error) {
	t, err := f.open(env)
	if err != nil {
		return nil, err
	}
	if isIdle, err := f.isIdle(t); isIdle || err != nil {
		return nil, err
	}
	if err := f.look(t); err != nil {
		return nil, err
	}
	most := format.Or(f.MaxFilesPerTrigger, math.MaxInt32)
	for f.next.Version <= f.latest {
		_, offsets, err := f.filesFrom(t, f.next, min(f.latest, f.next.Version+int64(most)-1))
		if err != nil {
			return nil, err
		}
		if len(offsets) > 1 {
			return json.Marshal(span{From: f.next, To: f.cut(offsets, most)})
		}
		f.next = offsets[0] // These versions have no rows.
	}
	return nil, nil
}

// cut returns where a batch ends. The changes of a version stay together, as an update has two rows.
func (f *follower) cut(offsets []offset, most int) offset {
	end := min(most, len(offsets)-1)
	for f.ChangesFrom != nil && offsets[end].File > 0 {
		end++
	}
	return offsets[end]
}

// filesFrom returns the positions in a listing of the files from an offset on, up to a version at most. It has the offset of
// each, and then the one that follows.
func (f *follower) filesFrom(t Followed, from offset, last int64) (files listed, offsets []offset, err error) {
	var versions []int64
	switch {
	case from.Whole:
		files.Listing, err = wholeVersion(t, from.Version, f.Location)
		last = from.Version
		versions = slices.Repeat([]int64{last}, len(lo.FromPtr(files.Listing).Files))
	case f.ChangesFrom != nil:
		if files.Listing, err = t.Changes(At{Version: &from.Version}, At{Version: &last}); err == nil {
			versions = vector.Values[int64](files.Values[len(files.Values)-2]) // _commit_version
		}
	default:
		files.Listing, versions, last, err = t.Appended(from.Version, last, f.SkipChangeCommits)
	}
	if err != nil {
		return files, nil, err
	}
	order := lo.RangeFrom(int32(0), len(files.Files))
	slices.SortStableFunc(order, func(a, b int32) int {
		return cmp.Or(cmp.Compare(versions[a], versions[b]), cmp.Compare(files.Files[a].Name, files.Files[b].Name))
	})
	at := offset{Table: from.Table, Version: from.Version, Whole: from.Whole}
	for _, file := range order {
		if versions[file] != at.Version {
			at.Version, at.File = versions[file], 0
		}
		if at.Version > from.Version || at.File >= from.File {
			files.positions, offsets = append(files.positions, file), append(offsets, at)
		}
		at.File++
	}
	return files, append(offsets, offset{Table: from.Table, Version: last + 1}), nil
}

// listed is some files of a listing.
type listed struct {
	*Listing
	positions []int32
}

func wholeVersion(t Table, version int64, location string) (*Listing, error) {
	snapshot, err := existing(t, At{Version: &version}, "delta", location)
	if err != nil {
		return nil, err
	}
	return snapshot.Listing()
}

func (f *follower) Rows(env *runenv.Env, stored json.RawMessage) (datasource.Table, error) {
	var s span
	if err := json.Unmarshal(stored, &s); err != nil {
		return nil, err
	}
	t, err := f.open(env)
	if err != nil {
		return nil, err
	}
	if f.latest < 0 { // An earlier run chose the range.
		f.next = s.From
		if err := f.look(t); err != nil {
			return nil, err
		}
	}
	last := s.To.Version
	if s.To.File == 0 {
		last--
	}
	files, offsets, err := f.filesFrom(t, s.From, last)
	if err != nil {
		return nil, err
	}
	end := slices.Index(offsets, s.To)
	if end < 0 {
		return nil, errs.New("STREAM_CHECKPOINT_INCOMPATIBLE",
			"versions %d to %d of %s are not as they were when their batch began",
			s.From.Version, last, f.Location)
	}
	rows := files.table(env, files.Columns)
	rows.files = files.positions[:end]
	return rows, nil
}

func (f *follower) Advance(stored json.RawMessage) error {
	var s span
	err := json.Unmarshal(stored, &s)
	f.next = s.To
	return err
}

func (f *follower) Position() (json.RawMessage, error) { return json.Marshal(f.next) }

func (f *follower) Bound(env *runenv.Env) error {
	t, err := f.open(env)
	if err == nil {
		_, f.bound, err = t.Head()
	}
	return err
}

func (f *follower) Lag() int64 { return max(f.latest+1-f.next.Version, 0) }

func (*follower) IsPolled() bool { return true }
