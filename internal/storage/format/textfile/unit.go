package textfile

import (
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
)

// UnitRows returns how many rows to encode together: the usual number, or fewer if their text may be far larger than
// their values. withNames says that each row has the names of its fields.
func UnitRows(env *runenv.Env, usual int, fields []types.Field, withNames bool) int {
	const leastBytes = 1 << 20
	return int(min(int64(usual), 1+max(env.WorkingSet, leastBytes)/(1+addedBytes(fields, withNames))))
}

// addedBytes estimates how much longer a row is as text.
func addedBytes(fields []types.Field, withNames bool) (size int64) {
	const perValue = 8
	for _, f := range fields {
		size += perValue + addedBytes(f.Type.Fields, withNames)
		if withNames {
			size += int64(len(f.Name))
		}
	}
	return size
}
