package connect

import (
	"fmt"
	"slices"
	"time"

	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/base/profile"
)

const rowsMetric = "numOutputRows"

var timeUnits = map[string]time.Duration{"timing": time.Millisecond, "nsTiming": time.Nanosecond}

// operatorsOf returns the tree of the operators, which come parents first, or nil.
func operatorsOf(metrics *wire.Metrics) (root *profile.Operator) {
	byID := map[int64]*profile.Operator{}
	for _, m := range metrics.GetMetrics() {
		of := m.ExecutionMetrics
		o := &profile.Operator{Name: m.Name, RowsOut: -1, PeakMemory: max(of["peakMemory"].GetValue(), 0), SpilledBytes: max(of["spillSize"].GetValue(), 0)}
		for _, metric := range of {
			o.Time += time.Duration(max(metric.Value, 0)) * timeUnits[metric.MetricType]
			o.Details = append(o.Details, fmt.Sprintf("%s: %d", metric.Name, metric.Value))
		}
		if slices.Sort(o.Details); of[rowsMetric] != nil {
			o.RowsOut = of[rowsMetric].Value
		}
		if parent := byID[m.Parent]; parent != nil {
			parent.Inputs = append(parent.Inputs, o)
		} else if root == nil {
			root = o
		}
		byID[m.PlanId] = o
	}
	if root != nil {
		countRows(root)
	}
	return root
}

// countRows fills in the rows that go in, and those of operators that pass all on and so count none.
func countRows(o *profile.Operator) {
	for _, input := range o.Inputs {
		countRows(input)
		o.RowsIn += input.RowsOut
	}
	if o.RowsOut < 0 {
		o.RowsOut = o.RowsIn
	}
}
