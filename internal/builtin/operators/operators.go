// Package operators holds arithmetic, comparisons, logic and conditionals.
package operators

import "github.com/gleed/gleed/internal/expr"

// Functions returns the family's registry entries.
func Functions() []*expr.Function { return nil }
