package jsonvalue

import (
	"cmp"

	"github.com/valyala/fastjson"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/valuetext"
	"github.com/gleed/gleed/internal/semantics/variantvalue"
)

// Variants turns JSON into variants. Its zero value is ready.
type Variants struct {
	builder variantvalue.Builder
	parser  Parser
	number  []byte
}

// Parse appends standard JSON to dst, as a vector stores a variant.
func (j *Variants) Parse(dst, text []byte) ([]byte, error) {
	value := j.parser.Parse(text)
	if value == nil {
		return dst, errs.New("MALFORMED_RECORD_IN_PARSING", "'%.200s' is not JSON. try_parse_json gives null instead", text)
	}
	return j.append(dst, value)
}

func (j *Variants) append(dst []byte, value *fastjson.Value) ([]byte, error) {
	if err := j.add(value); err != nil {
		j.builder.Reset()
		return dst, err
	}
	return j.builder.Finish(dst), nil
}

func (j *Variants) decode(out *vector.Vector, value *fastjson.Value) Outcome {
	data, err := j.append(out.Data, value)
	if err != nil {
		return fail(out)
	}
	out.Data = data
	out.EndString()
	return Whole
}

func (j *Variants) add(value *fastjson.Value) (err error) {
	b := &j.builder
	switch kind := value.Type(); kind {
	case fastjson.TypeNull:
		b.Fixed(variantvalue.Null, 0)
	case fastjson.TypeTrue, fastjson.TypeFalse:
		b.Bool(kind == fastjson.TypeTrue)
	case fastjson.TypeString:
		b.Bytes(variantvalue.String, value.GetStringBytes())
	case fastjson.TypeNumber:
		j.number = value.MarshalTo(j.number[:0])
		j.addNumber(j.number)
	case fastjson.TypeArray:
		start := b.Begin()
		for _, element := range value.GetArray() {
			b.Element()
			err = cmp.Or(err, j.add(element))
		}
		b.EndArray(start)
	default:
		start := b.Begin()
		value.GetObject().Visit(func(key []byte, member *fastjson.Value) {
			b.Key(key)
			err = cmp.Or(err, j.add(member))
		})
		err = cmp.Or(err, b.EndObject(start))
	}
	return err
}

// addNumber keeps a number exact if it has no exponent, and fits a decimal.
func (j *Variants) addNumber(number []byte) {
	if n, ok := valuetext.ParseInt(number); ok {
		j.builder.Integer(n)
		return
	}
	if t := (Inference{PrefersDecimal: true}).NumberType(number); t.Kind == types.KindDecimal {
		unscaled, _ := valuetext.ParseDecimal(number, types.MaxPrecision, t.Scale)
		j.builder.Decimal(unscaled, t.Scale)
		return
	}
	x, _ := valuetext.ParseFloat(number, 64)
	j.builder.Double(x)
}
