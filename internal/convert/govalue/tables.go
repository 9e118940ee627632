package govalue

import (
	"reflect"
	"time"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/row"
)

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

// NewCollector checks that *slicePtr can hold rows of the schema. Its elements are structs, pointers to structs,
// Rows or maps from names, or, for one column, plain values.
func NewCollector(slicePtr any, schema []types.Field, zone *time.Location) (*Collector, error) {
	pointer := reflect.ValueOf(slicePtr)
	if pointer.Kind() != reflect.Pointer || pointer.Elem().Kind() != reflect.Slice {
		return nil, errs.New("DATATYPE_MISMATCH", "rows are collected into a pointer to a slice that is not nil, but got %T", slicePtr)
	}
	c := &Collector{target: pointer.Elem(), rows: reflect.New(pointer.Elem().Type()).Elem()}
	c.rows.Set(reflect.MakeSlice(c.rows.Type(), 0, 0))
	element := c.rows.Type().Elem()
	var err error
	isMapColumn := len(schema) == 1 && schema[0].Type.Kind == types.KindMap
	if IsRecord(element) || element == rowType || element == namedValuesType && !isMapColumn {
		c.record = types.Struct(schema...)
		c.decode, err = NewDecoder(c.record, element, zone)
		mayBeValue := len(schema) == 1 && (schema[0].Type.Kind == types.KindStruct || decodesItself(element))
		if errs.ClassOf(err) != "UNRESOLVED_COLUMN" || !mayBeValue {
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

// Restart forgets the rows so far.
func (c *Collector) Restart() { c.rows.SetZero() }
