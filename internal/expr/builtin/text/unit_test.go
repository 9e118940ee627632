package text

import (
	"testing"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/dev/property"
)

func TestBatchesCountCharactersAsRowsDo(t *testing.T) {
	pieces := []string{"a", "é", "東", "😀", "abcdefg", "\x80", "\xe6\x9d", "\xf0"}
	r, seen := property.Rand(t), map[unit]bool{}
	for range 3000 {
		rows, choices := make([]string, 3), 1+r.IntN(len(pieces))
		for i := range rows {
			for range r.IntN(8) {
				rows[i] += pieces[r.IntN(choices)]
			}
		}
		u := unitOf(vector.OfStrings(rows...))
		seen[u] = true
		for _, row := range rows {
			s, n := []byte(row), r.IntN(20)-1
			if u.count(s) != characters.count(s) || u.offset(s, n) != characters.offset(s, n) {
				t.Fatalf("%q in %q: %d characters, and %d start at %d", row, rows, u.count(s), n, u.offset(s, n))
			}
		}
	}
	if len(seen) != 3 {
		t.Fatalf("only the units %v were tried", seen)
	}
}
