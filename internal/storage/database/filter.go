package database

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// mostListed is the longest IN that is pushed down.
const mostListed = 1000

var operators = map[expr.Relation]string{
	expr.Equal: "=", expr.NullSafeEqual: "=", expr.NotEqual: "<>",
	expr.Less: "<", expr.LessOrEqual: "<=", expr.Greater: ">", expr.GreaterOrEqual: ">=",
}

// Accepts implements datasource.Pruner.
func (t *table) Accepts(f datasource.Filter) bool {
	switch compares := t.columns[f.Column].compares; {
	case f.Values == nil:
		return true
	case f.Values.Len > mostListed || t.syntax().firstUnfit(f.Values) >= 0:
		return false
	case compares == looseEquality:
		text := f.Values.Data[f.Values.Offsets[0]:f.Values.Offsets[f.Values.Len]]
		return (f.Relation == expr.In || operators[f.Relation] == "=") && utf8.Valid(text) && !slices.Contains(text, 0)
	default:
		return compares == exactOrder
	}
}

// IsExact implements a part of datasource.Limiter.
func (t *table) IsExact(f datasource.Filter) bool {
	return f.Values == nil || t.columns[f.Column].compares == exactOrder
}

// where returns a condition for the filters that it accepts, and its parameters.
func (t *table) where(filters []datasource.Filter) (condition string, args []any) {
	terms := []string{"1 = 1"}
	for _, f := range filters {
		if !t.Accepts(f) {
			continue
		}
		c := t.columns[f.Column]
		values := func() string {
			return strings.Join(lo.Times(f.Values.Len, func(row int) string {
				args = append(args, t.filterArgument(f.Values, row))
				return t.parameter(len(args), c.Type)
			}), ", ")
		}
		switch name := t.quote(c.Name); {
		case f.Relation == expr.IsNull:
			terms = append(terms, name+" IS NULL")
		case f.Relation == expr.IsNotNull:
			terms = append(terms, name+" IS NOT NULL")
		case c.compares == looseEquality:
			terms = append(terms, t.equalsAny(name, values))
		case f.Relation == expr.In:
			terms = append(terms, name+" IN ("+values()+")")
		default:
			terms = append(terms, name+" "+operators[f.Relation]+" "+values())
		}
	}
	return strings.Join(terms, " AND "), args
}

func (t *table) filterArgument(v *vector.Vector, row int) any {
	value := argument(v, row)
	if _, isPostgres := t.dialect.(postgres); isPostgres && v.Type.Kind == types.KindTimestamp {
		return fmt.Sprint(value, "+00")
	}
	return value
}
