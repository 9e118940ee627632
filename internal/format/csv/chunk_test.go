package csv

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gleed/gleed/internal/action"
	"github.com/gleed/gleed/internal/format/files"
	"github.com/gleed/gleed/internal/types"
	"github.com/gleed/gleed/internal/vector"
)

// readBackwards reads the last morsel first, so that each has to find its own start.
func readBackwards(t *rapid.T, path string, r *reader) (cells []string) {
	env := action.Default()
	listed, err := files.List(env, nil, path)
	if err != nil {
		t.Fatal(err)
	}
	table, err := r.Open(env, listed)
	if err != nil {
		t.Fatal(err)
	}
	scan, _ := table.Scan([]int{0, 1}, nil)
	morsels, read := make([][]string, scan.Morsels()), scan.NewReader()
	for m := range slices.Backward(morsels) {
		if err := read(m, func(b *vector.Batch) error {
			for row := range b.Rows {
				morsels[m] = append(morsels[m], string(b.Columns[0].Bytes(row)), string(b.Columns[1].Bytes(row)))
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
	rapid.Check(t, func(t *rapid.T) {
		sep, ending := rapid.SampledFrom([]string{",", "||"}).Draw(t, "sep"), rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "ending")
		want := rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune("aé\"\n\r,|")), 1, 12, -1), 2, 40).Draw(t, "cells")
		want = want[:len(want)&^1]
		chunkBytes := rapid.Int64Range(1, 50).Draw(t, "chunk")
		if rapid.IntRange(0, 9).Draw(t, "long") == 9 {
			want[0], chunkBytes = strings.Repeat(want[0], 5*tailBytes/len(want[0])), 200*chunkBytes
		}
		var content strings.Builder
		for i, text := range want {
			if text[0] == quote || strings.ContainsAny(text, "\r\n"+sep) {
				text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
			}
			content.WriteString(text + []string{sep, ending}[i%2])
		}
		if err := os.WriteFile(path, []byte(content.String()), 0o666); err != nil {
			t.Fatal(err)
		}
		fields := []types.Field{{Name: "a", Type: types.String}, {Name: "b", Type: types.String}}
		got := readBackwards(t, path, &reader{columns: columns{fields: fields}, declared: true, sep: sep, chunkBytes: chunkBytes})
		if !slices.Equal(got, want) {
			t.Fatalf("got %.50q", got)
		}
	})
}
