package format

import (
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/vector"
)

const (
	// A unit ends at maxUnitBytes of memory, or sooner if the memory limit is low.
	minUnitBytes, maxUnitBytes = 1 << 20, 64 << 20
	// A batch is thin if its columns have less than thinColumnBytes each, so that a vector's own size matters. So many of
	// those are joined into one.
	thinColumnBytes, thinBatches = 2 << 10, 16
)

// unitsUnder returns the size of a write's units, and how many of them to encode at once.
func unitsUnder(env *runenv.Env, format Writer) (bytes int64, encoders int) {
	// One encoder more than there are threads keeps them busy while a unit is written out.
	share, encoders := env.MemoryLimit/8, env.Threads+1
	bytes = max(share/int64(encoders), minUnitBytes)
	if indexed, ok := format.(Indexed); ok && min(indexed.LeastUnitBytes(), share) > bytes {
		bytes = min(indexed.LeastUnitBytes(), share, maxUnitBytes)
		return bytes, min(int(share/bytes), encoders)
	}
	return min(bytes, maxUnitBytes), encoders
}

// unit is rows that are encoded together.
type unit struct {
	file    *output
	batches []*vector.Batch
	rows    int
	bytes   int64
	thin    int // batches at the end
}

func (u *unit) add(b *vector.Batch, bytes int64) {
	u.batches = append(u.batches, b)
	u.rows += b.Rows
	u.bytes += bytes
	u.thin++
	switch {
	case bytes >= thinColumnBytes*int64(len(b.Columns)):
		u.thin = 0
	case u.thin == thinBatches:
		first := len(u.batches) - thinBatches
		joined := (*vector.Arena)(nil).ConcatBatches(vector.Types(b.Columns), u.batches[first:]).Freeze()
		clear(u.batches[first:])
		u.batches, u.thin = append(u.batches[:first], joined), 0
	}
}

// newDictionaryBytes counts the dictionaries that b would keep alive. The first of each column is not counted: it may be
// a large one that all batches share.
func (u *unit) newDictionaryBytes(b *vector.Batch) (size int64) {
	for i, v := range b.Columns {
		if v.Dict != nil && len(u.batches) > 0 && v.Dict != u.batches[len(u.batches)-1].Columns[i].Dict {
			size += v.Dict.Size()
		}
	}
	return size
}
