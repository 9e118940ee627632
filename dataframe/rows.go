package dataframe

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/argument"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/types"
)

// stringOf returns the value of a string literal.
func stringOf(e plan.Expr) (string, bool) {
	literal, ok := e.(*plan.Literal)
	if !ok || literal.Value.Type.Kind != types.KindString || literal.Value.IsNull(0) {
		return "", false
	}
	return literal.Value.Str(0), true
}

// Filter keeps the rows for which cond is true. It is a Column or SQL text.
func (df *DataFrame) Filter(cond any) *DataFrame {
	condition := argument.Value(cond)
	if text, ok := cond.(string); ok {
		condition = df.parse(text)
	}
	return df.derive(&plan.Where{Unary: df.input(), Condition: condition})
}

// Where is Filter.
func (df *DataFrame) Where(cond any) *DataFrame { return df.Filter(cond) }

// OrderBy sorts the rows, ascending with nulls first unless a column says otherwise. Ties keep their order.
func (df *DataFrame) OrderBy(cols ...any) *DataFrame {
	return df.derive(&plan.Sort{Unary: df.input(), Order: orderOf(cols)})
}

func orderOf(cols []any) []*plan.SortOrder {
	return lo.Map(argument.Columns(cols...), func(e plan.Expr, _ int) *plan.SortOrder { return plan.Ordered(e) })
}

// Sort is OrderBy.
func (df *DataFrame) Sort(cols ...any) *DataFrame { return df.OrderBy(cols...) }

// Limit keeps the first n rows.
func (df *DataFrame) Limit(n int) *DataFrame {
	return df.derive(&plan.Limit{Unary: df.input(), Count: argument.Value(n)})
}

// Offset skips the first n rows.
func (df *DataFrame) Offset(n int) *DataFrame {
	return df.derive(&plan.Limit{Unary: df.input(), Offset: argument.Value(n)})
}

// Distinct keeps one of each row.
func (df *DataFrame) Distinct() *DataFrame { return df.DropDuplicates() }

// DropDuplicates keeps the first row for each value of the named columns, or of all columns if none is named.
func (df *DataFrame) DropDuplicates(subset ...string) *DataFrame {
	return df.derive(&plan.Distinct{Unary: df.input(), Subset: append([]string(nil), subset...)})
}

// Sample keeps about a fraction of the rows. Its arguments are PySpark's: ([withReplacement bool,] fraction float64
// [, seed integer]). With a seed, the same input gives the same sample on any number of threads.
func (df *DataFrame) Sample(args ...any) *DataFrame {
	n := &plan.Sample{Unary: df.input(), Seed: rand.Int64()}
	rest := args
	if len(rest) > 0 {
		if withReplacement, ok := rest[0].(bool); ok {
			n.WithReplacement, rest = withReplacement, rest[1:]
		}
	}
	ok := len(rest) == 1 || len(rest) == 2
	if ok {
		n.Upper, ok = numberOf(rest[0])
	}
	if ok && len(rest) == 2 {
		n.Seed, ok = integerOf(rest[1])
	}
	if !ok {
		return df.fail("INVALID_PARAMETER_VALUE", "Sample takes ([withReplacement bool,] fraction float64[, seed integer]), not %v", args)
	}
	return df.derive(n)
}

func integerOf(value any) (int64, bool) {
	literal, ok := argument.Value(value).(*plan.Literal)
	if !ok || !literal.Value.Type.IsIntegral() || literal.Value.IsNull(0) {
		return 0, false
	}
	return literal.Value.Integer(0), true
}

func numberOf(value any) (float64, bool) {
	switch value := value.(type) {
	case float64:
		return value, true
	case float32:
		return float64(value), true
	}
	n, ok := integerOf(value)
	return float64(n), ok
}

func seedOf(seed []int64) int64 {
	if len(seed) == 0 {
		return rand.Int64()
	}
	return seed[0]
}

// RandomSplit divides the rows among frames in proportion to the weights. Each row is in exactly one of them.
func (df *DataFrame) RandomSplit(weights []float64, seed ...int64) []*DataFrame {
	total, chosen := lo.Sum(weights), seedOf(seed)
	splits, below := make([]*DataFrame, len(weights)), 0.0
	for i, weight := range weights {
		if !(total > 0) || math.IsInf(total, 0) || slices.Min(weights) < 0 {
			splits[i] = df.fail("INVALID_PARAMETER_VALUE", "the weights of RandomSplit must not be negative or all zero, but are %v", weights)
			continue
		}
		splits[i] = df.derive(&plan.Sample{Unary: df.input(), Lower: below / total, Upper: (below + weight) / total, Seed: chosen, Split: true})
		below += weight
	}
	return splits
}

// withSchema returns a frame whose plan is built once the schema of df is known.
func (df *DataFrame) withSchema(name string, build func(input plan.Node, schema []types.Field, columns []plan.Expr) (plan.Node, error)) *DataFrame {
	return df.derive(&plan.Deferred{Unary: df.input(), Name: name, Build: build})
}
