package variantvalue

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// Unshred returns the variants that a flat vector of structs holds, as Parquet's shredding has them: with the fields
// metadata, and value or typed_value or both. isUUID tells the binary typed_values that are UUIDs, and may be nil.
func Unshred(arena *vector.Arena, v *vector.Vector, isUUID func(*vector.Vector) bool) (*vector.Vector, error) {
	out, root := arena.New(types.Variant, 0), shreddedOf(v, isUUID)
	u, metadata := &unshredder{}, child(v, "metadata")
	if metadata == nil || metadata.Type.Storage() != types.StoreBytes || !root.isValid() {
		return nil, errs.New("INVALID_VARIANT_FROM_PARQUET", "%s is not a variant's layout", v.Type.SQL())
	}
	for row := range v.Len {
		if v.IsNull(row) {
			out.AppendNull()
			continue
		}
		u.metadata = metadata.Bytes(row)
		if !root.hasTyped(row) && root.hasValue(row) {
			whole, err := Parse(u.metadata, root.value.Bytes(row))
			if err != nil {
				return nil, err
			}
			out.Data = whole.Append(out.Data)
		} else if err := u.add(root, row); err != nil {
			return nil, err
		} else {
			out.Data = u.Finish(out.Data)
		}
		out.EndString()
	}
	return out, nil
}

func child(v *vector.Vector, name string) *vector.Vector {
	if i := slices.Index(types.Names(v.Type.Fields), name); i >= 0 && v.Type.Kind == types.KindStruct {
		return v.Children[i]
	}
	return nil
}

// shredded is a group of value and typed_value. Either may be nil.
type shredded struct {
	group, value, typed *vector.Vector
	isUUID              bool
	// parts has the groups of an object's fields, or of an array's elements.
	parts []*shredded
}

func shreddedOf(group *vector.Vector, isUUID func(*vector.Vector) bool) *shredded {
	s := &shredded{group: group, value: child(group, "value"), typed: child(group, "typed_value")}
	if s.typed != nil {
		s.isUUID = isUUID != nil && isUUID(s.typed)
		s.parts = lo.Map(s.typed.Children, func(part *vector.Vector, _ int) *shredded { return shreddedOf(part, isUUID) })
	}
	return s
}

func (s *shredded) isValid() bool {
	if s.value != nil && s.value.Type.Kind != types.KindBinary {
		return false
	}
	if s.typed == nil {
		return s.value != nil
	}
	return s.typed.Type.Kind != types.KindMap && lo.EveryBy(s.parts, (*shredded).isValid)
}

func (s *shredded) hasValue(row int) bool {
	return s.value != nil && !s.group.IsNull(row) && !s.value.IsNull(row)
}

func (s *shredded) hasTyped(row int) bool {
	return s.typed != nil && !s.group.IsNull(row) && !s.typed.IsNull(row)
}

type unshredder struct {
	Builder
	metadata []byte
}

func (u *unshredder) add(s *shredded, row int) (err error) {
	var rest Value
	if s.hasValue(row) {
		if rest, err = Parse(u.metadata, s.value.Bytes(row)); err != nil {
			return err
		}
	}
	switch {
	case !s.hasTyped(row) && rest.data == nil:
		u.Fixed(Null, 0)
	case !s.hasTyped(row):
		return u.Copy(rest)
	case s.typed.Type.Kind == types.KindStruct && (rest.data == nil || rest.Kind() == Object):
		return u.addObject(s, row, rest)
	case rest.data != nil:
		return errMalformed
	case s.typed.Type.Kind == types.KindArray:
		start := u.Begin()
		for i, end := s.typed.Span(row); i < end && err == nil; i++ {
			u.Element()
			err = u.add(s.parts[0], i)
		}
		u.EndArray(start)
	case s.isUUID:
		u.Bytes(UUID, s.typed.Bytes(row))
	case s.typed.Type.Kind == types.KindDayTime:
		u.Fixed(Time, s.typed.Integer(row))
	case !Holds(s.typed.Type):
		return errMalformed
	default:
		return u.Row(s.typed, row)
	}
	return err
}

// addObject adds the shredded fields that a row has, and any others from rest.
func (u *unshredder) addObject(s *shredded, row int, rest Value) error {
	start := u.Begin()
	for i, field := range s.parts {
		if field.hasValue(row) || field.hasTyped(row) {
			u.Key(vector.Bytes(s.typed.Type.Fields[i].Name))
			if err := u.add(field, row); err != nil {
				return err
			}
		}
	}
	if rest.data != nil {
		if err := u.CopyMembers(rest); err != nil {
			return err
		}
	}
	return u.EndObject(start)
}
