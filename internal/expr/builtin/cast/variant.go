package cast

import (
	"cmp"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/decimal"
	"github.com/gleed/gleed/internal/semantics/jsonvalue"
	"github.com/gleed/gleed/internal/semantics/valuetext"
	"github.com/gleed/gleed/internal/semantics/variantvalue"
)

// ToVariant converts a value of a type that a variant holds.
func ToVariant() kit.Impl {
	return kit.PerWorker(func() kit.Impl {
		var builder variantvalue.Builder
		return kit.Rows(func(out *vector.Vector, args []*vector.Vector, row int) error {
			builder.Reset()
			err := builder.Row(args[0], row)
			out.Data = builder.Finish(out.Data)
			out.EndString()
			return err
		})
	})
}

func (c conversion) fromVariant() kit.Impl {
	return kit.PerWorker(func() kit.Impl {
		reader := NewVariantReader(c.env, c.strict)
		return kit.Rows(func(out *vector.Vector, args []*vector.Vector, row int) error {
			return reader.Append(out, variantvalue.Of(args[0].Bytes(row)))
		}).Failing(c.strict)
	})
}

// VariantReader converts variants to other types. It belongs to one goroutine.
type VariantReader struct {
	env    *runenv.Env
	strict bool
	arena  vector.Arena
	// kernels has TRY_CAST for each pair of primitive types so far, or nil where there is no such cast.
	kernels map[[2]primitiveType]expr.Kernel
}

type primitiveType struct {
	kind             types.Kind
	precision, scale int
}

// NewVariantReader returns a reader that, unless it is strict, gives null for what it cannot convert.
func NewVariantReader(env *runenv.Env, strict bool) *VariantReader {
	return &VariantReader{env: env, strict: strict, kernels: map[[2]primitiveType]expr.Kernel{}}
}

// Append adds v to out as one row.
func (r *VariantReader) Append(out *vector.Vector, v variantvalue.Value) error {
	switch kind, to := v.Kind(), out.Type.Kind; {
	case to == types.KindVariant:
		out.Data = v.Append(out.Data)
		out.EndString()
	case kind == variantvalue.Null:
		out.AppendNull()
	case kind == variantvalue.String && to == types.KindString:
		out.AppendBytes(v.Bytes())
	case kind >= variantvalue.Int8 && kind <= variantvalue.Int64 && out.Type.IsIntegral():
		if !jsonvalue.AppendInteger(out, v.Integer()) {
			return r.reject(out, v)
		}
	case kind < variantvalue.Object && !out.Type.IsNested():
		return r.appendPrimitive(out, v)
	case to == types.KindString:
		out.Data = valuetext.AppendVariant(out.Data, v, r.env.Zone)
		out.EndString()
	case kind == variantvalue.Array && to == types.KindArray, kind == variantvalue.Object && to >= types.KindMap:
		return r.appendContainer(out, v.Container())
	default:
		return r.reject(out, v)
	}
	return nil
}

func (r *VariantReader) reject(out *vector.Vector, v variantvalue.Value) error {
	if out.AppendNull(); !r.strict {
		return nil
	}
	return errs.New("INVALID_VARIANT_CAST", "cannot cast the variant %.200s to %s. try_variant_get gives null instead",
		valuetext.AppendVariant(nil, v, r.env.Zone), out.Type.SQL())
}

func (r *VariantReader) appendContainer(out *vector.Vector, c variantvalue.Container) (err error) {
	switch out.Type.Kind {
	case types.KindStruct:
		for i, f := range out.Type.Fields {
			if field, ok := c.Field(f.Name); ok {
				err = cmp.Or(err, r.Append(out.Children[i], field))
			} else {
				out.Children[i].AppendNull()
			}
		}
		out.EndRow()
		return err
	case types.KindMap:
		entries := out.Children[0]
		for i := 0; i < c.Len && err == nil; i++ {
			entries.Children[0].AppendBytes(c.Key(i))
			err = r.Append(entries.Children[1], c.At(i))
			entries.EndRow()
		}
	default:
		for i := 0; i < c.Len && err == nil; i++ {
			err = r.Append(out.Children[0], c.At(i))
		}
	}
	out.EndList()
	return err
}

func (r *VariantReader) appendPrimitive(out *vector.Vector, v variantvalue.Value) error {
	if kind := v.Kind(); out.Type.Kind == types.KindDouble && kind >= variantvalue.Int8 && kind <= variantvalue.Decimal16 {
		vector.Append(out, asDouble(v))
		return nil
	}
	from := v.Type()
	if from.Equal(out.Type) {
		v.AppendTo(out)
		return nil
	}
	kernel, err := r.kernel(from, out.Type)
	if kernel == nil {
		return cmp.Or(err, r.reject(out, v))
	}
	r.arena.Reset()
	value := r.arena.New(from, 0)
	v.AppendTo(value)
	converted, err := kernel(&expr.Context{Env: r.env, Arena: &r.arena, Type: out.Type, Rows: 1}, []*vector.Vector{value})
	if err != nil || converted.IsNull(0) {
		return cmp.Or(err, r.reject(out, v))
	}
	out.AppendRow(converted, 0)
	return nil
}

func asDouble(number variantvalue.Value) float64 {
	switch kind := number.Kind(); {
	case kind < variantvalue.Double:
		return float64(number.Integer())
	case kind == variantvalue.Double:
		return number.Float()
	}
	unscaled, scale := number.Decimal()
	return decimal.Float(unscaled, scale, 64)
}

func (r *VariantReader) kernel(from, to types.Type) (_ expr.Kernel, err error) {
	key := [2]primitiveType{{from.Kind, from.Precision, from.Scale}, {to.Kind, to.Precision, to.Scale}}
	if !lo.HasKey(r.kernels, key) {
		impl, ok := conversion{env: r.env, from: from, to: to, ansi: true}.impl()
		switch {
		case !ok:
			impl.Kernel = nil
		case impl.Kernel == nil:
			impl.Kernel, err = impl.NewKernel(r.env)
		}
		r.kernels[key] = impl.Kernel
	}
	return r.kernels[key], err
}
