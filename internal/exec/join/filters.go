package join

import (
	"github.com/gleed/gleed/internal/columnar/hashtable"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// listedKeys is up to how many keys a source is told each of them, and not only their range.
const listedKeys = 32

// fillFilters tells the operators under the probe side which keys the build side has.
func (r *run) fillFilters(built *partition.Store) error {
	if built.IsSpilled() {
		return nil
	}
	rows := built.All()
	for k, filter := range r.Filters {
		if filter == nil || filter.ScanRows == 0 {
			continue
		}
		if err := r.fillFilter(filter, rows, r.Build.Keys[k]); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) fillFilter(filter *exec.KeyFilter, rows *partition.Part, column int) error {
	if float64(rows.Rows) > max(filter.ScanRows/2, datasource.MorselRows) {
		return nil // It would cost more than it could spare.
	}
	t := rows.Types()[column]
	candidates, bounds := vector.New(t, 0), vector.New(t, 0)
	note := candidates.AppendExtremes
	if rows.Rows <= listedKeys {
		note = func(keys *vector.Vector) { appendPresent(candidates, keys) }
	}
	if err := rows.EachColumn(column, note); err != nil || candidates.Len == 0 {
		return err
	}
	bounds.AppendExtremes(candidates)
	bounds.Freeze()
	filter.Bounds = []datasource.Filter{
		{Relation: expr.GreaterOrEqual, Values: bounds.Slice(0, 1)}, {Relation: expr.LessOrEqual, Values: bounds.Slice(1, 2)},
	}
	if rows.Rows <= listedKeys {
		filter.Bounds = []datasource.Filter{{Relation: expr.In, Values: candidates.Freeze()}}
	}
	if filter.ScanRows < float64(4*r.q.BatchRows) {
		return nil
	}
	probe := hashtable.KeyProbe{Set: hashtable.NewKeySet(bounds, rows.Rows)}
	if !r.holder.TryGrow(probe.Set.Size()) {
		return nil
	}
	filter.Keys = probe.Set
	return rows.EachColumn(column, probe.Add)
}

func appendPresent(out, v *vector.Vector) {
	for row := range v.Len {
		if !v.IsNull(row) {
			out.AppendRow(v, row)
		}
	}
}
