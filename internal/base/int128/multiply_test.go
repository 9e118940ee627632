package int128

import (
	"math/big"
	"testing"

	"pgregory.net/rapid"

	"github.com/gleed/gleed/internal/dev/property"
)

var anyInt = rapid.Custom(func(t *rapid.T) Int {
	x := Int{rapid.Uint64().Draw(t, "lo") * 0x9e3779b97f4a7c15, int64(rapid.Uint64().Draw(t, "hi") * 0x9e3779b97f4a7c15 >> 1)}
	x, _ = FromBig(new(big.Int).Rsh(x.Big(), rapid.UintRange(0, 127).Draw(t, "shift")))
	return x.NegIf(rapid.Bool().Draw(t, "negative"))
})

func TestArithmeticMatchesBig(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		a, b := anyInt.Draw(t, "a"), anyInt.Draw(t, "b")
		want, fits := FromBig(new(big.Int).Mul(a.Big(), b.Big()))
		if got, ok := a.Mul(b); ok != fits || ok && got != want {
			t.Fatalf("%v * %v = %v, %v", a.Big(), b.Big(), got.Big(), ok)
		}
		if a.Compare(b) != a.Big().Cmp(b.Big()) || a.Fits(20) != (len(a.Abs().Big().String()) <= 20) {
			t.Fatalf("%v and %v are ordered or measured wrongly", a.Big(), b.Big())
		}
		if b.IsZero() {
			return
		}
		wantQ, wantR := new(big.Int).QuoRem(a.Big(), b.Big(), new(big.Int))
		if q, r := a.QuoRem(b); q.Big().Cmp(wantQ) != 0 || r.Big().Cmp(wantR) != 0 {
			t.Fatalf("%v / %v = %v rest %v", a.Big(), b.Big(), q.Big(), r.Big())
		}
	})
}
