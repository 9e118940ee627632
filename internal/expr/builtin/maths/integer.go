package maths

import (
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

var integerEntries = []kit.Entry{
	{
		Usage: "factorial(n)", Doc: "The product of 1 to n, or null unless n is from 0 to 20.", Params: kit.Params{kit.Int},
		Result: types.Long, Impl: kit.Try1(factorial, nil),
	},
	{
		Usage: "bin(n)", Doc: "The binary digits of a bigint, in two's complement.", Params: kit.Params{kit.Long},
		Result: types.String, Impl: kit.Text1(func(dst []byte, n uint64) []byte { return appendDigits(dst, n, 2) }),
	},
	{
		Usage: "hex(x)", Doc: "The hexadecimal digits of a bigint, or of the bytes of a string or binary.",
		Params: kit.Params{kit.OneOf(kit.Long, kit.Binary, kit.String)}, Bind: bindHex,
	},
	{
		Usage: "unhex(str)", Doc: "The bytes that hexadecimal digits stand for, or null if there is another character.",
		Params: kit.Params{kit.String}, Result: types.Binary, Impl: kit.TryText1(valuetext.AppendUnhex, nil),
	},
	{
		Usage: "conv(num, from, to)", Doc: "Rewrites an unsigned 64-bit number from one base to another, from 2 to 36. A negative to makes it signed.",
		Params: kit.Params{kit.String, kit.Int, kit.Int}, Bind: bindConv,
	},
	shift("shiftleft", "<<", "Shifts the bits left by n, modulo the width.", func(x int64, n, _ int32) int64 { return x << n }),
	shift("shiftright", ">>", "Shifts the bits right, keeping the sign.", func(x int64, n, _ int32) int64 { return x >> n }),
	shift("shiftrightunsigned", ">>>", "Shifts the bits right, filling with zeros.", func(x int64, n, width int32) int64 {
		return int64(uint64(x) << (64 - width) >> (64 - width) >> n)
	}),
	{
		Usage: "bit_count(x)", Doc: "The bits that are set in an integer, as a bigint, or in a boolean.",
		Params: kit.Params{kit.OneOf(kit.Integral, kit.Exactly(types.Boolean))},
		Result: types.Int, Impl: kit.Map1(func(x int64) int32 { return int32(bits.OnesCount64(uint64(x))) }),
	},
	{
		Usage: "bit_get(x, pos)", Aliases: []string{"getbit"}, Doc: "The bit of an integer at pos, where 0 is the lowest.",
		Params: kit.Params{kit.Integral, kit.Int},
		Bind: func(_ expr.Binder, args []expr.Expr) (expr.Expr, error) {
			width := uint32(8 * args[0].Type().Width())
			return kit.Call("bit_get", types.Byte, kit.Try2(func(x int64, pos uint32) (int8, bool) {
				return int8(x >> pos & 1), pos < width
			}, kit.Fail("INVALID_PARAMETER_VALUE", "%s has no bit at position %s")), args...), nil
		},
	},
}

const maxFactorial = 20

func factorial(n int32) (int64, bool) {
	product := int64(1)
	for i := range int64(min(n, maxFactorial)) {
		product *= i + 1
	}
	return product, n >= 0 && n <= maxFactorial
}

// appendDigits writes n in a base, with capitals.
func appendDigits(dst []byte, n uint64, base int) []byte {
	start := len(dst)
	dst = strconv.AppendUint(dst, n, base)
	for i := start; i < len(dst); i++ {
		dst[i] &^= dst[i] & 0x40 >> 1 // Letters lose their lower-case bit, without a branch to mispredict.
	}
	return dst
}

func bindHex(_ expr.Binder, args []expr.Expr) (expr.Expr, error) {
	impl := kit.Text1(func(dst, data []byte) []byte { return valuetext.AppendHex(dst, data...) })
	if args[0].Type().Kind == types.KindLong {
		impl = kit.Text1(func(dst []byte, n uint64) []byte { return appendDigits(dst, n, 16) })
	}
	return kit.Call("hex", types.String, impl, args...), nil
}

func bindConv(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	overflow := kit.Fail("ARITHMETIC_OVERFLOW", "%s in base %s needs more than 64 bits").If(b.Env().ANSI)
	impl := kit.Rows(func(out *vector.Vector, args []*vector.Vector, row int) error {
		text, from, to := strings.Trim(args[0].Str(row), " "), args[1].Integer(row), args[2].Integer(row)
		if text == "" || from < 2 || from > 36 || max(to, -to) < 2 || max(to, -to) > 36 {
			out.AppendNull()
			return nil
		}
		text, negative := strings.CutPrefix(text, "-")
		n, fits := leadingNumber(text, uint64(from))
		if !fits && overflow != nil {
			return overflow(args, row)
		}
		out.Data = appendConverted(out.Data, n, negative, int(to))
		out.EndString()
		return nil
	})
	return kit.Call("conv", types.String, impl.Failing(overflow != nil), args...), nil
}

// leadingNumber reads digits up to the first other character. It saturates if they do not fit.
func leadingNumber(text string, base uint64) (n uint64, fits bool) {
	for i := range len(text) {
		digit := uint64(valuetext.DigitValue(text[i]))
		if digit >= base {
			break
		}
		high, low := bits.Mul64(n, base)
		if n = low + digit; high != 0 || n < low {
			return math.MaxUint64, false
		}
	}
	return n, true
}

func appendConverted(dst []byte, n uint64, negative bool, base int) []byte {
	switch large := int64(n) < 0; {
	case base > 0 && negative && large:
		n = math.MaxUint64
	case base > 0 && negative:
		n = -n
	case base < 0 && large:
		dst, n = append(dst, '-'), -n
	case base < 0 && negative:
		dst = append(dst, '-')
	}
	return appendDigits(dst, n, max(base, -base))
}

func shift(name, symbol, doc string, fn func(x int64, n, width int32) int64) kit.Entry {
	return kit.Entry{
		Usage: name + "(x, n)", Aliases: []string{symbol}, Doc: doc, Params: kit.Params{kit.OneOf(kit.Int, kit.Long), kit.Int},
		Display: func(name string, args []string) string {
			if name == symbol {
				return "(" + strings.Join(args, " "+symbol+" ") + ")"
			}
			return kit.CallName(name, args)
		},
		Bind: func(_ expr.Binder, args []expr.Expr) (expr.Expr, error) {
			t := args[0].Type()
			width := int32(8 * t.Width())
			return kit.Call(name, t, kit.Map2(func(x int64, n int32) int64 { return fn(x, n&(width-1), width) }), args...), nil
		},
	}
}
