// Package datasource holds the contracts between plans and the data that they read and write.
package datasource

import (
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

// Source is where the rows of a Read come from. It is safe for concurrent use.
type Source interface {
	// Open looks at the data as it is now, once for each action: it lists files and reads footers. A source
	// remembers the first schema that it found. What Open holds on to, it frees through env.OnClose.
	Open(env *runenv.Env) (Table, error)
	// String describes the source without touching it: "parquet [tx/]".
	String() string
}

// Files is a Source that reads files. Explain shows its scans with their location and filters.
type Files interface {
	// Describe returns the format and the paths: "parquet", "tx/".
	Describe() (format, location string)
}

// SinglePass is a Source whose rows may differ each time, or be gone. A plan reads it once for all its uses.
type SinglePass interface {
	SinglePass()
}

// Table is a source as one action sees it.
type Table interface {
	Schema() []types.Field
	// Estimate guesses the number of rows, and the bytes that the given columns take in memory.
	Estimate(columns []int) (rows, bytes int64)
	// Scan prepares to read some columns, perhaps none, in the given order. It may leave out rows that fail one of the
	// filters; the engine applies them again. It may be called several times.
	Scan(columns []int, filters []Filter) (Scan, error)
}

// Declarer is a Table that knows which of its columns and fields have no nulls.
type Declarer interface {
	Declared() []types.Field
}

// Pruner is a Table that makes use of filters. Explain shows PushedFilters only for those that it accepts.
type Pruner interface {
	Accepts(f Filter) bool
}

// Limiter is a Pruner that saves work if it knows how many rows are wanted.
type Limiter interface {
	// IsExact reports whether a scan leaves out all the rows that fail a filter which it accepts.
	IsExact(f Filter) bool
	// Limited returns a table whose scans may stop after so many rows.
	Limited(rows int64) Table
}

// Keyed is a Table in which some columns, those of key=value folders, have one value in each file.
type Keyed interface {
	Table
	// Keys returns the positions of those columns, and a row of their values for each file.
	Keys() (columns []int, values *vector.Batch)
	// Only returns a table of the files at the given rows, which are in order.
	Only(rows []int32) Keyed
}

// Narrower is a Keyed that wants to know the comparisons by which Only has left files out.
type Narrower interface {
	Narrowed(f Filter) Table
}

// Filter compares a column with constants.
type Filter struct {
	Column   int // in the table's schema
	Relation expr.Relation
	// Values is flat, of the column's type and without nulls: one row, several for In, nil for IsNull and IsNotNull.
	Values *vector.Vector
}

// MayHold reports whether a filter with Values may pass a value between two bounds, which have one row each.
func (f Filter) MayHold(low, high *vector.Vector) bool {
	for i := range f.Values.Len {
		if mayHold(f.Relation, vector.Compare(low, 0, f.Values, i), vector.Compare(high, 0, f.Values, i)) {
			return true
		}
	}
	return false
}

// Passes reports whether a row of the column passes the filter.
func (f Filter) Passes(column *vector.Vector, row int) bool {
	if column.IsNull(row) || f.Values == nil {
		return column.IsNull(row) == (f.Relation == expr.IsNull)
	}
	for i := range f.Values.Len {
		order := vector.Compare(column, row, f.Values, i)
		if mayHold(f.Relation, order, order) {
			return true
		}
	}
	return false
}

// mayHold takes how the bounds compare with the constant. It does not assume that they are values of the column,
// since a writer may have truncated them.
func mayHold(relation expr.Relation, low, high int) bool {
	switch relation {
	case expr.NotEqual:
		return low != 0 || high != 0
	case expr.Less:
		return low < 0
	case expr.LessOrEqual:
		return low <= 0
	case expr.Greater:
		return high > 0
	case expr.GreaterOrEqual:
		return high >= 0
	}
	return low <= 0 && high >= 0
}

// Scan is a read divided into morsels, which any worker may take. In order, they hold the rows in order.
type Scan interface {
	Morsels() int
	// NewReader returns what reads morsels for one worker, which may keep buffers between them.
	NewReader() Reader
}

// Selective is a Scan that can decode some columns first, and the others only for the rows that those let through.
type Selective interface {
	// NewSelectiveReader is NewReader, but gives visit batches without columns, and what decodes those.
	NewSelectiveReader() SelectiveReader
}

// SelectiveReader is the Reader of a Selective scan.
type SelectiveReader func(morsel int, visit func(b *vector.Batch, decode Decode) error) error

// Decode returns a column of a batch, borrowed, for some rows in ascending order or, if those are nil, for all. It may
// be called once for each column.
type Decode func(column int, rows []int32) (*vector.Vector, error)

// Selectively returns a SelectiveReader of any scan.
func Selectively(scan Scan) SelectiveReader {
	if selective, ok := scan.(Selective); ok {
		return selective.NewSelectiveReader()
	}
	read := scan.NewReader()
	var arena vector.Arena
	return func(morsel int, visit func(*vector.Batch, Decode) error) error {
		return read(morsel, func(b *vector.Batch) error { return VisitDecoded(&arena, b, visit) })
	}
}

// VisitDecoded gives the visitor of a SelectiveReader a batch that has its columns already. It resets the arena.
func VisitDecoded(arena *vector.Arena, b *vector.Batch, visit func(*vector.Batch, Decode) error) error {
	arena.Reset()
	return visit(b, func(column int, rows []int32) (*vector.Vector, error) {
		if rows == nil {
			return b.Columns[column], nil
		}
		return arena.Take(b.Columns[column], rows), nil
	})
}

// Partitioned is a Scan whose batches are in more than one partition. Their Partition never decreases from morsel to morsel.
type Partitioned interface {
	Partitions() int
}

// Reader emits a morsel's rows, in batches that are not empty and hold at most Env.BatchRows rows and about
// Env.BatchBytesOf their columns. It sets their Partition and File; the engine sets Morsel. It stops at emit's first
// error and returns that as it is.
type Reader func(morsel int, emit expr.Emit) error

// Sink is where a Write puts its rows.
type Sink interface {
	// Begin checks the target and the save mode. A nil Write means that there is nothing to do.
	Begin(env *runenv.Env, schema []types.Field) (Write, error)
	String() string
}

// Write is one write in progress. It ends with Commit or, also after a failed Commit, with Abort. What goes on after
// either does so through Env.CleanUp.
type Write interface {
	// Append takes the next rows: a frozen batch in any encoding. Calls come one at a time, so it hands the work to
	// goroutines of its own, and blocks while they are behind.
	Append(b *vector.Batch) error
	// Commit makes the data visible. It runs after the plan has finished reading.
	Commit() error
	// Abort removes all traces.
	Abort()
}

// Sorted is a Write that needs its rows in the order of some columns.
type Sorted interface {
	SortedBy() []int
}
