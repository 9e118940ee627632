package hashtable_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/gleed/gleed/internal/columnar/hashtable"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/dev/property"
)

func TestEncodingsOfTextDoNotMatter(t *testing.T) {
	var fresh *vector.Arena
	distinct := vector.OfStrings("", "a", "b", "7")
	distinct.Distinct = true
	dictionaries := []*vector.Vector{distinct, vector.OfStrings("b", "b", "c", "")}
	for seed := range property.Seeds(t, 100) {
		r := rand.New(rand.NewPCG(seed, 0))
		column := func() *vector.Vector {
			dict := pick(r, dictionaries...)
			if r.IntN(4) == 0 {
				dict = vector.OfStrings(strconv.Itoa(r.IntN(20)), "a")
			}
			v := fresh.NewCodes(dict, 50)
			for row := range v.Len {
				if v.Codes()[row] = r.Int32N(int32(dict.Len)); r.IntN(9) == 0 {
					v.SetNull(row)
				}
			}
			return pick(r, v, v, v, fresh.Flatten(v), v.Repeat(0, v.Len))
		}
		both := []types.Type{types.String, types.String}
		coded, flat, got, want := hashtable.New(both), hashtable.New(both), make([]int32, 50), make([]int32, 50)
		var hasher, flatHasher hashtable.Hasher
		for step := range 12 {
			keys := []*vector.Vector{column(), column()}
			switch step % 6 {
			case 2, 4:
				coded.NewFinder().Find(keys, got)
				flat.NewFinder().Find(fresh.FlattenAll(keys), want)
			case 5:
				coded.Reset()
				flat.Reset()
				fallthrough
			default:
				coded.Insert(keys, got)
				flat.Insert(fresh.FlattenAll(keys), want)
			}
			if !slices.Equal(got, want) || !slices.Equal(hasher.Hash(keys, 50), flatHasher.Hash(fresh.FlattenAll(keys), 50)) {
				t.Fatalf("seed %d, step %d: other numbers or hashes", seed, step)
			}
			flatKeys := flat.Keys(nil, 0, flat.Len())
			for c, key := range coded.CodedKeys(nil, 0, coded.Len()) {
				for id := range key.Len {
					if vector.Compare(key, id, flatKeys[c], id) != 0 {
						t.Fatalf("seed %d, step %d: key %d differs", seed, step, id)
					}
				}
			}
		}
	}
}
