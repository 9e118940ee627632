// Package aggregates holds the aggregate functions.
package aggregates

import "github.com/gleed/gleed/internal/expr"

// Functions returns the family's registry entries.
func Functions() []*expr.Function { return nil }
