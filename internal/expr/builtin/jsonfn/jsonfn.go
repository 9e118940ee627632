// Package jsonfn holds the functions of JSON, CSV and XML text, and of Avro.
package jsonfn

import (
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

// Functions returns the family's registry entries.
func Functions() []*expr.Function {
	return kit.Functions(queryEntries, jsonEntries, csvEntries, xmlEntries, xpathEntries)
}

// document is a string that nothing is converted to.
var document = kit.Exactly(types.String)

// firstArgument names a call without its schema and options.
func firstArgument(name string, args []string) string { return kit.CallName(name, args[:1]) }

// constantText returns the value of a function's first argument, which must be a constant that is not null.
func constantText(b expr.Binder, args []expr.Expr) ([]byte, error) {
	text, ok := kit.ConstantString(b, args[0])
	if !ok {
		return nil, kit.Mismatch(b, "argument 1 must be a constant string, and not null")
	}
	return []byte(text), nil
}
