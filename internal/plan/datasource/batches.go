package datasource

import (
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

// MorselRows is the size of a morsel of rows that are in memory.
const MorselRows = 1 << 15

// EmitInPieces passes b on in batches of the usual size.
func EmitInPieces(env *runenv.Env, b *vector.Batch, emit expr.Emit) error {
	step := RowsPerBatch(env, b)
	for from := 0; from < b.Rows; from += step {
		if err := emit(b.Slice(from, min(from+step, b.Rows))); err != nil {
			return err
		}
	}
	return nil
}

// RowsPerBatch returns how many rows like b's make a batch.
func RowsPerBatch(env *runenv.Env, b *vector.Batch) int {
	rowSize := b.Size()/int64(max(b.Rows, 1)) + 1
	return max(1, min(env.BatchRows, int(env.BatchBytes/rowSize)))
}
