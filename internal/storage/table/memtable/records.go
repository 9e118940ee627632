package memtable

import (
	"reflect"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/convert/govalue"
)

// records says how the structs of a sequence or a channel become rows.
type records struct {
	// record is their type, without a pointer.
	record reflect.Type
	schema []types.Field
	encode govalue.RowsEncoder
}

// recordsOf takes the type of a struct, or of a pointer to one.
func recordsOf(item reflect.Type, inference govalue.Inference) (records, error) {
	if item.Kind() == reflect.Pointer {
		item = item.Elem()
	}
	t, err := inference.TypeOf(item)
	if err != nil {
		return records{}, err
	}
	encode, err := govalue.NewRowsEncoder(item, t.Fields)
	return records{record: item, schema: t.Fields, encode: encode}, err
}
