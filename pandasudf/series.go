package pandasudf

import (
	"fmt"
	"math"
	"reflect"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gleed/gleed/internal/api/series"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/arrowconv"
	"github.com/gleed/gleed/internal/convert/govalue"
)

// Series is an immutable column, which may be kept and shared between goroutines.
//
// Its operations run the engine's kernels and carry an error forward. Returning a failed Series, or reading a value from
// one, fails the user function's call with that error. On any other goroutine it reads as empty: check [Series.Err].
//
// A null stays null through arithmetic, and never turns integers into floats. As in pandas, NaN counts as missing too
// in comparisons, fills, sorts and statistics. An argument of type any is a Series of the same length, or a scalar.
type Series series.Series

// NewSeries makes a Series from an arrow.Array, or from a copy of a Go slice, in which a nil pointer is null.
func NewSeries(values any) Series {
	if s, ok := values.(Series); ok {
		return s
	}
	return Series(series.New(values))
}

func (s Series) inner() series.Series { return series.Series(s) }

func (s Series) with(v *vector.Vector) Series { return Series(s.inner().With(v)) }

func failed(err error) Series { return Series(series.Failed(err)) }

// read returns the column for a caller that cannot carry an error forward.
func (s Series) read() *vector.Vector {
	series.Check(s.Err())
	return s.inner().Vector()
}

// Err returns the first error among the operations that made s.
func (s Series) Err() error { return errs.Public(s.inner().Err()) }

// Len returns the number of rows.
func (s Series) Len() int { return s.read().Len }

// Type returns the Spark type of the values: "bigint", "array<string>".
func (s Series) Type() string { return s.read().Type.String() }

// IsNull reports whether row i is null.
func (s Series) IsNull(i int) bool {
	v := s.read()
	if i < 0 || i >= v.Len {
		series.Check(errs.New("INVALID_ARRAY_INDEX", "row %d is outside a Series of %d rows", i, v.Len))
		return true
	}
	return v.IsNull(i)
}

// String returns the type and the first values, or the error.
func (s Series) String() string {
	const shown = 10
	if s.Err() != nil {
		return "Series(" + s.Err().Error() + ")"
	}
	v := s.read()
	first := s.with(v.Slice(0, min(v.Len, shown)))
	return fmt.Sprintf("Series(%d rows of %s: %v)", v.Len, v.Type, first.Values())
}

// Arrow returns the values as an array, without a copy where the layouts agree. It needs no Release.
func (s Series) Arrow() arrow.Array {
	arr, err := arrowconv.ToArray(s.read(), s.inner().Zone())
	series.Check(err)
	return arr
}

// copyOf returns the values as Go's T, which is zero where they are null.
func copyOf[T any](s Series) []T {
	v := flat(s.read())
	values := make([]T, v.Len)
	decode, err := govalue.NewDecoder(v.Type, reflect.TypeFor[T](), s.inner().Zone())
	if cells := govalue.CellsOf(values); err == nil {
		err = decode(v, cells.Without(v.Nulls))
	}
	if err != nil {
		series.Check(err)
		return nil
	}
	return values
}

func flat(v *vector.Vector) *vector.Vector { return (*vector.Arena)(nil).Flatten(v) }

// Float64s returns a copy of any numbers, with NaN where they are null.
func (s Series) Float64s() []float64 {
	values := copyOf[float64](s)
	if v := s.read(); v.Nulls != nil {
		for i := range values {
			if v.IsNull(i) {
				values[i] = math.NaN()
			}
		}
	}
	return values
}

// Int64s returns a copy of integers, with 0 where they are null.
func (s Series) Int64s() []int64 { return copyOf[int64](s) }

// Strings returns a copy of strings, with "" where they are null.
func (s Series) Strings() []string { return copyOf[string](s) }

// Bools returns a copy of booleans, with false where they are null.
func (s Series) Bools() []bool { return copyOf[bool](s) }

// Times returns a copy of dates or timestamps in the session's zone, with the zero Time where they are null.
func (s Series) Times() []time.Time { return copyOf[time.Time](s) }

// Values returns a copy of values of any type, as a dataframe.Row holds them. Nil is null.
func (s Series) Values() []any { return copyOf[any](s) }
