package versioned

import (
	"cmp"
	"math"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/plan/datasource"
)

// sampledFiles is how many files' statistics stand for those of a table.
const sampledFiles = 64

// sample returns files from all over the table, with the first and the last.
func (t *table) sample() (files []*File) {
	stride := len(t.files)/sampledFiles + 1
	for i, file := range t.files {
		if i%stride == 0 || i == len(t.files)-1 {
			files = append(files, t.Files[file])
		}
	}
	return files
}

func (t *table) Estimate(columns []int) (rows, bytes int64) {
	const storedValueBytes, textBytes = 4, 16
	size := lo.SumBy(t.files, func(file int32) int64 { return t.Files[file].Size })
	var countedRows, countedBytes int64
	for _, f := range t.sample() {
		if count := f.Rows(); count >= 0 {
			countedRows, countedBytes = countedRows+count, countedBytes+f.Size
		}
	}
	rows = size / int64(storedValueBytes*max(len(t.Columns), 1))
	if countedBytes > 0 {
		rows = int64(math.Round(float64(countedRows) * float64(size) / float64(countedBytes)))
	}
	for _, column := range columns {
		bytes += rows * int64(cmp.Or(t.fields[column].Type.Width(), textBytes))
	}
	return rows, bytes
}

// Statistics implements datasource.Statistician. It opens no file.
func (t *table) Statistics(column int) (s datasource.Statistics) {
	if k := slices.Index(t.Listing.Keys, column); k >= 0 {
		_, values := t.Keys()
		return datasource.Sample(values.Columns[k:k+1], int64(values.Rows))
	}
	if column >= len(t.Columns) || t.fields[column].Type.IsNested() {
		return s
	}
	var rows, nulls int64
	for _, f := range t.sample() {
		b := f.Bounds(column)
		if b.Low != nil && b.High != nil {
			s.Widen(b.Low, 0)
			s.Widen(b.High, 0)
		}
		if b.Nulls >= 0 && f.Rows() >= b.Nulls {
			rows, nulls = rows+f.Rows(), nulls+b.Nulls
		}
	}
	s.NullShare = float64(nulls) / float64(max(rows, 1))
	return s
}
