package json

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/dev/property"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/textfile"
	"github.com/gleed/gleed/internal/storage/store"
)

// readBackwards reads the column s, the last morsel first, so that each has to find its own start.
func readBackwards(path string, chunkBytes int64) ([]string, error) {
	env := runenv.Default()
	listed, err := store.List(env, nil, path)
	if err != nil {
		return nil, err
	}
	r, _ := NewReader(format.Options{Schema: new("s string")})
	r.(*reader).chunkBytes = chunkBytes
	table, err := r.Open(env, listed)
	if err != nil {
		return nil, err
	}
	scan, _ := table.Scan([]int{0}, nil)
	morsels, read := make([][]string, scan.Morsels()), scan.NewReader()
	for m := range slices.Backward(morsels) {
		if err := read(m, func(b *vector.Batch) error {
			for row := range b.Rows {
				morsels[m] = append(morsels[m], string(b.Columns[0].Bytes(row)))
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return slices.Concat(morsels...), nil
}

var awkwardText = rapid.StringOfN(rapid.RuneFrom([]rune("aé\"\\\n,[]{}")), 0, 30, -1)

func TestAnyChunkBoundary(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.json")
	property.Check(t, func(t *rapid.T) {
		want, chunkBytes := rapid.SliceOfN(awkwardText, 1, 20).Draw(t, "texts"), rapid.Int64Range(1, 90).Draw(t, "chunk")
		if rapid.IntRange(0, 9).Draw(t, "long") == 9 {
			want[0], chunkBytes = strings.Repeat(want[0]+"é", 5*textfile.TailBytes/(len(want[0])+2)), 200*chunkBytes
		}
		marshal := json.Marshal
		if rapid.Bool().Draw(t, "pretty") {
			marshal = func(v any) ([]byte, error) { return json.MarshalIndent(v, "", " ") }
		}
		var objects []string
		for _, s := range want {
			object, _ := marshal(map[string]any{"nested": []map[string]string{{"s": s}, {}}, "s": s})
			objects = append(objects, string(object))
		}
		form := rapid.SampledFrom([][3]string{{"", "\n", ""}, {"", "\r\n", "\r\n"}, {"", "", ""}, {"[", ",", "]"}, {"[\n", "\n,", "\n]\n"}, {"[", "]\n[", "]"}}).Draw(t, "form")
		content := form[0] + strings.Join(objects, form[1]) + form[2]
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		if got, err := readBackwards(path, chunkBytes); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %.50q, %v", got, err)
		}
		if form[1] == "," {
			if err := os.Truncate(path, rapid.Int64Range(1, int64(len(content)-1)).Draw(t, "cut")); err != nil {
				t.Fatal(err)
			}
			if _, err := readBackwards(path, chunkBytes); err == nil {
				t.Fatal("an array that is cut short reads without an error")
			}
		}
	})
}

func TestSummaryAgreesWithSteps(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.RuneFrom([]rune("aé\"\"\"[]{}[]{};=\\")), 0, 200, -1).Draw(t, "text")
		want := nesting{depth: 3, inString: rapid.Bool().Draw(t, "in"), escaped: rapid.Bool().Draw(t, "escaped")}
		got := summarize([]byte(text), want.escaped).after(want)
		for _, c := range []byte(text) {
			want.step(c)
		}
		if got != want {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

func TestTheFirstFaultIsReported(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.json")
	if err := os.WriteFile(path, []byte("[\n{\"s\":\"a},\n"+strings.Repeat("{\"s\":\"}{}\"},\n", 50)+"{}]"), 0o666); err != nil {
		t.Fatal(err)
	}
	if _, err := readBackwards(path, 40); err == nil || !strings.Contains(err.Error(), "line 2, column 10") {
		t.Errorf("got %v", err)
	}
}

func TestRecordLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("it writes 260 MiB")
	}
	path := filepath.Join(t.TempDir(), "a.json")
	out, err := os.Create(path)
	for _, text := range append([]string{"{}\n{\"s\":\""}, slices.Repeat([]string{strings.Repeat("x", 1<<20)}, maxRecordBytes>>20+4)...) {
		if err == nil {
			_, err = out.WriteString(text)
		}
	}
	if err != nil || out.Close() != nil {
		t.Fatal(err)
	}
	if _, err := readBackwards(path, 0); err == nil || !strings.Contains(err.Error(), "line 2, column 1: the record is longer than the limit") {
		t.Errorf("got %v", err)
	}
}
