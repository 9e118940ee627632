// Package jsonfn holds the JSON and CSV functions.
package jsonfn

import "github.com/gleed/gleed/internal/expr"

// Functions returns the family's registry entries.
func Functions() []*expr.Function { return nil }
