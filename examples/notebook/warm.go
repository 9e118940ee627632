package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/gleed/gleed/internal/dev/modproxy"
)

// usualImports are the packages of Gleed that notebooks use. They bring Arrow's with them.
var usualImports = []string{"conf", "dataframe", "dataframe/chart", "functions", "groupby", "io", "pandasudf", "udf"}

// warmImports fills Go's build cache with what the kernel compiles for an import: the packages themselves, whose types
// it reads, and the same again as a plugin.
func warmImports(ctx context.Context, proxy modproxy.Proxy) error {
	work, err := os.MkdirTemp("", "gleed-warm")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()
	program := "package main\n"
	for _, pkg := range usualImports {
		program += fmt.Sprintf("import _ %q\n", modproxy.Module+"/"+pkg)
	}
	if err := os.WriteFile(filepath.Join(work, "main.go"), []byte(program+"func main() {}\n"), 0o666); err != nil {
		return err
	}
	env := slices.Concat(proxy.Env, []string{"CGO_ENABLED=1"})
	for _, command := range [][]string{
		{"mod", "init", "warm"},
		{"get", modproxy.Module + "@" + proxy.Version},
		{"mod", "tidy"},
		{"list", "-export", "."},
		{"build", "-buildmode=plugin"},
	} {
		if _, err := modproxy.Go(ctx, work, env, command...); err != nil {
			return err
		}
	}
	return nil
}
