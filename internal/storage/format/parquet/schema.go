package parquet

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/storage/format/parquet/meta"
)

const (
	// maxNesting keeps levels within a byte.
	maxNesting = 200
	maxFields  = 1 << 17
	uuidBytes  = 16
)

var errSchema = errors.New("its schema is malformed")

// node is a column of a file, or a part of one.
type node struct {
	types.Field
	// An entry of a leaf below starts one of this node's values if its levels are at most rep and at least exists.
	// That value is null if the definition level is less than defined.
	levels
	children []*node // a struct's fields, or the one element of an array or map
	// leaf is the position of the first leaf at or below this node, among those of the file.
	leaf int
	path []string // of a leaf
	// layout, for a variant, is the struct that its children make.
	layout types.Type
	id     int32
	isUUID bool
	// isRequired is set if it may be null only where what it is in is.
	isRequired bool
	// isIgnored is set for a field of a struct that no column of the table has, and for all within it.
	isIgnored bool
	storage
}

type levels struct{ rep, exists, defined uint8 }

// group is an Element with its children.
type group struct {
	*meta.Element
	members []*group
	path    []string // from below the root
}

func (g *group) is(repetition meta.Repetition) bool {
	return g.Repetition != nil && *g.Repetition == repetition
}

func (g *group) convertedIs(converted meta.Converted) bool {
	return g.Converted != nil && *g.Converted == converted
}

func (g *group) isPrimitive() bool { return g.Physical != nil && g.Children == 0 }

func parseGroup(elements []meta.Element, parent *group) (g *group, rest []meta.Element, err error) {
	if parent != nil && len(parent.path) == maxNesting {
		return nil, nil, fmt.Errorf("its schema is nested more than %d deep", maxNesting)
	}
	if len(elements) == 0 {
		return nil, nil, errSchema
	}
	g, rest = &group{Element: &elements[0]}, elements[1:]
	if parent != nil {
		g.path = append(slices.Clip(parent.path), g.Name)
	}
	for range g.Children {
		var member *group
		if member, rest, err = parseGroup(rest, g); err != nil {
			return nil, nil, err
		}
		g.members = append(g.members, member)
	}
	return g, rest, nil
}

// schema is a file's columns, and the leaves that store them.
type schema struct{ columns, leaves []*node }

func parseSchema(elements []meta.Element) (schema, error) {
	var s schema
	if len(elements)-1 > maxFields {
		return s, fmt.Errorf("its schema has more than the limit of %d columns and nested fields", maxFields)
	}
	root, rest, err := parseGroup(elements, nil)
	if err != nil {
		return s, err
	}
	if len(rest) > 0 {
		return s, errSchema
	}
	for _, member := range root.members {
		column, err := s.field(member, levels{})
		if err != nil {
			return s, fmt.Errorf("column %q: %w", member.Name, err)
		}
		s.columns = append(s.columns, column)
	}
	return s, nil
}

func (s *schema) fields() []types.Field { return fieldsOf(s.columns) }

func fieldsOf(nodes []*node) []types.Field {
	fields := make([]types.Field, len(nodes))
	for i, n := range nodes {
		fields[i] = n.Field
	}
	return fields
}

// field converts a member of a struct, whose levels are given.
func (s *schema) field(g *group, at levels) (*node, error) {
	if g.is(meta.Repeated) {
		element, err := s.value(g, at.inside())
		if err != nil {
			return nil, err
		}
		list := listOf(g.Name, at, element)
		list.id = g.ID
		return list, nil
	}
	if g.is(meta.Optional) {
		at.defined++
	}
	n, err := s.value(g, at)
	if n != nil {
		n.id, n.isRequired = g.ID, g.is(meta.Required)
	}
	return n, err
}

// inside returns the levels of a list's elements.
func (l levels) inside() levels { return levels{l.rep + 1, l.defined + 1, l.defined + 1} }

func listOf(name string, at levels, element *node) *node {
	if element == nil {
		return nil
	}
	return &node{Field: types.Field{Name: name, Type: types.Array(element.Type)}, levels: at, children: []*node{element}, leaf: element.leaf}
}

// value converts g without regard to its own repetition.
func (s *schema) value(g *group, at levels) (*node, error) {
	wrapsRepeated := len(g.members) == 1 && g.members[0].is(meta.Repeated)
	switch {
	case g.isPrimitive():
		t, stored, err := primitiveOf(g.Element)
		leaf := &node{Field: types.Field{Name: g.Name, Type: t}, levels: at, leaf: len(s.leaves), path: g.path, storage: stored}
		leaf.isUUID = g.Logical.UUID != nil && g.Length == uuidBytes
		s.leaves = append(s.leaves, leaf)
		return leaf, err
	case len(g.members) == 0:
		return nil, errors.New("a group has no fields")
	case wrapsRepeated && (g.Logical.List != nil || g.convertedIs(meta.List)):
		return s.list(g, at)
	case wrapsRepeated && (g.Logical.Map != nil || g.convertedIs(meta.Map) || g.convertedIs(meta.MapKeyValue)):
		if len(g.members[0].members) != 2 {
			return s.list(g, at) // A map without values is the list of its keys.
		}
		entry, err := s.structOf(g.members[0], at.inside())
		if err != nil {
			return nil, err
		}
		m := listOf(g.Name, at, entry)
		m.Type = types.Map(entry.children[0].Type, entry.children[1].Type)
		entry.Type = m.Type.Elem()
		return m, nil
	}
	return s.structOf(g, at)
}

// list follows the format's backward-compatibility rules, which say when the repeated field is itself the element.
func (s *schema) list(g *group, at levels) (*node, error) {
	convert, inner := s.value, g.members[0]
	if len(inner.members) == 1 && !inner.members[0].is(meta.Repeated) && inner.Name != "array" && !strings.EqualFold(inner.Name, g.Name+"_tuple") {
		convert, inner = s.field, inner.members[0]
	}
	element, err := convert(inner, at.inside())
	return listOf(g.Name, at, element), err
}

func (s *schema) structOf(g *group, at levels) (*node, error) {
	n := &node{levels: at, leaf: len(s.leaves)}
	for _, member := range g.members {
		child, err := s.field(member, at)
		if err != nil {
			return nil, err
		}
		n.children = append(n.children, child)
	}
	n.Field = types.Field{Name: g.Name, Type: types.Struct(fieldsOf(n.children)...)}
	if g.Logical.Variant != nil {
		n.makeVariant()
	}
	return n, nil
}

func (n *node) makeVariant() { n.layout, n.Type = n.Type, types.Variant }
