package partition

import (
	"fmt"

	"github.com/gleed/gleed/internal/action"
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

const (
	// UserRows is the size of a part for users' code, which may be slow enough to want every worker for few rows.
	UserRows = 4
	// skewedRows is the least that a group must hold to be worth advice.
	skewedRows = 1000
)

// AdviseOnSkew notes in the profile if one of a user function's groups has most of all its rows.
func AdviseOnSkew(env *action.Env, function string, starts []int32, allRows int) {
	for g := range len(starts) - 1 {
		if rows := int(starts[g+1] - starts[g]); rows >= skewedRows && 2*rows > allRows {
			env.Advise(fmt.Sprintf("One group of %s holds %d%% of the rows, and one worker gets it all. Split its key, or use groupby.Fold.",
				function, 100*rows/allRows))
		}
	}
}
