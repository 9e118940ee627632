// Package operators holds arithmetic, comparisons, logic, conditionals and the casts that are named after types.
package operators

import (
	"strings"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

// Functions returns the family's registry entries.
func Functions() []*expr.Function {
	return kit.Functions(arithmeticEntries, signEntries, comparisonEntries, logicEntries, conditionalEntries, castEntries())
}

var (
	anyOne   = kit.Params{kit.Any}
	anyTwo   = kit.Params{kit.Any, kit.Any}
	anyThree = kit.Params{kit.Any, kit.Any, kit.Any}
)

// infix shows a call as (a + b).
func infix(symbol string) kit.Display {
	return func(_ string, args []string) string { return "(" + strings.Join(args, " "+symbol+" ") + ")" }
}

// around shows a call's arguments between two texts.
func around(before, after string) kit.Display {
	return func(_ string, args []string) string { return before + strings.Join(args, ", ") + after }
}

func castEntries() []kit.Entry {
	var entries []kit.Entry
	for _, to := range []types.Type{
		types.Boolean, types.Byte, types.Short, types.Int, types.Long, types.Float, types.Double, types.Decimal(10, 0),
		types.String, types.Binary, types.Date, types.Timestamp,
	} {
		name, _, _ := strings.Cut(to.String(), "(")
		entries = append(entries, kit.Entry{
			Usage: name + "(expr)", Doc: "Casts expr to " + to.String() + ".", Params: anyOne, Display: around("", ""),
			Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) { return b.Cast(args[0], to) },
		})
	}
	return entries
}
