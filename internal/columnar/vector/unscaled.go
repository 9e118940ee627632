package vector

import (
	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
)

// Unscaled returns row i of a decimal or integer vector of any width, for code that is not hot.
func (v *Vector) Unscaled(i int) int128.Int {
	if v.Type.Storage() != types.StoreInt128 {
		return int128.From(v.Integer(i))
	}
	v, i = v.Resolve(i)
	return Values[int128.Int](v)[i]
}
