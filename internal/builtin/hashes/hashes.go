// Package hashes holds the hash and digest functions.
package hashes

import "github.com/gleed/gleed/internal/expr"

// Functions returns the family's registry entries.
func Functions() []*expr.Function { return nil }
