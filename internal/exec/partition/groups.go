package partition

import (
	"github.com/gleed/gleed/internal/vector"
)

// ByGroup returns the rows in order of their group, each group's in their own order. Group g is then rows starts[g]
// to starts[g+1]. Rows of a negative group are left out.
func ByGroup(arena *vector.Arena, ids []int32, groups int) (rows, starts []int32) {
	starts = make([]int32, groups+2)
	for _, id := range ids {
		if id >= 0 {
			starts[id+2]++
		}
	}
	for g := 2; g < len(starts); g++ {
		starts[g] += starts[g-1]
	}
	rows = arena.Indices(int(starts[groups+1]))
	for row, id := range ids {
		if id >= 0 {
			rows[starts[id+1]] = int32(row)
			starts[id+1]++
		}
	}
	return rows, starts[:groups+1]
}
