package format

import (
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

const (
	// usualBytes of buffers are never waited for.
	usualBytes = 4 << 20
	// leastRoom lets ordinary files be read under any memory limit.
	leastRoom = 64 << 20
	// ZstdWindow is how far back a writer's zstd looks. With the usual 8 MiB, each encoder would hold twice that.
	ZstdWindow = 1 << 20
)

// Room returns the most bytes that the buffers for one morsel may take.
func Room(env *runenv.Env) int64 { return max(env.MemoryLimit, leastRoom) }

// Share returns the bytes that the buffers of all a scan's workers should stay within.
func Share(env *runenv.Env) int64 { return Room(env) / 4 }

// MayKeep reports whether a worker may keep so many bytes of buffers from one morsel to the next.
func MayKeep(env *runenv.Env, bytes int64) bool { return bytes <= max(env.WorkingSet, usualBytes) }

// EmitInPieces passes b on in batches of the size that a reader makes.
func EmitInPieces(env *runenv.Env, b *vector.Batch, emit expr.Emit) error {
	size, bound := b.Size(), env.BatchBytesOf(len(b.Columns))
	if b.Rows == 1 || size <= 2*bound && b.Rows <= env.BatchRows {
		if err := env.Err(); err != nil {
			return err
		}
		return emit(b)
	}
	step := min(env.BatchRows, max(1, int(int64(b.Rows)*bound/max(size, bound))))
	for from := 0; from < b.Rows; from += step {
		if err := EmitInPieces(env, b.Slice(from, min(from+step, b.Rows)), emit); err != nil {
			return err
		}
	}
	return nil
}
