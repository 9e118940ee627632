package govalue

import (
	"fmt"
	"reflect"
	"time"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// importRows is how many Go values make one batch: few enough to stay in cache while each field is read.
const importRows = 1 << 14

// FromRows copies rows of Go values into frozen batches. Beside what an Encoder takes, it takes what converts exactly.
func FromRows(schema []types.Field, rows [][]any, zone *time.Location) ([]*vector.Batch, error) {
	if batches, err := importSlice(reflect.ValueOf(rows), schema); err == nil {
		return batches, nil
	}
	converted := make([][]any, len(rows))
	for i, values := range rows {
		var err error
		if converted[i], err = exactTuple(values, schema, zone); err != nil {
			return nil, errs.Wrap(fmt.Errorf("row %d: %w", i, err))
		}
	}
	return importSlice(reflect.ValueOf(converted), schema)
}

// FromStructs copies a slice of structs, or of pointers to them, into frozen batches.
func FromStructs(slice any, inference Inference) ([]types.Field, []*vector.Batch, error) {
	v := reflect.ValueOf(slice)
	if v.Kind() != reflect.Slice || !IsRecord(v.Type().Elem()) {
		return nil, nil, errs.New("DATATYPE_MISMATCH", "expected a slice of structs, but got %T", slice)
	}
	inference.sample = v
	t, err := inference.TypeOf(v.Type().Elem())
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
