package statement

import (
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/settings"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/analyze"
	"github.com/gleed/gleed/internal/planner/command"
	"github.com/gleed/gleed/internal/planner/optimize"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

const historySchema = "version long, timestamp timestamp, operation string, " +
	"operationParameters map<string,string>, operationMetrics map<string,string>"

func (r *runner) history(c *command.History) unresolved.Node {
	commits := must(r.versionedFor("DESCRIBE HISTORY", c.Name).History())
	commits = lo.Slice(commits, 0, lo.FromPtrOr(c.Limit, len(commits)))
	return r.table(historySchema, lo.Map(commits, func(c versioned.Commit, _ int) []any {
		return []any{c.Version, c.Time, c.Operation, c.Parameters, c.Metrics}
	}))
}

func (r *runner) restore(c *command.Restore) {
	v := r.versionedFor("RESTORE", c.Name)
	at := must(analyze.Version(c.To, func(e unresolved.Expr) (*vector.Vector, error) { return r.valueOf(e), nil }))
	r.publish(v, func() error { return v.Restore(at) })
}

func (r *runner) optimize(c *command.Optimize) unresolved.Node {
	m := r.mutate(r.versionedFor("OPTIMIZE", c.Name), "OPTIMIZE", format.Options{})
	var filters []datasource.Filter
	if c.Where != nil {
		condition, columns := m.bindToRow(c.Where, "OPTIMIZE")
		filters = lo.Filter(must(optimize.FiltersOf(r.env, condition, columns)), func(f datasource.Filter, _ int) bool {
			return versioned.CanPrune(f, m.Definition().Columns[f.Column].Type.Plain())
		})
	}
	m.copy(must(m.Compact(filters)))
	m.finish()
	return r.counts([]string{"num_files_added", "num_files_removed"}, int64(len(m.Added)), int64(len(m.Removed)))
}

func (r *runner) vacuum(c *command.Vacuum) unresolved.Node {
	const mostHours = 1e6 // which a time.Duration holds
	request := versioned.Vacuum{Unguarded: !r.env.GuardsRetention, DryRun: c.DryRun}
	if c.RetainHours != nil {
		request.Retain = new(time.Duration(min(*c.RetainHours, mostHours) * float64(time.Hour)))
	}
	removed, err := r.versionedFor("VACUUM", c.Name).Vacuum(request)
	if errs.ClassOf(err) == "VACUUM_RETENTION_TOO_SHORT" && !strings.Contains(err.Error(), settings.GuardsRetention) {
		err = fmt.Errorf("%w; if nothing else is using the table, set %s to false", err, settings.GuardsRetention)
	}
	check(err)
	return r.list("path", removed)
}
