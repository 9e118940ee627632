// Package collections holds the array, map and struct functions, and the generators.
package collections

import "github.com/gleed/gleed/internal/expr"

// Functions returns the family's registry entries.
func Functions() []*expr.Function { return nil }
