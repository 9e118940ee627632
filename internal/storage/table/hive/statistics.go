package hive

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/store"
)

// sample is the format's table of the largest file, which stands for them all.
type sample struct {
	datasource.Table
	// weight is how many times as large all the files are.
	weight float64
}

// sampled returns the sample, or nil if the format keeps no statistics or the file cannot be read. The scan reports that.
func (t *table) sampled() *sample {
	t.opened.sampling.Do(func() {
		if _, ok := t.empty.(datasource.Statistician); !ok || len(t.files) == 0 {
			return
		}
		largest := lo.MaxBy(t.files, func(a, b store.File) bool { return a.Size > b.Size })
		if opened, err := t.reader.openFiles(t.env, []store.File{largest}); err == nil {
			t.opened.sample = &sample{opened, float64(t.size()) / float64(max(largest.Size, 1))}
		}
	})
	return t.opened.sample
}

func (t *table) size() int64 { return lo.SumBy(t.files, func(f store.File) int64 { return f.Size }) }

// Estimate goes by the files' sizes.
func (t *table) Estimate(columns []int) (rows, bytes int64) {
	const storedValueBytes, textBytes = 4, 16
	rows = t.size() / int64(storedValueBytes*max(len(t.reader.stored), 1))
	if s := t.sampled(); s != nil {
		rows, _ = s.Estimate(nil)
		rows = int64(float64(rows) * s.weight)
	}
	for _, column := range columns {
		bytes += rows * int64(cmp.Or(t.Schema()[column].Type.Width(), textBytes))
	}
	return rows, bytes
}

// Statistics implements datasource.Statistician.
func (t *table) Statistics(column int) datasource.Statistics {
	if k := slices.Index(t.keys, column); k >= 0 {
		return datasource.Sample(t.values[k:k+1], int64(len(t.files)))
	}
	s := t.sampled()
	if s == nil || t.stored[column] < 0 {
		return datasource.Statistics{}
	}
	statistics := s.Table.(datasource.Statistician).Statistics(t.stored[column])
	// Unless its values repeat often, the other files will have others.
	const repeats = 10
	rows, _ := s.Estimate(nil)
	if len(t.files) > 1 && (statistics.Distinct == 0 || repeats*statistics.Distinct > float64(rows)) {
		return datasource.Statistics{NullShare: statistics.NullShare}
	}
	return statistics
}
