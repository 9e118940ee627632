// Package format holds what the file formats share: their contracts, their options, and the pipeline of a write.
package format

import (
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/store"
)

// Reader is a format's side of one source. Its calls come one at a time, but its tables are used concurrently.
type Reader interface {
	// Schema returns the columns that were given or that the first Open found. Until then it is nil.
	Schema() []types.Field
	// Open looks at the files of one action. There are some, unless the schema is known.
	Open(env *runenv.Env, listed []store.File) (datasource.Table, error)
}

// Writer is a format's side of one write. A file is a header, any number of encoded units of rows, and a footer.
// Header, Footer and the encoders' Bytes are called one at a time, in the order of the output.
type Writer interface {
	// Extension ends the name of a part file: ".snappy.parquet".
	Extension() string
	// UnitRows is how many rows to encode together.
	UnitRows() int
	// NewEncoder may be called at any time.
	NewEncoder() Encoder
	Header() ([]byte, error)
	Footer() ([]byte, error)
}

// Indexed is a Writer whose footer has an entry for each column of each unit, and stays in memory until the file ends.
type Indexed interface {
	// LeastUnitBytes is the size of a unit that is worth its entries.
	LeastUnitBytes() int64
	// MaxUnits is how many units a file should have at most.
	MaxUnits() int
}

// Encoder encodes one unit after another, while other encoders do the same.
type Encoder interface {
	Encode(batches []*vector.Batch) error
	// Bytes returns the unit, which now gets its place in the file. They are valid until the next Encode.
	Bytes() []byte
}
