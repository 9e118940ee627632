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

const prefix = "github.com/gleed/gleed/"

// groups lists the folders of internal from the top down, as docs/architecture.md does. A package may import its own
// group and those after it. The public packages lie between dev and the rest.
var groups = []string{
	"dev", public, "streaming", "backend", "api", "planner", "catalog", "storage", "convert", "exec", "plan", "expr",
	"semantics", "columnar", "base",
}

const public = "the public packages"

// groupOf takes a package's path within the module.
func groupOf(pkg string) string {
	switch top, rest, _ := strings.Cut(pkg, "/"); top {
	case "internal":
		group, _, _ := strings.Cut(rest, "/")
		return group
	case "examples":
		return "dev"
	}
	return public
}

// importsByPackage returns what the source of each package imports from this module.
func importsByPackage(t *testing.T) map[string][]string {
	imports := map[string][]string{}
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
		own := imports[pkg]
		for _, spec := range file.Imports {
			if imported, ok := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), prefix); ok {
				own = append(own, imported)
			}
		}
		imports[pkg] = own
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return imports
}

func TestImportsPointDown(t *testing.T) {
	level := func(pkg string) int { return slices.Index(groups, groupOf(pkg)) }
	for pkg, imports := range importsByPackage(t) {
		if level(pkg) < 0 && pkg != "internal" {
			t.Errorf("%s is in no group", pkg)
		}
		for _, imported := range imports {
			if level(imported) < level(pkg) {
				t.Errorf("%s imports %s, but %s is above %s", pkg, imported, groupOf(imported), groupOf(pkg))
			}
		}
	}
}
