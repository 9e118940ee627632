package kit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/semantics/coerce"
)

// Param says what an argument may be.
type Param struct {
	// Wants completes "must be ...".
	Wants string
	// Accept returns the type to which an argument of type t is converted.
	Accept func(t types.Type, ansi bool) (types.Type, bool)
}

// Params lists a function's parameters.
type Params = []Param

// Parameters that convert their argument to one type, by Spark's implicit casts.
var (
	Boolean      = Of(types.Boolean)
	Int          = Of(types.Int)
	Long         = Of(types.Long)
	Double       = Of(types.Double)
	String       = Of(types.String)
	Binary       = Of(types.Binary)
	Date         = Of(types.Date)
	Timestamp    = Of(types.Timestamp)
	TimestampNTZ = Of(types.TimestampNTZ)
)

// Parameters that take a class of types.
var (
	Any            = Param{"of any type", func(t types.Type, _ bool) (types.Type, bool) { return t, true }}
	Orderable      = Where("of a type that can be ordered", types.Type.Orderable, types.Void)
	Integral       = Where("an integer", types.Type.IsIntegral, types.Int)
	Numeric        = OneOf(Where("numeric", types.Type.IsNumeric, types.Double), Double).Wanting("numeric")
	StringOrBinary = OneOf(String, Binary)
	DayTime        = OfKind("a day-time interval", types.DayTime)
	YearMonth      = OfKind("a year-month interval", types.YearMonth)
	Array          = OfKind("an array", types.Array(types.Void))
	Map            = OfKind("a map", types.Map(types.Void, types.Void))
	Struct         = OfKind("a struct", types.Struct())
	Variant        = Exactly(types.Variant)
)

// Hashable takes the types whose equal values are stored alike.
var Hashable = Where("of a type without maps or variants", types.Type.Groupable, types.Void)

// Of takes whatever converts implicitly to the type.
func Of(to types.Type) Param {
	return Param{to.SQL(), func(t types.Type, ansi bool) (types.Type, bool) { return to, coerce.Implicit(t, to, ansi) }}
}

// Exactly takes only the type, and an untyped null.
func Exactly(t types.Type) Param { return Where(t.SQL(), t.Equal, t) }

// OfKind takes the types of the same kind as ofNull, as they are.
func OfKind(wants string, ofNull types.Type) Param {
	return Where(wants, func(t types.Type) bool { return t.Kind == ofNull.Kind }, ofNull)
}

// Where takes the types that pass the test, as they are. An untyped null gets the type ofNull.
func Where(wants string, test func(types.Type) bool, ofNull types.Type) Param {
	return Param{wants, func(t types.Type, _ bool) (types.Type, bool) {
		if t.Kind == types.KindVoid {
			return ofNull, true
		}
		return t, test(t)
	}}
}

// Typed refuses an untyped null where p would take one.
func Typed(p Param) Param {
	return Param{Wants: p.Wants, Accept: func(t types.Type, ansi bool) (types.Type, bool) {
		to, ok := p.Accept(t, ansi)
		return to, ok && t.Kind != types.KindVoid
	}}
}

// OneOf leaves an argument as it is if any of the choices would, and otherwise converts it for the first that can.
func OneOf(choices ...Param) Param {
	wants := make([]string, len(choices))
	for i, choice := range choices {
		wants[i] = choice.Wants
	}
	return Param{strings.Join(wants, " or "), func(t types.Type, ansi bool) (first types.Type, found bool) {
		for _, choice := range slices.Backward(choices) {
			if to, ok := choice.Accept(t, ansi); ok {
				if first, found = to, true; to.Equal(t) {
					break
				}
			}
		}
		return first, found
	}}
}

// Wanting returns p with another description.
func (p Param) Wanting(wants string) Param { return Param{wants, p.Accept} }

// Convert checks and casts each argument for its parameter. The last parameter serves any further arguments.
func Convert(b expr.Binder, args []expr.Expr, params ...Param) ([]expr.Expr, error) {
	converted := make([]expr.Expr, len(args))
	for i, arg := range args {
		param := params[min(i, len(params)-1)]
		to, ok := param.Accept(arg.Type(), b.Env().ANSI)
		if !ok {
			return nil, Mismatch(b, "argument %d must be %s, but is %s", i+1, param.Wants, arg.Type().SQL())
		}
		var err error
		if converted[i], err = b.Cast(arg, to); err != nil {
			return nil, err
		}
	}
	return converted, nil
}

// CastTo takes whatever CAST converts to the type.
func CastTo(to types.Type) Param {
	return Param{to.SQL(), func(types.Type, bool) (types.Type, bool) { return to, true }}
}

// Unify casts the arguments to the type that a rule of package coerce finds for them.
func Unify(b expr.Binder, rule coerce.Rule, args []expr.Expr) ([]expr.Expr, error) {
	common, ok := coerce.All(rule, expr.Types(args), b.Env().ANSI)
	if !ok {
		return nil, Mismatch(b, "%s have no common type", TypeNames(args))
	}
	return Convert(b, args, CastTo(common))
}

// SameShape reports whether two types differ at most in the names of fields.
func SameShape(a, b types.Type) bool {
	if !a.IsNested() {
		return a.Equal(b)
	}
	return a.Kind == b.Kind && slices.EqualFunc(a.Fields, b.Fields, func(x, y types.Field) bool { return SameShape(x.Type, y.Type) })
}

// TypeNames lists the types of the arguments, for a message.
func TypeNames(args []expr.Expr) string {
	names := make([]string, len(args))
	for i, arg := range args {
		names[i] = arg.Type().SQL()
	}
	return strings.Join(names, " and ")
}

// Mismatch returns a DATATYPE_MISMATCH error about the call being bound.
func Mismatch(b expr.Binder, format string, args ...any) error {
	return errs.New("DATATYPE_MISMATCH", "cannot resolve `%s`: %s", b.Name(), fmt.Sprintf(format, args...))
}

// Constant returns the value of argument i, which may be null, or an error if it is not constant.
func Constant(b expr.Binder, args []expr.Expr, i int) (*vector.Vector, error) {
	if value := b.Constant(args[i]); value != nil {
		return value, nil
	}
	return nil, Mismatch(b, "argument %d must be a constant", i+1)
}

// ConstantString returns the value of a string expression, if it is constant and not null.
func ConstantString(b expr.Binder, e expr.Expr) (string, bool) {
	if value := b.Constant(e); value != nil && !value.IsNull(0) {
		return value.Str(0), true
	}
	return "", false
}

// ConstantInt returns the value of an integer expression, if it is constant and not null.
func ConstantInt(b expr.Binder, e expr.Expr) (int64, bool) {
	if value := b.Constant(e); value != nil && !value.IsNull(0) {
		return value.Integer(0), true
	}
	return 0, false
}
