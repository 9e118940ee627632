// Notebook builds a gophernotes kernel that can import this checkout of Gleed, and registers it with Jupyter as "Go (Gleed)".
//
//	go run ./examples/notebook
//	jupyter lab examples/notebook/tutorial.ipynb
//
// It needs jupyter on the PATH, and a C compiler, as Go's plugins do. docs/notebooks.md has the rest.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/gleed/gleed/internal/dev/modproxy"
)

func main() {
	if err := install(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "notebook:", err)
		os.Exit(1)
	}
}

func install(ctx context.Context) error {
	data, err := exec.CommandContext(ctx, "jupyter", "--data-dir").Output()
	if err != nil {
		return fmt.Errorf("install Jupyter first, and put it on the PATH: %w", err)
	}
	dir, err := filepath.Abs(filepath.Join(strings.TrimSpace(string(data)), "kernels", "gleed"))
	if err != nil {
		return err
	}
	fmt.Println("Building the kernel, which takes a minute or two.")
	proxy, err := modproxy.Publish(ctx, filepath.Join(dir, "proxy"))
	if err != nil {
		return err
	}
	kernel := filepath.Join(dir, "gophernotes")
	if err := buildKernel(ctx, kernel); err != nil {
		return err
	}
	fmt.Println("Compiling Gleed for it, so that the first cell need not. This takes a few minutes more.")
	if err := warmImports(ctx, proxy); err != nil {
		return err
	}
	// gophernotes compiles each import under GOPATH.
	env := map[string]string{"GOPATH": filepath.Join(dir, "gopath"), "CGO_ENABLED": "1"}
	for _, setting := range proxy.Env {
		key, value, _ := strings.Cut(setting, "=")
		env[key] = value
	}
	spec, _ := json.MarshalIndent(struct {
		Argv        []string          `json:"argv"`
		DisplayName string            `json:"display_name"`
		Language    string            `json:"language"`
		Env         map[string]string `json:"env"`
	}{[]string{kernel, "{connection_file}"}, "Go (Gleed)", "go", env}, "", "  ")
	if err := os.WriteFile(filepath.Join(dir, "kernel.json"), spec, 0o666); err != nil {
		return err
	}
	fmt.Printf("Jupyter now has the kernel \"Go (Gleed)\", in %s\n", dir)
	return nil
}
