package series

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/arrowconv"
	"github.com/gleed/gleed/internal/convert/govalue"
	"github.com/gleed/gleed/internal/convert/row"
)

// Frame is the underlying type of pandasudf.Frame: named columns, or the error that took their place.
type Frame struct {
	names   []string
	columns []Column
	rows    int
	// scalars is set while every column was given as one value, so that the next may decide the length.
	scalars bool
	zone    *time.Location
	err     error
}

// Column is a frame's rows of a frozen vector. Many small groups share one vector, with no view made for each.
type Column struct {
	Vector *vector.Vector
	First  int
}

// FrameOf returns rows from to to of frozen columns. zone may be nil.
func FrameOf(names []string, vectors []*vector.Vector, from, to int, zone *time.Location) Frame {
	columns := make([]Column, len(vectors))
	for c, v := range vectors {
		columns[c] = Column{v, from}
	}
	return Frame{names: names, columns: columns, rows: to - from, zone: zone}
}

// FailedFrame returns a Frame that carries err.
func FailedFrame(err error) Frame { return Frame{err: errs.Wrap(err)} }

// FromRecord views a record batch.
func FromRecord(record arrow.RecordBatch) Frame {
	if record == nil {
		return FailedFrame(errs.New("", "the record batch is nil"))
	}
	names, vectors := make([]string, record.NumCols()), make([]*vector.Vector, record.NumCols())
	for c, arr := range record.Columns() {
		var err error
		names[c] = record.ColumnName(c)
		if vectors[c], err = arrowconv.FromArray(arr); err != nil {
			return FailedFrame(govalue.InColumn(names[c], err))
		}
	}
	return FrameOf(names, vectors, 0, int(record.NumRows()), nil)
}

// FromStruct returns the fields of a struct column, which are null where it is.
func FromStruct(v *vector.Vector, zone *time.Location) Frame {
	v = (*vector.Arena)(nil).Flatten(v).Freeze()
	fields := make([]*vector.Vector, len(v.Children))
	for f, child := range v.Children {
		fields[f] = child.WithNulls(nil, v.Nulls).Freeze()
	}
	return FrameOf(types.Names(v.Type.Fields), fields, 0, v.Len, zone)
}

// Err returns the error that f carries.
func (f Frame) Err() error { return f.err }

// Len returns the number of rows.
func (f Frame) Len() int { return f.rows }

// Names returns the names of the columns, which are read-only.
func (f Frame) Names() []string { return f.names }

// Column returns column c without making a view of it.
func (f Frame) Column(c int) Column { return f.columns[c] }

// Vector returns column c.
func (f Frame) Vector(c int) *vector.Vector {
	column := f.columns[c]
	return column.Vector.Slice(column.First, column.First+f.rows)
}

// Col returns the named column.
func (f Frame) Col(name string) Series {
	if f.err != nil {
		return Failed(f.err)
	}
	c, err := row.Find(f.names, name)
	if err != nil {
		return Failed(err)
	}
	return Of(f.Vector(c), f.zone)
}

// With adds a column, or replaces the one of that name. A scalar is repeated for every row.
func (f Frame) With(name string, s Series, isScalar bool) Frame {
	if err := cmp.Or(f.err, govalue.InColumn(name, s.err)); err != nil {
		return FailedFrame(err)
	}
	v := s.Vector()
	switch {
	case len(f.columns) == 0 && f.rows == 0:
		f.rows, f.scalars = v.Len, isScalar
	case isScalar:
		v = v.Repeat(0, f.rows)
	case f.scalars:
		f.columns, f.rows, f.scalars = slices.Clone(f.columns), v.Len, false
		for c, column := range f.columns {
			f.columns[c] = Column{Vector: column.Vector.Repeat(0, v.Len)}
		}
	case v.Len != f.rows:
		return FailedFrame(errs.New("LENGTH_SHOULD_BE_THE_SAME", "column `%s` has %d rows, but the Frame has %d", name, v.Len, f.rows))
	}
	f.zone = cmp.Or(f.zone, s.zone)
	c := slices.Index(f.names, name)
	if c < 0 {
		c = slices.IndexFunc(f.names, func(other string) bool { return strings.EqualFold(other, name) })
	}
	if c < 0 {
		f.names, f.columns = slices.Concat(f.names, []string{name}), slices.Concat(f.columns, []Column{{Vector: v}})
		return f
	}
	f.columns = slices.Clone(f.columns)
	f.columns[c] = Column{Vector: v}
	return f
}

// Select returns the named columns, in that order.
func (f Frame) Select(names []string) Frame {
	if f.err != nil {
		return f
	}
	columns := make([]Column, len(names))
	for i, name := range names {
		c, err := row.Find(f.names, name)
		if err != nil {
			return FailedFrame(err)
		}
		columns[i] = f.columns[c]
	}
	f.names, f.columns = slices.Clone(names), columns
	return f
}

// Take returns the given rows.
func (f Frame) Take(rows []int32) Frame {
	if f.err != nil {
		return f
	}
	vectors := make([]*vector.Vector, len(f.columns))
	for c := range vectors {
		vectors[c] = (*vector.Arena)(nil).Take(f.Vector(c), rows).Freeze()
	}
	return FrameOf(f.names, vectors, 0, len(rows), f.zone)
}

// Struct returns the columns as the fields of one.
func (f Frame) Struct() Series {
	if f.err != nil {
		return Failed(f.err)
	}
	fields, children := make([]types.Field, len(f.columns)), make([]*vector.Vector, len(f.columns))
	for c, name := range f.names {
		children[c] = (*vector.Arena)(nil).Flatten(f.Vector(c))
		fields[c] = types.Field{Name: name, Type: children[c].Type}
	}
	return Of(&vector.Vector{Type: types.Struct(fields...), Len: f.rows, Children: children}, f.zone)
}

// Record returns the frame as a record batch.
func (f Frame) Record() (arrow.RecordBatch, error) {
	v := f.Struct().Vector()
	return arrowconv.RecordOf(arrowconv.Schema(v.Type.Fields, orUTC(f.zone)), &vector.Batch{Columns: v.Children, Rows: v.Len})
}
