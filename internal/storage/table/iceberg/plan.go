package iceberg

import (
	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// plan returns the data files in which a row may pass the filters, each once and with its delete files.
func (s *snapshot) plan(filters []datasource.Filter) ([]table.FileScanTask, error) {
	options := []table.ScanOption{table.WithRowFilter(s.condition(filters)), table.WithMaxConcurrency(s.env.Threads)}
	if s.isPast {
		options = append(options, table.WithSnapshotID(s.own.SnapshotID))
	}
	tasks, err := open(s.head.Metadata, &fileIO{Site: s.head.Site}).Scan(options...).PlanFiles(s.env.Ctx)
	// A large file comes in several pieces.
	tasks = lo.Filter(tasks, func(task table.FileScanTask, _ int) bool { return task.Start == 0 })
	switch {
	case s.env.Err() != nil:
		return nil, s.env.Err()
	case err != nil:
		return nil, lo.CoalesceOrEmpty(s.checkManifests(-1), corrupt(s.head.File, err))
	case len(filters) == 0:
		err = s.checkManifests(len(tasks))
	}
	return tasks, err
}

// checkManifests finds a damaged file, as iceberg-go does not always name it, and takes one that was cut between two blocks for
// whole. It passes over the manifests of data if they add up to the files that were planned.
func (s *snapshot) checkManifests(planned int) error {
	if s.own == nil {
		return nil
	}
	manifests, err := s.head.manifests(s.own)
	if err != nil {
		return err
	}
	if countDataFiles(manifests) == planned {
		manifests = lo.Reject(manifests, isOfData)
	}
	for _, m := range manifests {
		if _, err := s.head.entries(m); err != nil {
			return err
		}
	}
	return nil
}

// partitionTest returns a test that fails for the files in whose partition no row passes the filters. It reads nothing.
func (s *snapshot) partitionTest(filters []datasource.Filter) (func(*versioned.File) bool, error) {
	tests := map[int32]func(iceberg.DataFile) bool{}
	for _, spec := range s.head.PartitionSpecs() {
		projected, err := s.project(spec, filters)
		if err != nil {
			return nil, corrupt(s.head.File, err)
		}
		if projected.Equals(iceberg.AlwaysTrue{}) {
			continue
		}
		fields := spec.PartitionType(s.schema)
		evaluate, err := iceberg.ExpressionEvaluator(iceberg.NewSchema(0, fields.FieldList...), projected, true)
		if err != nil {
			return nil, corrupt(s.head.File, err)
		}
		tests[int32(spec.ID())] = func(file iceberg.DataFile) bool {
			passes, err := evaluate(table.GetPartitionRecord(file, fields))
			return passes || err != nil // Pruning is only a help.
		}
	}
	return func(file *versioned.File) bool {
		own := taskOf(file).File
		test := tests[own.SpecID()]
		return test == nil || test(own)
	}, nil
}

// project returns a condition on a spec's fields that holds wherever all the filters do.
func (s *snapshot) project(spec iceberg.PartitionSpec, filters []datasource.Filter) (iceberg.BooleanExpression, error) {
	var all iceberg.BooleanExpression = iceberg.AlwaysTrue{}
	for _, f := range filters {
		for _, field := range spec.FieldsBySourceID(int(s.stored[f.Column].ID)) {
			bound, err := iceberg.BindExpr(s.schema, s.predicate(f), true)
			if err != nil {
				return nil, err
			}
			predicate, ok := bound.(iceberg.BoundPredicate)
			if !ok {
				continue
			}
			projected, err := field.Transform.Project(field.Name, predicate)
			if err != nil {
				return nil, err
			}
			if projected != nil {
				all = iceberg.NewAnd(all, projected)
			}
		}
	}
	return all, nil
}

var operations = map[expr.Relation]iceberg.Operation{
	expr.Equal: iceberg.OpEQ, expr.NullSafeEqual: iceberg.OpEQ, expr.NotEqual: iceberg.OpNEQ,
	expr.Less: iceberg.OpLT, expr.LessOrEqual: iceberg.OpLTEQ, expr.Greater: iceberg.OpGT, expr.GreaterOrEqual: iceberg.OpGTEQ,
}

// condition returns one that holds wherever all the filters do.
func (s *snapshot) condition(filters []datasource.Filter) iceberg.BooleanExpression {
	var all iceberg.BooleanExpression = iceberg.AlwaysTrue{}
	for _, f := range filters {
		all = iceberg.NewAnd(all, s.predicate(f))
	}
	return all
}

func (s *snapshot) predicate(f datasource.Filter) iceberg.BooleanExpression {
	column := s.stored[f.Column]
	name := iceberg.Reference(column.Name)
	own, _ := s.schema.FindFieldByName(column.Name)
	isOwn := own.ID == int(column.ID) // A name with a dot may stand for a nested field.
	isPlain := isOwn && (column.Type.Kind == types.KindDecimal || own.Type == primitives[column.Type.Kind])
	// Iceberg does not order NaN and -0 as Spark does, nor does it mind initial defaults.
	if !isPlain || column.Type.IsFloating() || own.InitialDefault != nil || s.wasPromoted(own) || s.wrapsAround(own, f) {
		return iceberg.AlwaysTrue{}
	}
	switch operation, isComparison := operations[f.Relation]; {
	case isComparison:
		return iceberg.LiteralPredicate(operation, name, literalAt(f.Values, 0))
	case f.Relation == expr.In:
		literals := lo.Times(f.Values.Len, func(i int) iceberg.Literal { return literalAt(f.Values, i) })
		return iceberg.SetPredicate(iceberg.OpIn, name, literals)
	case f.Relation == expr.IsNull:
		return iceberg.IsNull(name)
	case f.Relation == expr.IsNotNull:
		return iceberg.NotNull(name)
	}
	return iceberg.AlwaysTrue{}
}

// wrapsAround reports whether a partition truncates a filter's value to less than its type holds, which iceberg-go takes for a
// large number.
func (s *snapshot) wrapsAround(column iceberg.NestedField, f datasource.Filter) bool {
	return f.Values != nil && lo.SomeBy(s.head.PartitionSpecs(), func(spec iceberg.PartitionSpec) bool {
		return lo.SomeBy(spec.FieldsBySourceID(column.ID), func(field iceberg.PartitionField) bool {
			truncate, ok := field.Transform.(iceberg.TruncateTransform)
			if !ok || truncate.Width <= 0 {
				return false
			}
			_, overflow := truncated(f.Values, truncate.Width)
			return overflow != nil
		})
	})
}

// wasPromoted reports whether manifests may have a field's bounds as a narrower type, on which iceberg-go's planning fails.
func (s *snapshot) wasPromoted(f iceberg.NestedField) bool {
	return lo.SomeBy(s.head.Schemas(), func(schema *iceberg.Schema) bool {
		then, ok := schema.FindTypeByID(f.ID)
		return ok && !then.Equals(f.Type)
	})
}
