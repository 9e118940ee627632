package regex

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gleed/gleed/internal/dev/property"
)

func pattern(t *rapid.T, depth int) string {
	atoms := []string{"a", "b", "ab", "é", ".", `\d`, `\w`, `\s`, "[ab]", "[^a]", "[^a-z1]", `\p{L}`, " "}
	var out strings.Builder
	for range rapid.IntRange(1, 4).Draw(t, "items") {
		switch shape := rapid.IntRange(0, 9).Draw(t, "shape"); {
		case shape == 9:
			out.WriteString(rapid.SampledFrom([]string{"^", "$", `\b`, `\B`, `\z`}).Draw(t, "anchor"))
			continue
		case shape == 8 && depth > 0:
			out.WriteString("(" + pattern(t, depth-1) + ")")
		case shape == 7 && depth > 0:
			out.WriteString("(" + pattern(t, depth-1) + "|" + pattern(t, depth-1) + ")")
		default:
			out.WriteString(rapid.SampledFrom(atoms).Draw(t, "atom"))
		}
		out.WriteString(rapid.SampledFrom([]string{"", "", "", "+", "*", "?", "{2}", "{1,2}", "+?", "*?", "*+"}).Draw(t, "quantifier"))
	}
	return out.String()
}

func allMatches(m *Matcher, text []byte) (slots []int) {
	for m.Reset(text); m.Next(); {
		slots = append(slots, m.slots...)
	}
	return slots
}

func TestEnginesAgree(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		source := pattern(t, 1)
		reference, err := compile(source, false, false)
		if err != nil {
			t.Fatal(err)
		}
		for _, scan := range []bool{true, false} {
			m, _ := compile(source, scan, true)
			replacement := rapid.SampledFrom([]string{"", "-", "<$0>"}).Draw(t, "replacement")
			fast, slow := m.Replacer(replacement), reference.Replacer(replacement)
			slow.bytes = nil
			for range 10 {
				text := []byte(rapid.StringOfN(rapid.SampledFrom([]rune("aaabb1 é\u0301\n\r")), 0, 10, -1).Draw(t, "text"))
				want := allMatches(reference, text)
				if got := allMatches(m, text); !slices.Equal(got, want) {
					t.Fatalf("%s in %q (scan %v): got %v, want %v", source, text, scan, got, want)
				}
				if found := m.First(text); found != (want != nil) || found && !slices.Equal(m.slots, want[:len(m.slots)]) {
					t.Fatalf("first %s in %q: got %v %v, want %v", source, text, found, m.slots, want)
				}
				got, _ := fast.Append(nil, text)
				if replaced, _ := slow.Append(nil, text); !bytes.Equal(got, replaced) {
					t.Fatalf("replacing %s in %q: got %q, want %q", source, text, got, replaced)
				}
			}
		}
	})
}

func TestARunInAnOptionalGroupGivesCharactersBack(t *testing.T) {
	for _, c := range []struct {
		source, text string
		want         []int
	}{
		{`(aab+)?b`, "aabb", []int{0, 4, 0, 3}},
		{`(\d+)?\d`, "123", []int{0, 3, 0, 2}},
		{`(?:x\w*|)y`, "xay", []int{0, 3}},
	} {
		m, err := Compile(c.source)
		if err != nil || m.scanner == nil {
			t.Fatalf("%s: no scanner: %v", c.source, err)
		}
		if got := allMatches(m, []byte(c.text)); !slices.Equal(got, c.want) {
			t.Errorf("%s in %q: got %v, want %v", c.source, c.text, got, c.want)
		}
	}
}

func TestEverydayPatternsScanWithoutAllocating(t *testing.T) {
	text := []byte("pay ORDER-17 to ann@shop.example on 2024-02-29")
	for _, source := range []string{`([A-Z]+)-(\d+)`, `(?i)\b(order|bill)\b`, `[\w.]+@\w+(\.\w+)?`, `\d{4}(-\d\d){2}$`, `^.*?to (.*) on`} {
		m, err := Compile(source)
		if err != nil || m.scanner == nil || !m.First(text) {
			t.Fatalf("%s: no scanner or no match: %v", source, err)
		}
		if allocations := testing.AllocsPerRun(3, func() { m.First(text) }); allocations != 0 {
			t.Errorf("%s allocates %v times", source, allocations)
		}
	}
}

func TestIndex(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		letters := rapid.SampledFrom([]byte("`ab"))
		text, needle := rapid.SliceOfN(letters, 0, 60).Draw(t, "text"), rapid.SliceOfN(letters, 0, 5).Draw(t, "needle")
		if got, want := Index(text, needle), bytes.Index(text, needle); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
}

func FuzzCompile(f *testing.F) {
	for _, seed := range []string{`(?<n>a)\k<n>`, `[a-z&&[^b]]\Q.\E`, `(?x) a # b`, `\0101\x{41}\cA`, "(", "[", `\`, "a{2,1}", strings.Repeat("(", 9999)} {
		f.Add(seed, "aa.b")
	}
	f.Fuzz(func(t *testing.T, source, text string) {
		if m, err := Compile(source); err == nil && len(text) < 12 && m.First([]byte(text)) {
			if start, end := m.Span(); start > end || end > len(text) {
				t.Fatalf("the match %d:%d is not in the text", start, end)
			}
		}
	})
}
