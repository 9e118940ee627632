package partition

import (
	"fmt"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// skewedRows is the least that a group must hold to be worth advice.
const skewedRows = 1000

// ByGroup returns the rows in order of their group, each group's in their own order. Group g is then rows starts[g]
// to starts[g+1].
func ByGroup(arena *vector.Arena, ids []int32, groups int) (rows, starts []int32) {
	rows = arena.Indices(len(ids))
	return rows, sortByGroup(rows, ids, groups)
}

func sortByGroup(rows, ids []int32, groups int) (starts []int32) {
	starts = make([]int32, groups+2)
	counts, next := starts[2:], starts[1:]
	for _, id := range ids {
		counts[id]++
	}
	for g := 2; g < len(starts); g++ {
		starts[g] += starts[g-1]
	}
	for row, id := range ids {
		rows[next[id]] = int32(row)
		next[id]++
	}
	return starts[:groups+1]
}

// AdviseOnSkew notes in the profile if a group of a user function has most of all its rows.
func AdviseOnSkew(env *runenv.Env, function string, rows, allRows int) {
	if rows >= skewedRows && 2*rows > allRows {
		env.Advise(fmt.Sprintf("One group of %s holds %d%% of the rows, and one worker gets it all. Split its key, or use groupby.Fold.",
			function, 100*rows/allRows))
	}
}

// Largest returns the rows in the largest of ByGroup's groups.
func Largest(starts []int32) (rows int) {
	for g := range len(starts) - 1 {
		rows = max(rows, int(starts[g+1]-starts[g]))
	}
	return rows
}

// LoadGroups is Load for a piece that a function must see group by group.
func (p *Part) LoadGroups(builder *vector.Builder) (*vector.Batch, error) {
	b, err := p.Load(builder, fmt.Sprintf("a group of %d rows and %s", p.Rows, memory.Format(p.Size)))
	if errs.ClassOf(err) == memory.ErrorClass {
		return nil, errs.New(memory.ErrorClass, "%w. The streaming form of ApplyInBatches, and groupby.Fold, take a group of any size", err)
	}
	return b, err
}
