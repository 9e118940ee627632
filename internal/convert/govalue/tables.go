package govalue

import (
	"fmt"
	"reflect"
	"time"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/row"
)

// importRows is how many Go values make one batch: few enough to stay in cache while each field is read.
const importRows = 1 << 14

// Record returns frozen columns, which have the given number of rows, as the fields of a struct of type t.
// Unlike other vectors' children, they may have any encoding, so only a Decoder may be given it.
func Record(t types.Type, columns []*vector.Vector, rows int) *vector.Vector {
	return &vector.Vector{Type: t, Len: rows, Children: columns}
}

// SetRowType makes R the Go type of a struct's value, in place of row.Row. Package dataframe calls it while the program is
// initialized, since it declares Row so that the type is documented there.
func SetRowType[R row.Like]() {
	rowType = reflect.TypeFor[R]()
	naturals[types.KindStruct] = naturalFor[R]()
}

// Rows returns the rows of b, which is frozen.
func Rows[R row.Like](schema []types.Field, b *vector.Batch, zone *time.Location) ([]R, error) {
	rows := make([]R, b.Rows)
	if err := rowDecoder(schema, zone)(Record(types.Struct(schema...), b.Columns, b.Rows), CellsOf(rows)); err != nil {
		return nil, err
	}
	return rows, nil
}

// Values returns row i of each column, for an error's Input or a group's key. A value that has no Go form is its error.
func Values(columns []*vector.Vector, i int, zone *time.Location) []any {
	values := make([]any, len(columns))
	for c, column := range columns {
		if err := boxDecoder(column.Type, zone)(column.Repeat(i, 1), CellsOf(values[c:c+1])); err != nil {
			values[c] = err
		}
	}
	return values
}

// Collector fills a Go slice with rows.
type Collector struct {
	target, rows reflect.Value
	record       types.Type // void if an element stands for the only column
	column       string
	decode       Decoder
}

// NewCollector checks that *slicePtr can hold rows of the schema. Its elements are structs, pointers to structs or
// Rows, or, for one column, plain values.
func NewCollector(slicePtr any, schema []types.Field, zone *time.Location) (*Collector, error) {
	pointer := reflect.ValueOf(slicePtr)
	if pointer.Kind() != reflect.Pointer || pointer.Elem().Kind() != reflect.Slice {
		return nil, errs.New("DATATYPE_MISMATCH", "rows are collected into a pointer to a slice that is not nil, but got %T", slicePtr)
	}
	c := &Collector{target: pointer.Elem(), rows: reflect.New(pointer.Elem().Type()).Elem()}
	c.rows.Set(reflect.MakeSlice(c.rows.Type(), 0, 0))
	element := c.rows.Type().Elem()
	var err error
	if IsRecord(element) || element == rowType {
		c.record = types.Struct(schema...)
		c.decode, err = NewDecoder(c.record, element, zone)
		if errs.ClassOf(err) != "UNRESOLVED_COLUMN" || len(schema) != 1 || schema[0].Type.Kind != types.KindStruct {
			return c, err
		}
	}
	if len(schema) != 1 {
		return nil, errs.New("DATATYPE_MISMATCH", "a %s holds one column, but there are %d: collect into structs", c.rows.Type(), len(schema))
	}
	c.record, c.column = types.Void, schema[0].Name
	c.decode, err = NewDecoder(schema[0].Type, element, zone)
	return c, InColumn(c.column, err)
}

// values returns the vector whose rows become the elements.
func (c *Collector) values(b *vector.Batch) *vector.Vector {
	if c.record.Kind == types.KindVoid {
		return b.Columns[0]
	}
	return Record(c.record, b.Columns, b.Rows)
}

// Footprint estimates the bytes that b's rows will take as elements.
func (c *Collector) Footprint(b *vector.Batch) int64 {
	return Footprint(c.values(b), c.rows.Type().Elem())
}

// Expect makes room for so many rows.
func (c *Collector) Expect(rows int) { c.rows.Grow(rows) }

// Add appends the rows of b, which is frozen.
func (c *Collector) Add(b *vector.Batch) error {
	start := c.rows.Len()
	c.rows.Grow(b.Rows)
	c.rows.SetLen(start + b.Rows)
	err := c.decode(c.values(b), SliceCells(c.rows.Slice(start, start+b.Rows)))
	if c.record.Kind == types.KindVoid {
		return InColumn(c.column, err)
	}
	return err
}

// Finish replaces the slice with the rows.
func (c *Collector) Finish() { c.target.Set(c.rows) }

// FromRows copies rows of Go values into frozen batches.
func FromRows(schema []types.Field, rows [][]any, _ *time.Location) ([]*vector.Batch, error) {
	return importSlice(reflect.ValueOf(rows), schema)
}

// FromStructs copies a slice of structs, or of pointers to them, into frozen batches.
func FromStructs(slice any, _ *time.Location) ([]types.Field, []*vector.Batch, error) {
	v := reflect.ValueOf(slice)
	if v.Kind() != reflect.Slice || !IsRecord(v.Type().Elem()) {
		return nil, nil, errs.New("DATATYPE_MISMATCH", "expected a slice of structs, but got %T", slice)
	}
	t, err := TypeOf(v.Type().Elem())
	if err != nil {
		return nil, nil, err
	}
	batches, err := importSlice(v, t.Fields)
	return t.Fields, batches, err
}

func importSlice(slice reflect.Value, schema []types.Field) (batches []*vector.Batch, err error) {
	defer errs.Recover(&err)
	encode, err := NewRowsEncoder(slice.Type().Elem(), schema)
	if err != nil {
		return nil, err
	}
	for start := 0; start < slice.Len(); start += importRows {
		end := min(start+importRows, slice.Len())
		b, err := encode(nil, SliceCells(slice.Slice(start, end)))
		if err == nil {
			batches = append(batches, b.Freeze())
			continue
		}
		for i := start; i < end; i++ {
			if _, err := encode(nil, SliceCells(slice.Slice(i, i+1))); err != nil {
				return nil, errs.Wrap(fmt.Errorf("row %d: %w", i, err))
			}
		}
		return nil, err
	}
	return batches, nil
}

// RowsEncoder is an Encoder of whole rows.
type RowsEncoder func(a *vector.Arena, src Cells) (*vector.Batch, error)

// NewRowsEncoder returns the encoder of a Go type as rows of the schema.
func NewRowsEncoder(from reflect.Type, schema []types.Field) (RowsEncoder, error) {
	encode, err := NewEncoder(from, types.Struct(schema...))
	if err != nil {
		return nil, err
	}
	return func(a *vector.Arena, src Cells) (*vector.Batch, error) {
		record, err := encode(a, src)
		if err != nil {
			return nil, err
		}
		if vector.AnyMark(record.Nulls) {
			return nil, errs.New("NOT_NULL_ASSERT_VIOLATION", "a nil %s is not a row", from)
		}
		return &vector.Batch{Columns: record.Children, Rows: record.Len}, nil
	}, nil
}
