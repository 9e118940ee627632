// Package builtin is the registry of built-in functions. Each family has a sub-package.
package builtin

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/aggregates"
	"github.com/gleed/gleed/internal/expr/builtin/collections"
	"github.com/gleed/gleed/internal/expr/builtin/dates"
	"github.com/gleed/gleed/internal/expr/builtin/hashes"
	"github.com/gleed/gleed/internal/expr/builtin/jsonfn"
	"github.com/gleed/gleed/internal/expr/builtin/maths"
	"github.com/gleed/gleed/internal/expr/builtin/misc"
	"github.com/gleed/gleed/internal/expr/builtin/operators"
	"github.com/gleed/gleed/internal/expr/builtin/text"
	"github.com/gleed/gleed/internal/expr/builtin/windows"
)

// Family is a section of the function reference.
type Family struct {
	Title     string
	Functions []*expr.Function
}

// Families returns every entry, by family.
var Families = sync.OnceValue(func() []Family {
	return []Family{
		{"Operators and conditionals", operators.Functions()},
		{"Mathematics", maths.Functions()},
		{"Strings and regular expressions", text.Functions()},
		{"Hashes", hashes.Functions()},
		{"Dates, times and intervals", dates.Functions()},
		{"Arrays, maps, structs and generators", collections.Functions()},
		{"JSON and CSV", jsonfn.Functions()},
		{"Aggregates", aggregates.Functions()},
		{"Window functions", windows.Functions()},
		{"Miscellaneous", misc.Functions()},
	}
})

var byName = sync.OnceValue(func() map[string]*expr.Function {
	functions := map[string]*expr.Function{}
	for _, family := range Families() {
		for _, f := range family.Functions {
			functions[f.Name] = f
			for _, alias := range f.Aliases {
				functions[alias] = f
			}
		}
	}
	return functions
})

// Lookup finds a built-in by its name or an alias, in any case.
func Lookup(name string) (*expr.Function, error) {
	if f := byName()[strings.ToLower(name)]; f != nil {
		return f, nil
	}
	return nil, errs.New("UNRESOLVED_ROUTINE", "there is no function `%s`.%s", name, errs.Suggest(name, slices.Sorted(maps.Keys(byName()))))
}
