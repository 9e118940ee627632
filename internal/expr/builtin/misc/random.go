package misc

import (
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

// Bounds on arguments, past which one row would take too long or too much memory.
const (
	maxRandomText  = 1 << 16
	maxPoissonMean = 1e6
)

var randoms = []kit.Entry{
	{
		Usage: "rand([seed])", Aliases: []string{"random"}, Doc: "Returns a random number from 0 up to 1.", Params: kit.Params{kit.Integral}, Optional: 1,
		Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
			return drawing(b, types.Double, args, 0, (*xorshift).uniform)
		},
	},
	{
		Usage: "randn([seed])", Doc: "Returns a random number from the standard normal distribution.", Params: kit.Params{kit.Integral}, Optional: 1,
		Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
			return drawing(b, types.Double, args, 0, (*xorshift).normal)
		},
	},
	{
		Usage: "uniform(min, max[, seed])", Doc: "Returns a random number from min up to max, of their type. Both are constants.",
		Params: kit.Params{kit.Numeric, kit.Numeric, kit.Integral}, Optional: 1, Bind: bindUniform,
	},
	{
		Usage: "randstr(length[, seed])", Doc: "Returns a random string of letters and digits. length is a constant of up to 65,536.",
		Params: kit.Params{kit.Int, kit.Integral}, Optional: 1, Bind: bindRandomText,
	},
	{Usage: "uuid([seed])", Doc: "Returns a random version 4 UUID.", Params: kit.Params{kit.Integral}, Optional: 1, Bind: bindUUID,
		Display: func(string, []string) string { return "uuid()" }},
	{Name: "poisson_count", Params: kit.Params{kit.Double, kit.Long}, Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		value := b.Constant(args[0])
		if value == nil || !(vector.Values[float64](value)[0] <= maxPoissonMean) {
			return nil, kit.Mismatch(b, "the fraction of a sample must be a constant of at most %g", maxPoissonMean)
		}
		return drawing(b, types.Long, args, 1, func(x *xorshift) int64 { return x.poisson(vector.Values[float64](value)[0]) })
	}},
}

// seedOf returns argument i, which is a constant, or a random seed if there is none.
func seedOf(b expr.Binder, args []expr.Expr, i int) (int64, error) {
	if i == len(args) {
		return rand.Int64(), nil
	}
	seed, err := kit.Constant(b, args, i)
	if err != nil || seed.IsNull(0) {
		return 0, err
	}
	return seed.Integer(0) + b.Env().SeedShift, nil
}

func drawing[T any](b expr.Binder, result types.Type, args []expr.Expr, seedAt int, draw func(*xorshift) T) (expr.Expr, error) {
	seed, err := seedOf(b, args, seedAt)
	return perMorsel(b.Name(), result, func(morsel int) func() T {
		random := newXorshift(seed + int64(morsel))
		return func() T { return draw(random) }
	}, args...), err
}

func bindUniform(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	result := uniformType(args[0].Type(), args[1].Type())
	var bounds [2]float64
	for i := range bounds {
		bound, err := b.Cast(args[i], types.Double)
		if err != nil {
			return nil, err
		}
		value := b.Constant(bound)
		if value == nil {
			return nil, kit.Mismatch(b, "argument %d must be a constant", i+1)
		}
		if value.IsNull(0) {
			return expr.Null(result), nil
		}
		bounds[i] = vector.Values[float64](value)[0]
	}
	drawn, err := drawing(b, types.Double, args, 2, func(x *xorshift) float64 { return bounds[0] + (bounds[1]-bounds[0])*x.uniform() })
	if err != nil {
		return nil, err
	}
	return b.Cast(drawn, result)
}

// uniformType is that of the wider bound, unchanged.
func uniformType(a, b types.Type) types.Type {
	if a.Kind == types.KindVoid || b.Kind == types.KindVoid {
		return types.Double
	}
	if b.Kind > a.Kind || b.Kind == a.Kind && b.Precision > a.Precision {
		return b
	}
	return a
}

func bindRandomText(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	const alphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	length, ok := kit.ConstantInt(b, args[0])
	if !ok || length < 0 || length > maxRandomText {
		return nil, kit.Mismatch(b, "the length must be a constant from 0 to %d", maxRandomText)
	}
	seed, err := seedOf(b, args, 1)
	return perMorsel("randstr", types.String, func(morsel int) func() []byte {
		random, text := newXorshift(seed+int64(morsel)), make([]byte, length)
		return func() []byte {
			for i := range text {
				n := int32(random.next(32)) % int32(len(alphabet))
				text[i] = alphabet[max(n, -n)]
			}
			return text
		}
	}, args...), err
}

func bindUUID(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	var key [32]byte
	for i := 0; i < 24; i += 8 {
		seed, err := seedOf(b, args, 0)
		if err != nil {
			return nil, err
		}
		binary.LittleEndian.PutUint64(key[i:], uint64(seed))
	}
	return perMorsel("uuid", types.String, func(morsel int) func() []byte {
		own := key
		binary.LittleEndian.PutUint64(own[24:], uint64(morsel))
		random, text := rand.NewChaCha8(own), make([]byte, 0, 37)
		return func() []byte {
			var id [16]byte
			_, _ = random.Read(id[:]) // It never fails.
			id[6], id[8] = id[6]&0x0F|0x40, id[8]&0x3F|0x80
			text = text[:0]
			for _, part := range [...][]byte{id[:4], id[4:6], id[6:8], id[8:10], id[10:]} {
				text = append(hex.AppendEncode(text, part), '-')
			}
			return text[:len(text)-1]
		}
	}, args...), nil
}
