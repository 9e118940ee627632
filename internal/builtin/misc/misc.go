// Package misc holds random numbers, and functions of the row's place and the session.
package misc

import "github.com/gleed/gleed/internal/expr"

// Functions returns the family's registry entries.
func Functions() []*expr.Function { return nil }
