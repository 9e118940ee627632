package pandasudf

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gleed/gleed/internal/api/series"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// Frame is an immutable batch of named Series. The zero Frame is empty. It carries an error forward as a [Series] does.
// Names match without regard to case.
type Frame series.Frame

// NewFrame returns the columns of a record batch, which may be released afterwards.
func NewFrame(batch arrow.RecordBatch) Frame { return Frame(series.FromRecord(batch)) }

func (f Frame) inner() series.Frame { return series.Frame(f) }

// read returns the frame for a caller that cannot carry an error forward.
func (f Frame) read() series.Frame {
	series.Check(f.Err())
	return f.inner()
}

// Err returns the first error among the operations that made f.
func (f Frame) Err() error { return errs.Public(f.inner().Err()) }

// Len returns the number of rows.
func (f Frame) Len() int { return f.read().Len() }

// Columns returns the names of the columns.
func (f Frame) Columns() []string { return slices.Clone(f.read().Names()) }

// String returns the size and the columns, or the error.
func (f Frame) String() string {
	if f.Err() != nil {
		return "Frame(" + f.Err().Error() + ")"
	}
	return fmt.Sprintf("Frame(%d rows of %s)", f.Len(), f.inner().Struct().Vector().Type)
}

// Col returns the named column.
func (f Frame) Col(name string) Series { return Series(f.inner().Col(name)) }

// With adds a column, or replaces the one of that name. values is a Series, a slice, an arrow.Array, a Frame (for a
// struct column), or a scalar, which is repeated for every row; a []byte is a scalar. A Frame built from scalars alone
// has one row, until a longer or shorter column joins it.
func (f Frame) With(name string, values any) Frame {
	var column series.Series
	isScalar := false
	switch values := values.(type) {
	case Series:
		column = values.inner()
	case Frame:
		column = values.inner().Struct()
	case arrow.Array:
		column = series.New(values)
	default:
		t := reflect.TypeOf(values)
		if isScalar = t == nil || t.Kind() != reflect.Slice || t.Elem().Kind() == reflect.Uint8; isScalar {
			column = series.Scalar(values, 1)
		} else {
			column = series.New(values)
		}
	}
	return Frame(f.inner().With(name, column, isScalar))
}

// Select returns the named columns, in that order.
func (f Frame) Select(names ...string) Frame { return Frame(f.inner().Select(names)) }

// Drop returns the other columns. A name that is not there is ignored.
func (f Frame) Drop(names ...string) Frame {
	return f.Select(slices.DeleteFunc(slices.Clone(f.inner().Names()), func(column string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, column) })
	})...)
}

// Filter returns the rows where mask is true.
func (f Frame) Filter(mask Series) Frame {
	rows, err := selection(mask, f.inner().Len())
	if err = cmp.Or(f.Err(), err); err != nil {
		return Frame(series.FailedFrame(err))
	}
	return Frame(f.inner().Take(rows))
}

// Head returns the first n rows, or all if there are fewer.
func (f Frame) Head(n int) Frame {
	return Frame(f.inner().Take((*vector.Arena)(nil).Sequence(max(0, min(n, f.inner().Len())))))
}

// Sort orders the rows by the named columns, ascending. Missing values come last, and ties keep their order, so sorts in
// different directions can be chained, least significant first.
func (f Frame) Sort(names ...string) Frame { return f.sort(names, false) }

// SortDesc is [Frame.Sort], descending.
func (f Frame) SortDesc(names ...string) Frame { return f.sort(names, true) }

func (f Frame) sort(names []string, descending bool) Frame {
	keys := make([]*vector.Vector, len(names))
	for i, name := range names {
		key := f.Col(name).need("Sort", ordered).missing()
		if key.Err() != nil {
			return Frame(series.FailedFrame(key.Err()))
		}
		keys[i] = key.read()
	}
	return Frame(f.inner().Take(sortedRows(keys, f.inner().Len(), descending)))
}

// Arrow returns the frame as a record batch, without a copy where the layouts agree. It needs no Release.
func (f Frame) Arrow() arrow.RecordBatch {
	record, err := f.read().Record()
	series.Check(err)
	return record
}
