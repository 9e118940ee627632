package partition

import (
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/hashtable"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/semantics/sparkhash"
)

const (
	// Count is the number of partitions where the engine chooses.
	Count = 256
	// advisorySize is what adaptive execution puts in each partition that users see, as Spark's default does.
	advisorySize = 64 << 20
)

// UserRows returns the size of a part for users' code, which may be slow enough to want every worker for few rows.
func UserRows(allRows int) int { return max(1, min(datasource.MorselRows, allRows/32)) }

// Method says how a row's partition is found.
type Method uint8

// The methods.
const (
	// ByEngineHash is fastest. Its partitions are not users' to see.
	ByEngineHash Method = iota
	// BySparkHash puts a row where Spark does.
	BySparkHash
	// AsItComes keeps a row's partition, and copies nothing.
	AsItComes
	// ByCaller leaves it to the caller of Writer.Add.
	ByCaller
)

// Layout says how a store is partitioned.
type Layout struct {
	Method Method
	Keys   []int
	Count  int
	// Merges lets adaptive execution show users fewer partitions, by the size of the data.
	Merges bool
	salt   uint64 // gives each level of splitting a hash of its own
}

// Whole is the layout of one partition.
var Whole = Layout{Count: 1}

// Hashed returns the layout that the engine chooses for the keys.
func Hashed(keys []int) Layout {
	if len(keys) == 0 {
		return Whole
	}
	return Layout{Keys: keys, Count: Count, Merges: true}
}

// For completes a layout for an input that is open.
func (l Layout) For(input *exec.Node) Layout {
	if l.Method == AsItComes {
		l.Count = input.Partitions
	}
	return l
}

// Parts returns into how many ranges to divide the partitions, for each to have about rowsEach of the rows. It does
// not depend on the number of threads, so neither does the order of a result.
func (s *Store) Parts(rows, rowsEach int) int {
	if !s.Merges || s.IsSpilled() {
		return s.Count
	}
	parts := 1
	for parts < s.Count && (parts*rowsEach < rows || int64(parts)*advisorySize < s.size) {
		parts *= 2
	}
	return min(parts, s.Count)
}

// Visible returns as how many partitions users see the parts of so many bytes. Part i is in partition i*visible/parts.
func (l Layout) Visible(env *runenv.Env, parts int, size int64) int {
	if !l.Merges {
		return parts
	}
	return min(parts, env.ShufflePartitions, int(size/advisorySize)+1)
}

// router finds rows' partitions by hash, for one worker.
type router struct {
	hasher hashtable.Hasher
	arena  vector.Arena
}

func (r *router) route(l Layout, b *vector.Batch) []int32 {
	r.arena.Reset()
	keys, partitions := b.Pick(l.Keys).Columns, r.arena.Indices(b.Rows)
	if l.Method == BySparkHash {
		sparkhash.Murmur3(&r.arena, partitions, keys...)
		for i, hash := range partitions {
			partitions[i] = (hash%int32(l.Count) + int32(l.Count)) % int32(l.Count)
		}
		return partitions
	}
	multiplier, count := 2*l.salt*0x9E3779B97F4A7C15+1, uint64(l.Count)
	for i, hash := range r.hasher.Hash(keys, b.Rows) {
		partitions[i] = int32(hash * multiplier >> 32 * count >> 32)
	}
	return partitions
}
