package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gleed/gleed/internal/expr/builtin"
)

var root = filepath.Join("..", "..", "..")

func TestPageIsCurrent(t *testing.T) {
	want, err := page(root)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(filepath.Join(root, "docs", "functions.md")); err != nil || string(got) != want {
		t.Errorf("docs/functions.md is out of date (%v): go run ./internal/dev/docgen", err)
	}
}

func TestEntriesAreDistinctAndDocumented(t *testing.T) {
	seen := map[string]bool{}
	for _, family := range builtin.Families() {
		for _, f := range family.Functions {
			for _, name := range append([]string{f.Name}, f.Aliases...) {
				if seen[name] {
					t.Errorf("%s is registered twice", name)
				}
				seen[name] = true
			}
			if f.Usage != "" && f.Doc == "" {
				t.Errorf("%s has no description", f.Name)
			}
		}
	}
}
