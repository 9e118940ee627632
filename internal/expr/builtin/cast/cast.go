// Package cast converts between types as Spark's CAST does.
package cast

import (
	"fmt"
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/variantvalue"
)

// To returns e as CAST converts it under the session's ANSI setting, or e itself if it has the type.
func To(env *runenv.Env, e expr.Expr, to types.Type) (expr.Expr, error) {
	return conversion{env: env, from: e.Type(), to: to, ansi: env.ANSI, strict: env.ANSI}.bind("cast", e)
}

// Try is TRY_CAST: it follows the ANSI rules, and gives null where they would fail.
func Try(env *runenv.Env, e expr.Expr, to types.Type) (expr.Expr, error) {
	return conversion{env: env, from: e.Type(), to: to, ansi: true}.bind("try_cast", e)
}

// conversion is one cast.
type conversion struct {
	env      *runenv.Env
	from, to types.Type
	ansi     bool // whether the ANSI rules say what is invalid
	strict   bool // whether what is invalid fails
	// column is set if the value is to be stored in one.
	column string
}

func (c conversion) bind(name string, e expr.Expr) (expr.Expr, error) {
	if c.from.Equal(c.to) {
		return e, nil
	}
	if special := c.specialDatetime(e); special != nil {
		return special, nil
	}
	if impl, ok := c.impl(); ok {
		return kit.Call(name, c.to, impl, e), nil
	}
	return nil, errs.New("DATATYPE_MISMATCH", "cannot cast %s to %s", c.from.SQL(), c.to.SQL())
}

// impl returns the kernel, if the cast is allowed.
func (c conversion) impl() (kit.Impl, bool) {
	from, to := c.from, c.to
	switch {
	case from.Equal(to):
		return kit.Relabel, true
	case from.Kind == types.KindVoid:
		return allNull, true
	case from.Kind == types.KindVariant:
		return c.fromVariant(), variantvalue.Holds(to)
	case to.Kind == types.KindVariant:
		// An object has no order of its fields, so making one takes to_variant_object.
		return ToVariant(), variantvalue.Holds(from) && !from.Contains(types.KindStruct) && !from.Contains(types.KindMap)
	case to.Kind == types.KindString:
		return c.toString(), true
	case from.Kind == types.KindString:
		return c.fromString()
	case from.IsNested() || to.IsNested():
		return c.nested()
	case from.IsInterval() || to.IsInterval():
		return c.interval()
	case from.IsDatetime() || to.IsDatetime():
		return c.datetime()
	case to.Kind == types.KindBinary:
		return c.integerToBinary(), from.IsIntegral() && !c.ansi
	case from.Kind == types.KindBinary || to.Kind == types.KindVoid:
		return kit.Impl{}, false
	}
	return c.number(), true
}

var allNull = kit.Kernel(expr.MaskNulls, func(c *expr.Context, _ []*vector.Vector) (*vector.Vector, error) {
	return vector.Null(c.Type, c.Rows), nil
})

func (c conversion) failure(class, problem string) kit.Failure {
	if c.column != "" {
		column := strings.ReplaceAll(c.column, "%", "%%")
		return kit.Fail("CAST_OVERFLOW_IN_TABLE_INSERT",
			fmt.Sprintf("cannot store %%s in `%s`, which is %s: %s", column, c.to.SQL(), problem))
	}
	format := fmt.Sprintf("cannot cast %%s to %s: %s. try_cast gives null instead", c.to.SQL(), problem)
	return kit.Fail(class, format).If(c.strict)
}

func (c conversion) overflow() kit.Failure { return c.failure("CAST_OVERFLOW", "it is out of range") }

func (c conversion) malformed() kit.Failure {
	return c.failure("CAST_INVALID_INPUT", "it is malformed")
}

func (c conversion) tooManyDigits() kit.Failure {
	return c.failure("NUMERIC_VALUE_OUT_OF_RANGE", "it has too many digits")
}
