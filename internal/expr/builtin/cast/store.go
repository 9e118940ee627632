package cast

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/coerce"
)

// Strictly is To as with ANSI mode on, whatever the setting.
func Strictly(env *runenv.Env, e expr.Expr, to types.Type) (expr.Expr, error) {
	return conversion{env: env, from: e.Type(), to: to, ansi: true, strict: true}.bind("cast", e)
}

// Store returns e as a declared column holds it. A value that does not fit is an error, whatever the settings.
func Store(env *runenv.Env, e expr.Expr, to types.Field) (expr.Expr, error) {
	plain := to.Type.Plain()
	if !coerce.Storable(e.Type(), plain) {
		return nil, errs.New("INCOMPATIBLE_DATA_FOR_TABLE", "cannot store %s in `%s`, which is %s: cast it",
			e.Type().SQL(), to.Name, plain.SQL())
	}
	e, err := conversion{env: env, from: e.Type(), to: plain, ansi: true, strict: true, column: to.Name}.bind("store", e)
	if err != nil || !to.NotNull && !to.Type.IsConstrained() {
		return e, err
	}
	// The second argument tells apart the checks of different columns.
	return kit.Call("constrain", plain, constraint{column: to}.impl().Failing(true), e, expr.String(to.DDL())), nil
}

// Padded returns e with the spaces that its declared type's char(n) have. It checks nothing.
func Padded(e expr.Expr, declared types.Type) expr.Expr {
	if !hasChar(declared) {
		return e
	}
	c := constraint{column: types.Field{Type: declared}, onlyPads: true}
	return kit.Call("pad_char", e.Type(), c.impl(), e, expr.String(declared.DDL()))
}

func hasChar(t types.Type) bool {
	return t.Bound == types.Char || slices.ContainsFunc(t.Fields, func(f types.Field) bool { return hasChar(f.Type) })
}

// constraint enforces the lengths and the NOT NULLs of a column.
type constraint struct {
	column   types.Field
	onlyPads bool
}

func (k constraint) impl() kit.Impl {
	return kit.Kernel(expr.OwnNulls, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		if !k.column.Type.IsConstrained() && !vector.AnyMark(args[0].NullMarks()) {
			return args[0], nil
		}
		out := c.Builder()
		for row := range c.Rows {
			if err := k.append(c.Arena, out, args[0], row, &k.column); err != nil {
				return nil, err
			}
		}
		return out, nil
	})
}

func (k constraint) append(arena *vector.Arena, out, v *vector.Vector, row int, f *types.Field) (err error) {
	if v.IsNull(row) {
		out.AppendNull()
		if f.NotNull && !k.onlyPads {
			return errs.New("NOT_NULL_ASSERT_VIOLATION", "`%s` is NOT NULL, but got a null", f.Name)
		}
		return nil
	}
	switch v, row = v.Resolve(row); {
	case f.Type.Bound != types.Unbounded:
		return k.appendText(arena, out, v.Bytes(row), f.Type)
	case f.Type.Kind == types.KindStruct:
		for i := 0; i < len(v.Children) && err == nil; i++ {
			err = k.append(arena, out.Children[i], v.Children[i], row, &f.Type.Fields[i])
		}
		out.EndRow()
	case f.Type.IsNested():
		element := types.Field{Name: f.Name, Type: f.Type.Elem()}
		for i, end := v.Span(row); i < end && err == nil; i++ {
			err = k.append(arena, out.Children[0], v.Children[0], i, &element)
		}
		out.EndList()
	default:
		out.AppendRow(v, row)
	}
	return err
}

// appendText drops spaces at the end to make a text fit, but nothing else.
func (k constraint) appendText(arena *vector.Arena, out *vector.Vector, text []byte, t types.Type) error {
	spare := int(t.Length) - utf8.RuneCount(text)
	if spare < 0 && !k.onlyPads {
		if len(text)-len(bytes.TrimRight(text, " ")) < -spare {
			return errs.New("EXCEED_LIMIT_LENGTH", "a text of %d characters does not fit the %s of `%s`",
				utf8.RuneCount(text), t.Declared(), k.column.Name)
		}
		text = text[:len(text)+spare]
	}
	out.Data = append(out.Data, text...)
	if t.Bound == types.Char && spare > 0 {
		arena.CheckSize(int64(len(out.Data) + spare))
		out.Data = append(out.Data, bytes.Repeat([]byte{' '}, spare)...)
	}
	out.EndString()
	return nil
}
