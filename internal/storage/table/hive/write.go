package hive

import (
	"slices"
	"sort"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/semantics/valuetext"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/fileschema"
	"github.com/gleed/gleed/internal/storage/store"
)

// Split divides the columns of a write into those that name folders and those that go in the files.
type Split struct {
	Keys []string
	Data []types.Field

	keyColumns, dataColumns []int
}

// NewSplit checks the names that PartitionBy gave, of which there may be none.
func NewSplit(schema []types.Field, partitionBy []string) (Split, error) {
	var s Split
	for _, name := range partitionBy {
		column := fileschema.Match([]string{name}, types.Names(schema))[0]
		switch {
		case column < 0 || name == "":
			return s, errs.New("PARTITION_COLUMN_NOT_FOUND_IN_SCHEMA", "PartitionBy names %q, but the columns are %s", name, strings.Join(types.Names(schema), ", "))
		case slices.Contains(s.keyColumns, column):
			return s, errs.New("COLUMN_ALREADY_EXISTS", "PartitionBy names %q twice", name)
		}
		if err := checkKeyType(schema[column]); err != nil {
			return s, err
		}
		s.Keys, s.keyColumns = append(s.Keys, schema[column].Name), append(s.keyColumns, column)
	}
	for column, f := range schema {
		if !slices.Contains(s.keyColumns, column) {
			s.Data, s.dataColumns = append(s.Data, f), append(s.dataColumns, column)
		}
	}
	if s.Data == nil {
		return s, errs.New("ALL_PARTITION_COLUMNS_NOT_ALLOWED", "PartitionBy names every column, which leaves none for the files")
	}
	return s, nil
}

func checkKeyType(f types.Field) error {
	if f.Type.IsNested() || !f.Type.Orderable() {
		return errs.New("INVALID_PARTITION_COLUMN_DATA_TYPE", "the column %q is %s, which cannot name a folder", f.Name, f.Type)
	}
	return nil
}

// Folder is what a write finds at its path.
type Folder struct {
	// Existing has the files that the new ones join.
	Existing []store.File
	// Replacement is nil without ReplaceWhere. Stale has the partitions that it replaces.
	Replacement *Replacement
	Stale       []string
}

// Over returns a write that puts each row in its partition's folder.
func (s Split) Over(env *runenv.Env, w *format.Write, found Folder) datasource.Write {
	if len(found.Existing) > 0 {
		s.Keys = KeysOf(found.Existing[0]) // Other readers mind their case.
	}
	names := lo.Map(found.Existing, func(f store.File, _ int) string { return f.Rel })
	return &write{
		Write: w, Split: s, Folder: found,
		style:   valuetext.Style{Zone: env.Zone},
		folders: newFolders(names, w.FoldsCase()),
	}
}

type write struct {
	*format.Write
	Split
	Folder
	style   valuetext.Style
	folders *folders
}

// SortedBy implements datasource.Sorted. A partition's rows then come together, so that it needs one file, and not for long.
func (w *write) SortedBy() []int { return w.keyColumns }

func (w *write) Append(b *vector.Batch) error {
	keys, data := b.Pick(w.keyColumns).Columns, b.Pick(w.dataColumns)
	for from := 0; from < b.Rows; {
		to := from + sort.Search(b.Rows-from, func(i int) bool {
			return slices.ContainsFunc(keys, func(v *vector.Vector) bool { return vector.Compare(v, from, v, from+i) != 0 })
		})
		levels := lo.Map(keys, func(v *vector.Vector, k int) level { return level{w.Keys[k], textOf(v, from, w.style)} })
		folder, err := w.folders.of(levels)
		if err == nil {
			err = w.Replacement.check(folder)
		}
		if err == nil {
			err = w.AppendTo(folder, data.Slice(from, to))
		}
		if err != nil {
			return err
		}
		from = to
	}
	return nil
}

func textOf(v *vector.Vector, row int, style valuetext.Style) string {
	if v.IsNull(row) {
		return ""
	}
	text := string(valuetext.AppendValue(nil, v, row, style))
	if v.Type.IsFloating() && text == "-0.0" {
		return "0.0" // The two sort as one value.
	}
	return text
}

// Commit makes no file without rows, as it would be in no partition.
func (w *write) Commit() error { return w.CommitRows(w.Stale) }
