// Package property seeds property tests. By default the seeds are fixed, so that a test passes or fails for good.
//
// GLEED_EXPLORE=N asks for fresh seeds and N times the cases. A test that fails prints the GLEED_SEED that repeats its run.
package property

import (
	"flag"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"strconv"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

// rapidCases is how many cases Check tries by default.
const rapidCases = 100

type run struct {
	seed   uint64
	factor int
}

var thisRun = sync.OnceValues(func() (r run, err error) {
	r = run{seed: 1, factor: 1}
	if text := os.Getenv("GLEED_EXPLORE"); text != "" {
		r.seed = 1 + rand.Uint64N(1<<48)
		if r.factor, err = strconv.Atoi(text); err != nil || r.factor < 1 {
			return r, fmt.Errorf("GLEED_EXPLORE is %q, which is not a positive number", text)
		}
	}
	if text := os.Getenv("GLEED_SEED"); text != "" {
		if r.seed, err = strconv.ParseUint(text, 10, 64); err != nil || r.seed == 0 {
			return r, fmt.Errorf("GLEED_SEED is %q, which is not a positive number", text)
		}
	}
	return r, r.configureRapid()
})

// configureRapid sets rapid's flags, except those that the command line has.
func (r run) configureRapid() error {
	values := map[string]string{
		"rapid.seed":       strconv.FormatUint(r.seed, 10),
		"rapid.checks":     strconv.Itoa(r.factor * rapidCases),
		"rapid.nofailfile": "true",
	}
	flag.Visit(func(given *flag.Flag) { delete(values, given.Name) })
	for name, value := range values {
		if err := flag.Set(name, value); err != nil {
			return err
		}
	}
	return nil
}

func join(t testing.TB) run {
	t.Helper()
	r, err := thisRun()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("to repeat this run: GLEED_EXPLORE=%d GLEED_SEED=%d", r.factor, r.seed)
		}
	})
	return r
}

// Check is rapid.Check with this package's seed and number of cases.
func Check(t *testing.T, holds func(*rapid.T)) {
	t.Helper()
	join(t)
	rapid.Check(t, holds) //nolint:forbidigo // This is the one place.
}

// Seeds gives a seed for each case of a test that draws its own values. cases is their number by default.
func Seeds(t testing.TB, cases int) iter.Seq[uint64] {
	t.Helper()
	r := join(t)
	return func(yield func(uint64) bool) {
		for i := range uint64(cases * r.factor) {
			if !yield(r.seed - 1 + i) {
				return
			}
		}
	}
}

// Rand returns a generator for a test that needs only one.
func Rand(t testing.TB) *rand.Rand {
	t.Helper()
	return rand.New(rand.NewPCG(join(t).seed, 2))
}
