package versioned

import (
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format/fileschema"
	"github.com/gleed/gleed/internal/storage/format/parquet"
	"github.com/gleed/gleed/internal/storage/store"
)

// Listing is rows in Parquet files. It is read-only.
type Listing struct {
	Folder *store.Folder
	// Columns are as declared.
	Columns []types.Field
	parquet.Mapping
	Files []*File
	// Keys has the columns whose values the metadata gives, and Values has those, frozen, with a row for each file.
	Keys   []int
	Values []*vector.Vector
	// Plan, if set, is the format's own pruning. It returns a test that fails for files in which no row passes all the filters.
	Plan func(filters []datasource.Filter) (func(*File) bool, error)
}

// File is a data file.
type File struct {
	// Name is for the listing's Folder.
	Name string
	Size int64
	Entry
}

// Entry is what a format's metadata says of a file. It is safe for concurrent use, and may decode its answers only when asked.
type Entry interface {
	// Rows counts the deleted ones too. It is -1 if it is not known.
	Rows() int64
	// Bounds is asked of columns that are neither nested nor among the Keys.
	Bounds(column int) Bounds
	// HasDeletions reports, without reading anything, whether Deleted may have rows.
	HasDeletions() bool
	// Deleted returns the positions of the rows that are not in the table. It is called on a worker, once for each scan.
	Deleted() (*roaring64.Bitmap, error)
	// Missing returns the value, as one row, of a column if the file lacks it. Nil is null.
	Missing(column int) *vector.Vector
	// Partition returns what Layout.FolderOf gives for the file's rows. It reports false if the file was partitioned otherwise.
	Partition() (folder string, ok bool)
}

// Bounds describes a column in a file.
type Bounds struct {
	// Low and High have one row of the column's type, or are nil if they are not known. No value but NaN lies outside them.
	Low, High *vector.Vector
	// Nulls is exact, with the deleted rows, or is -1.
	Nulls int64
}

func (l *Listing) filesAt(positions []int32) []*File {
	return lo.Map(positions, func(position int32, _ int) *File { return l.Files[position] })
}

// Matching returns the positions of the files in which a row may pass all the filters.
func (l *Listing) Matching(filters []datasource.Filter) ([]int32, error) {
	return l.matchingAmong(lo.RangeFrom(int32(0), len(l.Files)), filters)
}

func (l *Listing) matchingAmong(files []int32, filters []datasource.Filter) ([]int32, error) {
	isOnKey := func(f datasource.Filter, _ int) bool { return slices.Contains(l.Keys, f.Column) }
	onKeys, onStored := lo.FilterReject(filters, isOnKey)
	for _, f := range onKeys {
		values := l.Values[slices.Index(l.Keys, f.Column)]
		files = lo.Filter(files, func(file int32, _ int) bool { return f.Passes(values, int(file)) })
	}
	if l.Plan != nil && len(filters) > 0 && len(files) > 0 {
		isPlanned, err := l.Plan(filters)
		if err != nil {
			return nil, err
		}
		files = lo.Filter(files, func(file int32, _ int) bool { return isPlanned(l.Files[file]) })
	}
	for _, f := range onStored {
		files = lo.Filter(files, func(file int32, _ int) bool { return mayPass(l.Files[file], f) })
	}
	return files, nil
}

func mayPass(file *File, f datasource.Filter) bool {
	b := file.Bounds(f.Column)
	switch {
	case f.Relation == expr.IsNull:
		return b.Nulls != 0
	case b.Nulls >= 0 && b.Nulls == file.Rows():
		return false
	case f.Values == nil || b.Low == nil || b.High == nil:
		return true
	case b.Low.Type.IsFloating():
		// Writers leave NaN out of the bounds, and Spark puts it above every number.
		nan := fileschema.Convert(nil, vector.Of(types.Float, float32(math.NaN())), b.Low.Type)
		return vector.Compare(b.Low, 0, nan, 0) == 0 || f.MayHold(b.Low, b.High) || f.MayHold(nan, nan)
	}
	return f.MayHold(b.Low, b.High)
}
