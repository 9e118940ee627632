package translate

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

var (
	joinTypes = map[plan.JoinType]int32{plan.Inner: 1, plan.FullOuter: 2, plan.LeftOuter: 3, plan.RightOuter: 4, plan.LeftAnti: 5, plan.LeftSemi: 6}
	setKinds  = map[unresolved.SetKind]int32{unresolved.Intersect: 1, unresolved.Union: 2, unresolved.Except: 3}
)

func (s *step) input() *wire.Relation { return s.relation(s.node.Inputs()[0]) }

func (s *step) translate() *wire.Relation {
	switch n := s.node.(type) {
	case *unresolved.Failed:
		check(n.Err)
	case *unresolved.Read:
		return s.read(n.Source)
	case *unresolved.TableName:
		return s.table(n)
	case *unresolved.View:
		return s.view(n)
	case *unresolved.Recursive, *unresolved.RecursionRef:
		refuseWithUserFunction("a recursive CTE")
	case *unresolved.Replace:
		refuseWithUserFunction("|> SET or |> DROP")
	case *unresolved.Range:
		return rangeOf(n.Args)
	case *unresolved.Values:
		return s.values(n)
	case *unresolved.SQL:
		return s.sql(n)
	case *unresolved.Project:
		return Project(s.input(), s.items(n.Exprs)...)
	case *unresolved.WithColumns:
		return &wire.Relation{WithColumns: &wire.WithColumns{Input: s.input(), Aliases: lo.Map(n.Names, func(name string, i int) *wire.Alias {
			return s.item(&unresolved.Alias{Input: n.Exprs[i], Names: []string{name}}).Alias
		})}}
	case *unresolved.Rename:
		return rename(s.input(), n)
	case *unresolved.ToDF:
		return renamed(s.input(), n.Names)
	case *unresolved.Drop:
		return &wire.Relation{Drop: &wire.Drop{Input: s.input(), ColumnNames: n.Names, Columns: s.exprs(n.Columns, scope{})}}
	case *unresolved.As:
		return &wire.Relation{SubqueryAlias: &wire.SubqueryAlias{Input: s.input(), Alias: cmp.Or(n.Name, "__auto_generated_subquery_name")}}
	case *unresolved.Where:
		return &wire.Relation{Filter: &wire.Filter{Input: s.input(), Condition: s.expr(n.Condition, scope{pinned: true})}}
	case *unresolved.Aggregate:
		return s.aggregate(n)
	case *unresolved.Pivot:
		return s.pivot(n)
	case *unresolved.Unpivot:
		return s.unpivot(n)
	case *unresolved.Join:
		return s.join(n)
	case *unresolved.SetOperation:
		return &wire.Relation{SetOp: &wire.SetOperation{
			LeftInput: s.input(), RightInput: s.relation(n.Right), SetOpType: setKinds[n.Kind], IsAll: n.All, ByName: n.ByName, AllowMissingColumns: n.AllowMissing,
		}}
	case *unresolved.Distinct:
		return s.deduplicate(n)
	case *unresolved.Watermark:
		return s.watermark(n)
	case *unresolved.Sort:
		return s.sort(n)
	case *unresolved.Repartition:
		return s.repartition(n)
	case *unresolved.Limit:
		return limit(s.input(), n)
	case *unresolved.Sample:
		return &wire.Relation{Sample: &wire.Sample{
			Input: s.input(), LowerBound: n.Lower, UpperBound: n.Upper, WithReplacement: n.WithReplacement, Seed: &n.Seed, DeterministicOrder: n.Split,
		}}
	case *unresolved.Hint:
		return &wire.Relation{Hint: &wire.Hint{Input: s.input(), Name: n.Name, Parameters: s.exprs(n.Params, scope{})}}
	case *unresolved.Apply:
		return s.apply(n)
	case *unresolved.AsOfJoin:
		refuse("JoinAsOf does not run on a cluster: use UnionByName, and last(value, true) over a window in order of time")
	case *unresolved.Observe:
		refuse("Observe does not run on a cluster: Cache the frame, and compute the aggregates with Agg")
	case *unresolved.Deferred:
		schema := must(s.schema(s.input()))
		columns := lo.Map(schema, func(f types.Field, _ int) unresolved.Expr { return &unresolved.Name{Parts: []string{f.Name}} })
		return s.relation(must(n.Build(n.Input, schema, columns)))
	}
	refuseWithUserFunction("LATERAL VIEW")
	return nil
}

// refuseWithUserFunction is for what only Spark's own parser can express.
func refuseWithUserFunction(syntax string) {
	refuse("on a cluster, %s cannot be in the same SQL text as a Go function: call the function in a view or a query of its own", syntax)
}

func wholeNumber(e unresolved.Expr, what string) int64 {
	if invalid, ok := e.(*unresolved.Invalid); ok {
		check(invalid.Err)
	}
	literal, ok := e.(*unresolved.Literal)
	if !ok || !literal.Value.Type.IsIntegral() || literal.Value.IsNull(0) {
		refuse("on a cluster, %s must be a whole number as it is written", what)
	}
	return literal.Value.Integer(0)
}

func rangeOf(args []unresolved.Expr) *wire.Relation {
	numbers := lo.Map(args, func(e unresolved.Expr, _ int) int64 { return wholeNumber(e, "an argument of range") })
	switch len(numbers) {
	case 1:
		return &wire.Relation{Range: &wire.Range{End: numbers[0], Step: 1}}
	case 2, 3:
		return &wire.Relation{Range: &wire.Range{Start: numbers[0], End: numbers[1], Step: append(numbers, 1)[2]}}
	case 4:
		return &wire.Relation{Range: &wire.Range{Start: numbers[0], End: numbers[1], Step: numbers[2], NumPartitions: int32Of(numbers[3], "the number of partitions")}}
	}
	panic(errs.New("WRONG_NUM_ARGS", "range takes 1 to 4 arguments, not %d", len(numbers)))
}

func int32Of(n int64, what string) *int32 {
	if n < 0 || n > math.MaxInt32 {
		check(errs.New("INVALID_PARAMETER_VALUE", "on a cluster, %s must be from 0 to %d, not %d", what, math.MaxInt32, n))
	}
	return new(int32(n))
}

// rename goes by way of other names where there are several, since Spark renames one after another.
func rename(input *wire.Relation, n *unresolved.Rename) *wire.Relation {
	from, to := n.Old, n.New
	if len(from) > 1 {
		between := lo.Times(len(from), func(i int) string { return "gleed renaming " + strconv.Itoa(i) })
		from, to = slices.Concat(from, between), slices.Concat(between, to)
	}
	return &wire.Relation{WithColumnsRenamed: &wire.Renames{Input: input, Renames: lo.Map(from, func(name string, i int) *wire.Rename {
		return &wire.Rename{ColName: name, NewColName: to[i]}
	})}}
}

func limit(r *wire.Relation, n *unresolved.Limit) *wire.Relation {
	if n.Offset != nil {
		r = &wire.Relation{Offset: &wire.Offset{Input: r, Offset: *int32Of(wholeNumber(n.Offset, "an offset"), "an offset")}}
	}
	if n.Count != nil {
		r = &wire.Relation{Limit: &wire.Limit{Input: r, Limit: *int32Of(wholeNumber(n.Count, "a limit"), "a limit")}}
	}
	return r
}

func (s *step) join(n *unresolved.Join) *wire.Relation {
	var condition *wire.Expression
	switch {
	case n.Natural || n.Lateral && n.Using != nil:
		refuseWithUserFunction("this kind of join")
	case n.Condition != nil:
		condition = s.expr(n.Condition, scope{})
	case n.Using == nil:
		condition = boolean(true)
	}
	if n.Lateral {
		return &wire.Relation{LateralJoin: &wire.LateralJoin{Left: s.input(), Right: s.relation(n.Right), JoinCondition: condition, JoinType: joinTypes[n.Type]}}
	}
	return &wire.Relation{Join: &wire.Join{Left: s.input(), Right: s.relation(n.Right), JoinCondition: condition, JoinType: joinTypes[n.Type], UsingColumns: n.Using}}
}

func (s *step) sort(n *unresolved.Sort) *wire.Relation {
	order := s.order(n.Order)
	for i, key := range n.Order {
		if position, ok := ordinal(key.Input); ok && n.SQL {
			order[i].Child = column(nth(must(s.schema(s.input())), position, "ORDER_BY_POS_OUT_OF_RANGE").Name)
		}
	}
	return &wire.Relation{Sort: &wire.Sort{Input: s.input(), Order: order, IsGlobal: !n.WithinPartitions}}
}

func (s *step) repartition(n *unresolved.Repartition) *wire.Relation {
	keys, count := s.exprs(n.Keys, scope{}), int32Of(int64(n.Count), "the number of partitions")
	for _, key := range s.order(n.Order) {
		keys = append(keys, &wire.Expression{SortOrder: key})
	}
	if n.Count > 0 && len(keys) == 0 || n.Coalesce {
		return &wire.Relation{Repartition: &wire.Repartition{Input: s.input(), NumPartitions: *count, Shuffle: !n.Coalesce}}
	}
	return &wire.Relation{RepartitionByExpression: &wire.RepartitionByExpression{Input: s.input(), PartitionExprs: keys, NumPartitions: lo.Ternary(n.Count > 0, count, nil)}}
}

func (s *step) unpivot(n *unresolved.Unpivot) *wire.Relation {
	if n.Implicit {
		refuseWithUserFunction("UNPIVOT")
	}
	if n.Labels != nil { // The protocol has neither labels nor several value columns.
		cells := []*wire.Expression{constant(expr.Int(int32(len(n.Values))).Value, 0)}
		for row, values := range n.Values {
			cells = append(append(cells, Text(n.Labels[row])), s.exprs(values, scope{})...)
		}
		return Project(s.input(), append(s.exprs(n.IDs, scope{}), alias(Function("stack", cells...), append([]string{n.VariableName}, n.ValueNames...)...))...)
	}
	unpivot := &wire.Unpivot{Input: s.input(), Ids: s.exprs(n.IDs, scope{}), VariableColumnName: n.VariableName, ValueColumnName: n.ValueNames[0]}
	if len(n.Values) > 0 {
		unpivot.Values = &wire.UnpivotValues{Values: s.exprs(slices.Concat(n.Values...), scope{})}
	}
	return &wire.Relation{Unpivot: unpivot}
}
