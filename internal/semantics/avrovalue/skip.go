package avrovalue

import (
	"github.com/samber/lo"
	"github.com/twmb/avro/atype"

	"github.com/gleed/gleed/internal/columnar/vector"
)

// skipping returns what passes over a value, and leaves its vector alone.
func skipping(s *Schema) decode {
	children := lo.Map(s.children, func(child *Schema, _ int) decode { return skipping(child) })
	switch s.kind() {
	case atype.Int, atype.Long, atype.Enum:
		return func(in *Input, _ *vector.Vector) { in.Long() }
	case atype.String, atype.Bytes:
		return func(in *Input, _ *vector.Vector) { in.Bytes() }
	case atype.Record:
		// Without the fields that take no bytes, the time is bounded by the size of the data.
		children = lo.Reject(children, func(_ decode, i int) bool { return s.children[i].isEmpty })
		return func(in *Input, _ *vector.Vector) {
			for _, skip := range children {
				skip(in, nil)
			}
		}
	case atype.Union:
		return func(in *Input, _ *vector.Vector) {
			if branch := in.index(len(children), "a union"); branch >= 0 {
				children[branch](in, nil)
			}
		}
	case atype.Array, atype.Map:
		return skippingItems(children[0], s.kind() == atype.Map, s.children[0].isEmpty)
	}
	size := int64(map[string]int{atype.Boolean: 1, atype.Float: 4, atype.Double: 8, atype.Fixed: s.node.Size}[s.kind()])
	return func(in *Input, _ *vector.Vector) { in.Fixed(size) }
}

func skippingItems(skip decode, hasKeys, isEmpty bool) decode {
	isEmpty = isEmpty && !hasKeys
	return func(in *Input, _ *vector.Vector) {
		for count := in.Items(isEmpty); count > 0; count = in.Items(isEmpty) {
			for ; count > 0 && !isEmpty && in.err == nil; count-- {
				if hasKeys {
					in.Bytes()
				}
				skip(in, nil)
			}
		}
	}
}
