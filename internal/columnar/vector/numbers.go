package vector

import "github.com/gleed/gleed/internal/columnar/types"

// Integer is the storage of the integer types.
type Integer interface {
	int8 | int16 | int32 | int64
}

// Float is the storage of the floating types.
type Float interface{ float32 | float64 }

// Number is an Integer or a Float.
type Number interface{ Integer | Float }

// ConvertNumbers fills out with the values of v by Go's conversion. Both are flat, and stored as a Number or a bool.
func ConvertNumbers(out, v *Vector) {
	switch out.Type.Storage() {
	case types.StoreInt8:
		convertTo(Values[int8](out), v)
	case types.StoreInt16:
		convertTo(Values[int16](out), v)
	case types.StoreInt32:
		convertTo(Values[int32](out), v)
	case types.StoreInt64:
		convertTo(Values[int64](out), v)
	case types.StoreFloat32:
		convertTo(Values[float32](out), v)
	default:
		convertTo(Values[float64](out), v)
	}
}

func convertTo[R Number](out []R, v *Vector) {
	switch v.Type.Storage() {
	case types.StoreBool, types.StoreInt8:
		convert(out, Values[int8](v))
	case types.StoreInt16:
		convert(out, Values[int16](v))
	case types.StoreInt32:
		convert(out, Values[int32](v))
	case types.StoreInt64:
		convert(out, Values[int64](v))
	case types.StoreFloat32:
		convert(out, Values[float32](v))
	default:
		convert(out, Values[float64](v))
	}
}

func convert[R, A Number](out []R, values []A) {
	for i, x := range values[:len(out)] {
		out[i] = R(x)
	}
}

// Fits reports whether x is within the range of a type that is stored as an integer of the given bytes.
func Fits(x int64, width int) bool {
	shift := 64 - 8*width
	return x<<shift>>shift == x
}
