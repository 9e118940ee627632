package parquet

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format/fileschema"
	"github.com/gleed/gleed/internal/storage/format/parquet/meta"
	"github.com/gleed/gleed/internal/storage/store"
)

// sampledGroups is how many row groups stand for all of a table, and sampledDictionaries of how many of those the
// dictionary's header is read, where the footer does not count the values.
const sampledGroups, sampledDictionaries = 16, 2

// Statistics implements datasource.Statistician.
func (t *table) Statistics(column int) datasource.Statistics {
	if known, ok := t.statistics.Load(column); ok {
		return known.(datasource.Statistics)
	}
	d := &description{column: column, of: t.fields[column].Type}
	if !d.of.IsNested() {
		d.sample(t)
	}
	t.statistics.Store(column, d.Statistics)
	return d.Statistics
}

// description gathers what footers say of a column.
type description struct {
	datasource.Statistics
	column      int
	of          types.Type
	rows, nulls int64
	// counts has the distinct values of the row groups that tell, and countedRows their rows.
	counts      []int64
	countedRows int64
	headersRead int
}

func (d *description) sample(t *table) {
	total := lo.SumBy(t.files, func(f *file) int { return len(f.groups) })
	stride, position := total/sampledGroups+1, 0
	for _, f := range t.files {
		for i := range f.groups {
			// A file that cannot be read is the scan's to report.
			if position%stride == 0 || position == total-1 {
				if group, err := f.loadGroup(&f.groups[i]); err == nil && group.Rows > 0 {
					d.add(f, group)
				}
			}
			position++
		}
	}
	d.NullShare = min(max(float64(d.nulls)/float64(max(d.rows, 1)), 0), 1)
	if len(d.counts) > 0 {
		rows, _ := t.Estimate(nil)
		d.Distinct = d.extrapolate(float64(rows))
	}
}

func (d *description) add(f *file, group *meta.RowGroup) {
	d.rows += group.Rows
	position := f.positions[d.column]
	if position < 0 {
		d.nulls += group.Rows
		return
	}
	leaf := f.columns[position]
	chunk := group.Columns[leaf.leaf].Chunk
	d.nulls += lo.FromPtr(chunk.Statistics.Nulls)
	if low, high, known := f.storedBounds(leaf, &chunk.Statistics); known {
		d.Widen(fileschema.Convert(nil, low, d.of), 0)
		d.Widen(fileschema.Convert(nil, high, d.of), 0)
	}
	count := chunk.Statistics.Distinct
	if count <= 0 && hasDictionary(chunk) && !f.Remote && d.headersRead < sampledDictionaries {
		count = f.dictionaryEntries(chunk)
		d.headersRead++
	}
	if count > 0 {
		d.counts, d.countedRows = append(d.counts, count), d.countedRows+group.Rows
	}
}

// dictionaryEntries returns the size of a chunk's dictionary, or 0 if that is not known or is a writer's limit.
func (f *file) dictionaryEntries(chunk *meta.Chunk) int64 {
	const headerBytes, usualLimit = 64, 1_000_000
	in, err := f.Open()
	if err != nil {
		return 0
	}
	defer func() { _ = in.Close() }()
	var header meta.PageHeader
	_, ok := readMessage(f, in, store.Span{Offset: startOf(chunk), Size: min(headerBytes, f.dataEnd-startOf(chunk))}, &header)
	if !ok || header.Dictionary == nil || header.Size >= usualLimit {
		return 0
	}
	return int64(header.Dictionary.Entries)
}

// extrapolate guesses the distinct values of all the rows. If row groups have about the same few, those are all there are.
// Otherwise it returns an upper bound, which the range narrows for integers.
func (d *description) extrapolate(rows float64) float64 {
	const repeats = 32
	most, sum := float64(slices.Max(d.counts)), float64(lo.Sum(d.counts))
	isFew := repeats*sum <= float64(d.countedRows)
	countsVary := len(d.counts) > 1 && slices.Min(d.counts) < int64(0.9*most)
	isClustered := d.HasRange && d.High-d.Low > 4*most && most > repeats && countsVary
	if isFew && !isClustered {
		return most
	}
	return max(most, sum*rows/float64(d.countedRows))
}
