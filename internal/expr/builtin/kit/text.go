package kit

import (
	"math"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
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

// Growing returns the Impl of a function whose result can be far larger than its arguments. size tells about how large,
// so that a result that has no room is never made.
func (impl Impl) Growing(size func(args []*vector.Vector, row int) int64) Impl {
	kernel := impl.Kernel
	impl.Kernel = func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		var total int64
		for row := range c.Rows {
			if !c.IsNull(row) {
				total += min(max(size(args, row), 0), math.MaxInt32)
			}
		}
		c.Arena.CheckSize(total)
		return kernel(c, args)
	}
	return impl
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
	panic(errs.New("EXCEED_LIMIT_LENGTH", "a function would make more than 2 GiB of text for one row"))
}
