package avrovalue

import (
	"encoding/binary"
	"slices"

	"github.com/twmb/avro/atype"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// Encoder appends a row of a flat vector to dst. It is safe for concurrent use.
type Encoder func(dst []byte, v *vector.Vector, row int) ([]byte, error)

// NewEncoder returns an encoder of a type's values as a schema's. The fields of structs are found by name.
func NewEncoder(t types.Type, s *Schema) (Encoder, error) { return encoding(t, s, "") }

// place is the path of a field, for messages.
type place string

func (p place) String() string {
	if p == "" {
		return "the value"
	}
	return "`" + string(p[1:]) + "`"
}

func (p place) field(name string) place { return p + "." + place(name) }

func (p place) refuse(format string, args ...any) error {
	return errs.New("AVRO_INCOMPATIBLE_SCHEMA", "cannot write %s as Avro: "+format, append([]any{p}, args...)...)
}

func (p place) mismatch(t types.Type, s *Schema) error {
	return p.refuse("it is %s, and the schema has %s", t.Plain().SQL(), s)
}

// encodingNull returns what writes a null, or fails if the schema has no place for one.
func encodingNull(s *Schema, at place) Encoder {
	var encoded []byte
	if branch := s.branch(atype.Null); branch >= 0 {
		encoded = binary.AppendVarint(nil, int64(branch))
	} else if s.kind() != atype.Null {
		return func([]byte, *vector.Vector, int) ([]byte, error) {
			return nil, errs.New("AVRO_CANNOT_WRITE_NULL_FIELD", "%s is null, which the Avro type %s cannot hold", at, s)
		}
	}
	return func(dst []byte, _ *vector.Vector, _ int) ([]byte, error) { return append(dst, encoded...), nil }
}

func encoding(t types.Type, s *Schema, at place) (Encoder, error) {
	writeNull := encodingNull(s, at)
	if t.Kind == types.KindVoid {
		return writeNull, nil
	}
	var branch []byte
	if s.kind() == atype.Union && s.soleMember() >= 0 {
		branch, s = binary.AppendVarint(nil, int64(s.soleMember())), s.children[s.soleMember()]
	}
	write, err := encodingNotNull(t, s, at)
	return func(dst []byte, v *vector.Vector, row int) ([]byte, error) {
		if v.Nulls != nil && v.Nulls[row] {
			return writeNull(dst, v, row)
		}
		return write(append(dst, branch...), v, row)
	}, err
}

func encodingNotNull(t types.Type, s *Schema, at place) (Encoder, error) {
	switch kind := s.kind(); {
	case t.Kind == types.KindStruct && kind == atype.Record:
		return encodingRecord(t, s, at)
	case t.Kind == types.KindStruct && kind == atype.Union:
		return encodingMembers(t, s, at)
	case t.Kind == types.KindArray && kind == atype.Array:
		write, err := encoding(t.Elem(), s.children[0], at.field("element"))
		return encodingList(write), err
	case t.Kind == types.KindMap && kind == atype.Map && t.Key().Kind == types.KindString:
		write, err := encoding(t.Value(), s.children[0], at.field("value"))
		return encodingList(func(dst []byte, entries *vector.Vector, row int) ([]byte, error) {
			return write(appendBytes(dst, entries.Children[0].Bytes(row)), entries.Children[1], row)
		}), err
	}
	if write := encodingLeaf(t, s, at); write != nil {
		return write, nil
	}
	return nil, at.mismatch(t, s)
}

func encodingList(write Encoder) Encoder {
	return func(dst []byte, v *vector.Vector, row int) (_ []byte, err error) {
		start, end := v.Span(row)
		if start < end {
			dst = binary.AppendVarint(dst, int64(end-start))
		}
		for i := start; i < end && err == nil; i++ {
			dst, err = write(dst, v.Children[0], i)
		}
		return append(dst, 0), err
	}
}

func encodingRecord(t types.Type, s *Schema, at place) (_ Encoder, err error) {
	names := types.Names(s.Type.Fields)
	sources := slices.Repeat([]int{-1}, len(names))
	for i, f := range t.Fields {
		position := i
		if i >= len(names) || names[i] != f.Name {
			position = find(names, f.Name)
		}
		if position < 0 || sources[position] >= 0 {
			return nil, at.field(f.Name).refuse("%s has no field for it", s)
		}
		sources[position] = i
	}
	fields := make([]Encoder, len(names))
	for i, field := range s.children {
		switch at := at.field(names[i]); {
		case sources[i] >= 0:
			fields[i], err = encoding(t.Fields[sources[i]].Type, field, at)
		case field.isNullable():
			fields[i] = encodingNull(field, at)
		default:
			err = at.refuse("the data has no such field, and the schema does not let it be null")
		}
		if err != nil {
			return nil, err
		}
	}
	return func(dst []byte, v *vector.Vector, row int) (_ []byte, err error) {
		for i, write := range fields {
			var child *vector.Vector
			if sources[i] >= 0 {
				child = v.Children[sources[i]]
			}
			if dst, err = write(dst, child, row); err != nil {
				break
			}
		}
		return dst, err
	}, nil
}

// encodingMembers writes the first of a struct's fields member0, member1 and so on that is not null.
func encodingMembers(t types.Type, s *Schema, at place) (_ Encoder, err error) {
	if !slices.Equal(types.Names(t.Fields), types.Names(s.Type.Fields)) {
		return nil, at.refuse("it is %s, and the union %s needs %s", t.Plain().SQL(), s, s.Type.SQL())
	}
	branches, writeNull := s.members(), encodingNull(s, at)
	members := make([]Encoder, len(branches))
	for i, f := range t.Fields {
		if members[i], err = encoding(f.Type, s.children[branches[i]], at.field(f.Name)); err != nil {
			return nil, err
		}
	}
	return func(dst []byte, v *vector.Vector, row int) ([]byte, error) {
		for i, child := range v.Children {
			if !child.IsNull(row) {
				return members[i](binary.AppendVarint(dst, int64(branches[i])), child, row)
			}
		}
		return writeNull(dst, v, row)
	}, nil
}
