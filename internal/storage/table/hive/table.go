package hive

import (
	"cmp"
	"slices"
	"sync"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/store"
)

// table opens its files only when it is scanned, by which time filters have ruled some out.
type table struct {
	env    *runenv.Env
	reader *reader
	files  []store.File
	empty  datasource.Table // the format's table of no files
	opened *opened

	stored []int            // for each column, its position in the format's table, or -1
	keys   []int            // the other columns
	values []*vector.Vector // of each key, for each file
}

// opened keeps the format's table of all the files.
type opened struct {
	sync.Mutex
	table datasource.Table

	sampling sync.Once
	sample   *sample
}

func (t *table) Schema() []types.Field { return t.reader.fields }

// Keys implements datasource.Keyed.
func (t *table) Keys() ([]int, *vector.Batch) {
	return t.keys, &vector.Batch{Columns: t.values, Rows: len(t.files)}
}

// Only implements datasource.Keyed.
func (t *table) Only(rows []int32) datasource.Keyed { return t.only(rows) }

func (t *table) only(rows []int32) *table {
	if len(rows) == len(t.files) {
		return t
	}
	some := *t
	some.files, some.opened = lo.Map(rows, func(row int32, _ int) store.File { return t.files[row] }), new(opened)
	some.values = lo.Map(t.values, func(v *vector.Vector, _ int) *vector.Vector { return (*vector.Arena)(nil).Take(v, rows).Freeze() })
	return &some
}

// Accepts implements datasource.Pruner.
func (t *table) Accepts(f datasource.Filter) bool {
	if f.Column = t.stored[f.Column]; f.Column < 0 {
		return true
	}
	pruner, prunes := t.empty.(datasource.Pruner)
	return prunes && pruner.Accepts(f)
}

func (t *table) Scan(columns []int, filters []datasource.Filter) (datasource.Scan, error) {
	var storedFilters []datasource.Filter
	for _, f := range filters {
		if k := slices.Index(t.keys, f.Column); k >= 0 {
			t = t.only(passing(f, t.values[k]))
		} else {
			f.Column = t.stored[f.Column]
			storedFilters = append(storedFilters, f)
		}
	}
	stored, err := t.open()
	if err != nil {
		return nil, err
	}
	s := &scan{table: t, columns: columns, rowOf: make(map[string]int, len(t.files))}
	for row, f := range t.files {
		s.rowOf[f.Path] = row
	}
	var storedColumns []int
	for i, column := range columns {
		s.positions = append(s.positions, -1)
		if t.stored[column] >= 0 {
			s.positions[i], storedColumns = len(storedColumns), append(storedColumns, t.stored[column])
		}
	}
	s.stored, err = stored.Scan(storedColumns, storedFilters)
	return s, err
}

func passing(f datasource.Filter, values *vector.Vector) (rows []int32) {
	for row := range values.Len {
		if f.Passes(values, row) {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

func (t *table) open() (_ datasource.Table, err error) {
	t.opened.Lock()
	defer t.opened.Unlock()
	if t.opened.table == nil {
		t.opened.table, err = t.reader.openFiles(t.env, t.files)
	}
	return t.opened.table, err
}

// scan adds the folders' values, as constants, to the format's batches.
type scan struct {
	table   *table
	stored  datasource.Scan
	columns []int
	// positions has the place of each column in stored, or -1 for a key.
	positions []int
	rowOf     map[string]int
}

func (s *scan) Morsels() int { return s.stored.Morsels() }

// Partitions implements datasource.Partitioned.
func (s *scan) Partitions() int {
	if partitioned, ok := s.stored.(datasource.Partitioned); ok {
		return partitioned.Partitions()
	}
	return 1
}

func (s *scan) NewReader() datasource.Reader {
	read := s.stored.NewReader()
	return func(morsel int, emit expr.Emit) error {
		return read(morsel, func(b *vector.Batch) error {
			whole := &vector.Batch{Columns: make([]*vector.Vector, len(s.columns)), Rows: b.Rows, Origin: b.Origin}
			for i, position := range s.positions {
				if position < 0 {
					whole.Columns[i] = s.key(i, b.File, b.Rows)
				} else {
					whole.Columns[i] = b.Columns[position]
				}
			}
			return emit(whole)
		})
	}
}

// NewSelectiveReader implements datasource.Selective.
func (s *scan) NewSelectiveReader() datasource.SelectiveReader {
	read := datasource.Selectively(s.stored)
	return func(morsel int, visit func(*vector.Batch, datasource.Decode) error) error {
		return read(morsel, func(b *vector.Batch, decode datasource.Decode) error {
			return visit(b, func(column int, rows []int32) (*vector.Vector, error) {
				if position := s.positions[column]; position >= 0 {
					return decode(position, rows)
				}
				return s.key(column, b.File, cmp.Or(len(rows), b.Rows)), nil
			})
		})
	}
}

// key returns one of the scan's columns that the folders of a file give.
func (s *scan) key(column int, file string, rows int) *vector.Vector {
	return s.table.values[slices.Index(s.table.keys, s.columns[column])].Repeat(s.rowOf[file], rows)
}
