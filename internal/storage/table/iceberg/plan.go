package iceberg

import (
	"errors"
	"fmt"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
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
	data, deletes := lo.FilterReject(manifests, func(m iceberg.ManifestFile, _ int) bool {
		return m.ManifestContent() == iceberg.ManifestContentData
	})
	if lo.SumBy(data, liveFiles) == planned {
		manifests = deletes
	}
	for _, m := range manifests {
		if _, err := s.head.entries(m); err != nil {
			return err
		}
	}
	return nil
}

func liveFiles(m iceberg.ManifestFile) int { return int(m.AddedDataFiles() + m.ExistingDataFiles()) }

func (h *Head) manifests(s *table.Snapshot) ([]iceberg.ManifestFile, error) {
	manifests, err := s.Manifests(&fileIO{Site: h.Site})
	if err == nil && len(manifests) == 0 && s.Summary != nil && s.Summary.Properties.GetInt("total-data-files", 0) > 0 {
		err = errors.New("it lists no manifest, though the snapshot has files")
	}
	return manifests, corrupt(lo.CoalesceOrEmpty(s.ManifestList, h.File), err)
}

// entries returns those of a manifest's files that are in the table.
func (h *Head) entries(m iceberg.ManifestFile) (entries []iceberg.ManifestEntry, err error) {
	for entry, err := range m.Entries(&fileIO{Site: h.Site}, true) {
		if err != nil {
			return nil, corrupt(m.FilePath(), err)
		}
		entries = append(entries, entry)
	}
	if len(entries) < liveFiles(m) {
		return nil, corrupt(m.FilePath(), fmt.Errorf("it has %d of its %d files", len(entries), liveFiles(m)))
	}
	return entries, nil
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
	if !isPlain || column.Type.IsFloating() || own.InitialDefault != nil || s.wasPromoted(own) {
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

// wasPromoted reports whether manifests may have a field's bounds as a narrower type, on which iceberg-go's planning fails.
func (s *snapshot) wasPromoted(f iceberg.NestedField) bool {
	return lo.SomeBy(s.head.Schemas(), func(schema *iceberg.Schema) bool {
		then, ok := schema.FindTypeByID(f.ID)
		return ok && !then.Equals(f.Type)
	})
}
