package analyze

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/plan/logical"
)

// distinct keeps the first row for each value of the named columns, or of all if subset is nil.
func (a *analyzer) distinct(subset []string, in *scope) (*scope, error) {
	keys := in.attributes
	if subset != nil {
		keys = nil
		for _, name := range subset {
			named := lo.Filter(in.attributes, func(a *attribute, _ int) bool { return sameName(a.name, name) })
			if len(named) == 0 {
				return nil, in.unresolved(name)
			}
			keys = append(keys, named...)
		}
	}
	if err := checkComparable(keys); err != nil {
		return nil, err
	}
	aggregate := &logical.Aggregate{Input: in.node, Keys: lo.Uniq(columnsOf(keys)), Deduplicates: true}
	attributes, isKey := slices.Clone(in.attributes), logical.SetOf(aggregate.Keys)
	for i, old := range attributes {
		if !isKey[old.column] {
			first := a.aggregation("first", old.column)
			first.Column.Name = old.name
			aggregate.Aggregations, attributes[i] = append(aggregate.Aggregations, first), old.holding(first.Column)
		}
	}
	return in.replacing(aggregate, attributes), nil
}

func checkComparable(attributes []*attribute) error {
	for _, a := range attributes {
		if !a.column.Of.Groupable() {
			return errs.New("UNSUPPORTED_FEATURE", "rows cannot be compared by `%s`, of type %s: use map_entries or to_json",
				a.name, a.column.Of.SQL())
		}
	}
	return nil
}
