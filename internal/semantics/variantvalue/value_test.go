package variantvalue_test

import (
	"testing"

	"github.com/apache/arrow-go/v18/parquet/variant"

	"github.com/gleed/gleed/internal/semantics/jsonvalue"
	"github.com/gleed/gleed/internal/semantics/variantvalue"
)

const event = `{"id":7,"kind":"click","page":"/shop/item/7","tags":["a","b"],"user":{"name":"user7","age":41},"amount":0.875}`

// BenchmarkAgainstArrowGo shows why this package has its own reader and builder.
func BenchmarkAgainstArrowGo(b *testing.B) {
	var parser jsonvalue.Variants
	stored, _ := parser.Parse(nil, []byte(event))
	metadata, value := variantvalue.Of(stored).Parts()
	path, _ := variantvalue.ParsePath("$.user.age")
	b.Run("find/own", func(b *testing.B) {
		for b.Loop() {
			if age, _ := path.Find(variantvalue.Of(stored)); age.Integer() != 41 {
				b.Fatal(age)
			}
		}
	})
	b.Run("find/arrow-go", func(b *testing.B) {
		for b.Loop() {
			root, _ := variant.New(metadata, value)
			user, _ := root.Value().(variant.ObjectValue).ValueByKey("user")
			if age, _ := user.Value.Value().(variant.ObjectValue).ValueByKey("age"); age.Value.Value() != int8(41) {
				b.Fatal(age)
			}
		}
	})
	b.Run("parse/own", func(b *testing.B) {
		var out []byte
		for b.Loop() {
			out, _ = parser.Parse(out[:0], []byte(event))
		}
	})
	b.Run("parse/arrow-go", func(b *testing.B) {
		for b.Loop() {
			if _, err := variant.ParseJSON(event, false); err != nil {
				b.Fatal(err)
			}
		}
	})
}
