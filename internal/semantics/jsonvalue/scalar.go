package jsonvalue

import (
	"bytes"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

// AppendInteger appends n to a vector that is stored as integers, if it fits.
func AppendInteger(out *vector.Vector, n int64) bool {
	switch width := out.Type.Width(); {
	case !vector.Fits(n, width):
		return false
	case width == 1:
		vector.Append(out, int8(n))
	case width == 2:
		vector.Append(out, int16(n))
	case width == 4:
		vector.Append(out, int32(n))
	default:
		vector.Append(out, n)
	}
	return true
}

// AppendFloat appends a number to a float or double vector, if text is one.
func AppendFloat(out *vector.Vector, text []byte) bool {
	f, ok := valuetext.ParseFloat(text, 8*out.Type.Width())
	switch {
	case !ok:
	case out.Type.Kind == types.KindFloat:
		vector.Append(out, float32(f))
	default:
		vector.Append(out, f)
	}
	return ok
}

// AppendDecimal appends a number, which may have commas, to a decimal vector, if text is one that fits.
func AppendDecimal(out *vector.Vector, text []byte) bool {
	if bytes.IndexByte(text, ',') >= 0 {
		text = bytes.ReplaceAll(text, []byte(","), nil)
	}
	x, outcome := valuetext.ParseDecimal(text, out.Type.Precision, out.Type.Scale)
	switch {
	case outcome != valuetext.Parsed || len(valuetext.Trim(text)) < len(text):
		return false
	case out.Type.Storage() == types.StoreInt128:
		vector.Append(out, x)
	default:
		vector.Append(out, x.Lo)
	}
	return true
}
