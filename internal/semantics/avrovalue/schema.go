// Package avrovalue maps Avro's schemas to Spark's types, and its binary encoding to vectors.
//
// The library parses and validates schemas. Its values are each an interface, so this package compiles a schema into
// functions that read and write vectors instead.
package avrovalue

import (
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
	"github.com/twmb/avro"
	"github.com/twmb/avro/atype"

	"github.com/gleed/gleed/internal/columnar/types"
)

// Schema is an immutable Avro schema, with its references resolved.
type Schema struct {
	// Type is what Spark reads it as.
	Type types.Type

	node     *avro.SchemaNode // the definition, also where the schema has only its name
	name     string           // in full; empty unless it is a record, an enum or a fixed
	children []*Schema        // a record's fields, a union's branches, or the items of an array or a map
	isEmpty  bool             // its values take no bytes
	// These count what a name refers to each time that it is used.
	nodes, depth int
}

// kind returns the Avro type.
func (s *Schema) kind() string {
	if s.node.Type == atype.Error {
		return atype.Record
	}
	return s.node.Type
}

// IsRecord reports whether s is a record, which a union of one is not.
func (s *Schema) IsRecord() bool { return s.kind() == atype.Record }

// String describes s for a message.
func (s *Schema) String() string {
	switch {
	case s.kind() == atype.Union:
		return "[" + strings.Join(lo.Map(s.children, func(branch *Schema, _ int) string { return branch.String() }), ", ") + "]"
	case s.Type.Kind == types.KindDecimal:
		return s.Type.String()
	case s.node.LogicalType != "":
		return s.node.LogicalType
	case s.kind() == atype.Fixed:
		return "fixed " + s.name + " of " + strconv.Itoa(s.node.Size) + " bytes"
	}
	return strings.TrimSpace(s.kind() + " " + s.name)
}

// branch returns the position of a union's first branch of a kind, or -1.
func (s *Schema) branch(kind string) int {
	if s.kind() != atype.Union {
		return -1
	}
	return slices.IndexFunc(s.children, func(branch *Schema) bool { return branch.kind() == kind })
}

// members returns the positions of a union's branches other than null.
func (s *Schema) members() []int { return lo.Without(lo.Range(len(s.children)), s.branch(atype.Null)) }

// soleMember returns the position of the branch that holds all a union's values other than null, or -1.
func (s *Schema) soleMember() int {
	switch members := s.members(); {
	case len(members) == 1:
		return members[0]
	case len(members) == 2 && s.branch(atype.Int) >= 0:
		return s.branch(atype.Long)
	case len(members) == 2 && s.branch(atype.Float) >= 0:
		return s.branch(atype.Double)
	}
	return -1
}

func (s *Schema) unionType() types.Type {
	members, sole := s.members(), s.soleMember()
	switch {
	case len(members) == 0:
		return types.Void
	case sole >= 0 && len(members) == 1:
		return s.children[sole].Type
	case sole >= 0:
		return primitives[s.children[sole].kind()]
	}
	return types.Struct(lo.Map(members, func(branch, i int) types.Field {
		return types.Field{Name: "member" + strconv.Itoa(i), Type: s.children[branch].Type}
	})...)
}

// microsPerUnit returns the microseconds in the unit of a timestamp, or 0 if s is not one.
func (s *Schema) microsPerUnit() int64 {
	switch {
	case s.Type.Kind != types.KindTimestamp && s.Type.Kind != types.KindTimestampNTZ:
		return 0
	case strings.HasSuffix(s.node.LogicalType, "-millis"):
		return microsPerMilli
	}
	return 1
}

// Narrowed returns s with tinyint and smallint where the wanted type has them. Avro stores those as int.
func (s *Schema) Narrowed(want types.Type) *Schema {
	if !want.Contains(types.KindByte) && !want.Contains(types.KindShort) {
		return s
	}
	narrow := *s
	narrow.children = slices.Clone(s.children)
	switch kind := s.kind(); {
	case kind == atype.Int && s.Type.Kind == types.KindInt && want.IsIntegral():
		narrow.Type = want
		return &narrow
	case kind == atype.Union && len(s.members()) == 1:
		narrow.children[s.soleMember()] = s.children[s.soleMember()].Narrowed(want)
	case kind == atype.Union || want.Kind != s.Type.Kind:
		return s
	case kind == atype.Record:
		for i, f := range s.Type.Fields {
			if position := find(types.Names(want.Fields), f.Name); position >= 0 {
				narrow.children[i] = s.children[i].Narrowed(want.Fields[position].Type)
			}
		}
	default:
		narrow.children[0] = s.children[0].Narrowed(want.Fields[len(want.Fields)-1].Type)
	}
	narrow.Type = narrow.nestedType()
	return &narrow
}

// nestedType returns the type of a schema that has children.
func (s *Schema) nestedType() types.Type {
	switch s.kind() {
	case atype.Union:
		return s.unionType()
	case atype.Array:
		return types.Array(s.children[0].Type)
	case atype.Map:
		return types.Map(types.String, s.children[0].Type)
	}
	return types.Struct(lo.Map(s.children, func(child *Schema, i int) types.Field {
		return types.Field{Name: s.node.Fields[i].Name, Type: child.Type}
	})...)
}

// find returns the position of a name, or else of one that differs only in case, or -1.
func find(names []string, name string) int {
	if position := slices.Index(names, name); position >= 0 {
		return position
	}
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
}

// Declared is Type with NOT NULL for the fields of records that are not unions with null.
func (s *Schema) Declared() types.Type {
	declared, children := s.Type, s.children
	if s.kind() == atype.Union {
		children = lo.Map(s.members(), func(branch, _ int) *Schema { return s.children[branch] })
		if len(children) == 1 {
			return children[0].Declared()
		}
	}
	if !declared.IsNested() {
		return declared
	}
	declared.Fields = slices.Clone(declared.Fields)
	fields := declared.Fields[len(declared.Fields)-len(children):] // A map's key has no schema.
	for i, child := range children {
		fields[i].Type, fields[i].NotNull = child.Declared(), s.IsRecord() && !child.isNullable()
	}
	return declared
}

func (s *Schema) isNullable() bool { return s.kind() == atype.Null || s.branch(atype.Null) >= 0 }
