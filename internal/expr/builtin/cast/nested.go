package cast

import (
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

// nested converts the elements of an array, the entries of a map, or the fields of a struct, by position.
func (c conversion) nested() (kit.Impl, bool) {
	if c.from.Kind != c.to.Kind || len(c.from.Fields) != len(c.to.Fields) || c.from.Kind == types.KindMap && c.losesKeys() {
		return kit.Impl{}, false
	}
	var parts []conversion
	if c.from.Kind == types.KindStruct {
		for i, field := range c.from.Fields {
			parts = append(parts, c.between(field.Type, c.to.Fields[i].Type))
		}
	} else {
		parts = append(parts, c.between(c.from.Elem(), c.to.Elem()))
	}
	// Skipping nulls keeps the arbitrary values under them from the parts.
	impl := kit.Impl{Scalar: expr.Scalar{Nulls: expr.SkipNulls}}
	scalars := make([]expr.Scalar, len(parts))
	for i, part := range parts {
		partImpl, ok := part.impl()
		if !ok {
			return impl, false
		}
		scalars[i], impl.Traits = partImpl.Scalar, impl.Traits|partImpl.Traits
	}
	impl.NewKernel = func(env *runenv.Env) (expr.Kernel, error) {
		own := make(partKernels, len(scalars))
		for i, scalar := range scalars {
			if own[i] = scalar; scalar.Kernel == nil {
				var err error
				if own[i].Kernel, err = scalar.NewKernel(env); err != nil {
					return nil, err
				}
			}
		}
		return own.convert, nil
	}
	return impl, true
}

func (c conversion) between(from, to types.Type) conversion {
	c.from, c.to = from, to
	return c
}

// losesKeys reports whether a map's keys could become null.
func (c conversion) losesKeys() bool {
	if c.strict {
		return false
	}
	keys := c.between(c.from.Key(), c.to.Key())
	keys.strict = true
	impl, _ := keys.impl()
	return impl.Traits&expr.CanFail != 0
}

// partKernels has a kernel for each child of a vector.
type partKernels []expr.Scalar

func (p partKernels) convert(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	v, out := args[0], c.Result()
	for i, child := range v.Children {
		if v.Offsets != nil {
			child = child.Slice(int(v.Offsets[0]), int(v.Offsets[v.Len]))
			for row, offset := range v.Offsets {
				out.Offsets[row] = offset - v.Offsets[0]
			}
		}
		converted, err := convertChild(c, p[i], child, out.Children[i].Type)
		if err != nil {
			return nil, err
		}
		out.Children[i] = c.Arena.Flatten(converted)
	}
	return out, nil
}

func convertChild(outer *expr.Context, scalar expr.Scalar, child *vector.Vector, to types.Type) (*vector.Vector, error) {
	a, rows := outer.Arena, child.Len
	c := &expr.Context{Env: outer.Env, Arena: a, Type: to, Rows: rows}
	var present []int32
	if vector.AnyMark(child.Nulls) {
		present = a.Where(child.Nulls, false)
		child, c.Rows = a.Take(child.WithoutNulls(), present), len(present)
	}
	if c.Rows == 0 {
		return vector.Null(to, rows), nil
	}
	converted, err := scalar.Kernel(c, []*vector.Vector{child})
	if err != nil || present == nil {
		return converted, err
	}
	return a.Spread(converted, present, rows), nil
}
