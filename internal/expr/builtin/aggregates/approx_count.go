package aggregates

import (
	"math"
	"math/bits"
	"slices"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/sparkhash"
)

var approximateCounts = []kit.Entry{{
	Usage:  "approx_count_distinct(expr[, relativeSD])",
	Doc:    "Estimates the number of distinct values by HyperLogLog++, in bounded memory. The relative standard deviation is 0.05 unless given.",
	Params: kit.Params{kit.Any, kit.Double}, Defaults: []*expr.Literal{expr.Double(0.05)},
	Display: func(name string, args []string) string { return kit.CallName(name, args[:1]) },
	Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		deviation, err := kit.Constant(b, args, 1)
		if err != nil {
			return nil, err
		}
		needed := math.Ceil(2 * math.Log(1.106/vector.Values[float64](deviation)[0]) / math.Ln2)
		if deviation.IsNull(0) || !(needed >= minPrecision && needed <= maxPrecision) {
			return nil, errs.New("FAILED_FUNCTION_CALL", "the relative standard deviation of `%s` must be from 0.00014 to 0.39", b.Name())
		}
		p := precision(needed)
		return callOf("approx_count_distinct", types.Long, &expr.Aggregate{
			New: func() expr.Accumulator { return &sketcher{precision: p} }, NewReducer: reducing(types.Long, p.estimateFrames),
		}, args...), nil
	},
}}

const (
	rankBits     = 6
	minPrecision = 4
	maxPrecision = 32 - rankBits
	// maxSparse bounds what an insertion into a sorted list moves.
	maxSparse = 4096
)

// precision is how many bits of a hash choose its register.
type precision uint

// mark is a register and, in its low bits, the rank of a hash: the position of the first 1 in its other bits.
type mark uint32

func (m mark) register() uint32 { return uint32(m >> rankBits) }
func (m mark) rank() uint8      { return uint8(m % (1 << rankBits)) }

func (p precision) markOf(hash int64) mark {
	return mark(uint64(hash)>>(64-p)<<rankBits) | mark(bits.LeadingZeros64(uint64(hash)<<p|1<<(p-1))+1)
}

func hashesOf(arena *vector.Arena, v *vector.Vector) []int64 {
	hashes := vector.Values[int64](arena.New(types.Long, v.Len))
	sparkhash.XXH64(arena, hashes, v)
	return hashes
}

// census counts the registers that have each rank above 0.
type census [1 << rankBits]int32

// estimate follows Heule, Nunkesser and Hall, "HyperLogLog in practice".
func (p precision) estimate(c *census) int64 {
	registers := float64(int(1) << p)
	empty, sum := registers, 0.0
	for rank := 1; rank < len(c); rank++ {
		empty -= float64(c[rank])
		sum += float64(c[rank]) / float64(uint64(1)<<rank)
	}
	alpha := 0.7213 / (1 + 1.079/registers)
	if p < 7 {
		alpha = [...]float64{0.673, 0.697, 0.709}[p-minPrecision]
	}
	perRegister := alpha * registers / (sum + empty)
	switch {
	case empty > 0 && perRegister <= 2.5:
		perRegister = math.Log(registers / empty)
	case p < 19 && perRegister < 5:
		perRegister = withoutBias(perRegister)
	}
	return int64(math.Round(perRegister * registers))
}

// withoutBias returns the number of values per register at which the raw estimate is expected to be raw.
// It computes what the paper looks up in measured tables.
func withoutBias(raw float64) float64 {
	load := raw
	for range 6 {
		// No rank in a register exceeds k with probability exp(-load/2^k).
		expected, atMost := 0.0, math.Exp(-load)
		for weight := 0.5; weight > 1e-9; weight /= 2 {
			expected += weight * atMost
			atMost = math.Sqrt(atMost)
		}
		load += raw - 1/(2*math.Ln2*expected)
	}
	return load
}

// estimateFrames serves windows, in which a sketch for each frame could take far more memory than the rows.
func (p precision) estimateFrames(r *reduction) error {
	hashes := hashesOf(&r.arena, r.Columns[0])
	var c census
	copies, ranks := map[mark]int32{}, map[uint32]uint64{} // ranks has a bit for each that is present
	return r.slide(func(row, change int32) {
		m := p.markOf(hashes[row])
		before := copies[m]
		if copies[m] = before + change; before == 0 || before+change == 0 {
			old := ranks[m.register()]
			toggled := old ^ 1<<(m.rank()-1)
			ranks[m.register()] = toggled
			c[bits.Len64(old)]--
			c[bits.Len64(toggled)]++
		}
	}, func() { vector.Append(r.out, p.estimate(&c)) })
}

// sketch holds the highest rank of each register: in a sorted list while few are used, and then in an array.
type sketch struct {
	sparse []mark
	dense  []uint8
}

type sketcher struct {
	states[sketch]
	precision
	held  int64
	arena vector.Arena
}

func (a *sketcher) Size() int64 { return a.states.Size() + a.held }

func (a *sketcher) add(s *sketch, m mark) {
	if s.dense != nil {
		s.dense[m.register()] = max(s.dense[m.register()], m.rank())
		return
	}
	i, _ := slices.BinarySearch(s.sparse, m-mark(m.rank()))
	if i < len(s.sparse) && s.sparse[i].register() == m.register() {
		s.sparse[i] = max(s.sparse[i], m)
		return
	}
	a.held -= 4 * int64(cap(s.sparse))
	s.sparse = slices.Insert(s.sparse, i, m)
	a.held += 4 * int64(cap(s.sparse))
	if len(s.sparse) >= min(1<<a.precision/8, maxSparse) {
		a.makeDense(s)
	}
}

func (a *sketcher) makeDense(s *sketch) {
	dense := make([]uint8, 1<<a.precision)
	for _, m := range s.sparse {
		dense[m.register()] = m.rank()
	}
	a.held += int64(len(dense) - 4*cap(s.sparse))
	*s = sketch{dense: dense}
}

func (a *sketcher) Update(groups []int32, args []*vector.Vector) error {
	a.arena.Reset()
	for i, hash := range hashesOf(&a.arena, args[0]) {
		if !args[0].IsNull(i) {
			a.add(&a.of[groups[i]], a.markOf(hash))
		}
	}
	return nil
}

func (a *sketcher) Merge(groups []int32, from expr.Accumulator, sources []int32) error {
	other := from.(*sketcher).of
	for i, group := range groups {
		s, source := &a.of[group], other[sources[i]]
		if source.dense != nil && s.dense == nil {
			a.makeDense(s)
		}
		for register, rank := range source.dense {
			s.dense[register] = max(s.dense[register], rank)
		}
		for _, m := range source.sparse {
			a.add(s, m)
		}
	}
	return nil
}

func (a *sketcher) Result(from, to int) (*vector.Vector, error) {
	estimates := make([]int64, to-from)
	for i, s := range a.of[from:to] {
		var c census
		for _, m := range s.sparse {
			c[m.rank()]++
		}
		for _, rank := range s.dense {
			c[rank]++
		}
		estimates[i] = a.estimate(&c)
	}
	return vector.Of(types.Long, estimates...), nil
}
