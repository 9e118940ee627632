package govalue

import (
	"reflect"
	"time"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// Conform converts v, which a user function made, to its declared type. It allows what converting through Go values
// would, and matches a struct's fields by name. The result is v if that has the type, and otherwise frozen.
func Conform(v *vector.Vector, to types.Type, zone *time.Location) (*vector.Vector, error) {
	switch from := v.Type; {
	case from.Equal(to):
		return v, nil
	case from.Kind == types.KindVoid:
		return flat(vector.Null(to, v.Len)).Freeze(), nil
	case !from.IsNested() && !to.IsNested():
		return conformScalars(v, to, zone)
	case from.Kind != to.Kind:
		return nil, mismatch(from, to)
	}
	v = flat(v).Freeze()
	out := &vector.Vector{Type: to, Len: v.Len, Nulls: v.Nulls}
	if to.Kind == types.KindStruct {
		positions, err := MatchNames(types.Names(to.Fields), types.Names(v.Type.Fields))
		if err != nil {
			return nil, err
		}
		out.Children = make([]*vector.Vector, len(positions))
		for f, field := range to.Fields {
			if out.Children[f], err = Conform(v.Children[positions[f]].WithNulls(nil, v.Nulls), field.Type, zone); err != nil {
				return nil, inField(field.Name, err)
			}
		}
		return out.Freeze(), nil
	}
	compact := vector.New(v.Type, 0) // It holds no elements but those of v's rows.
	for i := range v.Len {
		compact.AppendRow(v, i)
	}
	elements, err := Conform(compact.Children[0], to.Elem(), zone)
	if err != nil {
		return nil, err
	}
	out.Offsets, out.Children = compact.Offsets, []*vector.Vector{elements}
	return out.Freeze(), nil
}

func flat(v *vector.Vector) *vector.Vector { return (*vector.Arena)(nil).Flatten(v) }

func mismatch(from, to types.Type) error {
	return errs.New("DATATYPE_MISMATCH", "%s does not convert to %s", from, to)
}

func conformScalars(v *vector.Vector, to types.Type, zone *time.Location) (*vector.Vector, error) {
	via := naturalOf(v.Type).goType
	switch {
	case v.Type.IsDatetime():
		via = timeType
	case v.Type.Kind == types.KindDecimal && (to.IsIntegral() || to.Kind == types.KindDouble):
		via = naturalOf(to).goType
	}
	decode, decodeErr := NewDecoder(v.Type, via, zone)
	encode, encodeErr := NewEncoder(via, to)
	if decodeErr != nil || encodeErr != nil {
		return nil, mismatch(v.Type, to)
	}
	v = flat(v)
	all := newCells(reflect.SliceOf(via), v.Len)
	cells := all.Without(v.Nulls)
	if err := decode(v, cells); err != nil {
		return nil, err
	}
	out, err := encode(nil, cells)
	if err != nil {
		return nil, err
	}
	return out.Freeze(), nil
}

// ThroughValues copies v by way of the Go values that Collect gives and FromRows takes.
func ThroughValues(v *vector.Vector, zone *time.Location) (*vector.Vector, error) {
	cells := CellsOf(make([]any, v.Len))
	if err := boxDecoder(v.Type, zone)(v, cells); err != nil {
		return nil, err
	}
	return boxEncoder(v.Type)(nil, cells)
}
