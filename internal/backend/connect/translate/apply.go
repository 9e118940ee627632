package translate

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/api/userfunc"
	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/backend/connect/worker"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// side is an input of a table function, with numbered columns: its keys, its own columns and its order.
type side struct {
	relation *wire.Relation
	columns  []types.Field
	own      []types.Field
}

// apply repartitions by key and leaves the grouping to the worker, because Spark's grouped map is slow on small groups.
func (s *step) apply(n *unresolved.Apply) *wire.Relation {
	job := worker.Job{Function: must(worker.Refer(n.Function.Code.(*userfunc.Function))), Keys: len(n.Sides[0].Keys)}
	job.Function.Schema, job.Function.Table = n.Function.Schema, lo.Ternary(n.Grouped, userfunc.TableKind(len(n.Sides)), userfunc.MapKind)
	var sides []side
	for _, input := range n.Sides {
		if len(input.Keys) != job.Keys {
			check(errs.New("NUM_COLUMNS_MISMATCH", "CoGroup needs the same number of keys on both sides, but they have %d and %d", job.Keys, len(input.Keys)))
		}
		sides = append(sides, s.side(input))
		job.Sides = append(job.Sides, worker.Side{Names: types.Names(sides[len(sides)-1].own), Order: lo.Map(input.Order, func(key *unresolved.SortOrder, _ int) worker.Direction {
			return worker.Direction{Descending: key.Descending, NullsFirst: key.NullsFirst}
		})})
	}
	keyTypes := lo.Map(sides[0].columns[:job.Keys], func(f types.Field, _ int) types.Type { return f.Type })
	bound := must(n.Function.Bind(s.env, lo.Map(sides, func(s side, _ int) []types.Field { return s.own }), keyTypes))
	if bound.State != nil {
		if hasStream(sides[0].relation) {
			check(errs.New("UNSUPPORTED_FEATURE", "a cluster cannot keep the state of ApplyWithState from batch to batch: "+
				"use an aggregation, or run the stream on the embedded engine"))
		}
		job.Function.Table = userfunc.StateKind
	}
	schema := bound.Schema

	r, width := sides[0].relation, len(sides[0].columns)
	if len(sides) == 2 {
		r, width = interleave(sides, job.Keys)
	}
	switch {
	case job.Keys > 0:
		r = &wire.Relation{RepartitionByExpression: &wire.RepartitionByExpression{Input: r, PartitionExprs: lo.Times(job.Keys, numberedColumn)}}
	case n.Grouped:
		r = &wire.Relation{Repartition: &wire.Repartition{Input: r, NumPartitions: 1, Shuffle: true}}
	}
	result := types.Struct(wire.Numbered(lo.Map(schema, func(f types.Field, _ int) types.Type { return f.Type }))...)
	return renamed(&wire.Relation{MapPartitions: &wire.MapPartitions{Input: r, Func: &wire.UserFunction{
		FunctionName: n.Function.Name, Deterministic: true, Arguments: lo.Times(width, numberedColumn),
		PythonUdf: must(s.server.Function(worker.Command{Kind: worker.Map, Job: job}, result)),
	}}}, types.Names(schema))
}

func (s *step) side(input unresolved.ApplySide) side {
	order := lo.Map(input.Order, func(key *unresolved.SortOrder, _ int) unresolved.Expr { return key.Input })
	r := Project(s.relation(input.Input), s.exprs(slices.Concat(input.Keys, []unresolved.Expr{&unresolved.Star{}}, order), scope{})...)
	columns := must(s.schema(r))
	return side{numbered(r, len(columns)), columns, columns[len(input.Keys) : len(columns)-len(order)]}
}

// interleave puts two sides in one relation, as worker.Job describes.
func interleave(sides []side, keys int) (r *wire.Relation, width int) {
	halves := lo.Map(sides, func(half side, number int) *wire.Relation {
		columns := lo.Times(keys, numberedColumn)
		for other := range sides {
			for c, f := range sides[other].columns[keys:] {
				columns = append(columns, lo.Ternary(other == number, numberedColumn(keys+c), null(f.Type)))
			}
		}
		width = len(columns) + 1
		return Project(half.relation, append(columns, constant(expr.Int(int32(number)).Value, 0))...)
	})
	return numbered(&wire.Relation{SetOp: &wire.SetOperation{LeftInput: halves[0], RightInput: halves[1], SetOpType: setKinds[unresolved.Union], IsAll: true}}, width), width
}
