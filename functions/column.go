package functions

import (
	"slices"

	"github.com/gleed/gleed/functions/window"
	"github.com/gleed/gleed/internal/api/argument"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// Column is an immutable expression. In its methods, a string operand is a literal.
type Column unresolved.Handle

func (c Column) apply(name string, operands ...any) Column {
	return callOptional(name, []any{c}, lits(operands)...)
}

// Alias names the column. A generator, such as Posexplode, takes a name for each of its columns.
func (c Column) Alias(name string, more ...string) Column {
	return wrap(&unresolved.Alias{Input: c.expr(), Names: append([]string{name}, more...)})
}

// Name is Alias.
func (c Column) Name(name string, more ...string) Column { return c.Alias(name, more...) }

// Cast converts to a type, given in DDL: "long", "decimal(12,2)", "array<string>". In ANSI mode, a value that does not
// convert is an error.
func (c Column) Cast(ddl string) Column { return c.cast(ddl, false) }

// AsType is Cast.
func (c Column) AsType(ddl string) Column { return c.Cast(ddl) }

// TryCast is Cast that gives null for a value that does not convert.
func (c Column) TryCast(ddl string) Column { return c.cast(ddl, true) }

func (c Column) cast(ddl string, try bool) Column {
	to, err := types.Parse(ddl)
	if err != nil {
		return wrap(&unresolved.Invalid{Err: err})
	}
	return wrap(&unresolved.Cast{Input: c.expr(), To: to, Try: try})
}

// Add returns c + other.
func (c Column) Add(other any) Column { return c.apply("+", other) }

// Sub returns c - other.
func (c Column) Sub(other any) Column { return c.apply("-", other) }

// Mul returns c * other.
func (c Column) Mul(other any) Column { return c.apply("*", other) }

// Div returns c / other: a decimal for decimals, and a double for other numbers.
func (c Column) Div(other any) Column { return c.apply("/", other) }

// Mod returns c % other, which has the sign of c.
func (c Column) Mod(other any) Column { return c.apply("%", other) }

// Pow returns c to the power of other.
func (c Column) Pow(other any) Column { return c.apply("power", other) }

// Neg returns -c.
func (c Column) Neg() Column { return c.apply("negative") }

// BitwiseAND returns c & other.
func (c Column) BitwiseAND(other any) Column { return c.apply("&", other) }

// BitwiseOR returns c | other.
func (c Column) BitwiseOR(other any) Column { return c.apply("|", other) }

// BitwiseXOR returns c ^ other.
func (c Column) BitwiseXOR(other any) Column { return c.apply("^", other) }

// Eq returns c = other, which is null if either is.
func (c Column) Eq(other any) Column { return c.apply("=", other) }

// Ne returns c != other.
func (c Column) Ne(other any) Column { return c.apply("!=", other) }

// Lt returns c < other.
func (c Column) Lt(other any) Column { return c.apply("<", other) }

// Le returns c <= other.
func (c Column) Le(other any) Column { return c.apply("<=", other) }

// Gt returns c > other.
func (c Column) Gt(other any) Column { return c.apply(">", other) }

// Ge returns c >= other.
func (c Column) Ge(other any) Column { return c.apply(">=", other) }

// EqNullSafe is Eq for which null equals null and nothing else.
func (c Column) EqNullSafe(other any) Column { return c.apply("<=>", other) }

// And returns c AND other. Other is computed only where c is not false.
func (c Column) And(other Column) Column { return c.apply("and", other) }

// Or returns c OR other. Other is computed only where c is not true.
func (c Column) Or(other Column) Column { return c.apply("or", other) }

// Not returns NOT c.
func (c Column) Not() Column { return c.apply("not") }

// IsNull reports whether c is null.
func (c Column) IsNull() Column { return c.apply("isnull") }

// IsNotNull reports whether c is not null.
func (c Column) IsNotNull() Column { return c.apply("isnotnull") }

// IsNaN reports whether c is NaN.
func (c Column) IsNaN() Column { return c.apply("isnan") }

// IsIn reports whether c equals one of the values, among which a slice is spread.
func (c Column) IsIn(values ...any) Column {
	return call("in", append([]unresolved.Expr{c.expr()}, argument.Values(values...)...)...)
}

// Between reports whether c is within the bounds, both included.
func (c Column) Between(lower, upper any) Column { return c.apply("between", lower, upper) }

// Like reports whether all of c matches a SQL pattern, in which _ is any character and % any text.
func (c Column) Like(pattern any) Column { return c.apply("like", pattern) }

// ILike is Like that ignores case.
func (c Column) ILike(pattern any) Column { return c.apply("ilike", pattern) }

// RLike reports whether a Java regular expression matches somewhere in c.
func (c Column) RLike(pattern any) Column { return c.apply("rlike", pattern) }

// Contains reports whether other occurs in c.
func (c Column) Contains(other any) Column { return c.apply("contains", other) }

// StartsWith reports whether c begins with other.
func (c Column) StartsWith(other any) Column { return c.apply("startswith", other) }

// EndsWith reports whether c ends with other.
func (c Column) EndsWith(other any) Column { return c.apply("endswith", other) }

// Substr returns length characters from startPos, which counts from 1, or from the end if it is negative.
func (c Column) Substr(startPos, length any) Column { return c.apply("substr", startPos, length) }

// GetItem returns an array's element at an index from 0, or a map's value for a key.
func (c Column) GetItem(key any) Column { return c.apply("getitem", key) }

// GetField returns a field of a struct.
func (c Column) GetField(name string) Column {
	return wrap(&unresolved.Field{Input: c.expr(), Name: name})
}

// WithField adds a field to a struct, or replaces it. A name with dots reaches into nested structs.
func (c Column) WithField(name string, col Column) Column { return c.apply("withfield", name, col) }

// DropFields removes fields from a struct. A name with dots reaches into nested structs.
func (c Column) DropFields(names ...string) Column { return c.apply("dropfields", lits(names)...) }

// Transform returns fn(c), so that a helper fits in a chain of calls.
func (c Column) Transform(fn func(Column) Column) Column { return fn(c) }

// When adds a branch to the result of [When].
func (c Column) When(cond Column, value any) Column {
	return c.branch("When", cond.expr(), argument.Value(value))
}

// Otherwise gives the result of [When] a value for the rows that meet no condition.
func (c Column) Otherwise(value any) Column { return c.branch("Otherwise", argument.Value(value)) }

func (c Column) branch(method string, more ...unresolved.Expr) Column {
	switch e := c.expr().(type) {
	case *unresolved.Invalid:
		return c
	case *unresolved.Call:
		if e.Name == "when" && e.User == nil && len(e.Args)%2 == 0 {
			return call("when", slices.Concat(e.Args, more)...)
		}
	}
	return wrap(unresolved.Invalidf("", "%s can only follow When", method))
}

// Over applies an aggregate or a window function to a window.
func (c Column) Over(w window.Spec) Column {
	return wrap(&unresolved.Over{Input: c.expr(), Window: unresolved.UnwrapWindow(unresolved.WindowHandle(w))})
}

func (c Column) order(descending, nullsFirst bool) Column {
	return wrap(&unresolved.SortOrder{Input: unresolved.Ordered(c.expr()).Input, Descending: descending, NullsFirst: nullsFirst})
}

// Asc sorts in ascending order, nulls first.
func (c Column) Asc() Column { return c.AscNullsFirst() }

// AscNullsFirst sorts in ascending order, nulls first.
func (c Column) AscNullsFirst() Column { return c.order(false, true) }

// AscNullsLast sorts in ascending order, nulls last.
func (c Column) AscNullsLast() Column { return c.order(false, false) }

// Desc sorts in descending order, nulls last.
func (c Column) Desc() Column { return c.DescNullsLast() }

// DescNullsFirst sorts in descending order, nulls first.
func (c Column) DescNullsFirst() Column { return c.order(true, true) }

// DescNullsLast sorts in descending order, nulls last.
func (c Column) DescNullsLast() Column { return c.order(true, false) }
