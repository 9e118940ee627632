package hashtable

import (
	"math"
	"math/bits"

	"github.com/gleed/gleed/internal/base/simd"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

const (
	// A bitmap over the range of the keys may have so many bits for each key, and leastBitmap in any case.
	bitsPerKey, leastBitmap = 256, 1 << 23
	// keysPerWord gives a Bloom filter about one false match in a hundred.
	keysPerWord = 4
)

// KeySet tells whether a value may be among the keys of one column: exactly by a bitmap if they are integers in a narrow
// range, and otherwise by a Bloom filter. Integers may be asked for in any width. Once it is filled, many may read it.
type KeySet struct {
	words []uint64
	// In a bitmap, integer x has the bit x-origin, and the bit cells stands for all outside the range.
	origin, cells uint64
}

// NewKeySet returns an empty set for so many keys, between the two values of bounds.
func NewKeySet(bounds *vector.Vector, keys int) *KeySet {
	if isInteger(bounds.Type) {
		low := bounds.Integer(0)
		if span := uint64(bounds.Integer(1) - low); span < max(bitsPerKey*uint64(keys), leastBitmap) && span < math.MaxInt32 {
			return &KeySet{words: make([]uint64, (span+1)/64+1), origin: uint64(low), cells: span + 1}
		}
	}
	return &KeySet{words: make([]uint64, 1<<bits.Len(uint(keys/keysPerWord)))}
}

func isInteger(t types.Type) bool {
	return t.Storage() >= types.StoreInt8 && t.Storage() <= types.StoreInt64
}

// IsExact reports whether the set has no false matches.
func (s *KeySet) IsExact() bool { return s.cells > 0 }

// Size returns the bytes that the set holds.
func (s *KeySet) Size() int64 { return 8 * int64(len(s.words)) }

// KeyProbe fills or reads a KeySet for one goroutine.
type KeyProbe struct {
	Set    *KeySet
	hasher Hasher
	arena  vector.Arena
}

// widened returns integers as a flat vector of at least so many bytes each. It leaves other values as they are.
func (p *KeyProbe) widened(v *vector.Vector, width int) *vector.Vector {
	p.arena.Reset()
	if !isInteger(v.Type) {
		return v
	}
	v = p.arena.Flatten(v)
	if v.Type.Width() >= width {
		return v
	}
	wide := p.arena.New(types.Long, v.Len)
	vector.ConvertNumbers(wide, v)
	wide.AddNulls(v.Nulls)
	return wide
}

func (p *KeyProbe) hashes(v *vector.Vector) []uint64 {
	return p.hasher.Hash([]*vector.Vector{p.widened(v, 8)}, v.Len)
}

// bloomBits returns the three bits of its word that a hash sets.
func bloomBits(hash uint64) uint64 { return 1<<(hash>>58) | 1<<(hash>>52&63) | 1<<(hash>>46&63) }

// Add adds the keys of v, which are within the set's bounds.
func (p *KeyProbe) Add(v *vector.Vector) {
	s := p.Set
	if !s.IsExact() {
		for _, hash := range p.hashes(v) {
			s.words[hash&uint64(len(s.words)-1)] |= bloomBits(hash)
		}
		return
	}
	v = p.widened(v, 8)
	for i, key := range vector.Values[int64](v) {
		if cell := uint64(key) - s.origin; v.Nulls == nil || !v.Nulls[i] {
			s.words[cell>>6] |= 1 << (cell & 63)
		}
	}
}

// Select returns the rows of v that may be in the set, which null is not. They last until the next call.
func (p *KeyProbe) Select(v *vector.Vector) []int32 {
	s := p.Set
	var marks []bool
	if s.IsExact() {
		v = p.widened(v, 4)
		marks = p.arena.Marks(v.Len)
		if v.Type.Width() == 4 {
			simd.InBitmap32(marks, vector.Values[int32](v), s.words, s.origin, s.cells)
		} else {
			simd.InBitmap64(marks, vector.Values[int64](v), s.words, s.origin, s.cells)
		}
	} else {
		hashes, words := p.hashes(v), s.words
		marks = p.arena.Marks(v.Len)
		for i, hash := range hashes {
			marks[i] = bloomBits(hash)&^words[hash&uint64(len(words)-1)] == 0
		}
	}
	vector.Clear(marks, p.arena.AnyNull([]*vector.Vector{v}))
	return p.arena.Where(marks, true)
}
