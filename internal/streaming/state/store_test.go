package state

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/dev/property"
	"github.com/gleed/gleed/internal/storage/store"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAStoreIsAMap(t *testing.T) {
	for seed := range property.Seeds(t, 4) {
		random, env := rand.New(rand.NewPCG(seed, 0)), runenv.Default()
		folder := lo.Must(store.OpenFolder(env, t.TempDir()))
		newStore := func() *Store {
			s := New(env, 1)
			s.share = 64 << 10 // Most runs go to disk.
			return s
		}
		s, model := newStore(), map[string]string{}
		for range 30 {
			change(t, random, s, model)
			check(t, s.Flush())
			runs := lo.Must(s.Save(folder, store.NewID))
			if random.IntN(5) == 0 {
				s = newStore()
				for _, run := range runs {
					check(t, s.Load(folder, run))
				}
			}
			if len(runs) > 12 {
				t.Fatalf("the store has %d runs", len(runs))
			}
		}
		check(t, env.Close())
	}
}

func change(t *testing.T, random *rand.Rand, s *Store, model map[string]string) {
	randomKey := func() string { return fmt.Sprint("a key that starts as the others do ", random.IntN(3000)) }
	for range random.IntN(1500) {
		key := randomKey()
		got, want := lo.Must(s.Get([]byte(key))), model[key]
		if string(got) != want || (got != nil) != lo.HasKey(model, key) {
			t.Fatalf("%s has %q, want %q", key, got, want)
		}
		if random.IntN(3) == 0 {
			delete(model, key)
			check(t, s.Put([]byte(key), nil))
			continue
		}
		model[key] = strings.Repeat(fmt.Sprint(random.IntN(10)), random.IntN(4)*random.IntN(30))
		check(t, s.Put([]byte(key), append([]byte{}, model[key]...)))
	}
	from, to := randomKey(), randomKey()
	want := lo.Filter(slices.Sorted(maps.Keys(model)), func(key string, _ int) bool { return key >= from && key < to })
	var got []string
	check(t, s.Scan([]byte(from), []byte(to), func(key, value []byte) (bool, error) {
		if got = append(got, string(key)); string(value) != model[string(key)] {
			t.Fatalf("a scan gave %q for %s", value, key)
		}
		delete(model, string(key))
		return true, s.Put(key, nil)
	}))
	if !slices.Equal(got, want) {
		t.Fatalf("a scan gave %d keys, want %d", len(got), len(want))
	}
}
