package optimize

import (
	"math/bits"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/planner/estimate"
)

// rollUpGroupingSets computes a large rollup, cube or list of grouping sets without repeating its rows. It groups them
// once by all the keys, and computes each set from the smallest finer one.
func rollUpGroupingSets(p pass, n logical.Node) logical.Node {
	return logical.Rewrite(n, func(n logical.Node) logical.Node {
		aggregate, ok := n.(*logical.Aggregate)
		if !ok || !lo.EveryBy(aggregate.Aggregations, hasStages) {
			return n
		}
		input, onKeys := aggregate.Input, []expr.Expr(nil)
		if filter, ok := input.(*logical.Filter); ok {
			input, onKeys = filter.Input, filter.Terms
		}
		expand, ok := input.(*logical.Expand)
		if !ok || !expand.Sets || len(expand.Rows) < 2 || !slices.Equal(expand.Columns, aggregate.Keys) {
			return n
		}
		if p.sizes.Largest(expand.Input) < estimate.LargeRows(p.Env) || !lo.EveryBy(onKeys, readsOnly(aggregate.Keys, 0)) {
			return n
		}
		r := &rollup{pass: p, staging: newStaging(aggregate.Aggregations)}
		return logical.Filtered(r.unite(expand, aggregate.Output()), onKeys...)
	})
}

type rollup struct {
	pass
	staging
	// keys are the input's columns that some set has.
	keys   []*expr.Column
	levels []*level
}

// level is the partial results for the groups of some keys.
type level struct {
	// has is a bit for each of the rollup's keys, and keys the level's column for each that it has.
	has      uint64
	keys     []*expr.Column
	partials []*expr.Column
	subplan  *logical.Subplan
}

func (r *rollup) keysOf(row []expr.Expr) (has uint64) {
	for _, value := range row {
		if column, ok := value.(*expr.Column); ok {
			has |= 1 << slices.Index(r.keys, column)
		}
	}
	return has
}

func (r *rollup) unite(expand *logical.Expand, output []*expr.Column) logical.Node {
	logical.EachUse(expand, func(c *expr.Column) { r.keys = append(r.keys, c) })
	r.keys = lo.Uniq(r.keys)
	finest := &logical.Aggregate{Input: expand.Input, Keys: r.keys, Aggregations: r.ofRows()}
	r.levels = []*level{{1<<len(r.keys) - 1, r.keys, resultsOf(finest.Aggregations), plannedOnce(finest)}}
	sets := lo.Map(expand.Rows, func(row []expr.Expr, _ int) uint64 { return r.keysOf(row) })
	byDetail := slices.SortedStableFunc(slices.Values(sets), func(a, b uint64) int {
		return bits.OnesCount64(b) - bits.OnesCount64(a)
	})
	levels := lo.SliceToMap(byDetail, func(has uint64) (uint64, *level) { return has, r.levelOf(has) })
	union := &logical.Union{Columns: output}
	for i, row := range expand.Rows {
		reference, keys, partials := levels[sets[i]].read()
		values := slices.Concat(inTermsOf(row, r.keys, keys), r.finish(partials))
		definitions := lo.Map(values, func(value expr.Expr, c int) logical.Definition {
			return logical.Define(output[c].Name, value)
		})
		union.Inputs = append(union.Inputs, logical.Extended(reference, definitions...))
		union.Sources = append(union.Sources, lo.Map(definitions, func(d logical.Definition, _ int) *expr.Column {
			return d.Column
		}))
	}
	return union
}

// levelOf returns the level of some keys, which it adds unless there is one. All the finer ones are there already.
func (r *rollup) levelOf(has uint64) *level {
	r.poll()
	parent := r.levels[0]
	for _, l := range r.levels {
		if l.has == has {
			return l
		}
		if l.has&has == has && r.sizes.Rows(l.subplan.Plan) <= r.sizes.Rows(parent.subplan.Plan) {
			parent = l
		}
	}
	reference, keys, partials := parent.read()
	for k := range keys {
		if has>>k&1 == 0 {
			keys[k] = nil
		}
	}
	aggregate := &logical.Aggregate{Input: reference, Keys: lo.Compact(keys), Aggregations: r.combine(partials)}
	r.levels = append(r.levels, &level{has, keys, resultsOf(aggregate.Aggregations), plannedOnce(aggregate)})
	return r.levels[len(r.levels)-1]
}

// read returns a reference to the level, and its columns.
func (l *level) read() (reference *logical.Reference, keys, partials []*expr.Column) {
	reference = l.subplan.Refer(slices.Concat(lo.Compact(l.keys), l.partials))
	renaming := reference.Renaming()
	return reference, renaming.Columns(l.keys), renaming.Columns(l.partials)
}
