package csv

import (
	"log/slog"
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

// readBackwards reads the last morsel first, so that each has to find its own start.
func readBackwards(t *rapid.T, path string, options format.Options, chunkBytes int64) (cells []string) {
	options.Schema, options.Header = new("a string, _corrupt_record string, b string"), new(false)
	r, err := NewReader(options)
	if err != nil {
		t.Fatal(err)
	}
	r.(*reader).chunkBytes = chunkBytes
	env := runenv.Default()
	env.Logger = slog.New(slog.DiscardHandler)
	listed, err := store.List(env, nil, path)
	if err != nil {
		t.Fatal(err)
	}
	table, err := r.Open(env, listed)
	if err != nil {
		t.Fatal(err)
	}
	scan, _ := table.Scan([]int{0, 1, 2}, nil)
	morsels, read := make([][]string, scan.Morsels()), scan.NewReader()
	for m := range slices.Backward(morsels) {
		if err := read(m, func(b *vector.Batch) error {
			for row := range b.Rows {
				for _, v := range b.Columns {
					if !v.IsNull(row) {
						morsels[m] = append(morsels[m], string(v.Bytes(row)))
					}
				}
			}
			return nil
		}); err != nil {
			t.Fatal(err)
		}
	}
	return slices.Concat(morsels...)
}

func TestAnyChunkBoundary(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.csv")
	property.Check(t, func(t *rapid.T) {
		sep, ending := rapid.SampledFrom([]string{",", "||"}).Draw(t, "sep"), rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "ending")
		want := rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune("aé\\#\"\n\r,|")), 1, 12, -1), 2, 40).Draw(t, "cells")
		want = want[:len(want)&^1]
		chunkBytes := rapid.Int64Range(1, 50).Draw(t, "chunk")
		if rapid.IntRange(0, 9).Draw(t, "long") == 9 {
			want[0], chunkBytes = strings.Repeat(want[0], 5*textfile.TailBytes/len(want[0])), 200*chunkBytes
		}
		escape := rapid.SampledFrom([]string{`"`, `\`}).Draw(t, "escape")
		var content strings.Builder
		for i, text := range want {
			if text[0] == '"' || text[0] == '#' || strings.ContainsAny(text, "\r\n"+sep) {
				text = `"` + strings.NewReplacer(`"`, escape+`"`, escape, escape+escape).Replace(text) + `"`
			}
			content.WriteString(text + []string{sep, ending + rapid.SampledFrom([]string{"", "#" + sep + `"` + ending}).Draw(t, "comment")}[i%2])
		}
		if err := os.WriteFile(path, []byte(content.String()), 0o666); err != nil {
			t.Fatal(err)
		}
		got := readBackwards(t, path, format.Options{Sep: &sep, Escape: &escape, Comment: new("#")}, chunkBytes)
		if !slices.Equal(got, want) {
			t.Fatalf("got %.50q", got)
		}
	})
}

func TestMalformedRowsAtAnyChunkBoundary(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.csv")
	property.Check(t, func(t *rapid.T) {
		content := "a,b\n" + rapid.StringOfN(rapid.RuneFrom([]rune("a \"\\\n\r,#")), 0, 80, -1).Draw(t, "content")
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		options := format.Options{Sep: new(","), ParseMode: new(textfile.Permissive), Comment: new("#"), Escape: new(rapid.SampledFrom([]string{`"`, `\`}).Draw(t, "escape"))}
		if got, want := readBackwards(t, path, options, rapid.Int64Range(1, 20).Draw(t, "chunk")), readBackwards(t, path, options, 0); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
