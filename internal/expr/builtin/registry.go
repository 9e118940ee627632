// Package builtin is the registry of built-in functions. Each family has a sub-package.
package builtin

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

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
	"github.com/gleed/gleed/internal/expr/builtin/variants"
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
		{"JSON, CSV and XML", jsonfn.Functions()},
		{"Avro", jsonfn.AvroFunctions()},
		{"Variants", variants.Functions()},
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

// Exists reports whether a name in lower case is that of a built-in.
func Exists(name string) bool { return byName()[name] != nil }

// Names returns those that SQL can call, in order.
func Names() []string {
	return slices.Sorted(maps.Keys(lo.PickBy(byName(), func(_ string, f *expr.Function) bool { return f.Usage != "" })))
}

// refused has the families of Spark's functions that are out of scope.
var refused = map[string]*regexp.Regexp{
	"sketches are":             regexp.MustCompile(`^(hll_|kll_|theta_|approx_top_k_|count_min_sketch$)`),
	"collations are":           regexp.MustCompile(`^collat(e|ions?)$`),
	"the TIME type is":         regexp.MustCompile(`^((current_|make_|to_|try_to_)?time|time_diff|time_trunc)$`),
	"the geospatial types are": regexp.MustCompile(`^st_`),
	"Java reflection is":       regexp.MustCompile(`^((try_)?reflect|java_method)$`),
}

// Lookup finds a built-in by its name or an alias, in any case.
func Lookup(name string) (*expr.Function, error) {
	key := strings.ToLower(name)
	if f := byName()[key]; f != nil {
		return f, nil
	}
	for family, names := range refused {
		if names.MatchString(key) {
			return nil, errs.New("UNRESOLVED_ROUTINE", "there is no function `%s`, as %s not supported", name, family)
		}
	}
	return nil, errs.New("UNRESOLVED_ROUTINE", "there is no function `%s`.%s", name, errs.Suggest(name, slices.Sorted(maps.Keys(byName()))))
}
