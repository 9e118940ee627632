// Package parquet reads and writes Parquet files, straight from and to vectors.
//
// A read makes a morsel of each row group that its statistics do not rule out, and decodes it a page at a time.
// A write encodes a row group on each worker.
package parquet

import (
	"slices"
	"sync"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/fileschema"
	"github.com/gleed/gleed/internal/storage/store"
)

// NewReader returns a reader of Parquet datasets.
func NewReader(options format.Options) (format.Reader, error) {
	if err := options.Allow("reading Parquet", "Schema"); err != nil {
		return nil, err
	}
	fields, err := options.Fields()
	return &reader{fields, options.Missing}, err
}

type reader struct {
	fields  []types.Field
	missing map[string]*vector.Vector
}

func (r *reader) Schema() []types.Field { return r.fields }

func (r *reader) Open(env *runenv.Env, listed []store.File) (datasource.Table, error) {
	t := &table{env: env, fields: r.fields}
	t.missing = func(_, column int) *vector.Vector { return r.missing[t.fields[column].Name] }
	if err := t.open(newFooterReader(env), listed); err != nil {
		return nil, err
	}
	r.fields = t.fields
	return t, nil
}

// open reads the footers, and finds the table's columns in them. If it has none yet, it gets all of theirs.
func (t *table) open(footers *footerReader, listed []store.File) error {
	t.files = make([]*file, len(listed))
	err := t.env.Each(len(listed), func(i int) (err error) {
		t.files[i], err = footers.read(i, listed[i])
		return listed[i].Failed(err)
	})
	if err != nil {
		return err
	}
	stored := lo.Map(t.files, func(f *file, _ int) []types.Field { return f.stored })
	if t.fields, err = fileschema.Unify(t.fields, listed, stored, "PARQUET_COLUMN_DATA_TYPE_MISMATCH"); err != nil {
		return err
	}
	for i, f := range t.files {
		f.positions = fileschema.Match(types.Names(t.fields), types.Names(stored[i]))
		for _, position := range f.leavesOf(nil, lo.Range(len(t.fields))) {
			if leaf := f.leaves[position]; leaf.unreadable != nil {
				return errs.New("PARQUET_TYPE_NOT_SUPPORTED",
					"cannot read the column %q of %s: %w; a Schema without it reads the others",
					leaf.path[0], f.Path, leaf.unreadable)
			}
		}
	}
	return nil
}

type table struct {
	env    *runenv.Env
	files  []*file
	fields []types.Field
	// missing and isNumbered are as in Known.
	missing    func(file, column int) *vector.Vector
	isNumbered bool

	statistics sync.Map // by column
}

func (t *table) Schema() []types.Field { return t.fields }

// leavesOf appends the positions of the leaves that store some of the table's columns.
func (f *file) leavesOf(leaves, columns []int) []int {
	for _, column := range columns {
		position := f.positions[column]
		if position < 0 {
			continue
		}
		end := len(f.leaves)
		if position+1 < len(f.columns) {
			end = f.columns[position+1].leaf
		}
		for leaf := f.columns[position].leaf; leaf < end; leaf++ {
			if !f.leaves[leaf].isIgnored {
				leaves = append(leaves, leaf)
			}
		}
	}
	return leaves
}

func (t *table) Estimate(columns []int) (rows, bytes int64) {
	const offsetBytes = 4
	for _, f := range t.files {
		rows += lo.SumBy(f.groups, func(g rowGroup) int64 { return g.rows })
		for _, leaf := range f.leavesOf(nil, columns) {
			total := f.totals[leaf]
			if width := f.leaves[leaf].Type.Width(); width > 0 {
				bytes += total.entries * int64(width)
			} else {
				bytes += total.entries*offsetBytes + total.bytes
			}
		}
	}
	return rows, bytes
}

// With fewer row groups than fewMorsels, large ones are split. Each part decodes the dictionaries again, so none is
// smaller than minSplitRows. Neither depends on the number of threads, since results must not.
const (
	fewMorsels   = 16
	minSplitRows = 256 << 10
)

func (t *table) Scan(columns []int, filters []datasource.Filter) (datasource.Scan, error) {
	s := newScan(t, columns, filters)
	var whole []morsel
	for _, f := range t.files {
		var nextRow int64
		for i := range f.groups {
			group, firstRow := &f.groups[i], nextRow
			nextRow += group.rows
			if group.rows == 0 {
				continue
			}
			// Groups that are ruled out count too, so that a filter moves no row to another partition.
			partition := s.Add(group.compressedBytes)
			skipped, err := t.skips(filters, f, group)
			if err != nil {
				return nil, err
			}
			if !skipped {
				whole = append(whole, morsel{f, partition, group, firstRow, 0, group.rows})
			}
		}
		s.EndFile()
	}
	nested := slices.ContainsFunc(columns, func(column int) bool { return isGroup(t.fields[column].Type) })
	for _, m := range whole {
		parts := max(min(m.to/minSplitRows, int64(fewMorsels/len(whole))), 1)
		if nested || m.file.Remote {
			parts = 1 // A page of a nested column does not say how many rows it has, and each part would fetch whole chunks.
		}
		for size := (m.to-1)/parts + 1; m.from < m.group.rows; m.from = m.to {
			m.to = m.from + min(size, m.group.rows-m.from)
			s.morsels = append(s.morsels, m)
		}
	}
	return s, nil
}

// isGroup reports whether a column of a type may have several leaves.
func isGroup(t types.Type) bool { return t.IsNested() || t.Kind == types.KindVariant }
