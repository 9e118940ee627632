package jsonvalue

import (
	"encoding/base64"
	"math"
	"slices"

	"github.com/valyala/fastjson"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

// Outcome says how well a value suits a type.
type Outcome uint8

// The outcomes, from best to worst.
const (
	Whole   Outcome = iota
	Partial         // a field within it did not suit its type, and is null
	Failed          // the row is null
)

// Decode appends a value to a flat vector, always as one row.
type Decode func(out *vector.Vector, value *fastjson.Value) Outcome

// HasOnlyStringKeys reports whether the keys of every map within a type are strings.
func HasOnlyStringKeys(t types.Type) bool {
	return (t.Kind != types.KindMap || t.Key().Kind == types.KindString) &&
		!slices.ContainsFunc(t.Fields, func(f types.Field) bool { return !HasOnlyStringKeys(f.Type) })
}

// NewDecode returns the Decode for a type, whose maps have strings as keys.
func NewDecode(t types.Type, times *Times) Decode {
	var decode Decode
	switch t.Kind {
	case types.KindVariant:
		return new(Variants).decode
	case types.KindArray:
		decode = decodeArray(NewDecode(t.Elem(), times))
	case types.KindMap:
		decode = decodeMap(NewDecode(t.Value(), times))
	case types.KindStruct:
		decode = newStructDecoder(t, times).decode
	default:
		decode = (&scalarDecoder{times: times}).decode
	}
	return func(out *vector.Vector, value *fastjson.Value) Outcome {
		if value.Type() == fastjson.TypeNull {
			out.AppendNull()
			return Whole
		}
		return decode(out, value)
	}
}

func fail(out *vector.Vector) Outcome {
	out.AppendNull()
	return Failed
}

func endList(out *vector.Vector, worst Outcome) Outcome {
	if out.EndList(); worst == Failed {
		out.SetNull(out.Len - 1)
	}
	return worst
}

func decodeArray(element Decode) Decode {
	return func(out *vector.Vector, value *fastjson.Value) (worst Outcome) {
		if value.Type() != fastjson.TypeArray {
			return fail(out)
		}
		for _, v := range value.GetArray() {
			worst = max(worst, element(out.Children[0], v))
		}
		return endList(out, worst)
	}
}

func decodeMap(member Decode) Decode {
	return func(out *vector.Vector, value *fastjson.Value) (worst Outcome) {
		if value.Type() != fastjson.TypeObject {
			return fail(out)
		}
		entries := out.Children[0]
		value.GetObject().Visit(func(key []byte, v *fastjson.Value) {
			entries.Children[0].AppendBytes(key)
			worst = max(worst, member(entries.Children[1], v))
			entries.EndRow()
		})
		return endList(out, worst)
	}
}

type structDecoder struct {
	positions map[string]int
	fields    []Decode
	members   []*fastjson.Value
}

func newStructDecoder(t types.Type, times *Times) *structDecoder {
	d := &structDecoder{positions: map[string]int{}, members: make([]*fastjson.Value, len(t.Fields))}
	for i, f := range t.Fields {
		d.positions[f.Name], d.fields = i, append(d.fields, NewDecode(f.Type, times))
	}
	return d
}

func (d *structDecoder) decode(out *vector.Vector, value *fastjson.Value) (worst Outcome) {
	if value.Type() != fastjson.TypeObject {
		return fail(out)
	}
	clear(d.members)
	value.GetObject().Visit(func(key []byte, member *fastjson.Value) {
		i, wanted := d.positions[string(key)]
		switch {
		case !wanted:
		case d.members[i] != nil && d.fields[i](vector.New(out.Children[i].Type, 0), member) == Failed:
			worst = Partial // Of the members with one name, the last that suits the field counts.
		default:
			d.members[i] = member
		}
	})
	for i, member := range d.members {
		if member == nil {
			out.Children[i].AppendNull()
		} else if d.fields[i](out.Children[i], member) != Whole {
			worst = Partial
		}
	}
	out.EndRow()
	return worst
}

type scalarDecoder struct {
	times  *Times
	number []byte
}

func (d *scalarDecoder) decode(out *vector.Vector, value *fastjson.Value) Outcome {
	ok := true
	switch kind := value.Type(); {
	case out.Type.Kind == types.KindString:
		out.Data = AppendText(out.Data, value)
		out.EndString()
	case kind == fastjson.TypeNumber:
		d.number = value.MarshalTo(d.number[:0])
		ok = AppendNumber(out, d.number)
	case kind == fastjson.TypeString:
		ok = d.times.AppendString(out, value.GetStringBytes())
	case out.Type.Kind == types.KindBoolean && (kind == fastjson.TypeTrue || kind == fastjson.TypeFalse):
		vector.Append(out, kind == fastjson.TypeTrue)
	default:
		ok = false
	}
	if !ok {
		return fail(out)
	}
	return Whole
}

// AppendNumber appends a JSON number to out, if it suits the type.
func AppendNumber(out *vector.Vector, number []byte) bool {
	switch t := &out.Type; {
	case t.IsFloating():
		if string(number) == "-0" {
			number = number[1:]
		}
		return AppendFloat(out, number)
	case t.Kind == types.KindDecimal:
		return AppendDecimal(out, number)
	case t.Kind == types.KindTimestamp:
		seconds, ok := valuetext.ParseInt(number)
		return ok && AppendInteger(out, seconds*calendar.MicrosPerSecond)
	case t.IsIntegral():
		n, ok := valuetext.ParseInt(number)
		if t.Kind == types.KindByte && n > math.MaxInt8 && n <= math.MaxUint8 {
			n = int64(int8(n)) // Spark takes unsigned bytes too.
		}
		return ok && AppendInteger(out, n)
	}
	return false
}

// AppendString appends what a JSON string says to out, which is of another type, if it suits that.
func (t *Times) AppendString(out *vector.Vector, text []byte) bool {
	switch to := &out.Type; {
	case to.IsFloating():
		return specialNumbers[string(text)] != "" && AppendFloat(out, vector.Bytes(specialNumbers[string(text)]))
	case to.Kind == types.KindDecimal:
		return AppendDecimal(out, text)
	case to.Kind == types.KindBinary:
		data, err := base64.StdEncoding.AppendDecode(out.Data, text)
		if err == nil {
			out.Data = data
			out.EndString()
		}
		return err == nil
	case to.Kind == types.KindDate && t.Patterns[to.Kind] == nil:
		if days, ok := valuetext.ParseInt(text); !t.Decode(out, text) {
			return ok && AppendInteger(out, days) // Old versions of Spark wrote a date as a count of days.
		}
		return true
	}
	return t.Decode(out, text)
}
