// Package internal has nothing but the test of the layers under it.
package internal

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/gleed/gleed/"

// layers lists the packages from the top down, as docs/architecture.md does. A package may import those after it.
// A name stands for its sub-packages too, unless they are listed.
var layers = strings.Fields(`
	examples internal/bench internal/conformance internal/reference internal/frametest internal/modproxy
	io/cloud dataframe/chart dataframe/spark dataframe groupby pandasudf udf functions functions/window io conf
	internal/connect internal/engine internal/session internal/render internal/physical internal/optimize internal/analyze internal/sql
	internal/grouping internal/userfunc internal/series internal/argument internal/format
	internal/arrowconv internal/gofunc internal/sqlrows internal/memtable internal/exec internal/spill internal/logical internal/builtin
	internal/jsonvalue internal/builtin/kit internal/datepattern internal/regex internal/sparkhash internal/coerce internal/decimal internal/textual
	internal/eval internal/plan internal/expr internal/action internal/hashtable internal/rowsort internal/memory internal/vector
	internal/row internal/profile internal/settings internal/zone internal/calendar internal/types internal/int128 internal/simd internal/errs`)

func layerOf(pkg string) int {
	for ; pkg != "."; pkg = filepath.ToSlash(filepath.Dir(pkg)) {
		if layer := slices.Index(layers, pkg); layer >= 0 {
			return layer
		}
	}
	return -1
}

func TestImportsPointDown(t *testing.T) {
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != ".." && strings.HasPrefix(entry.Name(), "."):
			return filepath.SkipDir
		case !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		pkg := strings.TrimPrefix(filepath.ToSlash(filepath.Dir(path)), "../")
		if layerOf(pkg) < 0 {
			t.Errorf("%s is in no layer", pkg)
		}
		for _, spec := range file.Imports {
			if imported, own := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); own && layerOf(imported) < layerOf(pkg) {
				t.Errorf("%s imports %s, which is above it", path, imported)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
