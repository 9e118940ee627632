package connect

import (
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/backend/connect/client"
	"github.com/gleed/gleed/internal/backend/connect/translate"
	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/profile"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage"
	"github.com/gleed/gleed/internal/storage/store"
)

var (
	explainModes = map[string]int32{"simple": 1, "extended": 2, "cost": 4, "formatted": 5}
	saveModes    = map[string]int32{store.Append: 1, store.Overwrite: 2, store.ErrorIfExists: 3, store.Ignore: 4}
)

// query implements session.Query.
type query struct {
	server server
	translate.Translation
	schema, declared []types.Field

	progress atomic.Pointer[wire.Progress]
	metrics  *wire.Metrics
}

func (q *query) Schema() []types.Field { return q.schema }

func (q *query) Describe() []plan.Column {
	return lo.Map(q.declared, func(f types.Field, _ int) plan.Column { return plan.Column{Field: f} })
}

func (q *query) Explain(mode string) (string, error) {
	if explainModes[mode] == 0 {
		return "", errs.New("INVALID_PARAMETER_VALUE", "the mode of Explain must be simple, extended or formatted, not %q", mode)
	}
	response, err := q.server.session.Analyze(q.server.env.Ctx, &wire.AnalyzePlanRequest{Explain: &wire.Explain{Plan: &wire.Plan{Root: q.Relation}, ExplainMode: explainModes[mode]}})
	return response.Explain.GetExplainString(), err
}

func (q *query) run(job *wire.Plan, deliver expr.Emit) error {
	return q.server.run(job, client.Receiver{Progress: q.progress.Store, Metrics: func(m *wire.Metrics) {
		q.metrics = m
	}}, deliver)
}

func (q *query) Run(deliver expr.Emit) error {
	return q.run(&wire.Plan{Root: q.Relation}, func(b *vector.Batch) error {
		for c, f := range q.schema {
			b.Columns[c] = b.Columns[c].As(f.Type) // Arrow does not say which fields an interval has.
		}
		return datasource.EmitInPieces(q.server.env, b, deliver)
	})
}

// Partitions has no request of its own. An aggregate of all rows first makes one row for each partition, empty or not.
func (q *query) Partitions() (int, error) {
	last := translate.Function("max", &wire.Expression{UnresolvedAttribute: &wire.Attribute{UnparsedIdentifier: "p"}})
	numbered := translate.Project(q.Relation, &wire.Expression{Alias: &wire.Alias{Expr: translate.Function("spark_partition_id"), Name: []string{"p"}}})
	if err := q.run(&wire.Plan{Root: translate.Project(numbered, last)}, discard); err != nil {
		return 0, err
	}
	aggregates := slices.DeleteFunc(slices.Clone(q.metrics.GetMetrics()), func(m *wire.OperatorMetrics) bool { return m.Name != "HashAggregate" })
	if len(aggregates) < 2 {
		return 0, errs.New("", "the cluster did not report the number of partitions")
	}
	return int(aggregates[1].ExecutionMetrics[rowsMetric].GetValue()), nil
}

func (q *query) Write(sink datasource.Sink) error {
	files, ok := sink.(storage.Described)
	if !ok { // The target is one that only this process has.
		return datasource.WriteAll(q.server.env, sink, q.declared, func(write datasource.Write) error {
			return q.Run(write.Append)
		})
	}
	dataset, err := files.ForSpark(q.server.env, true)
	if err != nil {
		return err
	}
	folder := dataset.Paths[0]
	keepsOldFiles := storage.Kind(dataset.Format).IsVersioned()
	isRead := slices.ContainsFunc(q.Reads, func(read string) bool { return overlap(read, folder) })
	if dataset.Mode == store.Overwrite && isRead && !keepsOldFiles {
		return errs.New("UNSUPPORTED_OVERWRITE", "Spark would delete %s before the plan has read it: write to another path", folder)
	}
	write := &wire.Write{Input: q.Relation, Source: &dataset.Format, Path: folder, Mode: saveModes[dataset.Mode], PartitioningColumns: dataset.PartitionBy, Options: dataset.Options}
	return q.run(&wire.Plan{Command: &wire.Command{WriteOperation: write}}, discard)
}

// overlap reports whether a path or glob to read may have files in common with a folder.
func overlap(read, folder string) bool {
	clean := func(p string) string { return path.Clean(strings.TrimPrefix(p, "file:")) + "/" }
	read, folder = clean(read), clean(folder)
	if glob := strings.IndexAny(read, "*?[{"); glob >= 0 {
		read = read[:glob]
	}
	return strings.HasPrefix(read, folder) || strings.HasPrefix(folder, read)
}

func (q *query) Progress() profile.Progress {
	progress := profile.Progress{Elapsed: time.Since(q.server.env.Start)}
	// Stages overlap on a cluster, so their tasks are counted together.
	for _, stage := range q.progress.Load().GetStages() {
		progress.Stage, progress.Done, progress.Total = 1, progress.Done+int(stage.NumCompletedTasks), progress.Total+int(stage.NumTasks)
	}
	return progress
}

func (q *query) Profile() *profile.Operator { return operatorsOf(q.metrics) }
