package parquet

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format/fileschema"
	"github.com/gleed/gleed/internal/storage/store"
)

// Mapping says how a table format finds its columns in files.
type Mapping struct {
	// Stored has, for each column and nested field, its name in the files and its field id. Nil stands for the columns' own.
	Stored []types.Field
	// ByID matches by field id. A file that has no ids is then matched by the names that Aliases has for each id, and is refused
	// if that is nil. A field without an id is matched by its name.
	ByID    bool
	Aliases map[int32][]string
	// Overridden has the columns for which a file's missing value, unless nil, stands even if the file has the column.
	Overridden []int
}

// Known describes files whose columns a table format knows.
type Known struct {
	Fields []types.Field
	Mapping
	// Given has the columns that are never read from the files.
	Given []int
	// Missing returns the value, as one row, of a column that is given or that a file lacks. Nil is null. It may itself be nil.
	Missing func(file, column int) *vector.Vector
	// Numbered says that the last field is a long that no file has: the position of the row in its file.
	Numbered bool
}

// OpenKnown reads the footers of files, and returns their rows as the known columns.
func OpenKnown(env *runenv.Env, listed []store.File, known Known) (datasource.Table, error) {
	t := &table{env: env, fields: known.Fields, missing: known.Missing, isNumbered: known.Numbered}
	footers := newFooterReader(env)
	footers.adapt = known.adapt
	if err := t.open(footers, listed); err != nil {
		return nil, err
	}
	for _, column := range known.Overridden {
		for _, f := range t.files {
			if t.missingValue(f, column) != nil {
				f.positions[column] = -1
			}
		}
	}
	return t, nil
}

var errNoIDs = errors.New("the table finds its columns by field id, and the file has none")

// adapt gives a file's columns and nested fields the table's names for them. The others get names that match nothing.
func (k Known) adapt(columns []*node) error {
	stored := k.Stored
	if stored == nil {
		stored = k.Fields
	}
	hasIDs := slices.ContainsFunc(columns, func(n *node) bool { return n.id != 0 })
	if k.ByID && !hasIDs && k.Aliases == nil {
		return errNoIDs
	}
	var inFiles, named []types.Field
	for column, f := range stored {
		if !slices.Contains(k.Given, column) && (!k.Numbered || column < len(k.Fields)-1) {
			inFiles, named = append(inFiles, f), append(named, k.Fields[column])
		}
	}
	renaming{k.Mapping, hasIDs}.fields(columns, inFiles, named)
	return nil
}

const unmatchedPrefix = "\x00"

type renaming struct {
	Mapping
	hasIDs bool
}

// fields renames the nodes that match stored fields after the named ones, which have the same shape.
func (r renaming) fields(nodes []*node, stored, named []types.Field) {
	positions := r.match(nodes, stored)
	for position, n := range nodes {
		n.Name = unmatchedPrefix + strconv.Itoa(position)
	}
	for i, position := range positions {
		if position >= 0 {
			nodes[position].Name = named[i].Name
			r.within(nodes[position], stored[i].Type, named[i].Type)
		}
	}
}

func (r renaming) match(nodes []*node, stored []types.Field) []int {
	if !r.ByID {
		return fileschema.Match(types.Names(stored), types.Names(fieldsOf(nodes)))
	}
	return lo.Map(stored, func(f types.Field, _ int) int {
		return slices.IndexFunc(nodes, func(n *node) bool {
			if f.ID == 0 {
				return n.id == 0 && n.Name == f.Name
			}
			return r.hasIDs && n.id == f.ID || !r.hasIDs && slices.Contains(r.Aliases[f.ID], n.Name)
		})
	})
}

func (r renaming) within(n *node, stored, named types.Type) {
	if n.Type.Kind != named.Kind || !named.IsNested() {
		return
	}
	switch named.Kind {
	case types.KindStruct:
		r.fields(n.children, stored.Fields, named.Fields)
		n.ignoreUnmatched()
		n.Type = types.Struct(fieldsOf(n.children)...)
	case types.KindArray:
		r.within(n.children[0], stored.Elem(), named.Elem())
		n.Type = types.Array(n.children[0].Type)
	default:
		entry := n.children[0]
		r.within(entry.children[0], stored.Key(), named.Key())
		r.within(entry.children[1], stored.Value(), named.Value())
		n.Type = types.Map(entry.children[0].Type, entry.children[1].Type)
		entry.Type = n.Type.Elem()
	}
}

// ignoreUnmatched keeps a struct's fields that match nothing from being read. The first stays, as its levels give the shape.
func (n *node) ignoreUnmatched() {
	for i, child := range n.children {
		if i > 0 && strings.HasPrefix(child.Name, unmatchedPrefix) {
			child.ignore()
		}
	}
	n.children = slices.DeleteFunc(n.children, func(child *node) bool { return child.isIgnored })
}

func (n *node) ignore() {
	n.isIgnored = true
	for _, child := range n.children {
		child.ignore()
	}
}

// missingValue returns the one value that a column has in a file which does not store it, or nil for null.
func (t *table) missingValue(f *file, column int) *vector.Vector {
	if t.missing == nil || t.isRowNumber(column) {
		return nil
	}
	return t.missing(f.number, column)
}

func (t *table) isRowNumber(column int) bool { return t.isNumbered && column == len(t.fields)-1 }

// rowNumbers returns the positions in the file of the batch's selected rows or, if that is nil, of all.
func (s *scanner) rowNumbers(selected []int32) *vector.Vector {
	if selected == nil {
		selected = s.arena.Sequence(s.rows)
	}
	v := s.arena.New(types.Long, len(selected))
	numbers := vector.Values[int64](v)
	for i, row := range selected {
		numbers[i] = s.firstRow + int64(row)
	}
	return v
}
