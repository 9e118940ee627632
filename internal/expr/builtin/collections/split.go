package collections

import (
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var splitEntries = []kit.Entry{{
	Usage: "str_to_map(text[, pairDelimiter[, keyValueDelimiter]])",
	Doc: "Splits text into entries, and each into a key and a value, at regular expressions: ',' and ':' by default. " +
		"A key alone has a null value.",
	Params: kit.Params{kit.String, kit.String, kit.String}, Defaults: []*expr.Literal{expr.String(","), expr.String(":")},
	Bind: bindStrToMap,
}}

// bindStrToMap binds map_from_entries(transform(split(text, pairs), entry -> split(entry, keyValue, 2))), in effect.
func bindStrToMap(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	entries, err := b.Call("split", args[0], args[1])
	if err != nil {
		return nil, err
	}
	return kit.Let(args[2], func(delimiter expr.Expr) (expr.Expr, error) {
		entry := expr.NewColumn("entry", types.String)
		parts, err := b.Call("split", entry, delimiter, expr.Int(2))
		if err != nil {
			return nil, err
		}
		lambda := &expr.Lambda{Params: []*expr.Column{entry}, Body: parts}
		return newMap(b, types.String, types.String, masked(forEach(lambda, partsToEntries)), entries, delimiter, lambda)
	})
}

// partsToEntries makes an entry from each array of a key and perhaps a value.
func partsToEntries(c *expr.Context, list, parts *vector.Vector) *vector.Vector {
	keys, values := c.Arena.Indices(parts.Len), c.Arena.Indices(parts.Len)
	for i := range keys {
		start, end := parts.Offsets[i], parts.Offsets[i+1]
		keys[i], values[i] = lo.Ternary(start < end, start, absent), lo.Ternary(start+1 < end, start+1, absent)
	}
	return withEntries(c, list, take(c.Arena, parts.Children[0], keys), take(c.Arena, parts.Children[0], values))
}
