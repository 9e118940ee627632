package versioned

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format/parquet"
	"github.com/gleed/gleed/internal/storage/store"
)

// The columns that say where a row is stored: the position of its file in the listing, and its own in that file.
const (
	FileColumn = "_gleed_file"
	RowColumn  = "_gleed_row"
)

var addressFields = []types.Field{{Name: FileColumn, Type: types.Int}, {Name: RowColumn, Type: types.Long}}

// table opens its files only when it is scanned, by which time filters have ruled some out.
type table struct {
	*Listing
	env *runenv.Env
	// declared has the listing's columns, and perhaps the address after them. So has fields, without what was declared.
	declared, fields []types.Field
	files            []int32 // positions in the listing
	// masks, if set, takes the place of the files' own deletions.
	masks func(file int32) (mask, error)
	// narrowed has the filters by which files were left out, and onScan, if set, hears what each scan reads.
	narrowed []datasource.Filter
	onScan   func(files []int32, filters []datasource.Filter)
}

// Table returns the listing's rows.
func (l *Listing) Table(env *runenv.Env) datasource.Table { return l.table(env, l.Columns) }

func (l *Listing) table(env *runenv.Env, declared []types.Field) *table {
	return &table{
		Listing: l, env: env, declared: declared, fields: types.PlainFields(declared),
		files: lo.RangeFrom(int32(0), len(l.Files)),
	}
}

func (t *table) Schema() []types.Field { return t.fields }

// Declared implements datasource.Declarer.
func (t *table) Declared() []types.Field { return t.declared }

// Keys implements datasource.Keyed.
func (t *table) Keys() ([]int, *vector.Batch) {
	values := &vector.Batch{Columns: t.Values, Rows: len(t.Files)}
	if len(t.files) < len(t.Files) {
		values = (*vector.Arena)(nil).TakeBatch(values, t.files).Freeze()
	}
	return t.Listing.Keys, values
}

// Only implements datasource.Keyed.
func (t *table) Only(rows []int32) datasource.Keyed {
	some := *t
	some.files = lo.Map(rows, func(row int32, _ int) int32 { return t.files[row] })
	return &some
}

// Narrowed implements datasource.Narrower.
func (t *table) Narrowed(f datasource.Filter) datasource.Table {
	some := *t
	some.narrowed = append(slices.Clip(t.narrowed), f)
	return &some
}

// Accepts implements datasource.Pruner.
func (t *table) Accepts(f datasource.Filter) bool {
	return f.Column < len(t.Columns) && CanPrune(f, t.fields[f.Column].Type)
}

// CanPrune reports whether a listing can use a filter on a column of a type.
func CanPrune(f datasource.Filter, t types.Type) bool {
	return f.Relation != expr.NoRelation && !t.IsNested() && t.Orderable()
}

func (t *table) Scan(columns []int, filters []datasource.Filter) (datasource.Scan, error) {
	files, err := t.matchingAmong(t.files, filters)
	if err != nil {
		return nil, err
	}
	if t.onScan != nil {
		t.onScan(files, slices.Concat(t.narrowed, filters))
	}
	stored, err := t.open(files)
	if err != nil {
		return nil, err
	}
	if t.masks == nil && !slices.ContainsFunc(files, func(file int32) bool { return t.Files[file].HasDeletions() }) {
		return stored.Scan(columns, filters)
	}
	return t.maskedScan(files, stored, columns, filters)
}

// open returns the rows of some files, deleted ones too, with their addresses.
func (t *table) open(files []int32) (_ datasource.Table, err error) {
	listed := make([]store.File, len(files))
	for i, file := range files {
		if listed[i], err = t.Folder.File(t.Files[file].Name, t.Files[file].Size); err != nil {
			return nil, err
		}
	}
	fileColumn := len(t.Columns)
	known := parquet.Known{
		Fields: slices.Concat(t.fields[:fileColumn], addressFields), Mapping: t.Mapping,
		Given: append(slices.Clip(t.Listing.Keys), fileColumn), Numbered: true,
		Missing: func(i, column int) *vector.Vector { return t.valueIn(files[i], column) },
	}
	return parquet.OpenKnown(t.env, listed, known)
}

// valueIn returns the value of a column that a file does not store.
func (t *table) valueIn(file int32, column int) *vector.Vector {
	if k := slices.Index(t.Listing.Keys, column); k >= 0 {
		return t.Values[k].Slice(int(file), int(file)+1)
	}
	if column == len(t.Columns) {
		return vector.Of(types.Int, file).Freeze()
	}
	return t.Files[file].Missing(column)
}
