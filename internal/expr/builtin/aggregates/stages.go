package aggregates

import (
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

// oneStage returns the stages of an aggregate whose one partial result is its result.
func oneStage(ofRows *expr.Call, combine func(expr.Expr) *expr.Call) expr.Stages {
	return expr.Stages{
		Partials: []expr.Partial{{OfRows: ofRows, Combine: combine}},
		Finish:   func(partials []expr.Expr) expr.Expr { return partials[0] },
	}
}

// sumDigits is how many digits the sum of decimals has beyond theirs.
const sumDigits = 10

func (t total) failsOnOverflow() bool { return t.ansi && !t.try }

// hasStages reports false if a partial sum might overflow into a null, which the next stage would pass over.
func (t total) hasStages() bool {
	return t.input.IsNumeric() && (t.input.Precision+sumDigits <= types.MaxPrecision || t.failsOnOverflow())
}

// partialType returns a type that has room for the sum of a part of a group.
func (t total) partialType() types.Type {
	switch in := t.input; {
	case in.IsFloating():
		return types.Double
	case in.Kind == types.KindDecimal:
		return types.Decimal(min(in.Precision+sumDigits, types.MaxPrecision), in.Scale)
	case in.Kind == types.KindLong:
		return types.Decimal(types.MaxPrecision, 0)
	}
	return types.Long
}

func (t total) stages(args []expr.Expr) expr.Stages {
	ofRows := total{name: "sum", ansi: t.ansi, try: t.try, input: t.input, result: t.partialType()}
	ofSums := ofRows
	ofSums.input = ofRows.result
	stages := oneStage(newCall("sum", ofRows.result, ofRows.newAccumulator, args...), func(partial expr.Expr) *expr.Call {
		return newCall("sum", ofSums.result, ofSums.newAccumulator, partial)
	})
	if t.mean {
		stages.Partials = append(stages.Partials, expr.Partial{OfRows: countOf(args...), Combine: totalCount})
	} else if ofRows.result.Equal(t.result) {
		return stages
	}
	finish := kit.Kernel(expr.SkipNulls, t.finish).Failing(t.failsOnOverflow() && !t.result.IsFloating())
	stages.Finish = func(partials []expr.Expr) expr.Expr { return kit.Call("finish_"+t.name, t.result, finish, partials...) }
	return stages
}

// finish takes the sums of whole groups and, for a mean, their counts.
func (t total) finish(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	out := c.Builder()
	for row := range c.Rows {
		count := int64(1)
		if t.mean {
			count = args[1].Integer(row)
		}
		if t.input.IsFloating() {
			vector.Append(out, vector.Read[float64](args[0]).At(row)/float64(count))
		} else if err := t.appendExact(out, args[0].Unscaled(row), count, false); err != nil {
			return nil, err
		}
	}
	return out, nil
}
