package spark_test

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

func TestADictionaryTravelsAtItsFullSize(t *testing.T) {
	const rows, length = 140_000, 1000
	s := cluster(t)
	text := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String}
	builder := array.NewDictionaryBuilder(memory.DefaultAllocator, text).(*array.BinaryDictionaryBuilder)
	value := strings.Repeat("x", length)
	for range rows {
		must(0, builder.AppendString(value))
	}
	schema := arrow.NewSchema([]arrow.Field{{Name: "s", Type: text}}, nil)
	table := array.NewTableFromSlice(schema, [][]arrow.Array{{builder.NewArray()}})
	row, err := s.FromTable(table).SelectExpr("sum(length(s))").First(t.Context())
	if err != nil || row.Values()[0] != int64(rows*length) {
		t.Errorf("got %v and %.1500v", row, err)
	}
}
