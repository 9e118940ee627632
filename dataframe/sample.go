package dataframe

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/api/argument"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// Sample keeps about a fraction of the rows. Its arguments are PySpark's: ([withReplacement bool,] fraction float64
// [, seed integer]). With a seed, the same input gives the same sample on any number of threads.
func (df *DataFrame) Sample(args ...any) *DataFrame {
	n := &unresolved.Sample{Unary: df.input(), Seed: rand.Int64()}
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
	literal, ok := argument.Value(value).(*unresolved.Literal)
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
		splits[i] = df.derive(&unresolved.Sample{Unary: df.input(), Lower: below / total, Upper: (below + weight) / total, Seed: chosen, Split: true})
		below += weight
	}
	return splits
}
