package operators

import (
	"slices"

	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/coerce"
)

// operator is a binary operation on numbers.
type operator string

const (
	add       operator = "+"
	subtract  operator = "-"
	multiply  operator = "*"
	divide    operator = "/"
	quotient  operator = "div"
	remainder operator = "%"
	modulo    operator = "pmod"
	bitAnd    operator = "&"
	bitOr     operator = "|"
	bitXor    operator = "^"
)

var arithmeticEntries = []kit.Entry{
	add.entry("Adds numbers, or an interval to a date or time."),
	subtract.entry("Subtracts numbers, dates, times or intervals."),
	multiply.entry("Multiplies numbers, or an interval by a number."),
	divide.entry("Divides. The result is a decimal for decimals, and a double for other numbers."),
	quotient.entry("Divides integers, decimals or intervals, and drops the fraction."),
	remainder.entry("The remainder of a division, with the sign of a."),
	bitAnd.entry("The bits that are set in both integers."),
	bitOr.entry("The bits that are set in either integer."),
	bitXor.entry("The bits that are set in just one of the integers."),
	remainder.function("mod", false, "The same as a % b."),
	modulo.function("pmod", false, "The remainder of a division, which is not negative if b is positive."),
	add.function("try_add", true, "a + b, or null on overflow."),
	subtract.function("try_subtract", true, "a - b, or null on overflow."),
	multiply.function("try_multiply", true, "a * b, or null on overflow."),
	divide.function("try_divide", true, "a / b, or null on overflow or if b is 0."),
	remainder.function("try_mod", true, "a % b, or null if b is 0."),
}

func (op operator) entry(doc string) kit.Entry {
	entry := op.function(string(op), false, doc)
	entry.Usage, entry.Display = "a "+string(op)+" b", infix(string(op))
	return entry
}

func (op operator) function(name string, try bool, doc string) kit.Entry {
	bind := func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		ansi := b.Env().ANSI
		return arithmetic{op: op, name: name, checked: ansi || try, strict: ansi && !try}.bind(b, args)
	}
	return kit.Entry{Name: name, Usage: name + "(a, b)", Doc: doc, Params: anyTwo, Bind: bind}
}

func (op operator) divides() bool {
	return op == divide || op == quotient || op == remainder || op == modulo
}

func (op operator) isBitwise() bool { return op == bitAnd || op == bitOr || op == bitXor }

// arithmetic is one use of an operator.
type arithmetic struct {
	op      operator
	name    string
	checked bool // whether integers are kept from wrapping around
	strict  bool // whether a row without a result fails
	// safeDivisor is set for a constant divisor other than 0 and -1.
	safeDivisor bool
}

func isTemporal(e expr.Expr) bool { return e.Type().IsDatetime() || e.Type().IsInterval() }

func (a arithmetic) bind(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	if slices.ContainsFunc(args, isTemporal) && slices.Contains([]operator{add, subtract, multiply, divide}, a.op) {
		e, err := b.Call("datetime"+string(a.op), args...)
		if err == nil && a.checked && !a.strict {
			e = kit.OrNull(a.name, e)
		}
		return e, err
	}
	left, right, ok := a.operandTypes(args[0], args[1], b.Env().ANSI)
	if !ok {
		return nil, kit.Mismatch(b, "it does not apply to %s", kit.TypeNames(args))
	}
	args, err := kit.Convert(b, args, kit.CastTo(left), kit.CastTo(right))
	if err != nil {
		return nil, err
	}
	if a.op.divides() {
		a.safeDivisor = isSafeDivisor(b, args[1])
	}
	var op *expr.Op
	if left.Kind == types.KindDecimal {
		result := a.decimalType(left, right)
		op = a.decimalImpl(left, right, result).Op(a.name, result)
	} else if op = a.primitiveImpl(left).Op(a.name, left); a.op == quotient {
		op.Result = types.Long
	}
	if a.name == string(a.op) && a.op != modulo {
		op.Infix = a.name
	}
	op.OnlyOverflows = !a.op.divides()
	return expr.NewCall(op, args...), nil
}

func isSafeDivisor(b expr.Binder, divisor expr.Expr) bool {
	value := b.Constant(divisor)
	switch {
	case value == nil || value.IsNull(0):
		return false
	case value.Type.IsFloating():
		floats := kit.Read[float64](nil, value)
		return floats.At(0) != 0
	}
	return !value.Unscaled(0).IsZero() && value.Unscaled(0) != int128.From(-1)
}

// operandTypes returns the types to which the operands are cast. They differ only if both are decimals.
func (a arithmetic) operandTypes(x, y expr.Expr, ansi bool) (left, right types.Type, ok bool) {
	left, right = x.Type(), y.Type()
	if !ansi {
		left, right = doubleForString(left), doubleForString(right)
	}
	common, ok := coerce.Common(left, right, ansi)
	switch {
	case !ok:
	case common.Kind == types.KindDecimal:
		return decimalOperand(x, common), decimalOperand(y, common), !a.op.isBitwise()
	case a.op.isBitwise():
		common, ok = kit.Integral.Accept(common, ansi)
	case a.op == quotient && (common.Kind == types.KindDayTime || common.Kind == types.KindYearMonth):
	case a.op == quotient:
		common, ok = types.Long, common.IsIntegral() || common.Kind == types.KindVoid
	case !common.IsNumeric():
		common, ok = types.Double, common.Kind == types.KindVoid
	case a.op == divide:
		common = types.Double
	}
	return common, common, ok
}

func doubleForString(t types.Type) types.Type {
	if t.Kind == types.KindString {
		return types.Double
	}
	return t
}

// decimalOperand gives an integer literal just the digits that it needs, which keeps results from losing scale.
func decimalOperand(e expr.Expr, ofNull types.Type) types.Type {
	t := e.Type()
	if t.Kind == types.KindVoid {
		return ofNull
	}
	literal, ok := e.(*expr.Literal)
	if !ok || !t.IsIntegral() || t.Kind == types.KindByte || literal.Value.IsNull(0) {
		return coerce.AsDecimal(t)
	}
	digits := 1
	for !literal.Value.Unscaled(0).Fits(digits) {
		digits++
	}
	return types.Decimal(digits, 0)
}

// overflow is the failure of a result that is out of range.
func (a arithmetic) overflow(class string) kit.Failure {
	return kit.Fail(class, "%s "+string(a.op)+" %s overflows: use a wider type, or a try_ function, which gives null").If(a.strict)
}

// byZero is the failure of a division by zero.
func (a arithmetic) byZero() kit.Failure {
	if a.op == remainder || a.op == modulo {
		return kit.Fail("REMAINDER_BY_ZERO", "cannot take the remainder of %s by zero: try_mod gives null instead").If(a.strict)
	}
	return kit.Fail("DIVIDE_BY_ZERO", "cannot divide %s by zero: try_divide gives null instead").If(a.strict)
}
