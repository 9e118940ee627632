package datasource

import (
	"encoding/json"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
)

// Stream is a Source whose rows keep arriving. Its Open returns a Pending table, and is cheap once it has succeeded.
type Stream interface {
	Source
	// Identity names the data. A checkpoint refuses a source of another.
	Identity() string
	// Follow starts to read from a Position that an earlier run gave or, if that is nil, from where the options say. env lasts as
	// long as the stream runs, and Open has succeeded. A source that is not polled calls wake when Next has more to say.
	Follow(env *runenv.Env, position json.RawMessage, wake func()) (Follower, error)
}

// Follower cuts a stream into ranges of rows. Its calls come one at a time, each with the Env of an action that ends soon after.
// Positions and ranges are kept in checkpoints, so later releases must still read them.
type Follower interface {
	// Next returns the range after the position, without waiting, or nil if no row has come. It returns io.EOF if none ever will.
	Next(env *runenv.Env) (json.RawMessage, error)
	// Rows returns those of the range after the position, with at least the stream's columns. The range may be one that an
	// earlier run chose, and must then have the same rows. The table may be scanned several times.
	Rows(env *runenv.Env, span json.RawMessage) (Table, error)
	// Advance moves the position past a range, without reading it.
	Advance(span json.RawMessage) error
	Position() (json.RawMessage, error)
	// Bound keeps Next from going past the rows that are there now.
	Bound(env *runenv.Env) error
	// Lag is how many files, versions or records lay beyond the position when the source was last looked at.
	Lag() int64
	IsPolled() bool
}

// Pending is the table of a Stream, in whose place each batch puts its rows.
type Pending struct {
	Stream Stream
	Fields []types.Field
}

// Schema implements Table.
func (p Pending) Schema() []types.Field { return p.Fields }

// Estimate implements Table.
func (Pending) Estimate(columns []int) (rows, bytes int64) {
	return MorselRows, MorselRows * 8 * int64(len(columns))
}

// Scan refuses an action that would wait for all the rows.
func (p Pending) Scan([]int, []Filter) (Scan, error) {
	return nil, errs.New("UNSUPPORTED_FEATURE",
		"%s is a stream, whose rows never end: start it with WriteStream or ForeachBatch", p.Stream)
}
