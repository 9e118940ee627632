// Package maths holds the mathematical functions.
package maths

import "github.com/gleed/gleed/internal/expr"

// Functions returns the family's registry entries.
func Functions() []*expr.Function { return nil }
