package userfunc

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gleed/gleed/internal/api/series"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/arrowconv"
	"github.com/gleed/gleed/internal/convert/govalue"
	"github.com/gleed/gleed/internal/expr"
)

// form is the shape in which a function takes or returns many rows.
type form uint8

const (
	noForm form = iota
	seriesForm
	frameForm
	arrayForm
	recordForm
	sliceForm
)

var (
	arrayType  = reflect.TypeFor[arrow.Array]()
	recordType = reflect.TypeFor[arrow.RecordBatch]()
)

func formOf(t reflect.Type) form {
	switch {
	case t == nil:
		return noForm
	case t.Kind() == reflect.Struct && t.ConvertibleTo(series.SeriesType):
		return seriesForm
	case t.Kind() == reflect.Struct && t.ConvertibleTo(series.FrameType):
		return frameForm
	case t.Implements(arrayType):
		return arrayForm
	case t == recordType:
		return recordForm
	case t.Kind() == reflect.Slice:
		return sliceForm
	}
	return noForm
}

func isColumn(t reflect.Type) bool { return formOf(t) != noForm && formOf(t) != recordForm }

// checkColumns checks that a function's parameters are all columns, and that there is one.
func checkColumns(s *signature) error {
	if len(s.params) == 0 || slices.ContainsFunc(s.params, func(t reflect.Type) bool { return !isColumn(t) }) {
		return s.unlike("a function whose arguments are each a Series, a Frame, an arrow.Array or a slice")
	}
	return nil
}

// as returns a Series or Frame as pandasudf's type t, which is declared over it.
func as[T series.Series | series.Frame](t reflect.Type, value T) reflect.Value {
	v := reflect.New(t)
	*(*T)(v.UnsafePointer()) = value
	return v.Elem()
}

// from is the inverse of as.
func from[T series.Series | series.Frame](v reflect.Value) T {
	value, _ := reflect.TypeAssert[T](v.Convert(reflect.TypeFor[T]()))
	return value
}

// reader turns a frozen column into an argument.
type reader func(*vector.Vector) (reflect.Value, error)

func newReader(t types.Type, param reflect.Type, zone *time.Location) (reader, error) {
	switch formOf(param) {
	case seriesForm:
		return func(v *vector.Vector) (reflect.Value, error) { return as(param, series.Of(v, zone)), nil }, nil
	case frameForm:
		if t.Kind != types.KindStruct {
			return nil, errs.New("DATATYPE_MISMATCH", "a Frame takes a struct, but got %s", t)
		}
		return func(v *vector.Vector) (reflect.Value, error) { return as(param, series.FromStruct(v, zone)), nil }, nil
	case arrayForm:
		if sample, _ := arrowconv.ToArray(vector.New(t, 0), zone); !reflect.TypeOf(sample).AssignableTo(param) {
			return nil, errs.New("DATATYPE_MISMATCH", "%s arrives as %T, not as %s", t, sample, param)
		}
		return func(v *vector.Vector) (reflect.Value, error) {
			arr, err := arrowconv.ToArray(v, zone)
			return reflect.ValueOf(arr), err
		}, nil
	}
	decode, err := govalue.NewDecoder(t, param.Elem(), zone)
	return func(v *vector.Vector) (reflect.Value, error) {
		slice := reflect.MakeSlice(param, v.Len, v.Len)
		return slice, decode(v, govalue.SliceCells(slice))
	}, err
}

// columnArguments passes columns to a batch function or an aggregate.
type columnArguments struct {
	*signature
	readers []reader
	// required marks the slices whose elements cannot hold a null.
	required []bool
}

func newColumnArguments(s *signature, args []expr.Expr, zone *time.Location) (_ *columnArguments, err error) {
	a := &columnArguments{signature: s, readers: make([]reader, len(args)), required: make([]bool, len(args))}
	for i, arg := range args {
		param := s.param(i)
		if a.readers[i], err = newReader(arg.Type(), param, zone); err != nil {
			return nil, inArgument(i, err)
		}
		a.required[i] = formOf(param) == sliceForm && !govalue.HoldsNull(param.Elem())
	}
	return a, nil
}

// read returns the arguments for rows from to to of frozen columns, after any that lead.
func (a *columnArguments) read(ctx context.Context, columns []*vector.Vector, from, to int, leading ...reflect.Value) ([]reflect.Value, error) {
	args := append(a.arguments(ctx, len(leading)+len(columns)), leading...)
	for i, column := range columns {
		arg, err := a.readers[i](column.Slice(from, to))
		if err != nil {
			return nil, unfit{inArgument(i, err)}
		}
		args = append(args, arg)
	}
	return args, nil
}

// writer turns a result into a frozen column of the declared type.
type writer func(reflect.Value) (*vector.Vector, error)

func newWriter(result reflect.Type, declared types.Type, zone *time.Location) (writer, error) {
	conform := func(s series.Series) (*vector.Vector, error) {
		if s.Err() != nil {
			return nil, s.Err()
		}
		v, err := govalue.Conform(s.Vector(), declared, zone)
		if err != nil {
			return nil, fatal{wrongResult(declared, s.Vector().Type, err)}
		}
		return v, nil
	}
	switch formOf(result) {
	case seriesForm:
		return func(v reflect.Value) (*vector.Vector, error) {
			column, err := conform(from[series.Series](v))
			if err != nil {
				return nil, err
			}
			return series.WithoutNaN(column).Freeze(), nil
		}, nil
	case frameForm:
		if declared.Kind != types.KindStruct {
			return nil, wrongResult(declared, result, errs.New("DATATYPE_MISMATCH", "a Frame is a struct"))
		}
		return func(v reflect.Value) (*vector.Vector, error) {
			record, err := conform(from[series.Frame](v).Struct())
			if err != nil {
				return nil, err
			}
			return (&vector.Vector{Type: declared, Len: record.Len, Children: withoutNaN(record.Children)}).Freeze(), nil
		}, nil
	case arrayForm:
		return func(v reflect.Value) (*vector.Vector, error) {
			if v.IsNil() {
				return vector.New(declared, 0), nil
			}
			s := series.New(v.Interface())
			if s.Err() != nil {
				return nil, fatal{wrongResult(declared, v.Interface().(arrow.Array).DataType(), s.Err())}
			}
			return conform(s)
		}, nil
	}
	encode, err := govalue.NewEncoder(result.Elem(), declared)
	if err != nil {
		return nil, wrongResult(declared, result, err)
	}
	return func(v reflect.Value) (*vector.Vector, error) {
		column, err := encode(nil, govalue.SliceCells(v))
		if err != nil {
			return nil, fatal{wrongResult(declared, result, err)}
		}
		return column.Freeze(), nil
	}, nil
}

func withoutNaN(columns []*vector.Vector) []*vector.Vector {
	cleaned := make([]*vector.Vector, len(columns))
	for c, column := range columns {
		cleaned[c] = series.WithoutNaN(column)
	}
	return cleaned
}
