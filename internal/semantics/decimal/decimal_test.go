package decimal

import (
	"testing"

	reference "github.com/shopspring/decimal"
	"pgregory.net/rapid"

	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/dev/property"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

func draw(t *rapid.T) (int128.Int, int, reference.Decimal) {
	digits := reference.RequireFromString(rapid.StringMatching(`-?[0-9]{1,19}([0-9]{19})?`).Draw(t, "digits")).BigInt()
	x, _ := int128.FromBig(digits)
	scale := rapid.IntRange(0, types.MaxPrecision).Draw(t, "scale")
	return x, scale, reference.NewFromBigInt(digits, int32(-scale))
}

func TestArithmeticMatchesReference(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		x, xScale, a := draw(t)
		y, yScale, b := draw(t)
		to := types.Decimal(types.MaxPrecision, rapid.IntRange(0, types.MaxPrecision).Draw(t, "result scale"))
		expect := func(operation string, exact reference.Decimal) func(int128.Int, bool) {
			want, fits := int128.FromBig(exact.Round(int32(to.Scale)).Shift(int32(to.Scale)).BigInt())
			return func(got int128.Int, ok bool) {
				if ok != (fits && want.Fits(to.Precision)) || ok && got != want {
					t.Fatalf("%s of %v and %v as %v: got %v, %v", operation, a, b, to, got.Big(), ok)
				}
			}
		}
		expect("sum", a.Add(b))(Add(x, xScale, y, yScale, to))
		expect("product", a.Mul(b))(Multiply(x, y, xScale+yScale, to))
		if !y.IsZero() {
			expect("quotient", a.DivRound(b, int32(to.Scale)))(Divide(x, y, xScale-yScale, to))
		}
		parsed, outcome := valuetext.ParseDecimal(valuetext.AppendScientificDecimal(nil, x, xScale), to.Precision, to.Scale)
		expect("text", a)(parsed, outcome == valuetext.Parsed)
		f := Float(x, xScale, 64)
		if f != a.InexactFloat64() {
			t.Fatalf("%v as a double is %v", a, f)
		}
		expect("double", reference.NewFromFloat(f))(FromFloat(f, to))
	})
}
