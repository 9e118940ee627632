// Package series holds the data under pandasudf's Series and Frame, and runs the engine's kernels on it.
package series

import (
	"reflect"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/simd"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/arrowconv"
	"github.com/gleed/gleed/internal/convert/govalue"
)

// Series is the underlying type of pandasudf.Series: a column, or the error that took its place.
type Series struct {
	vector *vector.Vector // frozen, in any encoding
	zone   *time.Location // nil unless it came from an action
	err    error
}

// The types to which pandasudf's convert.
var (
	SeriesType = reflect.TypeFor[Series]()
	FrameType  = reflect.TypeFor[Frame]()
)

var empty = vector.New(types.Void, 0).Freeze()

// Of returns v, which it freezes, as a Series. zone may be nil.
func Of(v *vector.Vector, zone *time.Location) Series { return Series{vector: v.Freeze(), zone: zone} }

// Failed returns a Series that carries err.
func Failed(err error) Series { return Series{err: errs.Wrap(err)} }

// With returns v as a Series in the zone of s.
func (s Series) With(v *vector.Vector) Series { return Of(v, s.zone) }

// Err returns the error that s carries.
func (s Series) Err() error { return s.err }

// Vector returns the column, which is empty if s failed.
func (s Series) Vector() *vector.Vector {
	if s.vector == nil {
		return empty
	}
	return s.vector
}

// Zone returns the session's time zone, or UTC for a Series that did not come from a session.
func (s Series) Zone() *time.Location { return orUTC(s.zone) }

func orUTC(zone *time.Location) *time.Location {
	if zone == nil {
		return time.UTC
	}
	return zone
}

// Abort is the panic that ends a user function which read from a failed Series or Frame.
type Abort struct{ Err error }

// Check fails the running user function with err, unless err is nil. On a goroutine that runs none it does nothing,
// since nobody would recover.
func Check(err error) {
	if err != nil && inUserFunction() {
		panic(Abort{err})
	}
}

func inUserFunction() bool {
	stack := make([]uintptr, 1024)
	for frames, more := runtime.CallersFrames(stack[:runtime.Callers(2, stack)]), true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); strings.Contains(frame.Function, "/gleed/internal/api/userfunc.") {
			return true
		}
	}
	return false
}

// sliceEncoders holds a govalue.Encoder for each element type seen.
var sliceEncoders sync.Map

// New copies a Go slice, or views an arrow.Array.
func New(values any) Series {
	v, err := vectorOf(values)
	if err != nil {
		return Failed(err)
	}
	return Of(v, nil)
}

func vectorOf(values any) (*vector.Vector, error) {
	if arr, ok := values.(arrow.Array); ok {
		return arrowconv.FromArray(arr)
	}
	slice := reflect.ValueOf(values)
	if slice.Kind() != reflect.Slice {
		return nil, errs.New("DATATYPE_MISMATCH", "a Series is made from a slice or an arrow.Array, not from %T", values)
	}
	element := slice.Type().Elem()
	if element.Kind() == reflect.Interface {
		list, err := govalue.Literal(values)
		if err != nil {
			return nil, err
		}
		return list.Children[0], nil
	}
	encode, ok := sliceEncoders.Load(element)
	if !ok {
		t, err := govalue.TypeOf(element)
		if err != nil {
			return nil, err
		}
		if encode, err = govalue.NewEncoder(element, t); err != nil {
			return nil, err
		}
		sliceEncoders.Store(element, encode)
	}
	return encode.(govalue.Encoder)(nil, govalue.SliceCells(slice))
}

// Scalar returns a Series of n rows that all hold value. A Go int is a bigint.
func Scalar(value any, n int) Series {
	if x, ok := value.(int); ok {
		value = int64(x)
	}
	v, err := govalue.Literal(value)
	if err != nil {
		return Failed(err)
	}
	return Of(v.Repeat(0, n), nil)
}

// WithoutNaN returns a view of v in which NaN is null.
func WithoutNaN(v *vector.Vector) *vector.Vector {
	if !v.Type.IsFloating() {
		return v
	}
	var fresh *vector.Arena
	if v.IsConstant() {
		if WithoutNaN(v.Single()).IsNull(0) {
			return vector.Null(v.Type, v.Len)
		}
		return v
	}
	if v = fresh.Flatten(v); v.Type.Kind == types.KindFloat {
		return v.WithNulls(fresh, nanMarks(vector.Values[float32](v)))
	}
	if values := vector.Values[float64](v); simd.AnyNaN(values) {
		return v.WithNulls(fresh, nanMarks(values))
	}
	return v
}

// nanMarks is nil if no value is NaN.
func nanMarks[T float32 | float64](values []T) (marks []bool) {
	for i, x := range values {
		if x != x {
			if marks == nil {
				marks = make([]bool, len(values))
			}
			marks[i] = true
		}
	}
	return marks
}
