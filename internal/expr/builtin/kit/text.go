package kit

import (
	"math"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// TextSize returns the bytes in all the rows of a flat or constant vector, or 0 if it does not hold text.
func TextSize(v *vector.Vector) int {
	switch {
	case v.Type.Storage() != types.StoreBytes:
		return 0
	case v.IsConstant():
		return v.Len * len(v.Bytes(0))
	}
	return int(v.Offsets[v.Len] - v.Offsets[0])
}

// Offset returns a size in bytes as an offset in a vector. Past the limit it panics, as errs.Recover expects, so a
// kernel also calls it before it makes a large value.
func Offset(size int) int32 {
	if size > math.MaxInt32 {
		tooMuchText()
	}
	return int32(size)
}

func tooMuchText() {
	panic(errs.New("EXCEED_LIMIT_LENGTH", "a function would make more than 2 GiB of text for one batch of rows; lower gleed.batch.rows"))
}
